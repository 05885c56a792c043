#include "change/screening.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "change/table.hpp"

namespace adit {
namespace {

bool is_among(const std::vector<RuledColumn>& ruled, uint32_t id) {
  return std::ranges::find(ruled, id, &RuledColumn::id) != ruled.end();
}

void follow_names(std::vector<RuledColumn>& ruled, const Table& before, const Table& after) {
  for (RuledColumn& column : ruled) {
    const Column* was = before.column(column.id);
    const Column* is = after.column(column.id);
    // A rule is tied to the source's present, which may be ahead of both shapes.
    if (was != nullptr && was->name == column.name) column.name = is != nullptr ? is->name : "";
  }
}

}  // namespace

bool Exclusion::covers(const Column& column) const {
  return column.name == name || std::ranges::any_of(columns, [&](const RuledColumn& ruled) {
           return ruled.id == column.id || ruled.name == column.name;
         });
}

bool Screening::excludes(const Column& column) const {
  return std::ranges::any_of(exclusions, [&](const Exclusion& rule) { return rule.covers(column); });
}

bool Screening::needs(const Column& column) const {
  return !excludes(column) ||
         std::ranges::any_of(filters, [&](const Filter& rule) { return is_among(rule.columns, column.id); });
}

bool Screening::filters_as(const Screening& other) const {
  return std::ranges::equal(filters, other.filters, [](const Filter& a, const Filter& b) {
    return a.operation == b.operation && a.condition == b.condition &&
           std::ranges::equal(a.columns, b.columns, {}, &RuledColumn::id, &RuledColumn::id);
  });
}

void Screening::follow(const Table& before, const Table& after) {
  for (Filter& filter : filters) follow_names(filter.columns, before, after);
  for (Exclusion& rule : exclusions) {
    follow_names(rule.columns, before, after);
    for (const Column& column : after.columns) {
      const bool named = rule.quoted ? column.name == rule.name : same_ignoring_case(column.name, rule.name);
      if (!named || is_among(rule.columns, column.id)) continue;
      const Column* was = before.column(column.id);
      if (was == nullptr || was->name != column.name) rule.columns.push_back({column.id, column.name});
    }
  }
}

void set_screening(Table& table, Screening screening) {
  table.screening = std::move(screening);
  for (Column& column : table.columns) {
    column.excluded = table.screening.excludes(column);
    if (column.excluded) column.backfill.reset();
  }
}

}  // namespace adit
