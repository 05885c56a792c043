#include "mine/mysql/schema_follower.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/log.hpp"
#include "mine/mysql/column_ids.hpp"

namespace adit::mysql {
namespace {

SourceTable assess_statement(const TableName& name, const binlog::Statement& statement) {
  return assess_table(name, statement.versioned ? "SYSTEM VERSIONED" : "BASE TABLE", statement.engine,
                      statement.made_by_adit);
}

/// As a table of their own would have them.
std::vector<Column> bare_columns(const Table& table) {
  std::vector<Column> columns;
  columns.reserve(table.columns.size());
  for (const Column& column : table.columns)
    columns.push_back(
        {column.id, column.name, binlog::parse_type(column.type.native), column.key, {}, column.source_type});
  return columns;
}

void warn_of_unfit_table(const SourceTable& table) {
  if (!table.cure.empty())
    log::warn(fmt::format("{} is not captured: it {}; {}", table.name.text(), table.obstacle, table.cure));
}

}  // namespace

const Table* SchemaFollower::named(const TableName& name) {
  if (std::exchange(names_generation_, capture_.generation()) != capture_.generation()) {
    names_.clear();
    for (const auto& [id, table] : capture_.tables()) names_.emplace(table.name, id);
  }
  const auto [first, last] = names_.equal_range(name);
  return first == last ? nullptr : capture_.table(std::prev(last)->second);
}

void SchemaFollower::follow(const binlog::Event& query, int64_t end) {
  using Verb = binlog::Statement::Verb;
  uint64_t sql_mode = 0;
  const binlog::Statement statement = catalog_.statement_of(query, &sql_mode);
  if (statement.verb == Verb::Write) return miss_statement(statement, query.start);
  passed_over_.clear();
  reach_.reset();
  if (statement.verb == Verb::Create) create(statement, end);
  if (statement.verb == Verb::Alter) alter(statement, (sql_mode & binlog::strict_modes) != 0, query, end);
  if (statement.verb == Verb::Rename) rename(statement.renames, end);
  if (statement.verb == Verb::Truncate) truncate(statement.tables.front(), query);
  if (statement.verb != Verb::Drop && statement.verb != Verb::DropSchema) return;
  for (const TableName& scope : statement.tables) drop(scope, end);
}

void SchemaFollower::follow_undone(const binlog::Event& query, int64_t end) {
  using Verb = binlog::Statement::Verb;
  if (const Verb verb = catalog_.statement_of(query).verb; verb == Verb::Write || verb == Verb::Drop)
    follow(query, end);
}

const Table* SchemaFollower::follow(const TableName& name, const std::vector<binlog::MappedColumn>& mapped,
                                    int64_t end) {
  const std::vector<Column> seen = binlog::mapped_columns(mapped, catalog_.charsets());
  if (named(name) == nullptr) discover(name, seen, end);
  const Table* table = named(name);
  if (table == nullptr) return nullptr;
  // A command took it for a new table, before mine had read of its rename.
  if (const TableId older = names_.lower_bound(name)->second; older != table->id)
    capture_.let_go(older, end, "capture goes on under the table's new name");
  binlog::Reshaping reshaping = binlog::conformed(*table, seen);
  if (!table->state.fed) reshaping.unseen.clear();
  reshape(reshaping);
  return table;
}

void SchemaFollower::create(const binlog::Statement& statement, int64_t end) {
  const TableName& name = statement.tables.front();
  if (statement.if_not_exists && named(name) != nullptr) return;
  drop(name, end);
  if (!capture_.registry().in_scope(name)) return;
  if (statement.selects) return discover(name, {}, end);
  SourceTable assessed = assess_statement(name, statement);
  std::vector<Column> columns = binlog::created_columns(statement);
  const Table* model = statement.like ? named(*statement.like) : nullptr;
  if (model != nullptr) {
    columns = bare_columns(*model);
  } else if (statement.like || statement.if_not_exists) {
    if (const std::optional<ListedTable> today = catalog_.table(name)) assessed = today->table;
    if (statement.like) columns = catalog_.columns(name);
    if (statement.like && columns.empty()) columns = catalog_.columns(*statement.like);
  }
  if (assessed.obstacle.empty() && !columns.empty()) take_in(binlog::new_table(name, columns), false, end);
  warn_of_unfit_table(assessed);
}

void SchemaFollower::alter(const binlog::Statement& statement, bool strict, const binlog::Event& query,
                           int64_t end) {
  const TableName& name = statement.tables.front();
  if (const Table* table = named(name)) {
    reshape(binlog::altered(*table, statement.edits, strict));
    if (const SourceTable assessed = assess_statement(name, statement); !assessed.obstacle.empty()) {
      capture_.note(table->id, "the table " + assessed.obstacle, true);
      capture_.let_go(table->id, end, "capture ended");
    }
  }
  if (statement.empties) truncate(name, query);
  if (statement.absorbed) drop(*statement.absorbed, end);
  for (const TableName& touched : statement.tables) {
    if (const Table* table = named(touched); table != nullptr && !statement.unseen.empty())
      capture_.note(table->id, statement.unseen, true);
    if (named(touched) == nullptr && statement.renames.empty()) discover(touched, {}, end);
  }
  rename(statement.renames, end);
}

/// Only the outcome counts, so that a swap by way of a third name is one step.
void SchemaFollower::rename(const std::vector<std::pair<TableName, TableName>>& renames, int64_t end) {
  std::map<TableName, std::optional<Table>> arrivals;
  for (const auto& [from, to] : renames) {
    auto moved = arrivals.extract(from);
    const Table* table = moved.empty() ? named(from) : nullptr;
    arrivals[to] = !moved.empty()     ? std::move(moved.mapped())
                   : table != nullptr ? std::optional(*table)
                                      : std::nullopt;
  }
  // A table that takes the name of a stage table feeds that from now on, as after an online schema change.
  const auto takes_over = [&](const TableName& name, const Table& table) {
    const CapturedTable* holder = capture_.registry().latest(name);
    return holder != nullptr && table.prepared_as != name && holder->from <= end &&
           capture_.registry().in_scope(name);
  };
  std::vector<Table> successors;
  for (const auto& [name, table] : arrivals) {
    if (!table) continue;
    if (!takes_over(name, *table)) {
      rename(*table, name);
      continue;
    }
    capture_.let_go(table->id, end, "table renamed to " + name.text() + ", and captured under that name");
    successors.push_back({.engine = table->engine,
                          .name = name,
                          .columns = bare_columns(*table),
                          .object = table->object,
                          .last_column = table->last_column});
  }
  for (const Table& successor : successors) take_in(successor, true, end);
  for (const auto& [name, table] : arrivals) {
    if (!table) discover(name, {}, end);
  }
}

void SchemaFollower::rename(const Table& table, const TableName& name) {
  Table shape = table;
  shape.name = name;
  capture_.reshape(shape);
  // Rules may have been given under the new name already.
  Screening screening = capture_.with_rules(shape).screening;
  screening.former_names = capture_.table(table.id)->screening.former_names;
  if (screening != capture_.table(table.id)->screening)
    capture_.change_registry(
        [&](Registry& registry) { set_screening(registry.at(table.id).table, screening); });
}

void SchemaFollower::drop(const TableName& scope, int64_t end) {
  std::vector<TableId> gone;
  for (const auto& [id, table] : capture_.tables()) {
    if (within(table.name, scope) && !scope.schema.empty()) gone.push_back(id);
  }
  for (const TableId id : gone) capture_.let_go(id, end, "table dropped");
}

void SchemaFollower::truncate(const TableName& name, const binlog::Event& query) {
  if (const Table* table = named(name))
    capture_.add(*table, {table->id, Operation::Truncate, query.start,
                          binlog::unix_epoch + int64_t{query.time} * 1'000'000});
}

void SchemaFollower::miss_statement(const binlog::Statement& statement, int64_t position) {
  if (!reach_) reach_.emplace(catalog_);
  const std::string cause = fmt::format("the binary log has a statement at SCN {}", position);
  const std::string cure = "see that every session has binlog_format = ROW";
  bool missed = false;
  for (const auto& [id, table] : capture_.tables()) {
    const std::string_view effect = reach_->effect(statement, table.name);
    if (effect.empty()) continue;
    miss_change(table, fmt::format("{}, in place of the rows, that {}", cause, effect), cure);
    missed = true;
  }
  if (missed || statement.tables.empty() || !warned_of_.insert(statement.tables.front().schema).second)
    return;
  log::warn(
      fmt::format("{}, in place of the rows, that writes {}. Adit sees no way from there to a captured "
                  "table, and goes on; {}",
                  cause, statement.tables.front().text(), cure));
}

void SchemaFollower::miss_change(const Table& table, const std::string& cause, const std::string& cure) {
  const CapturedTable& entry = *capture_.registry().find(table.id);
  const bool awaits_load = entry.load_requests > std::max(table.state.loaded, table.state.load_request);
  if (!awaits_load && entry.active() && !capture_.draining() &&
      table.state.phase != CaptureState::Phase::Stopped) {
    throw Error(Fault::Gap, fmt::format("gap: {}: {}", table.name.text(), cause),
                fmt::format("{0}; then run RELOAD TABLE {1}, or UNPREPARE TABLE {1}", cure,
                            typed(table.prepared_as)));
  }
  if (!table.state.needs_reload && table.state.phase != CaptureState::Phase::AwaitingLoad)
    capture_.note(table.id, cause, true);
}

void SchemaFollower::discover(const TableName& name, std::vector<Column> columns, int64_t end) {
  if (!capture_.registry().in_scope(name) || passed_over_.contains(name)) return;
  const std::optional<ListedTable> today = catalog_.table(name);
  if (today && today->table.obstacle.empty()) {
    if (std::vector<Column> listed = catalog_.columns(name); columns.empty()) {
      columns = std::move(listed);
    } else {
      // The catalogue tells what a table map cannot, such as a UUID from a BINARY(16).
      columns = binlog::conformed(binlog::new_table(name, listed), columns).table.columns;
    }
    if (!columns.empty()) take_in(binlog::new_table(name, columns), true, end);
  }
  if (named(name) == nullptr) passed_over_.insert(name);
  if (today) warn_of_unfit_table(today->table);
}

void SchemaFollower::take_in(Table shape, bool has_rows, int64_t end) {
  if (shape.object == 0) shape.object = object_for(shape.name, end);
  // A command has prepared it while mine lagged, and its capture begins there.
  const auto is_prepared_later = [&](const CapturedTable& entry) {
    return entry.table.name == shape.name && entry.from >= end && entry.until != 0 &&
           is_prepared_by_command(entry);
  };
  if (std::ranges::none_of(capture_.registry().tables, is_prepared_later))
    capture_.take_in(shape, end, has_rows);
}

void SchemaFollower::reshape(const binlog::Reshaping& reshaping) {
  const TableId id = reshaping.table.id;
  const bool same_columns =
      std::ranges::equal(capture_.table(id)->columns, reshaping.table.columns,
                         [](const Column& a, const Column& b) { return a.id == b.id && a.name == b.name; });
  if (reshaping.table != *capture_.table(id)) capture_.reshape(reshaping.table);
  if (!same_columns)
    capture_.change_registry([&](Registry& registry) { record_columns(registry.at(id), reshaping.table); });
  for (const std::string& change : reshaping.unseen) capture_.note(id, change, true);
}

}  // namespace adit::mysql
