#pragma once

#include "mine/capture.hpp"
#include "mine/oracle/assembler.hpp"
#include "mine/oracle/row_cells.hpp"

namespace adit::oracle {

struct Commit {
  int64_t scn = 0;
  Mark mark;
  /// From where it, and all that is open, can be read again.
  Place restart;
  /// As a TimestampTz.
  int64_t time = 0;
  /// By how many microseconds the server's clock is ahead of UTC.
  int64_t zone = 0;
  bool big_endian = false;
};

/// Passes committed transactions to the capture, for the tables that have not had them yet, and holds a table
/// when DDL puts its shape in doubt.
class Follower {
 public:
  struct Followed {
    TableNotes notes;
    /// As stored, to tell when they have changed.
    std::string stored_notes;
    std::optional<RowCells> cells;
    uint64_t cells_generation = 0;
    bool warned_of_logging = false;
    /// The count of commits at the last one that had DDL for it.
    uint64_t altered = 0;
  };

  Follower(Capture& capture, Position& position) : capture_(capture), position_(position) {}

  /// Takes in the capture's tables, if they have changed. True then.
  bool refresh();
  const std::map<TableId, Followed>& tables() const { return tables_; }
  Interest interest(const Dictionary& dictionary) const;

  /// Whether any table would take a change from that commit.
  bool awaits(const Commit& commit) const;
  /// The transaction lasts until `end`.
  void begin(const Pending& transaction, const Commit& commit);
  /// Throws for a change that is not understood, unless its table is being given up.
  void take(const RowChange& row);
  /// The position has moved past the commit.
  void end();

 private:
  bool sees(const Followed& followed, const Commit& commit) const;
  int64_t captured_from(TableId id) const { return capture_.registry().find(id)->from; }
  void take(const Ddl& ddl);
  void take_for(TableId id, Followed& followed, const Ddl& ddl);
  void take_creation(const Ddl& ddl);
  void add(const Table& table, Followed& followed, const RowChange& row);
  void widen(const Table& table, const Change& change);
  void give_up(const Table& table, const Error& trouble);
  void store(TableId id, Followed& followed);
  void open();

  Capture& capture_;
  Position& position_;
  uint64_t generation_ = 0;
  std::map<TableId, Followed> tables_;
  /// A table that was prepared again has two entries for a while.
  std::unordered_multimap<uint32_t, std::pair<TableId, Followed*>> by_object_;

  const Pending* transaction_ = nullptr;
  Commit commit_;
  /// Counts a commit each time that it is read.
  uint64_t commits_ = 0;
  /// The last time that was converted, as the log has it and as a Timestamp.
  std::pair<uint32_t, int64_t> time_{0, wall_clock(0)};
};

}  // namespace adit::oracle
