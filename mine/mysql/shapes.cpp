#include "mine/mysql/shapes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "config/name.hpp"

namespace adit::binlog {
namespace {

/// By the name in lower case.
std::map<std::string, size_t> column_places(const std::vector<Column>& columns) {
  std::map<std::string, size_t> places;
  for (size_t place = 0; place < columns.size(); ++place) places.emplace(lower(columns[place].name), place);
  return places;
}

uint64_t source_type_of(const ColumnEdit& edit) {
  return (edit.not_null || edit.key ? never_null : 0) | (edit.auto_increment ? self_numbering : 0);
}

Column defined_column(const ColumnEdit& edit) {
  return {.name = edit.name, .type = edit.type, .key = edit.key, .source_type = source_type_of(edit)};
}

/// A column that has widened stays so, since its stage column has.
void retype(Column& column, const Type& type) {
  const auto is_temporal = [](Kind kind) { return kind >= Kind::Date && kind <= Kind::TimestampTz; };
  const Kind before = parse_type(column.type.native).kind;
  if (before != type.kind) column.backfill.reset();
  const bool stays_wide = column.type.kind == Kind::Any &&
                          (before == type.kind || (is_temporal(before) && is_temporal(type.kind)));
  column.type = stays_wide ? Type{.kind = Kind::Any, .native = type.native} : type;
}

bool converts_values(const Column& column, const ColumnEdit& edit, bool strict) {
  const bool nullable = (column.source_type & never_null) == 0;
  // A column that gains AUTO_INCREMENT gets numbers for its NULLs and zeros.
  if (edit.auto_increment && (column.source_type & self_numbering) == 0 && (nullable || !edit.keeps_zeros))
    return true;
  // Even in a strict mode, a TIMESTAMP takes the present time for a NULL.
  const bool lenient = !strict || column.type.native.starts_with("timestamp");
  if (lenient && (edit.not_null || edit.key) && nullable) return true;
  return edit.action == ColumnEdit::Action::Redefine && (!keeps_values(column.type, edit.type, strict) ||
                                                         edit.generated || (edit.narrow_charset && !strict));
}

void add_edited_column(Reshaping& result, const ColumnEdit& edit) {
  Column& column = result.table.columns.emplace_back(defined_column(edit));
  column.id = ++result.table.last_column;
  const bool computed = edit.generated || edit.computed_default || edit.auto_increment;
  if (!computed && !edit.literal && (column.source_type & never_null) == 0) return;
  if (!computed) column.backfill = value_of_default(edit.type, edit.literal);
  if (!column.backfill && result.table.screening.needs(column))
    result.unseen.push_back(
        fmt::format("column {} has values in older rows that the log does not show", column.name));
}

}  // namespace

Table new_table(const TableName& name, std::vector<Column> columns) {
  Table table{.engine = "mysql", .name = name, .columns = std::move(columns)};
  for (Column& column : table.columns) column.id = ++table.last_column;
  return table;
}

std::vector<Column> created_columns(const Statement& create) {
  std::vector<Column> columns;
  columns.reserve(create.edits.size());
  for (const ColumnEdit& edit : create.edits) columns.push_back(defined_column(edit));
  return columns;
}

std::vector<Column> mapped_columns(const std::vector<MappedColumn>& mapped, const CharsetFinder& charsets) {
  std::vector<Column> columns;
  columns.reserve(mapped.size());
  for (const MappedColumn& column : mapped) {
    columns.push_back({.name = column.name,
                       .type = mapped_type(column, charsets),
                       .key = column.key,
                       .source_type = column.nullable ? 0 : never_null});
  }
  // One for each unique key that is too long for an index.
  while (!columns.empty() && columns.back().name.starts_with("DB_ROW_HASH_")) columns.pop_back();
  return columns;
}

Reshaping altered(const Table& table, const std::vector<ColumnEdit>& edits, bool strict) {
  Reshaping result{table};
  std::vector<Column>& columns = result.table.columns;
  // Every clause names the columns as they were before the statement, so two may swap their names.
  const std::map<std::string, size_t> places = column_places(columns);
  std::vector<ColumnEdit> additions;
  for (const ColumnEdit& edit : edits) {
    const auto found = places.find(lower(edit.old_name));
    if (edit.action == ColumnEdit::Action::Add) additions.push_back(edit);
    if (edit.action == ColumnEdit::Action::Add || found == places.end()) continue;
    Column& column = columns[found->second];
    if (edit.action != ColumnEdit::Action::Key) column.name = edit.name;
    if (converts_values(column, edit, strict) && table.screening.needs(column))
      result.unseen.push_back(fmt::format("values of column {} converted", column.name));
    if (edit.action != ColumnEdit::Action::Redefine) continue;
    retype(column, edit.type);
    column.source_type = source_type_of(edit) | (column.key ? never_null : 0);
  }
  std::erase_if(columns, [](const Column& column) { return column.name.empty(); });
  std::map<std::string, size_t> taken = column_places(columns);
  for (const ColumnEdit& edit : additions) {
    if (taken.emplace(lower(edit.name), 0).second) add_edited_column(result, edit);
  }
  return result;
}

Reshaping conformed(const Table& table, const std::vector<Column>& seen) {
  Reshaping result{table};
  std::vector<Column>& columns = result.table.columns;
  std::map<std::string, size_t> missing = column_places(columns);
  std::string stranger;
  for (const Column& shown : seen) {
    const auto known = missing.extract(lower(shown.name));
    if (known.empty()) {
      columns.emplace_back(shown).id = ++result.table.last_column;
      if (!table.screening.excludes(columns.back())) stranger = shown.name;
      continue;
    }
    Column& column = columns[known.mapped()];
    column.name = shown.name;
    column.key = shown.key;
    column.source_type = shown.source_type | (column.source_type & self_numbering);
    if (maps_as(column.type, shown.type)) continue;
    if (!keeps_values(column.type, shown.type, false) && table.screening.needs(column))
      result.unseen.push_back(fmt::format("values of column {} converted", column.name));
    retype(column, shown.type);
  }
  for (const auto& entry : missing) {
    Column& column = columns[entry.second];
    if (column.excluded && !stranger.empty()) {
      throw Error(
          Fault::BadRule,
          fmt::format("{} has lost its excluded column {} and gained {}, by a statement that is not in the "
                      "binary log",
                      table.name.text(), column.name, stranger),
          fmt::format(
              "run EXCLUDE COLUMN for each new column that must stay out, and then INCLUDE COLUMN {}.{}",
              typed(table.prepared_as), enquote(column.name, '"')));
    }
    column.name.clear();
  }
  std::erase_if(columns, [](const Column& column) { return column.name.empty(); });
  if (!stranger.empty())
    result.unseen.emplace_back("columns changed by a statement that is not in the binary log");
  return result;
}

}  // namespace adit::binlog
