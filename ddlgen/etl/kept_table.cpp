#include "ddlgen/etl/kept_table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/checksum.hpp"
#include "base/text.hpp"
#include "ddlgen/etl/parts.hpp"
#include "ddlgen/mysql.hpp"
#include "ddlgen/statements.hpp"

namespace adit::etl {
namespace {

/// PostgreSQL must fit an index's expression into one row of its catalogue.
constexpr size_t most_hashed_columns = 64;
/// An index of InnoDB's has at most 16 columns and 3072 bytes.
constexpr size_t most_indexed_columns = 12;
constexpr int most_indexed_characters = 660;

void add_step(Script& script, std::string sql) {
  if (!sql.empty()) script.push_back({std::move(sql)});
}

/// The pattern is split before it is filled, since a value may hold a semicolon.
void add_steps(Script& script, const Parts& parts, std::string_view pattern, const Blanks& blanks) {
  while (!pattern.empty()) {
    const size_t end = pattern.find(';');
    add_step(script, parts.fill_pattern(pattern.substr(0, end), blanks));
    pattern.remove_prefix(std::min(pattern.size(), end + 2));
  }
}

/// Writes one table's part of the script.
class Keeper {
 public:
  explicit Keeper(const KeptTable& table)
      : table_(table),
        parts_(table.stage),
        shape_(parts_.shape),
        history_(table.kind == Kept::History),
        name_(parts_.qualified(table.name)),
        in_mysql_(mysql::is_dialect(parts_.dialect)) {
    parts_.require_rows(command());
    if (in_mysql_) {
      lookup_ = shape_.key.empty() ? shape_.columns : shape_.key;
      lookup_.resize(std::min(lookup_.size(), most_indexed_columns));
      return;
    }
    for (const RowColumn& column : shape_.columns) {
      const Kind kind = column.type.kind;
      const bool hashed = kind != Kind::Json && kind != Kind::Native && lookup_.size() < most_hashed_columns;
      if (hashed || parts_.dialect.has_storage_classes) lookup_.push_back(column);
    }
  }

  const Parts& parts() const { return parts_; }
  std::string consumer() const { return parts_.text_literal(consumer_of(table_.name)); }

  void create(Script& script) const {
    const auto declaration = [&](const RowColumn& column) {
      return std::string(trim(parts_.quoted(column.name) + " " + parts_.dialect.type_name(column.type)));
    };
    Blanks blanks = common_blanks();
    blanks["declarations"] = Parts::list(shape_.columns, ",\n  ", declaration);
    if (history_) blanks["declarations"] += ",\n  from_scn bigint NOT NULL,\n  to_scn bigint";
    blanks["exists"] = parts_.dialect.phrase(
        "exists", {{"qualified", parts_.text_literal(name_)},
                   {"table", parts_.text_literal(table_.name.table)},
                   {"schema", parts_.text_literal(table_.name.schema.empty() ? table_.stage.default_schema
                                                                             : table_.name.schema)}});
    if (in_mysql_)
      blanks.insert({{"index", index_clause()}, {"options", parts_.dialect.statement("table_options")}});
    add_steps(script, parts_, parts_.pattern_named("keep_create"), blanks);
  }

  /// For MySQL, whose DDL commits: all that must come before the transaction.
  void shape_ahead(Script& script) const {
    if (!table_.made_from) {
      // A refusal should leave no empty table behind.
      Window whole{.low = "0", .high = "p.applied_scn", .needs_every_column = true};
      parts_.skip_purged(whole, "", behind_purge());
      open_window(script, whole);
      add_step(script, parts_.dialect.phrase("begin"));
      add_step(script, parts_.dialect.phrase("hold_purge", {{"adit", parts_.qualified({"", "adit_"})}}));
      return create(script);
    }
    const size_t first = script.size();
    if (table_.former_name) rename(script);
    if (reshapes()) {
      add_step(script, fmt::format("ALTER TABLE {} DROP INDEX adit_key, ADD COLUMN {} tinyint", name_,
                                   unfinished_mark));
      reshape(script);
      add_step(script, parts_.fill_pattern("UPDATE {adit}consumers SET revision = {revision} WHERE pipeline "
                                           "= {pipeline} AND name = {name}",
                                           common_blanks()));
      add_step(script,
               fmt::format("ALTER TABLE {} DROP COLUMN {}, ADD {}", name_, unfinished_mark, index_clause()));
    }
    for (size_t index = first; index < script.size(); ++index)
      script[index].alters = {table_.name, table_.former_name.value_or(table_.name)};
  }

  /// Follows its stage table to another name.
  void rename(Script& script) const {
    const TableName& former = *table_.former_name;
    if (!in_mysql_) drop_index(script, former);
    for (std::string& statement : rename_statements({.name = former}, {.name = table_.name}, parts_.dialect,
                                                    table_.stage.default_schema))
      add_step(script, std::move(statement));
    add_step(script,
             parts_.fill_pattern(
                 "UPDATE {adit}consumers SET name = {name} WHERE pipeline = {pipeline} AND name = {former}",
                 {{"name", consumer()}, {"former", parts_.text_literal(consumer_of(former))}}));
  }

