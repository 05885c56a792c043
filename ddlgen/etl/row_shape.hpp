#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ddlgen/layout.hpp"

namespace adit {

/// A source column as the ETL kit sees it. Names are as they are in the target, without quotes.
struct RowColumn {
  /// Of its NEW_ column in the layout, which stays through renames and widening.
  size_t index = 0;
  /// Empty for the column of NULLs that stands in where a table has none.
  std::string source_name;
  /// The source's name as unquoted SQL finds it.
  std::string name;
  std::string old_name;
  std::string new_name;
  Type type;
  std::optional<Backfill> backfill;

  bool operator==(const RowColumn&) const = default;
};

/// All of a layout that ETL SQL depends on. While it stays the same, SQL that was printed stays right.
struct RowShape {
  RowShape(const Layout& layout, const Dialect& dialect);

  bool operator==(const RowShape&) const = default;
  /// Whether it differs from `before` only by columns that were added.
  bool extends(const RowShape& before) const;
  bool has_same_key(const RowShape& other) const;

  TableName stage;
  /// Empty if the rules have removed it.
  std::string operation;
  std::string commit_scn;
  std::string change_seq;
  std::string lossy_rule;
  std::vector<RowColumn> columns;
  /// Empty unless the primary key tells the stage table's rows apart.
  std::vector<RowColumn> key;
};

/// Names that no column of a kept table or of a query's result gets.
const std::set<std::string>& etl_reserved_names();

}  // namespace adit
