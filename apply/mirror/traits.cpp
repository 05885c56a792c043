#include "apply/mirror/traits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "ddlgen/mirror/layout.hpp"
#include "ddlgen/mirror/phrases.hpp"

namespace adit::mirror {
namespace {

/// Whether an index with that trait has no column beyond the key.
bool has_index_within(const Traits& traits, const std::string& trait, const Traits::Names& key) {
  if (!traits.rows.contains(trait)) return false;
  std::map<std::string, bool> within_key;
  for (const auto& [column, index] : traits.rows.at(trait))
    within_key.try_emplace(index, true).first->second &= key.contains(column);
  return std::ranges::any_of(within_key, [](const auto& index) { return index.second; });
}

Shape::Column tied_column(const Table& table, const Layout& layout, const StageColumn& laid_out,
                          const Traits& traits, const Dialect& dialect) {
  // Column ids mean nothing across a table that was prepared or made again.
  const auto source = std::ranges::find_if(table.columns, [&](const Column& column) {
    return layout.table == table.id ? column.id == laid_out.source_id : column.name == laid_out.source_name;
  });
  const std::string name = traits.find(laid_out.name);
  Shape::Column column{source == table.columns.end() ? Shape::not_yet : source - table.columns.begin(),
                       laid_out.source_name, name, laid_out.type, traits.columns.at(name)};
  column.generated = traits.has("generated", name);
  column.fixed = traits.has("identity", name);
  column.auto_updated = traits.has("auto_updated", name);
  column.collation = traits.detail("collation", name);
  if (laid_out.backfill) {
    column.default_form = laid_out.backfill->form;
    append_parsed(column.default_bytes, column.default_form, laid_out.backfill->text);
  }
  const std::string base = traits.has("base_type", name) ? traits.detail("base_type", name) : column.declared;
  if (traits.has("own_type", name) && form_of(column.type.kind) == Form::Text) {
    column.cast = base;
  } else if (!column.generated && !suits(base, column.type, dialect)) {
    throw Error(
        Fault::StageTable,
        fmt::format("the column {} of the mirror {} has the type '{}', which might alter values of {}", name,
                    dialect.sql_name(layout.name), column.declared, layout.prepared_as.text()),
        fmt::format("give it the type '{}', or leave it out with EXCLUDE COLUMN",
                    dialect.type_name(column.type)));
  }
  return column;
}

}  // namespace

Traits Traits::of(Target& target, const TableName& table) {
  Traits traits{target.columns_of(table)};
  if (!traits.exists()) return traits;
  const Dialect& dialect = target.dialect();
  const TableName whole{table.schema.empty() ? target.default_schema() : table.schema, table.table};
  const auto take = [&](std::span<const Cell> row) {
    const std::string column(row[1].bytes);
    traits.rows[std::string(row[0].bytes)].emplace(column, row[2].bytes);
    if (row[0].bytes == "generated") traits.columns.try_emplace(column, row[2].bytes);
  };
  target.run(Phrases::of(dialect)("traits", {{"qualified_text", enquote(dialect.sql_name(whole), '\'')},
                                             {"schema_text", enquote(whole.schema, '\'')},
                                             {"table_text", enquote(whole.table, '\'')}}),
             {.row = take});
  return traits;
}

std::string Traits::find(const std::string& name, const Names& taken) const {
  if (columns.contains(name)) return taken.contains(name) ? "" : name;
  const auto alike = std::ranges::find_if(columns, [&](const auto& column) {
    return same_ignoring_case(column.first, name) && !taken.contains(column.first);
  });
  return alike == columns.end() ? "" : alike->first;
}

bool Traits::has(const std::string& trait, const std::string& column) const {
  return rows.contains(trait) && rows.at(trait).contains(column);
}

std::string Traits::detail(const std::string& trait, const std::string& column) const {
  return has(trait, column) ? rows.at(trait).lower_bound(column)->second : "";
}

Traits::Names Traits::primary_key() const {
  Names key;
  for (const auto& column : columns) {
    if (has("key", column.first)) key.insert(column.first);
  }
  return key;
}

void require_aware_triggers(const Traits& traits, const TableName& table, const Dialect& dialect) {
  if (!traits.has("unaware_trigger")) return;
  throw Error(Fault::StageTable,
              fmt::format("the mirror {} has the trigger {}, which {} cannot keep from repeating what the "
                          "source's triggers have done",
                          dialect.sql_name(table), traits.detail("unaware_trigger"), dialect.title),
              Phrases::of(dialect)("trigger_cure"));
}

Shape shape_of(const Table& table, const Layout& layout, const Traits& traits, const Dialect& dialect) {
  require_aware_triggers(traits, layout.name, dialect);
  Shape shape{layout.name};
  if (traits.has("engine")) {
    const std::string name = dialect.sql_name(layout.name);
    throw Error(
        Fault::StageTable,
        fmt::format("the mirror {} is a table of {}, so its rows might not commit with apply's position",
                    name, traits.detail("engine")),
        fmt::format("run ALTER TABLE {} ENGINE = InnoDB", name));
  }
  const auto is_awaited_key = [&](const StageColumn& column) {
    return column.live && column.key &&
           tied_column(table, layout, column, traits, dialect).place == Shape::not_yet;
  };
  const bool keyed = !key_of(layout).empty() && std::ranges::none_of(layout.columns, is_awaited_key);
  Traits::Names key;
  for (const bool in_key : {true, false}) {
    for (const StageColumn& column : layout.columns) {
      if (!column.live || (keyed && column.key) != in_key) continue;
      shape.columns.push_back(tied_column(table, layout, column, traits, dialect));
      if (in_key) key.insert(shape.columns.back().name);
    }
  }
  shape.key_size = key.size();
  shape.key_is_checked = keyed && has_index_within(traits, "unique", key);
  shape.key_is_unique = shape.key_is_checked || (keyed && has_index_within(traits, "deferrable", key));
  shape.has_own_columns = std::ranges::any_of(traits.columns, [&](const auto& column) {
    return !column.first.empty() && !traits.has("generated", column.first) &&
           std::ranges::count(shape.columns, column.first, &Shape::Column::name) == 0;
  });
  shape.in_order = traits.has("live_trigger");
  shape.every_change = traits.has("mined");
  shape.modifier = traits.detail("modifier");
  return shape;
}

}  // namespace adit::mirror
