#include "ddlgen/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "base/checksum.hpp"
#include "base/text.hpp"
#include "ddlgen/mysql.hpp"
#include "ddlgen/spelling.hpp"
#include "ddlgen/stage_row.hpp"
#include "ddlgen/widening.hpp"

namespace adit {
namespace {

using Role = StageColumn::Role;

/// The folded name if it fits and is free. Otherwise as much of it as fits before a suffix that depends
/// on the exact name wanted, so that it is the same in every target and on every run.
template <typename IsTaken>
std::string choose_name(const std::string& wanted, const Dialect& dialect, const IsTaken& is_taken) {
  std::string folded = folded_name(wanted, dialect);
  if (folded.size() <= dialect.max_name_bytes && !loses_letters(wanted, dialect) && !is_taken(folded))
    return folded;
  constexpr size_t suffix_size = 7;
  const std::string_view stem = cut_to(folded, dialect.max_name_bytes - suffix_size);
  for (uint64_t seed = 0;; ++seed) {
    std::string name = fmt::format("{}_{:06x}", stem, checksum(wanted, seed) >> 40);
    if (!is_taken(name)) return name;
  }
}

TableName wanted_name(const Table& table, const Dialect& dialect) {
  TableName name = table.prepared_as;
  if (!table.rules.schema.empty()) name.schema = table.rules.schema;
  if (!table.rules.table.empty()) name.table = table.rules.table;
  if (!table.has_schemas && same_ignoring_case(name.schema, table.prepared_as.schema)) name.schema.clear();
  if (dialect.barred_schemas.contains(lower(name.schema))) name.schema.clear();
  if (!dialect.has_schemas && !name.schema.empty()) name = {"", name.schema + "_" + name.table};
  return name;
}

Type metadata_type(const MetadataColumn& metadata, const Table& table, const Dialect& dialect) {
  if (metadata_form(metadata, table) == Form::Int64) return {Kind::Int64};
  if (metadata.form == Form::TimestampTz) return {Kind::TimestampTz};
  const auto bound = dialect.metadata_lengths.find(std::string(metadata.keyword));
  return {Kind::Text, bound == dialect.metadata_lengths.end() ? 0 : bound->second};
}

/// The live columns, as yet without names. `last_change` is null for a stage table that is new.
std::vector<StageColumn> wanted_columns(const Table& table, const Dialect& dialect, bool one_image,
                                        const std::pair<int64_t, int64_t>* last_change) {
  std::vector<StageColumn> columns;
  for (const MetadataColumn& metadata : metadata_columns) {
    const std::string name = table.rules.name_of(metadata, table.values_can_lack);
    if (name.empty()) continue;
    columns.push_back({Role::Metadata, 0, std::string(metadata.keyword), lower(name), "",
                       metadata_type(metadata, table, dialect)});
  }
  for (const Column& column : table.columns) {
    if (column.excluded) continue;
    Type type = column.type;
    if (table.engine != dialect.name) type.native.clear();
    if (mysql::is_dialect(dialect)) type = mysql::stage_type(type);
    std::optional<Backfill> backfill;
    if (column.backfill && last_change != nullptr) {
      backfill = {column.backfill_form == Form::Null ? form_of(type.kind) : column.backfill_form,
                  *column.backfill, *last_change};
    }
    const auto add = [&](Role role, const std::string& prefix) {
      columns.push_back(
          {role, column.id, column.name, lower(prefix) + column.name, "", type, true, column.key, backfill});
    };
    if (!one_image) add(Role::Old, table.rules.old_prefix);
    add(Role::New, table.rules.new_prefix);
  }
  return columns;
}

std::string lossy_rule_of(const Table& table) {
  const StageRules& rules = table.rules;
  if (!rules.inserts) return "CDCAUDIT INSERT NO";
  if (rules.updates == UpdateImages::None) return "CDCAUDIT UPDATE NO";
  if (rules.updates == UpdateImages::Old) return "CDCAUDIT UPDATE OLD";
  if (rules.updates == UpdateImages::New) return "CDCAUDIT UPDATE NEW";
  if (!rules.deletes) return "CDCAUDIT DELETE NO";
  if (!rules.truncations) return "CDCAUDIT TRUNCATE NO";
  if (rules.name_of(metadata_columns.at(static_cast<size_t>(Metadata::Operation)), false).empty())
    return "CDCAUDIT OPCOL -";
  for (const Filter& filter : table.screening.filters) {
    if (filter.operation != "ALL") return "FILTER " + filter.operation;
  }
  return "";
}

/// Column ids mean nothing across a table that was prepared or made again; then names must do.
std::tuple<Role, uint32_t, std::string> identity(const StageColumn& column, bool by_id) {
  if (by_id && column.role != Role::Metadata) return {column.role, column.source_id, ""};
  return {column.role, 0, column.source_name};
}

/// Continues each existing column that can hold the wanted one, and appends the rest.
void merge(std::vector<StageColumn>& columns, std::vector<StageColumn> wanted, bool by_id,
           const Dialect& dialect) {
  std::map<std::tuple<Role, uint32_t, std::string>, size_t> existing;
  for (size_t index = 0; index < columns.size(); ++index) {
    StageColumn& column = columns[index];
    const auto [entry, is_first] = existing.try_emplace(identity(column, by_id), index);
    if (column.live) entry->second = index;
    column.live = false;
    if (!by_id) column.source_id = 0;
  }
  for (StageColumn& column : wanted) {
    const auto found = existing.find(identity(column, by_id));
    const std::optional<Type> type =
        found == existing.end() ? std::nullopt : widened(columns[found->second].type, column.type, dialect);
    if (!type) {
      columns.push_back(std::move(column));
      continue;
    }
    StageColumn& old = columns[found->second];
    column.type = *type;
    column.backfill = old.backfill;
    if (old.wanted == column.wanted) column.name = old.name;
    old = std::move(column);
  }
}

/// Live columns choose first, so that ETL SQL finds today's values under the name that it expects.
void name_columns(std::vector<StageColumn>& columns, const Dialect& dialect) {
  const auto rank = [&](const StageColumn* column) {
    if (!column->live) return 4;
    if (!column->name.empty()) return 0;
    if (column->role == Role::Metadata) return 1;
    return folded_name(column->wanted, dialect) == column->wanted ? 2 : 3;
  };
  std::vector<StageColumn*> order;
  order.reserve(columns.size());
  for (StageColumn& column : columns) order.push_back(&column);
  std::ranges::stable_sort(order, {}, rank);

  // PostgreSQL's system columns are avoided everywhere, so that all targets use the same names.
  std::set<std::string> taken = {"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"};
  const auto is_taken = [&](const std::string& name) { return taken.contains(name); };
  for (StageColumn* column : order) {
    if (column->name.empty() || is_taken(column->name))
      column->name = choose_name(column->wanted, dialect, is_taken);
    taken.insert(column->name);
  }
}

}  // namespace

const StageColumn* Layout::find(Metadata metadata) const {
  const std::string_view keyword = metadata_columns.at(static_cast<size_t>(metadata)).keyword;
  const auto found = std::ranges::find_if(columns, [&](const StageColumn& column) {
    return column.live && column.role == Role::Metadata && column.source_name == keyword;
  });
  return found == columns.end() ? nullptr : &*found;
}

std::string fitting_name(const std::string& wanted, const Dialect& dialect,
                         const std::set<std::string>& taken) {
  return choose_name(wanted, dialect, [&](const std::string& name) { return taken.contains(name); });
}

Layout lay_out(const Table& table, const Dialect& dialect, const Layout* previous,
               const std::set<TableName>& taken, std::pair<int64_t, int64_t> last_change) {
  Layout layout{table.id, table.prepared_as, table.name, wanted_name(table, dialect)};
  if (previous != nullptr && previous->wanted == layout.wanted) {
    layout.name = previous->name;
  } else {
    if (!layout.wanted.schema.empty()) {
      layout.name.schema =
          choose_name(layout.wanted.schema, dialect, [](const std::string&) { return false; });
    }
    layout.name.table = choose_name(layout.wanted.table, dialect, [&](const std::string& name) {
      return taken.contains({layout.name.schema, name});
    });
  }
  layout.one_image = same_ignoring_case(table.rules.old_prefix, table.rules.new_prefix);
  layout.lossy_rule = lossy_rule_of(table);
  layout.key_is_excluded =
      std::ranges::any_of(table.columns, [](const Column& column) { return column.key && column.excluded; });
  layout.partition_span = table.rules.partition_span;
  if (previous != nullptr) {
    layout.columns = previous->columns;
    layout.key_had_null = previous->key_had_null;
    if (layout.partition_span == 0) layout.partition_span = previous->partition_span;
  }
  merge(layout.columns,
        wanted_columns(table, dialect, layout.one_image, previous != nullptr ? &last_change : nullptr),
        previous != nullptr && previous->table == table.id, dialect);
  if (mysql::is_dialect(dialect)) mysql::fit_row(layout.columns, dialect);
  name_columns(layout.columns, dialect);
  return layout;
}

}  // namespace adit
