#pragma once

#include "mine/mysql/statement.hpp"
#include "mine/mysql/types.hpp"

/// The servers give a column no id. Adit numbers the columns itself, and carries the numbers through each
/// ALTER TABLE as it meets that in the log. Columns keep the order in which they came, whatever FIRST and
/// AFTER say, since rows are matched with them by name.
namespace adit::binlog {

/// Bits of Column::source_type. A table map does not show the second, which stands for AUTO_INCREMENT.
constexpr uint64_t never_null = 1;
constexpr uint64_t self_numbering = 2;

struct Reshaping {
  Table table;
  /// How the rows may have changed, with no change of them in the log.
  std::vector<std::string> unseen;
};

/// A table with these columns, numbered from 1.
Table new_table(const TableName& name, std::vector<Column> columns);
std::vector<Column> created_columns(const Statement& create);
/// Without those that MariaDB keeps for itself.
std::vector<Column> mapped_columns(const std::vector<MappedColumn>& mapped, const CharsetFinder& charsets);

/// After ALTER TABLE, which ran in a strict mode if `strict`.
Reshaping altered(const Table& table, const std::vector<ColumnEdit>& edits, bool strict);

/// With the columns that a table map or the catalogue shows. Throws if an excluded column may be among them
/// under another name.
Reshaping conformed(const Table& table, const std::vector<Column>& seen);

}  // namespace adit::binlog
