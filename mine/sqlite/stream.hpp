#pragma once

#include "mine/capture.hpp"
#include "mine/sqlite/snapshot.hpp"

namespace adit::sqlite {

/// Reads the journal. Triggers cannot see commits, so all rows that are there at one look form one
/// transaction: it may cover several whole transactions of the application, never part of one.
std::unique_ptr<Stream> open_journal(const DatabaseUrl& url, Capture& capture, const JournalHold& hold);

}  // namespace adit::sqlite
