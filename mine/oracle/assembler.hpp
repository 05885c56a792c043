#pragma once

#include <list>
#include <unordered_map>
#include <unordered_set>

#include "mine/oracle/position.hpp"
#include "mine/oracle/redo/ddl.hpp"
#include "mine/oracle/redo/row.hpp"
#include "mine/oracle/redo/sessions.hpp"
#include "mine/spill.hpp"

namespace adit::oracle {

/// What the assembler keeps of the log.
struct Interest {
  /// 0 for a database without containers.
  uint16_t container = 0;
  uint32_t container_uid = 0;
  /// Tables and their partitions.
  std::unordered_set<uint32_t> objects;
  /// The table of each of their segments.
  std::unordered_map<uint32_t, uint32_t> segments;
  bool authors = false;

  /// Whether what was kept for this one also serves the other.
  bool covers(const Interest& other) const;
};

/// A transaction as far as it has been read.
struct Pending {
  Xid xid;
  /// The write group in which it was first seen.
  Place place;
  /// If not, it began before reading did, and may have changes that were not seen.
  bool begun = false;
  Author author;
  std::vector<Ddl> statements;
  EntryStack entries;
  SplitUndo split_undo;
  /// Of its commit, as a TimestampTz; older releases do not log it.
  std::optional<int64_t> utc_time;
};

/// Sorts the records of a log, in which transactions are interleaved, into those transactions, and takes back
/// what is rolled back.
class Assembler {
 public:
  static constexpr size_t most_open = 100'000;

  /// Beyond `memory` bytes of entries, all open transactions go to a file in that folder.
  explicit Assembler(Path spill_folder, size_t memory = size_t{64} << 20);

  /// Forgets every transaction.
  void reset(Interest interest);
  const Interest& interest() const { return interest_; }

  /// Takes the next record of the write group at `place`, and returns the transaction that it commits, if
  /// any. That lasts until the next call. A change that belongs to no transaction, and is not understood,
  /// comes as the refusal in one of its own.
  const Pending* take(const Record& record, const Format& format, Place place);
  /// The next change of the transaction that was last returned, until the next call; null after the last.
  const RowChange* next_change();

  /// From where the log has to be read to find all that is open again; `otherwise` if nothing is.
  Place oldest(Place otherwise) const { return open_.empty() ? otherwise : open_.front().place; }

 private:
  using Transactions = std::list<Pending>;

  bool is_ours(const Record& record, const Vector& vector) const;
  Pending* find(uint16_t segment, uint16_t slot);
  Pending& transaction_of(const Xid& xid);
  Pending& blank(Transactions& list);
  void end(Pending& transaction, Transactions& list);
  void forget_committed();
  /// Each returns whether it has taken `row`, the row vector beside it.
  bool take_undo(const Vector& undo, const Vector* row);
  bool take_rollback(const Vector& applied, const Vector* row);
  void take_end(const Vector& vector);
  void take_ddl(const Vector& vector);
  void take_unpaired(const Vector& vector);
  void push(Pending& transaction, std::string_view entry);

  Interest interest_;
  SpillFile spill_;
  size_t most_memory_;
  size_t memory_ = 0;

  /// In the order in which they were first seen.
  Transactions open_;
  /// At most one.
  Transactions committed_;
  /// Kept for their memory.
  Transactions spare_;
  std::unordered_map<uint32_t, Transactions::iterator> by_slot_;
  Sessions sessions_;

  /// Of the record at hand.
  const Record* record_ = nullptr;
  Format format_;
  Place place_;
  Pending* current_ = nullptr;
  std::string unpaired_;

  VectorReader vectors_;
  EntryWriter writer_;
  RowReader rows_;
  std::string entries_;
};

}  // namespace adit::oracle
