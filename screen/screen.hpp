#pragma once

#include <optional>
#include <string>
#include <vector>

#include "change/change.hpp"
#include "screen/row_filter.hpp"

namespace adit {

/// Puts a table's screening into effect on its changes, for one definition of the table.
///
/// The ALL filter comes first, and turns an update that crosses its edge into an insert or a delete. Then
/// comes the filter for the operation that is left; a loaded row counts as an insert. Last, the cells of
/// excluded columns become NULL.
class Screen {
 public:
  explicit Screen(const Table& table);

  /// Why a rule does not suit the table's shape; empty if all do. No change that it would judge passes.
  const std::string& fault() const { return fault_; }

  /// If it passes, `change` becomes what the trail takes, and may view this object until the next call.
  Verdict admit(Change& change);

 private:
  struct Stage {
    bool present = false;
    std::optional<RowFilter> filter;

    Verdict test(std::span<const Cell> old_row, std::span<const Cell> new_row) {
      return filter ? filter->test(old_row, new_row) : present ? Verdict::Undecided : Verdict::Passes;
    }
  };

  Verdict test_rows(Change& change);
  std::span<const Cell> blanked(std::span<const Cell> row, std::vector<Cell>& copy) const;

  Stage all_;
  Stage inserts_;
  Stage updates_;
  Stage deletes_;
  std::string fault_;
  /// The places of the excluded columns.
  std::vector<size_t> excluded_;
  std::vector<Cell> old_row_;
  std::vector<Cell> new_row_;
};

/// Whether the rule has yet to meet its column, which may then be there under another name.
bool is_adrift(const Exclusion& rule);

/// What a table's readers must be told when its screening, or what that does to its shape, changes.
std::vector<TableEvent> screening_events(const Table& before, const Table& after);

}  // namespace adit
