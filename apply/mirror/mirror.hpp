#pragma once

#include "apply/mirror/batch_writer.hpp"
#include "apply/mirror/judge.hpp"
#include "apply/mirror/postponed.hpp"

namespace adit::mirror {

/// A statement has failed, perhaps since someone has dropped or altered the mirror after apply looked at it.
struct StaleShape : Error {
  StaleShape(const Error& error, ChangeKey its_change) : Error(error), change(its_change) {}

  /// The first of those that were being written.
  ChangeKey change;
};

/// One table's way into its mirror. It holds changes back and writes them in batches. A batch succeeds only
/// where its changes one by one would have, so one that fails is divided, down to the change that needs a
/// judge.
class Mirror {
 public:
  /// `table` has today's rules. The others must outlive it.
  Mirror(Table table, Shape shape, Workbench& bench, Judge& judge);
  Mirror(const Mirror&) = delete;
  Mirror& operator=(const Mirror&) = delete;

  const Table& table() const { return table_; }
  const Shape& shape() const { return shape_; }
  size_t held_bytes() const { return held_.size(); }
  bool is_idle() const { return held_.size() == 0 && postponed_.empty(); }

  /// Each may throw a Halt or StaleShape, and leaves the workbench entered.
  void fill(const std::vector<size_t>& columns);
  void truncate(const Held& change);
  /// For a load that no truncation has preceded.
  void begin_first_load();
  /// Writes what it holds. If the last change's transaction `goes_on`, some of its changes may be postponed.
  void flush(bool goes_on);

  /// Returns the memory that this takes.
  size_t hold(const Held& held, const Change& change) { return held_.add(held, change, shape_); }

 private:
  void write(std::span<const Held> changes);
  void write_alone(const Held& change);
  void write_postponed();
  bool write_together(std::span<const Held> changes);

  Table table_;
  Shape shape_;
  Sql sql_;
  Workbench& bench_;
  Judge& judge_;
  BatchWriter batches_;
  RowWriter rows_;
  HeldChanges held_;
  Postponed postponed_;
  /// The mirror had rows when its first load began.
  bool merges_load_ = false;
  /// Of values that the log lacks.
  bool has_warned_;
};

}  // namespace adit::mirror
