#pragma once

#include <optional>
#include <string>

#include "base/wait.hpp"
#include "trail/record.hpp"
#include "trail/recovery.hpp"

namespace adit::trail {

/// Appends to a trail; one process at a time may have one.
///
/// Readers see only what `sync` has made durable, and that always ends between transactions. So an
/// unfinished transaction needs no undoing: drop the writer and make a new one, as a crash would. Every
/// writer starts a new file, so no offset of a file is ever written twice.
class Writer {
 public:
  /// Takes up the trail at its last whole transaction. It changes no trail file until it is first
  /// given something, which leaves the caller time to check that position against the source.
  Writer(Folder folder, uint64_t file_size, Milliseconds file_age = std::chrono::hours(1));
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() { status_.date_anew(); }

  const Folder& folder() const { return folder_; }
  /// After the last commit or checkpoint, durable or not.
  const SourcePosition& position() const { return tail_.source; }
  Scn commit_scn() const { return tail_.commit_scn; }
  /// The part of that which may be confirmed to the source.
  const Progress& durable() const { return durable_; }
  bool has_unsynced() const { return settled_size_ > 0 || !durable_.place.reaches(tail_.place); }
  bool in_transaction() const { return transaction_.has_value(); }

  /// The current definitions. A reference stays valid until its table is forgotten.
  const std::map<TableId, Table>& tables() const { return tail_.tables; }
  const Table* table(TableId id) const;
  /// Holds for the changes that follow. Does nothing if it is the current definition.
  void define(const Table& table);
  /// Leaves a table out of later files.
  void forget(TableId id) { tail_.tables.erase(id); }

  /// Raises the commit SCN, where needed, above the one before.
  void begin(Transaction transaction);
  void add(const Change& change);
  void add(const TableEvent& event);
  /// Holds for the changes that follow in this transaction.
  void set_author(const Author& author) { put_author(buffer_, author); }
  void commit(SourcePosition position);
  /// Gives a load its place, between transactions. Its commit SCN must be above the one before.
  void add(const Load& load);
  /// Begins an empty trail again, above `scn`, with the file of that number. Readers at or below it may join
  /// here.
  void restart_above(Scn scn, uint32_t number = 1);
  /// What is synced from now on goes with this revision of the registry, or a later one.
  void set_revision(uint64_t revision) { revision_ = revision; }
  /// Records, between transactions, that the source has nothing for the trail before `position`.
  void checkpoint(SourcePosition position);

  /// Makes all but an open transaction durable and shows it to readers.
  void sync();
  /// Between transactions: syncs, and makes whatever comes next start a new file.
  void end_file();

 private:
  void open_file(bool restart = false);
  void publish();
  bool is_old() const { return Clock::now() - opened_ >= file_age_; }
  void settle();
  void write_if_full();
  void write_block(size_t size, bool settled);

  Folder folder_;
  uint64_t file_size_;
  Milliseconds file_age_;
  uint64_t revision_;
  /// Its place is the end of the last settled block that has been written.
  Tail tail_;
  Progress durable_;
  ProgressFile status_;
  Interval datings_{Milliseconds(1000)};

  std::optional<File> file_;
  uint64_t offset_ = 0;
  uint64_t full_at_ = 0;
  Clock::time_point opened_;

  /// Room for a block header, then records. The first `settled_size_` bytes end between transactions.
  std::string buffer_;
  size_t settled_size_ = 0;
  std::optional<Transaction> transaction_;
};

}  // namespace adit::trail
