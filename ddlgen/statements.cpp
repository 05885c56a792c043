#include "ddlgen/statements.hpp"

#include <fmt/format.h>

namespace adit {
namespace {

std::string declaration(const StageColumn& column, const Dialect& dialect) {
  const std::string type = dialect.type_name(column.type);
  return dialect.sql_name(column.name) + (type.empty() ? "" : " " + type);
}

const std::string& widening_of(const Type& from, const Type& to, const Dialect& dialect) {
  if (from.kind == Kind::Decimal && to.kind == Kind::Any) return dialect.widen_number_to_any;
  return dialect.type_name(to) == dialect.type_name({Kind::Text}) ? dialect.widen_to_text : dialect.widen;
}

}  // namespace

std::string create_schema_statement(const Layout& layout, const Dialect& dialect) {
  return layout.name.schema.empty() ? ""
                                    : "CREATE SCHEMA IF NOT EXISTS " + dialect.sql_name(layout.name.schema);
}

std::string create_table_statement(const Layout& layout, const Dialect& dialect) {
  const StageColumn& commit = layout.column(Metadata::CommitScn);
  const StageColumn& sequence = layout.column(Metadata::ChangeSeq);
  std::string sql = fmt::format("CREATE TABLE {} (\n", dialect.sql_name(layout.name));
  for (const StageColumn& column : layout.columns) {
    sql += fmt::format("  {}{},\n", declaration(column, dialect),
                       &column == &commit || &column == &sequence ? " NOT NULL" : "");
  }
  return sql + fmt::format("  PRIMARY KEY ({}, {}),\n  CONSTRAINT {} CHECK (1 = 1)\n){}",
                           dialect.sql_name(commit.name), dialect.sql_name(sequence.name), adit_mark,
                           layout.partition_span == 0
                               ? ""
                               : dialect.phrase("partition_by", {{"column", dialect.sql_name(commit.name)}}));
}

std::string drop_table_statement(const Layout& layout, const Dialect& dialect) {
  return "DROP TABLE IF EXISTS " + dialect.sql_name(layout.name);
}

std::vector<std::string> rename_statements(const Layout& before, const Layout& after, const Dialect& dialect,
                                           const std::string& default_schema) {
  const auto schema_of = [&](const Layout& layout) {
    return layout.name.schema.empty() ? default_schema : layout.name.schema;
  };
  std::vector<std::string> statements;
  TableName name = before.name;
  const auto rename = [&](const std::string& table) {
    statements.push_back(
        fmt::format("ALTER TABLE {} RENAME TO {}", dialect.sql_name(name), dialect.sql_name(table)));
    name.table = table;
  };
  if (schema_of(before) != schema_of(after)) {
    rename("adit_moving");  // Either of its names may be taken in the other schema.
    statements.push_back(fmt::format("ALTER TABLE {} SET SCHEMA {}", dialect.sql_name(name),
                                     dialect.sql_name(schema_of(after))));
    name.schema = after.name.schema;
  }
  if (name.table != after.name.table) rename(after.name.table);
  return statements;
}

std::vector<std::string> alter_statements(const Layout& before, const Layout& after, const Dialect& dialect,
                                          std::set<std::string> present) {
  const std::string table = dialect.sql_name(after.name);
  std::vector<std::string> statements;
  const auto rename = [&](const std::string& from, const std::string& to) {
    if (present.erase(from) == 0) return;
    present.insert(to);
    statements.push_back(fmt::format("ALTER TABLE {} RENAME COLUMN {} TO {}", table, dialect.sql_name(from),
                                     dialect.sql_name(to)));
  };
  // In two steps, since columns may swap names.
  for (const bool parking : {true, false}) {
    for (size_t index = 0; index < before.columns.size(); ++index) {
      const std::string& from = before.columns[index].name;
      const std::string& to = after.columns[index].name;
      const std::string parked = fmt::format("adit_renaming_{}", index);
      if (from != to) rename(parking ? from : parked, parking ? parked : to);
    }
  }
  for (size_t index = 0; index < after.columns.size(); ++index) {
    const StageColumn& column = after.columns[index];
    const std::string type = dialect.type_name(column.type);
    if (!column.live) continue;
    if (!present.contains(column.name)) {
      statements.push_back(fmt::format("ALTER TABLE {} ADD COLUMN {}", table, declaration(column, dialect)));
    } else if (index < before.columns.size() && type != dialect.type_name(before.columns[index].type)) {
      const std::string& widen = widening_of(before.columns[index].type, column.type, dialect);
      statements.push_back(fmt::format(fmt::runtime(widen), fmt::arg("table", table),
                                       fmt::arg("column", dialect.sql_name(column.name)),
                                       fmt::arg("type", type)));
    }
  }
  return statements;
}

}  // namespace adit
