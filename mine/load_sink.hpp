#pragma once

#include <atomic>
#include <optional>

#include "screen/screen.hpp"
#include "trail/load.hpp"

namespace adit {

/// Where a snapshot puts a table's rows: through the table's screen into a load stream.
class LoadSink {
 public:
  /// `passed` counts the rows that pass, for another thread.
  LoadSink(trail::LoadWriter& writer, std::atomic<uint64_t>& passed) : writer_(writer), passed_(passed) {}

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
    passed_.store(++rows_, std::memory_order_relaxed);
  }

 private:
  trail::LoadWriter& writer_;
  std::atomic<uint64_t>& passed_;
  std::optional<Screen> screen_;
  uint64_t rows_ = 0;
};

}  // namespace adit
