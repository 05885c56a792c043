#include "mine/capture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/log.hpp"

namespace adit {

using Phase = CaptureState::Phase;

Capture::Capture(trail::Writer& writer, RegistryFile& registry_file, std::function<Config()> load_config)
    : writer_(writer),
      registry_file_(registry_file),
      load_config_(std::move(load_config)),
      registry_(registry_file.load()),
      tally_(writer.folder(), trail::writer_name, writer.commit_scn()) {
  if (writer.position().epoch > registry_.start.epoch) {
    throw gap("the trail is newer than pipeline.json, so that file was restored from a backup");
  }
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
  if (registry_.start.epoch != position_.epoch || registry_.source.empty()) {
    throw Error(Fault::Process, "capture was removed or installed anew while mine was running",
                "start mine again");
  }
  cross_boundaries();
}

bool Capture::is_newcomer(const SourceTable& table) const {
  return table.obstacle.empty() && registry_.in_scope(table.name) && !registry_.captures(table.object);
}

Table Capture::with_rules(Table shape) const {
  const Config config = load_config_();
  NameIndex names = config.name_index();
  registry_.add_names(names);
  names.add(shape.name);
  shape.prepared_as = shape.name;
  shape.rules = Rules(config, names).stage_rules(shape.name);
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
    if (current != nullptr && current->rules != entry.table.rules)
      define(registry_.with_current_rules(*current));
    if (entry.from > position_.log) {
      boundary_ = std::min(boundary_, entry.from);
    } else if (current == nullptr && !let_go_.contains(entry.table.id)) {
      define(entry.table);
    }
  }
}

const Table& Capture::admit(TableId id) {
  if (table(id) == nullptr) define(registry_.find(id)->table);
  return *table(id);
}

void Capture::define(const Table& table) {
  // Within the transaction, so that a crash takes the definition back along with it.
  if (transaction_) open_transaction();
  writer_.define(table);
  ++generation_;
}

bool Capture::lets_through(const Table& table) {
  if (table.state.phase != Phase::FirstLoad) return false;
  CaptureState state = table.state;
  state.phase = Phase::Live;
  set_state(table.id, state);
  return true;
}

void Capture::commit(int64_t log, std::string detail) {
  position_.log = log;
  position_.detail = std::move(detail);
  passed_commit_ = !writer_.in_transaction();
  tally_.commit(std::max(transaction_->commit_scn, writer_.commit_scn() + 1), transaction_->commit_time);
  transaction_.reset();
  if (!passed_commit_) writer_.commit(position_);
  reach(log);
}

void Capture::reshape(Table shape) {
  const Table& current = *table(shape.id);
  if (shape == current) return;
  const std::vector<std::string> steps = describe_differences(current, shape);
  // Under NODDL a column that only widens for a value is no change of the schema.
  const bool altered =
      current.name != shape.name ||
      !std::ranges::equal(current.columns, shape.columns, [](const Column& a, const Column& b) {
        return a.id == b.id && a.name == b.name &&
               (a.type == b.type || (!a.type.native.empty() && a.type.native == b.type.native));
      });
  const bool stops = altered && !shape.rules.follows_ddl && shape.state.phase != Phase::Stopped &&
                     shape.state.phase != Phase::AwaitingLoad;
  if (stops) shape.state.phase = Phase::Stopped;
  const bool renamed = current.name != shape.name;
  define(shape);
  if (renamed) change_registry([&](Registry& registry) { registry.at(shape.id).last_name = shape.name; });
  for (const std::string& step : steps) note(shape.id, step, false);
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
  if (!registry_.in_scope(shape.name) && std::ranges::none_of(registry_.tables, is_its_entry)) return;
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
