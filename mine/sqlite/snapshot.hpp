#pragma once

#include "mine/sqlite/schema.hpp"

namespace adit::sqlite {

/// A read transaction, which joins the journal at the last row that it sees. Writers go on beside it
/// only in WAL mode.
std::unique_ptr<Snapshot> take_read_snapshot(const DatabaseUrl& url, const Names& names);

}  // namespace adit::sqlite
