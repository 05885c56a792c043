#include "mine/stage_check.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"
#include "ddlgen/limits.hpp"
#include "ddlgen/mirror/layout.hpp"
#include "ddlgen/target_dialect.hpp"

namespace adit {
namespace {

/// The targets whose URL and dialect can be worked out here. One that needs apply's environment is apply's to
/// check.
std::map<std::string, DatabaseUrl> known_targets(const Settings& settings) {
  std::map<std::string, DatabaseUrl> targets;
  for (const std::string& apply : settings.applies()) {
    try {
      DatabaseUrl target = settings.target(apply);
      dialect_of(target);
      targets.emplace(apply, std::move(target));
    } catch (const Error& error) {
      if (error.fault() != Fault::BadSetting) throw;
    }
  }
  return targets;
}

void check_renames(const std::vector<Table>& tables, const std::vector<Layout>& layouts) {
  std::map<TableName, const Table*> owners;
  for (size_t index = 0; index < tables.size(); ++index) {
    const Table& table = tables[index];
    const TableName& wanted = layouts[index].wanted;
    const auto [owner, is_first] = owners.try_emplace({lower(wanted.schema), lower(wanted.table)}, &table);
    const Table& other = *owner->second;
    if (is_first ||
        (table.rules.schema == other.rules.schema && table.rules.table.empty() && other.rules.table.empty() &&
         (table.rules.schema.empty() || table.prepared_as.schema == other.prepared_as.schema))) {
      continue;  // A collision of the source's own names gets a suffix.
    }
    throw Error(Fault::BadRule,
                fmt::format("{} and {} would share the stage table {}", other.prepared_as.text(),
                            table.prepared_as.text(), wanted.table),
                "give one of them another name with RENAME TO");
  }
}

/// The first stage table that bears the name of a table in the source.
const Layout* find_clash(const std::vector<Layout>& layouts, const Listing& listing) {
  std::set<TableName> names;
  for (const SourceTable& table : listing.tables) {
    if (table.made_by_adit) continue;
    names.insert(table.name);
    names.insert({"", lower(table.name.table)});  // Stage tables of a source without schemas have none.
  }
  const auto clash = std::ranges::find_if(layouts, [&](const Layout& layout) {
    return names.contains(layout.name) ||
           (layout.name.schema.empty() && names.contains({"", lower(layout.name.table)}));
  });
  return clash == layouts.end() ? nullptr : &*clash;
}

}  // namespace

std::vector<Layout> plan_layouts(const std::vector<Table>& tables, const Dialect& dialect,
                                 const std::string& apply) {
  std::vector<Layout> layouts;
  std::set<TableName> taken;
  for (const Table& table : tables) {
    layouts.push_back(table.rules.is_mirror_on(apply) ? mirror::lay_out(table, dialect, taken)
                                                      : lay_out(table, dialect, nullptr, taken));
    taken.insert(layouts.back().name);
  }
  return layouts;
}

std::vector<Table> active_tables(const Registry& registry) {
  std::vector<Table> tables;
  for (const CapturedTable& entry : registry.tables) {
    if (entry.active()) tables.push_back(entry.table);
  }
  return tables;
}

void check_stage_tables(const Settings& settings, const Registry& registry,
                        const std::vector<TableId>& warn_of) {
  const std::vector<Table> tables = active_tables(registry);
  std::set<std::string> chosen_names;
  for (const TableId id : warn_of) {
    for (const auto& named : registry.find(id)->table.rules.metadata_names) chosen_names.insert(named.second);
  }
  for (const std::string& name : chosen_names) warn_of_reserved_name(name);
  for (const auto& [apply, target] : known_targets(settings)) {
    const Dialect& dialect = dialect_of(target);
    const std::vector<Layout> layouts = plan_layouts(tables, dialect, apply);
    check_renames(tables, layouts);
    for (size_t index = 0; index < tables.size(); ++index) {
      if (mirror::is_mirror(layouts[index])) {
        mirror::check_limits(layouts[index], dialect);
        continue;
      }
      const std::string doubt = check_limits(layouts[index], tables[index].rules, dialect);
      if (!doubt.empty() && std::ranges::count(warn_of, tables[index].id) > 0) log::warn(doubt);
    }
  }
}

void warn_of_reserved_name(const std::string& column) {
  static const std::set<std::string> functions = {"current_user", "session_user", "system_user",
                                                  "current_role", "user"};
  if (!functions.contains(lower(column))) return;
  log::warn(fmt::format(
      "{0} is a reserved word: in PostgreSQL, SELECT {0} gives the reader's own name. Write \"{1}\" in "
      "queries, or give the column another name",
      upper(column), lower(column)));
}

void check_same_database(const Settings& settings, const Registry& registry, Source& source,
                         const Listing& listing) {
  for (const auto& [apply, target] : known_targets(settings)) {
    if (target.engine != settings.source().engine) continue;
    const Dialect& dialect = dialect_of(target);
    const std::vector<Layout> layouts = plan_layouts(active_tables(registry), dialect, apply);
    const Layout* clash = find_clash(layouts, listing);
    if (clash == nullptr || !source.is_same_database(target)) continue;
    throw Error(
        Fault::StageTable,
        fmt::format("the target is the source database, so the {} for {} would be the source table "
                    "{} itself",
                    mirror::is_mirror(*clash) ? "mirror" : "stage table", clash->prepared_as.text(),
                    dialect.sql_name(clash->name)),
        fmt::format("add RENAME TO, as in PREPARE TABLE {} RENAME TO stage, or set another APPLY_DATABASE",
                    typed(clash->prepared_as)));
  }
}

}  // namespace adit