  void update(Script& script) const {
    const Blanks blanks = open_window(script, window());
    const bool alters = reshapes() && !in_mysql_;
    if (alters) {
      drop_index(script, table_.name);
      reshape(script);
    }
    // Otherwise the index is built once the rows are there, which is faster.
    if (alters && table_.has_steady_key) add_step(script, index_statement());
    add_steps(script, parts_, changing_pattern(), changing_blanks(blanks));
    if (!table_.made_from || (alters && !table_.has_steady_key)) add_step(script, index_statement());
    add_steps(script, parts_, parts_.pattern_named("keep_finish"), blanks);
  }

 private:
  std::string command() const { return history_ ? "ETL HISTORY" : "ETL CURRENT"; }
  bool reshapes() const { return table_.made_from && table_.made_from->first != table_.stage.revision; }
  bool goes_by_key() const { return !shape_.key.empty() && table_.has_steady_key; }
  static std::string index_name(const TableName& table) {
    return fmt::format("adit_key_{:016x}", checksum(table.table));
  }

  Blanks common_blanks() const { return {{"kept", name_}, {"name", consumer()}}; }

  void drop_index(Script& script, const TableName& table) const {
    add_step(script, "DROP INDEX IF EXISTS " + parts_.qualified({table.schema, index_name(table)}));
  }

  Blanks open_window(Script& script, const Window& due) const {
    Blanks blanks = common_blanks();
    blanks["window"] = parts_.window(due);
    blanks["rows"] = parts_.fill("rows");
    add_steps(script, parts_, parts_.pattern_named("keep_window"), blanks);
    script.back().check = parts_.check(due);
    return blanks;
  }

  std::string behind_purge() const {
    return fmt::format(
        "{} is behind the purge, so stage rows that it needs are gone; {}run RELOAD TABLE {} and SYNC", name_,
        history_ && table_.made_from ? "rename or drop it, and " : "", parts_.table());
  }

  Window window() const {
    const int64_t revision = table_.made_from && !in_mysql_ ? table_.made_from->first : table_.stage.revision;
    Window due{.consumer = consumer_of(table_.name), .needs_every_column = true};
    due.problems.emplace_back(
        fmt::format("c.revision IS NULL OR c.revision <> {}", revision),
        fmt::format("{} is not as it was when this SQL was made; print or run {} again", name_, command()));
    parts_.skip_purged(due, history_ ? "c.low_scn = 0" : "", behind_purge());
    return due;
  }

  /// The table as a layout whose columns stand where their NEW_ columns do in the stage table's.
  Layout layout_for(const Layout& stage) const {
    Layout layout{.name = table_.name,
                  .columns = std::vector<StageColumn>(stage.columns.size(), {.live = false})};
    if (layout.name.schema.empty() && parts_.dialect.has_schemas)
      layout.name.schema = table_.stage.default_schema;
    for (const RowColumn& column : RowShape(stage, parts_.dialect).columns)
      layout.columns[column.index] = {.name = column.name, .type = column.type};
    return layout;
  }

  /// A history keeps a column that is no longer fed, under another name if its own is needed.
  void reshape(Script& script) const {
    Layout before = layout_for(table_.made_from->second);
    const Layout after = layout_for(table_.stage.layout);
    std::set<std::string> present = table_.present;
    std::set<std::string> idle = present;
    for (size_t index = 0; index < before.columns.size(); ++index) {
      StageColumn& column = before.columns[index];
      if (column.live && after.columns[index].live) idle.erase(column.name);
      if (!column.live || after.columns[index].live) continue;
      if (!history_ && present.erase(column.name) > 0)
        add_step(script, fmt::format("ALTER TABLE {} DROP COLUMN {}", name_, parts_.quoted(column.name)));
      column = {.live = false};
    }
    for (const RowColumn& column : shape_.columns) {
      if (!idle.contains(column.name) || !present.contains(column.name)) continue;
      const std::string aside = fitting_name(column.name, parts_.dialect, present);
      add_step(script, fmt::format("ALTER TABLE {} RENAME COLUMN {} TO {}", name_, parts_.quoted(column.name),
                                   parts_.quoted(aside)));
      present.erase(column.name);
      present.insert(aside);
    }
    for (std::string& statement : alter_statements(before, after, parts_.dialect, present))
      add_step(script, std::move(statement));
    for (const RowColumn& column : shape_.columns) {
      if (!column.backfill || column.index < before.columns.size()) continue;
      add_step(script, fmt::format("UPDATE {} SET {} = {}", name_, parts_.quoted(column.name),
                                   parts_.backfill_literal(column)));
    }
  }

  std::string lookup(const std::string& prefix) const {
    return parts_.dialect.phrase("lookup", {{"columns", parts_.list(lookup_, prefix)}});
  }

