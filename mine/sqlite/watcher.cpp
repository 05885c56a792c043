#include "mine/sqlite/watcher.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"
#include "mine/sqlite/triggers.hpp"

namespace adit::sqlite {

/// After this, mine warns and starts over.
constexpr Milliseconds lock_wait{5000};

bool Watcher::look() {
  if (database_.query("PRAGMA schema_version").at(0).at(0) == schema_version_) return false;
  capture_.refresh(true);
  const Registry registry = capture_.registry();
  shapes_.clear();
  doubtful_.clear();
  dropped_.clear();
  lost_.reset();

  database_.execute("BEGIN");  // One view of a schema that may be changing.
  const std::string version = database_.query("PRAGMA schema_version").at(0).at(0);
  const Listing listing = list_tables(database_, names_);
  const SchemaText text(database_);
  std::map<uint64_t, const SourceTable*> by_object;
  std::vector<SourceTable> newcomers;
  for (const SourceTable& table : listing.tables) {
    by_object[table.object] = &table;
    if (capture_.is_newcomer(table) && !capture_.draining()) newcomers.push_back(table);
  }
  std::vector<TableSchema> stale;
  for (const CapturedTable& entry : registry.tables) {
    if (entry.active()) check(entry, by_object[entry.table.object], listing, text, stale);
  }
  const bool unsealed = !installer_.has_seal();
  database_.execute("COMMIT");
  // A command that changed the triggers meanwhile would look like a gap.
  capture_.refresh(true);
  if (capture_.registry() != registry) return true;
  if (lost_ && !capture_.draining()) throw Error(*lost_);

  if (!stale.empty() || !shapes_.empty() || !dropped_.empty() || unsealed) {
    installer_.write(lock_wait, [&] {
      if (database_.query("PRAGMA schema_version").at(0).at(0) != version) {
        throw Error(Fault::Busy, "the source's schema is still changing", "try again");
      }
      for (const TableSchema& schema : stale) installer_.create_triggers(schema, schema.table.id);
      if (unsealed) installer_.renew_seal();
      installer_.mark();
    });
  }
  if (!newcomers.empty()) take_in(newcomers);
  schema_version_ = version;
  return true;
}

void Watcher::check(const CapturedTable& entry, const SourceTable* found, const Listing& listing,
                    const SchemaText& text, std::vector<TableSchema>& stale) {
  const TableId id = entry.table.id;
  const Table& current = capture_.latest_shape(entry);
  const bool name_in_use =
      found == nullptr && std::ranges::any_of(listing.tables, [&](const SourceTable& table) {
        return same_ignoring_case(table.name.table, current.name.table) &&
               !capture_.registry().captures(table.object);
      });
  if (found == nullptr && !name_in_use) return dropped_.push_back(id);
  if (found == nullptr) {
    lost_.emplace(Fault::Gap,
                  fmt::format("gap: {} has lost its triggers, or had them made again, because it was rebuilt "
                              "or they were dropped",
                              current.name.text()),
                  fmt::format("run RELOAD TABLE {}", typed(current.prepared_as)));
    return;
  }
  TableSchema schema = read_schema(database_, text, found->name.table, names_);
  schema.table.id = id;
  Table shape = with_shape(current, schema.table);
  for (Column& column : shape.columns) {
    if (current.column(column.id) == nullptr) find_backfill(database_, found->name.table, column);
  }
  shape = capture_.screened(std::move(shape));
  set_screening(schema.table, shape.screening);
  const bool unforeseen = std::ranges::any_of(
      shape.parts, [&](uint64_t part) { return std::ranges::count(current.parts, part) == 0; });
  if (unforeseen &&
      !database_
           .query(fmt::format("SELECT 1 FROM {} WHERE id > {} AND tbl = {} AND op NOT GLOB 'D*' LIMIT 1",
                              names_.journal, capture_.position().log, entry.table.object))
           .empty()) {
    doubtful_.push_back(id);
  }
  if (shape != current) shapes_.push_back(std::move(shape));
  if (!has_current_triggers(schema, id, names_)) stale.push_back(std::move(schema));
}

void Watcher::take_in(const std::vector<SourceTable>& newcomers) {
  capture_.change_registry([&](Registry& registry) {
    installer_.write(lock_wait, [&] {
      const int64_t from = installer_.mark().log;
      const SchemaText text(database_);
      for (const SourceTable& table : newcomers) {
        TableSchema schema = read_schema(database_, text, table.name.table, names_);
        schema.table.object = table.object;
        CapturedTable& entry = registry.add(capture_.with_rules(schema.table), from, true);
        entry.table.object = static_cast<uint64_t>(entry.table.id);
        set_screening(schema.table, entry.table.screening);
        installer_.create_triggers(schema, entry.table.id);
        log::info(table.name.text() + ": table taken in; its rows will be loaded");
      }
    });
  });
}

void Watcher::pass_on_shapes() {
  for (const Table& shape : std::exchange(shapes_, {}))
    capture_.reshape(with_shape(capture_.admit(shape.id), shape));
  for (const TableId id : std::exchange(doubtful_, {})) {
    capture_.note(id,
                  "unique index or trigger added, and rows written before Adit's triggers could allow for it",
                  true);
  }
}

void Watcher::pass_on_drops(int64_t log) {
  for (const TableId id : std::exchange(dropped_, {}))
    capture_.let_go(capture_.admit(id).id, log, "table dropped");
}

}  // namespace adit::sqlite
