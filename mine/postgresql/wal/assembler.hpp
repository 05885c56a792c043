#pragma once

#include "mine/postgresql/wal/descriptors.hpp"
#include "mine/spill.hpp"

namespace adit::wal {

/// What a transaction keeps of a record until its commit. The old tuple and the new one follow it.
struct Entry {
  enum class Kind : uint8_t {
    Insert,
    /// One of a multi-insert, but not the last: the chunks so far may be those of later rows.
    InsertAmongOthers,
    Update,
    Delete,
    Chunk,
    /// A logical message, with its prefix in place of the old tuple.
    Message,
  };

  int64_t lsn = 0;
  Xid xid = 0;
  Oid relation = 0;
  uint32_t old_size = 0;
  uint32_t new_size = 0;
  Kind kind = Kind::Insert;
};

/// A transaction that has not ended, with its subtransactions, also those that have been rolled back.
struct Pending {
  /// A record of a published table lacks what the decoder needs, or may have been passed over.
  bool unreadable = false;
  EntryStack entries;
  std::vector<Xid> subtransactions;
  /// The entry of an INSERT ON CONFLICT, which counts only once a later record confirms it.
  std::string tentative;
};

/// Sorts the records of published tables, and logical messages, into their transactions.
class Assembler {
 public:
  explicit Assembler(Path spill_folder) : spill_(std::move(spill_folder)) {}

  /// Takes any record, and keeps what matters.
  void take(const Record& record, const Descriptors& descriptors);
  /// What has been kept for the transaction that ends there; null for nothing.
  Pending* find(const Outcome& outcome);
  void forget(const Outcome& outcome);
  /// Forgets transactions that a crash has ended without a record.
  void forget_before(Xid oldest);
  /// Of those that something is kept for.
  std::optional<Xid> oldest_open() const;

  SpillFile& spill() { return spill_; }

 private:
  using Transactions = std::unordered_map<Xid, Pending>;

  Pending& pending_of(const Record& record);
  void take_heap(const Record& record, Descriptors::File file);
  void take_multi_insert(const Record& record, Oid relation);
  void take_message(const Record& record, const Descriptors& descriptors);
  void set_entry(const Record& record, Entry::Kind kind, Oid relation, std::string_view old_part,
                 std::string_view new_part);
  void push_entry(const Record& record);
  Transactions::iterator erase(Transactions::iterator transaction);

  SpillFile spill_;
  Transactions open_;
  std::unordered_map<Xid, Xid> tops_;
  std::string entry_;
  size_t unweighed_ = 0;
};

}  // namespace adit::wal
