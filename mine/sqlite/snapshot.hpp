#pragma once

#include "mine/sqlite/schema.hpp"

namespace adit::sqlite {

/// The journal's rows after this id must stay, for as long as whoever set it holds it.
using JournalHold = std::weak_ptr<const int64_t>;

/// The tables as of the journal's last row. In WAL mode that is one read transaction. In the other modes
/// a reader keeps writers waiting, so it reads in short ones, and takes back through the journal what has
/// been written meanwhile. For that it sets `hold`.
std::unique_ptr<Snapshot> take_read_snapshot(const DatabaseUrl& url, const Names& names, JournalHold& hold);

}  // namespace adit::sqlite
