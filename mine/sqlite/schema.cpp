#include "mine/sqlite/schema.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/checksum.hpp"
#include "base/text.hpp"
#include "mine/sqlite/index_text.hpp"
#include "mine/sqlite/row.hpp"
#include "mine/sqlite/trigger_text.hpp"
#include "mine/sqlite/triggers.hpp"

namespace adit::sqlite {
namespace {

/// The journal has a few columns of its own, and SQLite allows 2000.
constexpr size_t most_columns = 1990;

/// SQLite's rules for a column's affinity, and the kind of value that such a column usually holds.
Type type_of(const std::string& declared_type, bool strict) {
  const std::string declared = upper(declared_type);
  const auto has = [&](const char* part) { return declared.find(part) != std::string::npos; };
  if (has("INT")) return {.kind = Kind::Int64, .native = "INTEGER"};
  if (has("CHAR") || has("CLOB") || has("TEXT")) return {.kind = Kind::Text, .native = "TEXT"};
  if (has("BLOB")) return {.kind = Kind::Bytes, .native = "BLOB"};
  if (declared.empty() || (strict && declared == "ANY")) return {Kind::Any};
  if (has("REAL") || has("FLOA") || has("DOUB")) return {.kind = Kind::Float64, .native = "REAL"};
  return {.kind = has("NUM") || has("DEC") ? Kind::Decimal
                  : has("BOOL")            ? Kind::Int64
                                           : Kind::Any,
          .native = "NUMERIC"};
}

void read_keys(Database& database, const std::string& name, TableSchema& schema) {
  for (const auto& index : database.query(
           "SELECT name FROM pragma_index_list(?1) WHERE \"unique\" ORDER BY origin <> 'pk', name", {name})) {
    const auto object = std::ranges::find_if(schema.objects, [&](const SchemaObject& candidate) {
      return candidate.type == "index" && candidate.name == index[0];
    });
    // The index of a constraint has no SQL.
    const std::string sql = object != schema.objects.end() ? object->sql : "";
    const IndexText text = parse_index(sql);
    UniqueKey& key = schema.keys.emplace_back();
    key.condition = text.condition;
    for (const auto& term : database.query(
             "SELECT cid, coll, desc FROM pragma_index_xinfo(?1) WHERE key ORDER BY seqno", {index[0]})) {
      const auto column = static_cast<int>(to_integer(term[0]).value_or(-1));
      key.terms.push_back(
          {column, column < 0 ? text.terms.at(key.terms.size()) : "", term[1], term[2] == "1"});
    }
    if (!sql.empty()) schema.table.parts.push_back(checksum(index[0]));
  }
  for (const SchemaObject& trigger : schema.objects) {
    if (trigger.type != "trigger" || trigger.name.starts_with("adit_")) continue;
    const std::string sql = lower(trigger.sql);
    if (sql.find(lower(name), sql.find("begin")) != std::string::npos)
      schema.table.parts.push_back(checksum(trigger.name));
  }
}

std::string rowid_name(const Table& table) {
  for (const char* name : {"rowid", "_rowid_", "oid"}) {
    if (std::ranges::none_of(table.columns,
                             [&](const Column& column) { return same_ignoring_case(column.name, name); }))
      return name;
  }
  throw Error(
      Fault::UnsupportedTable,
      fmt::format("{} has columns named rowid, _rowid_ and oid, which hide its row id", table.name.table),
      "rename one of them");
}

void number_columns(Table& table, const std::vector<SchemaObject>& objects, const Names& names) {
  std::map<std::string, uint32_t> ids;
  // The copied columns come first: one of them may have taken the name of one that was left out and dropped.
  for (const SchemaObject& trigger : objects) {
    if (trigger.type != "trigger" || !trigger.name.starts_with(names.prefix)) continue;
    CopiedColumns known;
    if (trigger.name.ends_with("_ad")) known = parse_copied_columns(trigger.sql, names);
    if (trigger.name.ends_with("_xc")) known.columns = parse_left_out_columns(trigger.sql);
    for (const RuledColumn& column : known.columns) ids.emplace(lower(column.name), column.id);
    table.last_column = std::max(table.last_column, known.last_column);
  }
  for (Column& column : table.columns) {
    const auto known = ids.find(lower(column.name));
    column.id = known != ids.end() ? known->second : ++table.last_column;
  }
}

/// Whether the table has the columns that its AFTER DELETE trigger copies, in that order.
bool suits(Database& database, const std::string& table, const CopiedColumns& copied) {
  size_t found = 0;
  for (const auto& column : database.query("SELECT name FROM pragma_table_xinfo(?1) ORDER BY cid", {table})) {
    if (found < copied.columns.size() && copied.columns[found].name == column[0]) ++found;
  }
  return found == copied.columns.size();
}

}  // namespace

SchemaText::SchemaText(Database& database) {
  for (auto& row : database.query("SELECT tbl_name, type, name, sql FROM sqlite_schema ORDER BY rowid"))
    objects_[lower(row[0])].push_back({std::move(row[1]), std::move(row[2]), std::move(row[3])});
}

std::vector<SchemaObject> SchemaText::of(const std::string& table) const {
  const auto found = objects_.find(lower(table));
  return found == objects_.end() ? std::vector<SchemaObject>() : found->second;
}

Listing list_tables(Database& database, const Names& names) {
  std::map<std::string, uint64_t> objects;
  for (const auto& row : database.query(
           "SELECT tbl_name, substr(name, length(?1) + 1) + 0, sum(name NOT GLOB '*_xc'), "
           "max(CASE WHEN name GLOB '*_ad' THEN sql END), max(rowid) > (SELECT rowid FROM sqlite_schema "
           "WHERE name = ?2) "
           "FROM sqlite_schema WHERE type = 'trigger' AND name GLOB ?1 || '*' GROUP BY lower(tbl_name), 2",
           {names.prefix, names.seal})) {
    const bool whole = row[2] == std::to_string(triggers_per_table) && row[4] != "1";
    if (whole && suits(database, row[0], parse_copied_columns(row[3], names)))
      objects[lower(row[0])] = to_integer(row[1]).value_or(0);
  }
  Listing listing{{main_schema}};
  for (const auto& row : database.query("SELECT l.name, l.type, l.ncol, instr(s.sql, 'CONSTRAINT adit_made "
                                        "') > 0 FROM sqlite_schema s JOIN pragma_table_list(s.name) l "
                                        "WHERE s.type IN ('table', 'view') AND l.schema = 'main' AND l.name "
                                        "NOT GLOB 'sqlite_*' ORDER BY l.name")) {
    SourceTable table{.name = {main_schema, row[0]},
                      .object = objects[lower(row[0])],
                      .made_by_adit = row[3] == "1" || row[0] == names.seal};
    if (table.made_by_adit) {
      table.obstacle = "is a table that Adit made";
    } else if (row[1] != "table") {
      table.obstacle = row[1] == "view" ? "is a view, which has no changes of its own"
                                        : "is a virtual table, or part of one";
      if (row[1] == "virtual") table.cure = "prepare the table that feeds it";
    } else if (static_cast<size_t>(to_integer(row[2]).value_or(0)) > most_columns) {
      table.obstacle = fmt::format("has more than {} columns", most_columns);
      table.cure = "split it";
    }
    listing.tables.push_back(std::move(table));
  }
  return listing;
}

TableSchema read_schema(Database& database, const SchemaText& text, const std::string& name,
                        const Names& names) {
  const auto facts =
      database.query("SELECT wr, strict FROM pragma_table_list(?1) WHERE schema = 'main'", {name});
  if (facts.empty()) throw Error(Fault::Busy, name + " has just been dropped or renamed", "try again");
  TableSchema schema{
      {.engine = "sqlite", .has_schemas = false, .name = {main_schema, name}, .values_can_lack = true}};
  std::vector<Column>& columns = schema.table.columns;
  for (const auto& row : database.query(
           "SELECT name, type, pk, CASE WHEN \"notnull\" THEN dflt_value END FROM pragma_table_xinfo(?1) "
           "ORDER BY cid",
           {name})) {
    columns.push_back({.name = row[0], .type = type_of(row[1], facts[0][1] == "1"), .key = row[2] != "0"});
    schema.null_replacements.push_back(row[3]);
  }
  if (facts[0][0] != "1") schema.rowid = rowid_name(schema.table);
  // Any other primary key has an index.
  const auto key = std::ranges::find_if(columns, &Column::key);
  if (key != columns.end() &&
      database.query("SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk'", {name}).empty())
    schema.rowid_column = key - columns.begin();
  schema.objects = text.of(name);
  number_columns(schema.table, schema.objects, names);
  read_keys(database, name, schema);
  return schema;
}

void find_backfill(Database& database, const std::string& table, Column& column) {
  const std::string sql =
      database.query("SELECT dflt_value FROM pragma_table_xinfo(?1) WHERE name = ?2", {table, column.name})
          .at(0)
          .at(0);
  if (sql.empty()) return;
  // Only SQLite knows what it makes of a default for older rows, which is not always what new rows get.
  Database trial(DatabaseUrl{});
  const auto takes = [&](const std::string& expression) {
    try {
      trial.execute(
          fmt::format("DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT 1; ALTER TABLE t ADD x {} DEFAULT {}",
                      column.type.native, expression));
      return true;
    } catch (const Error&) {
      return false;
    }
  };
  // The catalogue leaves out the brackets of an expression, and a bare word is text only without them.
  if (!takes("(" + sql + "\n)") && !takes(sql)) return;
  Statement value = trial.prepare("SELECT x FROM t");
  value.step();
  RowImage image;
  image.read(value, std::array{0});
  if (!image.cells()[0].has_value()) return;
  Table alone{.columns = {column}};
  image.widen(alone);
  column.type = alone.columns[0].type;
  column.backfill_form = image.cells()[0].form;
  append_text(column.backfill.emplace(), image.cells()[0]);
}

Table with_shape(Table table, const Table& shape) {
  std::vector<Column> columns = shape.columns;
  for (Column& column : columns) {
    const Column* known = table.column(column.id);
    if (known == nullptr) continue;
    column.type = known->type;
    column.backfill = known->backfill;
    column.backfill_form = known->backfill_form;
  }
  table.name = shape.name;
  table.columns = std::move(columns);
  table.parts = shape.parts;
  table.last_column = shape.last_column;
  return table;
}

}  // namespace adit::sqlite
