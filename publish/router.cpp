#include "publish/router.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/log.hpp"
#include "screen/binding.hpp"

namespace adit {
namespace {

std::string database_name_of(const DatabaseUrl& source) {
  if (source.engine == "sqlite") return Path(source.address).stem();
  const std::string path = source.shown.substr(0, source.shown.find('?'));
  const size_t slash = path.find('/', path.find("://") + 3);
  return slash == std::string::npos ? "" : path.substr(slash + 1);
}

}  // namespace

Router::Router(const Settings& settings, const std::vector<Publication>& publications, Feed& feed,
               Bookmark& bookmark, std::function<Batch&(const Queue&)> batch_of)
    : settings_(settings),
      publications_(publications),
      feed_(feed),
      bookmark_(bookmark),
      batch_of_(std::move(batch_of)),
      database_(database_name_of(settings.source())) {
  find_tables();
}

void Router::find_tables() {
  const NameIndex names = captured_names(settings_, feed_.registry());
  by_table_.clear();
  for (const Publication& publication : publications_) {
    const std::optional<TableName> name =
        names.find(as_captured(publication.subject, names, feed_.registry()));
    if (!name) continue;
    std::vector<const Publication*>& mappings = by_table_[*name];
    std::erase_if(mappings,
                  [&](const Publication* other) { return other->url.queue == publication.url.queue; });
    mappings.push_back(&publication);
  }
}

void Router::refresh() {
  if (!feed_.refresh()) return;
  find_tables();
  std::erase_if(tables_, [](const auto& entry) { return !entry.second; });
  for (auto& entry : tables_) entry.second->outlets.clear();
}

void Router::take_definition() {
  refresh();  // The registry is never older than the definition.
  const Table& table = feed_.reader().table();
  if (!by_table_.contains(table.prepared_as)) return;
  std::unique_ptr<Published>& known = tables_[table.id];
  if (!known) known = std::make_unique<Published>(Published{table});
  const Scn scn = feed_.reader().in_transaction() ? feed_.reader().transaction().commit_scn : 0;
  if (std::exchange(known->changed_in, scn) != scn) known->before.clear();
  if (known->before.empty() && (table.columns != known->table.columns || table.name != known->table.name))
    remember_routes(*known, table);
  known->table = table;
  known->outlets.clear();
  published();  // So that COLUMNS finds its columns before they are renamed.
}

void Router::remember_routes(Published& known, const Table& next) {
  // A column that is excluded today leaves where the trail excludes it, and at no change before that.
  const Table ruled = feed_.registry().with_current_rules(next);
  Table earlier = known.table;
  for (Column& column : earlier.columns) {
    const Column* later = next.column(column.id);
    if (later != nullptr && !later->excluded && ruled.column(column.id)->excluded) column.excluded = true;
  }
  for (const Publication* publication : by_table_[next.prepared_as])
    known.before.emplace(publication, route_of(*publication, earlier));
}

Router::Published* Router::published() {
  const Table& table = feed_.reader().table();
  const auto [entry, is_new] = tables_.try_emplace(table.id);
  if (is_new && by_table_.contains(table.prepared_as))
    entry->second = std::make_unique<Published>(Published{table});
  Published* found = entry->second.get();
  if (found == nullptr || !found->outlets.empty()) return found;
  for (const Publication* publication : by_table_[table.prepared_as]) {
    Route route = route_of(*publication, feed_.registry().with_current_rules(table));
    if (route.fields.size() < publication->columns.size()) {
      log::warn(
          fmt::format("the messages of {} to {} lack a column of COLUMNS, which is excluded or not in the "
                      "table after SCN {}",
                      table.name.text(), publication->url.queue, feed_.after()));
    }
    Batch& batch = batch_of_(*route.queue);
    found->outlets.push_back({publication, &batch, make_format(std::move(route))});
  }
  return found;
}

Route Router::route_of(const Publication& publication, Table table) {
  Route route{.publication = publication,
              .table = std::move(table),
              .queue = &bookmark_.queues.at(publication.url.queue),
              .pipeline_name = settings_.ddc_file().stem(),
              .database = database_};
  if (publication.columns.empty()) route.fields = all_fields(route.table);
  for (const Name& name : publication.columns) {
    const std::optional<size_t> place = place_of(route.table, name);
    if (place && !route.table.columns[*place].excluded &&
        std::ranges::count(route.fields, *place, &Field::place) == 0)
      route.fields.push_back(field_at(route.table, *place));
  }
  return route;
}

std::optional<size_t> Router::place_of(const Table& table, const Name& name) {
  uint32_t& id = bookmark_.columns[fmt::format("{}.{}", static_cast<uint32_t>(table.id), spelled(name))];
  const Column* column = find_named_column(table, name);
  if (column == nullptr) column = table.column(id);
  if (column == nullptr) return std::nullopt;
  id = column->id;
  return column - table.columns.data();
}

bool Router::take_change() {
  const Published* table = published();
  if (table == nullptr) return false;
  const trail::Reader& reader = feed_.reader();
  bool full = false;
  for (const Outlet& outlet : table->outlets) {
    outlet.format->add_change(*outlet.batch, reader.transaction(), reader.change(), reader.sequence());
    full = full || outlet.batch->full();
  }
  return full;
}

bool Router::take_event() {
  Published* table = published();
  if (table == nullptr) return false;
  const trail::Reader& reader = feed_.reader();
  if (table->changed_in != reader.transaction().commit_scn) table->before.clear();
  bool full = false;
  for (const Outlet& outlet : table->outlets) {
    const auto before = table->before.extract(outlet.publication);
    outlet.format->add_event(*outlet.batch, reader.transaction(), feed_.event(), feed_.position(),
                             before ? &before.mapped() : nullptr);
    full = full || outlet.batch->full();
  }
  return full;
}

}  // namespace adit
