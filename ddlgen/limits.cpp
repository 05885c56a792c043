#include "ddlgen/limits.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "ddlgen/mysql.hpp"

namespace adit {
namespace {

// PostgreSQL's row format. A longer value of variable size can always move out of the row.
constexpr size_t row_header = 23;
constexpr size_t shortest_value = 2;
constexpr size_t longest_inline_value = 24;

size_t round_up(size_t size, size_t unit) {
  return (size + unit - 1) / unit * unit;
}

size_t row_bytes(const Layout& layout, const StageRules& rules, size_t variable_value) {
  size_t bytes = round_up(row_header + round_up(layout.columns.size(), 8) / 8, 8);
  for (const StageColumn& column : layout.columns) {
    if (!column.live || (column.role == StageColumn::Role::Old && rules.updates != UpdateImages::Both))
      continue;
    const int size = size_of(form_of(column.type.kind));
    bytes = size == variable_size ? bytes + variable_value : round_up(bytes, size > 8 ? 1 : size) + size;
  }
  return bytes;
}

/// Of a row with a value in every column.
struct RowBytes {
  size_t least;
  size_t most;
  size_t limit;
};

RowBytes row_bytes_in(const Layout& layout, const StageRules& rules, const Dialect& dialect) {
  if (!mysql::is_dialect(dialect)) {
    return {row_bytes(layout, rules, shortest_value), row_bytes(layout, rules, longest_inline_value),
            dialect.max_row_bytes};
  }
  const mysql::RowSize size = mysql::row_size(layout.columns, dialect);
  if (size.declared > mysql::most_declared_bytes)
    return {size.declared, size.declared, mysql::most_declared_bytes};
  return {size.least_in_page, size.most_in_page, mysql::most_page_bytes};
}

}  // namespace

std::string check_limits(const Layout& layout, const StageRules& rules, const Dialect& dialect) {
  const std::string table = layout.prepared_as.text();
  const std::string cure = fmt::format(
      "leave columns out with EXCLUDE COLUMN, keep one image (CDCAUDIT TABLE {0} UPDATE NEW, then "
      "OLDCOL_PREFIX - and NEWCOL_PREFIX -), or use CSV files or another kind of target for it",
      table);
  if (layout.columns.size() > dialect.max_columns) {
    throw Error(Fault::Limit,
                fmt::format("the stage table for {} would have {} columns, and {} allows {}", table,
                            layout.columns.size(), dialect.title, dialect.max_columns),
                cure);
  }
  const RowBytes row = row_bytes_in(layout, rules, dialect);
  if (row.limit == 0) return "";
  if (row.least > row.limit) {
    throw Error(Fault::Limit,
                fmt::format("a full stage row for {} would take {} bytes or more, and {} allows {}", table,
                            row.least, dialect.title, row.limit),
                cure);
  }
  if (row.most <= row.limit) return "";
  return fmt::format(
      "a stage row for {} with long values in most columns could pass {}'s limit of {} bytes, which would "
      "stop apply",
      table, dialect.title, row.limit);
}

}  // namespace adit
