#include "screen/screen.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace adit {

Screen::Screen(const Table& table) {
  for (const Filter& filter : table.screening.filters) {
    Stage& stage = filter.operation == "INSERT"   ? inserts_
                   : filter.operation == "UPDATE" ? updates_
                   : filter.operation == "DELETE" ? deletes_
                                                  : all_;
    stage.present = true;
    try {
      stage.filter.emplace(filter, table);
    } catch (const Error& error) {
      fault_ = fmt::format("the {} filter cannot be used, because {}", filter.operation, error.cause());
    }
  }
  for (const Exclusion& rule : table.screening.exclusions) {
    if (!is_adrift(rule)) continue;
    all_ = {.present = true};
    fault_ =
        fmt::format("the table has no column {} to exclude, and may have it under another name", rule.name);
  }
  for (size_t place = 0; place < table.columns.size(); ++place) {
    if (table.columns[place].excluded) excluded_.push_back(place);
  }
}

Verdict Screen::admit(Change& change) {
  if (change.operation == Operation::Truncate) return Verdict::Passes;
  if (const Verdict verdict = test_rows(change); verdict != Verdict::Passes) return verdict;
  Stage& stage = change.operation == Operation::Update   ? updates_
                 : change.operation == Operation::Delete ? deletes_
                                                         : inserts_;
  const Verdict verdict = stage.test(change.old_row, change.new_row);
  if (verdict != Verdict::Passes || excluded_.empty()) return verdict;
  change.old_row = blanked(change.old_row, old_row_);
  change.new_row = blanked(change.new_row, new_row_);
  return verdict;
}

Verdict Screen::test_rows(Change& change) {
  if (change.operation != Operation::Update) return all_.test(change.old_row, change.new_row);
  const Verdict before = all_.test({}, change.old_row);
  const Verdict after = all_.test({}, change.new_row);
  if (before == after) return before;
  if (before == Verdict::Undecided || after == Verdict::Undecided) return Verdict::Undecided;
  change.operation = after == Verdict::Passes ? Operation::Insert : Operation::Delete;
  (after == Verdict::Passes ? change.old_row : change.new_row) = {};
  return Verdict::Passes;
}

std::span<const Cell> Screen::blanked(std::span<const Cell> row, std::vector<Cell>& copy) const {
  if (row.empty()) return row;
  copy.assign(row.begin(), row.end());
  for (const size_t place : excluded_) copy[place] = {};
  return copy;
}

bool is_adrift(const Exclusion& rule) {
  return !rule.columns.empty() &&
         std::ranges::all_of(rule.columns, [](const RuledColumn& ruled) { return ruled.id == 0; });
}

std::vector<TableEvent> screening_events(const Table& before, const Table& after) {
  std::vector<TableEvent> events;
  if (!before.state.fed || (before.screening.empty() && after.screening.empty())) return events;
  for (const Column& column : after.columns) {
    const Column* old = before.column(column.id);
    if (old == nullptr || old->excluded == column.excluded) continue;
    // Its earlier stage rows lack an included column's values.
    events.push_back({after.id, !column.excluded,
                      fmt::format("column {} {}", old->name, column.excluded ? "excluded" : "included")});
  }
  if (!before.screening.filters_as(after.screening)) {
    events.push_back({after.id, true, "filters changed"});
  } else if (std::string fault = Screen(after).fault(); !fault.empty() && Screen(before).fault().empty()) {
    events.push_back({after.id, true, std::move(fault)});
  }
  return events;
}

}  // namespace adit
