#pragma once

#include <optional>

#include "screen/screen.hpp"
#include "trail/load.hpp"

namespace adit {

/// Where a snapshot puts a table's rows: through the table's screen into a load stream.
class LoadSink {
 public:
  explicit LoadSink(trail::LoadWriter& writer) : writer_(writer) {}

  /// Comes before the first row, and again whenever a column widens.
  void define(const Table& table) {
    screen_.reset();
    if (!table.screening.empty()) screen_.emplace(table);
    writer_.define(table);
  }

  /// A column that the screening does not need may have any cell.
  void add(std::span<const Cell> row) {
    Change change{.operation = Operation::Load, .new_row = row};
    if (screen_ && screen_->admit(change) != Verdict::Passes) return;
    writer_.add(change.new_row);
    ++rows_;
  }

  /// How many rows have passed.
  uint64_t rows() const { return rows_; }

 private:
  trail::LoadWriter& writer_;
  std::optional<Screen> screen_;
  uint64_t rows_ = 0;
};

}  // namespace adit
