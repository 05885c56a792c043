#include "ddlgen/statements.hpp"

#include <fmt/format.h>

#include <sstream>

#include "base/error.hpp"
#include "base/text.hpp"
#include "change/table_json.hpp"

namespace adit {
namespace {

std::string declaration(const StageColumn& column, const Dialect& dialect) {
  const std::string type = dialect.type_name(column.type);
  return dialect.sql_name(column.name) + (type.empty() ? "" : " " + type);
}

const std::string& widening_of(const Type& from, const Type& to, const Dialect& dialect) {
  if (dialect.widen_to_text.empty()) return dialect.widen;
  if (from.kind == Kind::Decimal && to.kind == Kind::Any) return dialect.widen_number_to_any;
  return dialect.type_name(to) == dialect.type_name({Kind::Text}) ? dialect.widen_to_text : dialect.widen;
}

/// Where the engine's own conversion to text would spell values differently from later ones, the dialect has
/// the statement `text of KIND`, and `respell` to use it.
void add_widening(std::vector<std::string>& statements, const Type& from, const Type& to,
                  const Dialect& dialect, Blanks blanks) {
  const std::string conversion = std::string("text of ") + kind_name(from.kind);
  if (form_of(to.kind) != Form::Text || !dialect.statements.contains(conversion))
    return statements.push_back(fill_in(widening_of(from, to, dialect), blanks));
  blanks["text"] = dialect.statement(conversion, blanks);
  std::istringstream patterns(dialect.statements.at("respell"));
  for (std::string pattern; std::getline(patterns, pattern, ';');)
    statements.push_back(fill_in(pattern, blanks));
}

/// Each name also as a literal, for engines whose DDL is a procedure. A new name goes there without quotes.
std::string naming_statement(const Dialect& dialect, const std::string& pattern, const Blanks& names,
                             const std::string& new_name = "") {
  Blanks blanks = names;
  for (const auto& [blank, name] : names) blanks[blank + "_text"] = enquote(name, '\'');
  blanks["name"] = dialect.sql_name(new_name);
  blanks["name_text"] = enquote(new_name, '\'');
  return dialect.statement(pattern, blanks);
}

std::string table_definition(const TableName& name, std::vector<std::string> lines, const Dialect& dialect) {
  if (std::string mark = dialect.statement("mark"); !mark.empty()) lines.push_back(std::move(mark));
  return fmt::format("CREATE TABLE {} (\n  {}\n){}", dialect.sql_name(name), join(lines, ",\n  "),
                     dialect.statement("table_options"));
}

std::string own_column(const std::string& line, const std::set<std::string>& key, const Dialect& dialect) {
  // These have no bound, and are never compared.
  static const std::set<std::string> long_columns = {"description", "detail",  "layout",    "stage_row",
                                                     "old_row",     "new_row", "target_row"};
  std::istringstream words(line);
  std::string name;
  std::string type;
  std::string rest;
  std::getline(words >> name >> type, rest);
  if (type == "text") {
    type = key.contains(name) ? "key" : long_columns.contains(name) ? "long" : "text";
    if (type != "key" && dialect.lacks.contains("empty text")) rest = replace_all(rest, " NOT NULL", "");
  }
  return fmt::format("{} {}{}", dialect.sql_name(name), dialect.own_types.at(type), rest);
}

}  // namespace

std::string create_schema_statement(const Layout& layout, const Dialect& dialect) {
  if (layout.name.schema.empty()) return "";
  return naming_statement(dialect, "create_schema", {{"schema", dialect.sql_name(layout.name.schema)}},
                          layout.name.schema);
}

std::string create_table_statement(const Layout& layout, const Dialect& dialect) {
  const StageColumn& commit = layout.column(Metadata::CommitScn);
  const StageColumn& sequence = layout.column(Metadata::ChangeSeq);
  std::vector<std::string> lines;
  lines.reserve(layout.columns.size() + 1);
  for (const StageColumn& column : layout.columns)
    lines.push_back(declaration(column, dialect) +
                    (&column == &commit || &column == &sequence ? " NOT NULL" : ""));
  lines.push_back(
      fmt::format("PRIMARY KEY ({}, {})", dialect.sql_name(commit.name), dialect.sql_name(sequence.name)));
  return table_definition(layout.name, lines, dialect) +
         (layout.partition_span == 0
              ? ""
              : dialect.phrase("partition_by", {{"column", dialect.sql_name(commit.name)}}));
}

std::string drop_table_statement(const Layout& layout, const Dialect& dialect) {
  return dialect.statement("drop_table", {{"table", dialect.sql_name(layout.name)}});
}

std::string own_table_statement(std::string_view sql, const Dialect& dialect) {
  if (dialect.own_types.empty()) return std::string(sql);
  std::istringstream text{std::string(sql)};
  std::string name;
  text >> name >> name >> name;  // After CREATE TABLE.
  std::vector<std::string> lines;
  std::set<std::string> key;
  std::vector<std::string> key_names;
  for (std::string line; std::getline(text >> std::ws, line);) {
    if (line.ends_with(',')) line.pop_back();
    if (line[0] >= 'a' && line[0] <= 'z') lines.push_back(line);
    if (!line.starts_with("PRIMARY KEY (")) continue;
    std::istringstream columns(line.substr(line.find('(') + 1));
    for (std::string column; columns >> column;) {
      column.pop_back();  // A comma, or the parenthesis.
      key.insert(column);
      key_names.push_back(dialect.sql_name(column));
    }
  }
  for (std::string& line : lines) line = own_column(line, key, dialect);
  if (!key.empty()) lines.push_back(fmt::format("PRIMARY KEY ({})", join(key_names, ", ")));
  return table_definition({"", name}, lines, dialect);
}

std::string own_table_statement(const Layout& layout, const Dialect& dialect) {
  std::vector<std::string> lines;
  std::vector<std::string> key;
  for (const StageColumn& column : layout.columns) {
    lines.push_back(declaration(column, dialect) + (column.key ? " NOT NULL" : ""));
    if (column.key) key.push_back(dialect.sql_name(column.name));
  }
  lines.push_back(fmt::format("PRIMARY KEY ({})", join(key, ", ")));
  return table_definition(layout.name, lines, dialect);
}

std::vector<std::string> rename_statements(const Layout& before, const Layout& after, const Dialect& dialect,
                                           const std::string& default_schema) {
  const auto schema_of = [&](const Layout& layout) {
    return layout.name.schema.empty() ? default_schema : layout.name.schema;
  };
  std::vector<std::string> statements;
  TableName name = before.name;
  const auto rename = [&](const std::string& table) {
    statements.push_back(naming_statement(
        dialect, "rename_table",
        {{"table", dialect.sql_name(name)}, {"qualified", dialect.sql_name(TableName{name.schema, table})}},
        table));
    name.table = table;
  };
  if (schema_of(before) != schema_of(after)) {
    if (dialect.statements.at("move_table").empty()) {
      throw Error(Fault::StageTable,
                  fmt::format("{} cannot move the stage table {} to another schema", dialect.title,
                              dialect.sql_name(name)),
                  "keep its schema, or drop it with DDL DROP RUN and then RELOAD TABLE");
    }
    rename("adit_moving");  // Either of its names may be taken in the other schema.
    statements.push_back(dialect.statement(
        "move_table", {{"table", dialect.sql_name(name)},
                       {"schema", dialect.sql_name(schema_of(after))},
                       {"qualified", dialect.sql_name(TableName{schema_of(after), name.table})}}));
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
    statements.push_back(naming_statement(dialect, "rename_column",
                                          {{"table", table},
                                           {"column", dialect.sql_name(from)},
                                           {"qualified", table + "." + dialect.sql_name(from)}},
                                          to));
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
      statements.push_back(
          dialect.statement("add_column", {{"table", table}, {"declaration", declaration(column, dialect)}}));
    } else if (index < before.columns.size() && type != dialect.type_name(before.columns[index].type)) {
      add_widening(statements, before.columns[index].type, column.type, dialect,
                   {{"table", table}, {"column", dialect.sql_name(column.name)}, {"type", type}});
    }
  }
  return statements;
}

}  // namespace adit
