#include "mine/capture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/log.hpp"
#include "change/calendar.hpp"
#include "screen/binding.hpp"

namespace adit {

using Phase = CaptureState::Phase;

namespace {

/// Under NODDL, a column that is excluded, or only widens for a value, is no change of the schema.
bool alters_stage_table(const Table& before, const Table& after) {
  const auto is_new_or_other = [&](const Column& column) {
    const Column* old = before.column(column.id);
    if (column.excluded || (old != nullptr && old->excluded)) return false;
    return old == nullptr || old->name != column.name ||
           (old->type != column.type && (old->type.native.empty() || old->type.native != column.type.native));
  };
  const auto is_gone = [&](const Column& column) {
    return !column.excluded && after.column(column.id) == nullptr;
  };
  return before.name != after.name || std::ranges::any_of(after.columns, is_new_or_other) ||
         std::ranges::any_of(before.columns, is_gone);
}

}  // namespace

Capture::Capture(trail::Writer& writer, RegistryFile& registry_file, std::function<Config()> load_config)
    : writer_(writer),
      registry_file_(registry_file),
      load_config_(std::move(load_config)),
      registry_(registry_file.load()),
      tally_(writer.folder(), trail::writer_name, writer.commit_scn()) {
  if (writer.position().epoch > registry_.start.epoch) {
    throw gap("the trail is newer than pipeline.json, so that file was restored from a backup");
  }
  writer.set_revision(registry_file.revision());
  position_ = writer.position().epoch == registry_.start.epoch ? writer.position() : registry_.start;
}

void Capture::refresh(bool wait) {
  const std::optional<FileLock> lock = wait ? std::optional(registry_file_.lock()) : std::nullopt;
  if (!registry_file_.changed()) return;
  registry_ = registry_file_.load();
  adopt_registry();
}

void Capture::change_registry(const std::function<void(Registry&)>& change) {
  const FileLock lock = registry_file_.lock();
  Registry changed = registry_file_.changed() ? registry_file_.load() : registry_;
  registry_ = changed;
  change(changed);
  registry_file_.save(changed);
  registry_ = std::move(changed);
  adopt_registry();
}

void Capture::adopt_registry() {
  writer_.set_revision(registry_file_.revision());
  if (registry_.start.epoch != position_.epoch || registry_.source.empty()) {
    throw Error(Fault::Process, "capture was removed or installed anew while mine was running",
                "start mine again");
  }
  cross_boundaries();
}

bool Capture::is_newcomer(const SourceTable& table) const {
  return table.obstacle.empty() && registry_.in_scope(table.name) && !registry_.captures(table.object) &&
         !rules_about(table.name).excludes(table.name);
}

Rules Capture::rules_about(const TableName& table) const {
  const Config config = load_config_();
  NameIndex names = config.name_index();
  registry_.add_names(names);
  names.add(table);
  return {config, names};
}

Table Capture::with_rules(Table shape) const {
  const Rules rules = rules_about(shape.name);
  shape.prepared_as = shape.name;
  shape.rules = rules.stage_rules(shape.name);
  screen_newcomer(shape, registry_, shape.object, rules, Strictness::Lenient);
  return shape;
}

Table Capture::screened(Table shape) const {
  const CapturedTable& entry = *registry_.find(shape.id);
  Screening screening = entry.table.screening;
  screening.follow(latest_shape(entry), shape);
  set_screening(shape, std::move(screening));
  return shape;
}

int64_t Capture::durable_log() const {
  const SourcePosition& durable = writer_.durable().source;
  return durable.epoch == position_.epoch ? durable.log : registry_.start.log;
}

void Capture::reach(int64_t log) {
  if (at_barrier_ && log >= barrier_) {
    position_.log = std::max(position_.log, barrier_);
    cross_boundaries();
    std::exchange(at_barrier_, nullptr)();
  }
  position_.log = std::max(position_.log, log);
  if (position_.log >= boundary_) cross_boundaries();
}

void Capture::at(int64_t log, std::function<void()> action) {
  barrier_ = log;
  at_barrier_ = std::move(action);
}

std::optional<int64_t> Capture::barrier() const {
  return at_barrier_ ? std::optional(barrier_) : std::nullopt;
}

void Capture::cross_boundaries() {
  boundary_ = std::numeric_limits<int64_t>::max();
  for (const CapturedTable& entry : registry_.tables) {
    const Table* current = table(entry.table.id);
    if (entry.until && *entry.until <= position_.log) {
      if (current != nullptr) ++generation_;
      writer_.forget(entry.table.id);
      continue;
    }
    if (entry.until) boundary_ = std::min(boundary_, *entry.until);
    if (current != nullptr && current->screening != entry.table.screening)
      rescreen(*current, entry.table.screening);
    if (current != nullptr && current->rules != entry.table.rules)
      define(registry_.with_current_rules(*current));
    if (entry.from > position_.log) {
      boundary_ = std::min(boundary_, entry.from);
    } else if (current == nullptr && !let_go_.contains(entry.table.id)) {
      define(entry.table);
    }
  }
}

void Capture::rescreen(const Table& current, const Screening& screening) {
  Table changed = current;
  set_screening(changed, screening);
  const std::vector<TableEvent> events = screening_events(current, changed);
  const bool needs_transaction = !events.empty() && !transaction_;
  // The next commit may be at this very position.
  if (needs_transaction) begin({position_.log - 1, timestamp_now()});
  define(changed);
  for (const TableEvent& event : events) note(event.table, event.description, event.needs_reload);
  if (!needs_transaction) return;
  transaction_.reset();
  writer_.commit(position_);
}

const Table& Capture::admit(TableId id) {
  if (table(id) == nullptr) define(registry_.find(id)->table);
  return *table(id);
}

void Capture::define(const Table& table) {
  // Within the transaction, so that a crash takes the definition back along with it.
  if (transaction_) open_transaction();
  screens_.erase(table.id);
  writer_.define(table);
  ++generation_;
}

bool Capture::lets_through(const Table& table) {
  if (table.state.phase != Phase::FirstLoad && table.state.phase != Phase::Live) return false;
  Table fed = table;
  fed.state.phase = Phase::Live;
  fed.state.fed = true;
  open_transaction();
  writer_.define(fed);  // Its shape stays, so what has been worked out from that does too.
  return true;
}

void Capture::set_author(const Author& author) {
  if (transaction_->author == author) return;
  transaction_->author = author;
  author_due_ = true;
}

void Capture::add_screened(const Table& table, Change change) {
  Screen& screen = screens_.try_emplace(table.id, table).first->second;
  const Verdict verdict = screen.admit(change);
  if (verdict == Verdict::Passes) write(change);
  if (verdict != Verdict::Undecided || table.state.needs_reload) return;
  note(table.id,
       "changes left out: " +
           (screen.fault().empty() ? "the log lacks a value that a filter needs" : screen.fault()),
       true);
}

void Capture::commit(int64_t log, std::string detail) {
  position_.log = log;
  position_.detail = std::move(detail);
  passed_commit_ = !writer_.in_transaction();
  tally_.commit(std::max(transaction_->commit_scn, writer_.commit_scn() + 1), transaction_->commit_time);
  transaction_.reset();
  author_due_ = false;
  if (!passed_commit_) writer_.commit(position_);
  reach(log);
}

void Capture::reshape(Table shape) {
  const Table& current = *table(shape.id);
  shape = screened(std::move(shape));
  if (shape == current) return;
  const std::vector<std::string> steps = describe_differences(current, shape);
  const std::vector<TableEvent> events = screening_events(current, shape);
  const bool stops = !shape.rules.follows_ddl && shape.state.phase != Phase::Stopped &&
                     shape.state.phase != Phase::AwaitingLoad && alters_stage_table(current, shape);
  if (stops) shape.state.phase = Phase::Stopped;
  const bool renamed = current.name != shape.name;
  // The registry remembers a part that leaves, so that it keeps the screening if it becomes a table.
  std::vector<uint64_t> shed =
      shape.screening.empty() || !shape.has_schemas ? std::vector<uint64_t>() : current.parts;
  std::erase_if(shed, [&](uint64_t part) { return std::ranges::binary_search(shape.parts, part); });
  define(shape);
  if (renamed || !shed.empty() || shape.screening != registry_.find(shape.id)->table.screening) {
    const Screening followed = registry_.find(shape.id)->table.screening;
    change_registry([&](Registry& registry) {
      CapturedTable& entry = registry.at(shape.id);
      entry.last_name = shape.name;
      std::vector<uint64_t>& parts = entry.table.parts;
      for (const uint64_t part : shed) {
        if (!std::ranges::binary_search(parts, part))
          parts.insert(std::ranges::lower_bound(parts, part), part);
      }
      // One that a command has just given is tied to the source's present already.
      if (entry.table.screening == followed) set_screening(entry.table, shape.screening);
    });
  }
  for (const std::string& step : steps) note(shape.id, step, false);
  for (const TableEvent& event : events) note(shape.id, event.description, event.needs_reload);
  if (stops) note(shape.id, "capture stopped, because the table was prepared with NODDL", true);
}

void Capture::note(TableId id, const std::string& description, bool needs_reload) {
  const Table& noted = *table(id);
  const std::string line = fmt::format("{}: {}", noted.name.text(), description);
  // The first load will show whatever has happened to the rows.
  needs_reload = needs_reload && noted.state.phase != Phase::AwaitingLoad;
  open_transaction();
  writer_.add(TableEvent{id, needs_reload, description});
  if (!needs_reload) return log::info(line);
  log::warn(fmt::format("{}; its stage rows no longer add up to the source until RELOAD TABLE {}", line,
                        typed(noted.prepared_as)));
  CaptureState state = noted.state;
  state.needs_reload = true;
  set_state(id, state);
}

void Capture::take_in(const Table& shape, int64_t log, bool has_rows) {
  refresh(true);
  // The entry may be there already: from before a crash, or from a PREPARE while mine lagged.
  const auto is_its_entry = [&](const CapturedTable& entry) {
    return entry.table.object == shape.object && entry.from >= log && entry.until != 0;
  };
  if (std::ranges::none_of(registry_.tables, is_its_entry) &&
      (!registry_.in_scope(shape.name) || rules_about(shape.name).excludes(shape.name))) {
    return;
  }
  Table taken = with_rules(shape);
  change_registry([&](Registry& registry) {
    const auto known = std::ranges::find_if(registry.tables, is_its_entry);
    if (known == registry.tables.end()) {
      taken = registry.add(taken, log, has_rows).table;
      registry.at(taken.id).whole = !has_rows;
      return;
    }
    taken.id = known->table.id;
    taken.prepared_as = known->table.prepared_as;
    taken.rules = known->table.rules;
    set_screening(taken, known->table.screening);
    if (has_rows) known->load_requests = std::max(known->load_requests, 1U);
    if (known->load_requests > 0) taken.state.phase = Phase::AwaitingLoad;
    known->table = taken;
    known->from = log;
  });
  for (const auto& [id, other] : tables()) {
    if (other.prepared_as != taken.prepared_as) continue;
    let_go(id, log, "capture ended, because another table has taken its name");
    break;
  }
  define(taken);
  note(taken.id, has_rows ? "table taken in with rows, which will be loaded" : "table created", false);
  if (registry_.continues_another(taken.id)) {
    add(*table(taken.id),
        {taken.id, Operation::Truncate, transaction_->commit_scn, transaction_->commit_time});
  }
}

void Capture::let_go(TableId id, int64_t log, const std::string& reason) {
  note(id, reason, false);
  let_go_.insert(id);
  change_registry([&](Registry& registry) {
    registry.at(id).until = std::min(log, registry.at(id).until.value_or(log));
  });
  writer_.forget(id);
  ++generation_;
}

void Capture::set_state(TableId id, const CaptureState& state) {
  Table changed = *table(id);
  changed.state = state;
  define(changed);
}

void Capture::sync(bool idle_progress) {
  if ((idle_progress || std::exchange(passed_commit_, false)) && !transaction_ &&
      position_ != writer_.position())
    writer_.checkpoint(position_);
  writer_.sync();
  tally_.settle(writer_.durable().commit_scn);
}

}  // namespace adit
