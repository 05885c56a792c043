#pragma once

#include "mine/mysql/catalog.hpp"

namespace adit::mysql {

/// Begins a transaction that sees the tables as they are now, at some position of the log.
void begin_read_view(Connection& reader);

/// The same, and returns that position, which is no earlier than the log's end at the call. Throws a passing
/// fault after `patience`.
int64_t begin_placed_read_view(Connection& reader, Catalog& catalog, Milliseconds patience);

}  // namespace adit::mysql
