#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "change/table.hpp"
#include "change/value.hpp"

namespace adit {

/// A number that users see as an SCN. Commit SCNs rise strictly through a pipeline's life, from above 0.
using Scn = int64_t;

/// Where a source resumes. Only that source interprets it.
struct SourcePosition {
  /// Counts the times that capture has been installed on the source.
  uint32_t epoch = 0;
  /// Every commit before this point of the source's log has been read. It never falls within an epoch.
  int64_t log = 0;
  /// Whatever else the source needs to resume, or to notice that its history has changed.
  std::string detail;

  bool operator==(const SourcePosition&) const = default;
  bool reaches(const SourcePosition& goal) const {
    return epoch != goal.epoch ? epoch > goal.epoch : log >= goal.log;
  }
};

/// Who made a change: for each audit column, in their order, the bytes of its value, or none for NULL.
/// Empty if nothing is known.
using Author = std::vector<std::string>;

/// A committed source transaction.
struct Transaction {
  Scn commit_scn = 0;
  /// As a TimestampTz.
  int64_t commit_time = 0;
  /// The source's top-level transaction id, as the source writes it.
  std::string id;
  /// The replication origin that made it; empty for the source's own writes.
  std::string origin;
  /// Of the change at hand; it may differ from one statement to the next.
  Author author;
  /// How far the origin had got in its own log, with this transaction; 0 if it does not say.
  Scn origin_scn = 0;

  bool operator==(const Transaction&) const = default;
};

/// The letters are what the stage table's OPERATION column holds.
enum class Operation : char { Insert = 'I', Update = 'U', Delete = 'D', Load = 'L', Truncate = 'T' };

constexpr bool has_old_row(Operation operation) {
  return operation == Operation::Update || operation == Operation::Delete;
}

constexpr bool has_new_row(Operation operation) {
  return operation == Operation::Insert || operation == Operation::Update || operation == Operation::Load;
}

/// One row's change. Each row that the operation has holds a cell for every column of the table's
/// current definition, in that order; the other is empty. The cells belong to whoever handed it out.
struct Change {
  TableId table{};
  Operation operation = Operation::Insert;
  Scn scn = 0;
  /// As a TimestampTz.
  int64_t time = 0;
  std::span<const Cell> old_row;
  std::span<const Cell> new_row;
};

/// Something that happened to a table other than a row's change, for `adit_ddl`.
struct TableEvent {
  TableId table{};
  /// Whether rows may have changed unseen, so that the stage table no longer adds up to the source.
  bool needs_reload = false;
  std::string description;

  bool operator==(const TableEvent&) const = default;
};

}  // namespace adit
