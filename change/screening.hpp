#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace adit {

struct Column;
struct Table;

/// A column that a rule is about. Rules name columns, but hold on to them by id, through renames.
struct RuledColumn {
  /// 0 if the table had no such column.
  uint32_t id = 0;
  /// As last seen; empty once it has been dropped.
  std::string name;

  bool operator==(const RuledColumn&) const = default;
};

/// An EXCLUDE COLUMN line.
struct Exclusion {
  /// As in the line.
  std::string name;
  bool quoted = false;
  /// Every column that has had that name since.
  std::vector<RuledColumn> columns;

  bool operator==(const Exclusion&) const = default;
  bool covers(const Column& column) const;
};

/// A FILTER line.
struct Filter {
  /// ALL, INSERT, UPDATE or DELETE.
  std::string operation;
  /// In its standard spelling.
  std::string condition;
  /// One for each mention of a column in the condition, in order.
  std::vector<RuledColumn> columns;

  bool operator==(const Filter&) const = default;
};

/// What mine keeps out of the trail for one table.
struct Screening {
  std::vector<Exclusion> exclusions;
  std::vector<Filter> filters;
  /// Schema and table, for each name that it was captured under until another table took that name. The
  /// lines for those still hold for it.
  std::vector<std::pair<std::string, std::string>> former_names;

  bool operator==(const Screening&) const = default;
  bool empty() const { return exclusions.empty() && filters.empty(); }

  bool excludes(const Column& column) const;
  /// Whether mine needs the column's values: for the trail, or for a filter.
  bool needs(const Column& column) const;
  /// Whether both let the same rows through, whatever their columns are called now.
  bool filters_as(const Screening& other) const;
  /// Takes note of the columns that were renamed, dropped or added between two shapes of the table.
  void follow(const Table& before, const Table& after);
};

/// Gives the table that screening, and marks its columns to match.
void set_screening(Table& table, Screening screening);

}  // namespace adit
