#pragma once

#include "mine/mysql/catalog.hpp"

namespace adit::mysql {

/// An InnoDB snapshot at a position that is no earlier than the log's end at the call. The catalogue must
/// outlive it.
std::unique_ptr<Snapshot> take_binlog_snapshot(Catalog& catalog, Milliseconds patience);

}  // namespace adit::mysql