  /// For MySQL, which indexes only the start of long values, and so cannot promise that a key is unique.
  std::string index_clause() const {
    const int room = most_indexed_characters / static_cast<int>(lookup_.size());
    const auto part = [&](const RowColumn& column) {
      const std::string type = parts_.dialect.type_name(column.type);
      const bool is_long =
          type.starts_with("long") || (type.starts_with("varchar") && column.type.length > room);
      return parts_.quoted(column.name) + (is_long ? fmt::format("({})", room) : "");
    };
    return fmt::format("INDEX adit_key ({}{})", Parts::list(lookup_, ", ", part), history_ ? ", to_scn" : "");
  }

  std::string same_lookup() const {
    if (!in_mysql_) return parts_.same(lookup("k."), lookup("e."));
    return Parts::list(lookup_, " AND ", [&](const RowColumn& column) {
      return parts_.same("k." + parts_.quoted(column.name), "e." + parts_.quoted(column.name));
    });
  }

  std::string index_statement() const {
    const bool keyed = !shape_.key.empty();
    if (in_mysql_ || (!keyed && lookup_.empty())) return "";
    return fmt::format("CREATE {}INDEX IF NOT EXISTS {} ON {} ({}){}", keyed ? "UNIQUE " : "",
                       index_name(table_.name), name_, keyed ? parts_.list(shape_.key) : lookup(""),
                       history_ ? " WHERE to_scn IS NULL" : "");
  }

  std::string changing_pattern() const {
    const std::string name = history_ ? "history" : "current";
    return replace_all(parts_.pattern_named(name), history_ ? "{versions}" : "{remove}",
                       parts_.pattern_named(name + (goes_by_key() ? "_by_key" : "_by_value")));
  }

  Blanks changing_blanks(Blanks blanks) const {
    const Dialect& dialect = parts_.dialect;
    const std::string exact = parts_.exact(shape_.columns);
    std::string same_row =
        parts_.same(parts_.exact(shape_.columns, "k."), parts_.exact(shape_.columns, "e."));
    if (!lookup_.empty()) same_row = same_lookup() + "\n      AND " + same_row;
    const auto same_key = [&](const RowColumn& column) {
      return fmt::format("k.{0} = e.{0}", parts_.quoted(column.name));
    };
    blanks.insert({{"net", parts_.net()},
                   {"images", parts_.images()},
                   {"cancel", parts_.fill("cancel", {{"group", "adit_scn, " + exact}})},
                   {"exact", exact},
                   {"identity", parts_.identity()},
                   {"same_row", same_row},
                   {"same_key", Parts::list(shape_.key, " AND ", same_key)},
                   {"row_id", dialect.phrase("row_id")},
                   {"insert", dialect.phrase("insert")},
                   {"open", dialect.phrase("open_version")},
                   {"all_if_truncated",
                    dialect.phrase("all_rows_if",
                                   {{"query", "SELECT 0 FROM adit_due WHERE truncated_scn IS NOT NULL"}})}});
    return blanks;
  }

  const KeptTable& table_;
  const Parts parts_;
  const RowShape& shape_;
  bool history_;
  std::string name_;
  bool in_mysql_;
  /// The columns by which an index finds a row of a table without a key.
  std::vector<RowColumn> lookup_;
};

}  // namespace

TableName kept_name(const Layout& layout, Kept kind, const Dialect& dialect,
                    const std::set<std::string>& taken) {
  const char* suffix = kind == Kept::Current ? "_current" : "_history";
  return {layout.name.schema, fitting_name(layout.name.table + suffix, dialect, taken)};
}

std::string consumer_of(const TableName& kept) {
  return kept.schema.empty() ? kept.table : kept.text();
}

TableName kept_by(const std::string& consumer) {
  const size_t dot = consumer.find('.');
  return dot == std::string::npos ? TableName{"", consumer}
                                  : TableName{consumer.substr(0, dot), consumer.substr(dot + 1)};
}

Script keeping_script(const std::vector<KeptTable>& tables, std::optional<Scn> until) {
  const Keeper first(tables.front());
  const Parts& parts = first.parts();
  Script script;
  const bool ahead = mysql::is_dialect(parts.dialect);
  for (const KeptTable& table : tables) {
    if (ahead) Keeper(table).shape_ahead(script);
  }
  add_step(script, parts.dialect.phrase("isolate"));
  add_step(script, parts.dialect.phrase("begin"));
  add_step(script, parts.dialect.phrase("tune"));
  // A purge cannot see a consumer that has not been committed.
  if (!ahead && std::ranges::any_of(tables, [](const KeptTable& table) { return !table.made_from; }))
    add_step(script, parts.dialect.phrase("hold_purge"));
  std::vector<std::string> names;
  for (const KeptTable& table : tables) {
    const Keeper keeper(table);
    names.push_back(keeper.consumer());
    if (ahead) continue;
    if (!table.made_from) keeper.create(script);
    if (table.former_name) keeper.rename(script);
  }
  add_steps(script, parts, parts.pattern_named("keep_extend"),
            {{"goal", until ? std::to_string(*until) : "applied_scn"}, {"names", join(names, ", ")}});
  for (const KeptTable& table : tables) Keeper(table).update(script);
  add_step(script, "COMMIT");
  return script;
}

}  // namespace adit::etl
