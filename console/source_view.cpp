#include "console/source_view.hpp"

#include <algorithm>

#include "mine/stage_check.hpp"
#include "screen/binding.hpp"

namespace adit {

SourceView::SourceView(const Config& config)
    : source(open_source(config.settings.source())),
      registry_file(config.settings),
      registry(registry_file.load()),
      listing(source->list(registry)),
      names(known_names(config, listing, registry)) {}

TableName SourceView::resolve(Subject& subject) const {
  TableName name = names.require(subject, "in the source");
  const auto table = std::ranges::find(listing.tables, name, &SourceTable::name);
  const CapturedTable* entry = table == listing.tables.end() ? nullptr : entry_of(*table, registry, listing);
  if (entry != nullptr && entry->table.prepared_as != name) {
    name = entry->table.prepared_as;
    subject = {{name.schema, true}, {name.table, true}};
  }
  return name;
}

const SourceTable* SourceView::find(const TableName& name) const {
  const CapturedTable* entry = registry.latest(name);
  auto table = entry != nullptr && entry->active()
                   ? std::ranges::find(listing.tables, entry->table.object, &SourceTable::object)
                   : listing.tables.end();
  if (table == listing.tables.end() && entry != nullptr && entry->active()) {
    table = std::ranges::find(listing.tables, entry->last_name, &SourceTable::name);
  }
  if (table == listing.tables.end()) table = std::ranges::find(listing.tables, name, &SourceTable::name);
  return table == listing.tables.end() ? nullptr : &*table;
}

NameIndex prepared_names(const Config& config, const Registry& registry) {
  return known_names(config, {}, registry);
}

std::vector<Table> prepared_tables(const Config& config, SourceView& view, const TableName& scope) {
  const Rules rules(config, view.names);
  std::vector<Table> tables = active_tables(view.registry);
  std::erase_if(tables, [&](const Table& table) { return !rules.prepares(table.prepared_as); });
  for (const SourceTable& found : in_preparing_order(view.listing.tables)) {
    const auto same_name = [&](const Table& table) { return table.prepared_as == found.name; };
    if (!found.obstacle.empty() || !rules.prepares(found.name) || view.registry.captures(found.object) ||
        std::ranges::any_of(tables, same_name))
      continue;
    tables.push_back(view.source->describe(found, false));
    tables.back().prepared_as = found.name;
  }
  for (Table& table : tables) {
    table.rules = rules.stage_rules(table.prepared_as);
    const SourceTable* found = within(table.prepared_as, scope) ? view.find(table.prepared_as) : nullptr;
    if (found == nullptr) continue;
    table.columns = view.source->describe(*found, false).columns;
    screen_newcomer(table, view.registry, found->object, rules, Strictness::NewLines);
  }
  return tables;
}

Registry save_rules(const Config& config, RegistryFile& registry_file) {
  Registry registry = registry_file.load();
  registry.take_rules(Rules(config, prepared_names(config, registry)));
  check_stage_tables(config.settings, registry, {});
  registry_file.save(registry);
  return registry;
}

}  // namespace adit
