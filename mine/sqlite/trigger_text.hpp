#pragma once

#include <string_view>
#include <vector>

#include "mine/sqlite/schema.hpp"

/// Reads from a table's triggers which id each of its columns has. SQLite has no such ids, but it keeps the
/// names in a trigger true through renames.
namespace adit::sqlite {

struct CopiedColumns {
  /// In the table's order.
  std::vector<RuledColumn> columns;
  /// The highest id that a column of the table had had when the trigger was made.
  uint32_t last_column = 0;
};

/// From the SQL of the AFTER DELETE trigger.
CopiedColumns parse_copied_columns(std::string_view sql, const Names& names);

/// From the SQL of the trigger that names the columns which are left out. Some may have been dropped since.
std::vector<RuledColumn> parse_left_out_columns(std::string_view sql);

}  // namespace adit::sqlite
