#include "apply/mirror/output.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/log.hpp"

namespace adit::mirror {
namespace {

/// The more changes a batch has, the more of them cancel out; but its work table should stay in memory.
constexpr size_t mirror_lane_bytes = size_t{6} << 20;
constexpr size_t all_mirrors_bytes = size_t{32} << 20;

bool has_null_in_key(const Shape& shape, std::span<const Cell> row) {
  for (size_t column = 0; column < shape.key_size && !row.empty(); ++column) {
    if (row[shape.columns[column].place].form == Form::Null) return true;
  }
  return false;
}

}  // namespace

Output::Output(TargetWork& work, const Registry& registry, const trail::Reader& reader,
               std::function<bool()> in_mesh)
    : work_(work),
      registry_(registry),
      reader_(reader),
      bench_(work),
      judge_(work, registry, std::move(in_mesh)) {}

bool Output::knows_definition() {
  const Table& table = reader_.table();
  const auto known = lanes_.find(table.id);
  if (known == lanes_.end()) return false;
  // Each table's first change brings a definition that says no more than that.
  known->second.defined.state.fed = table.state.fed;
  return known->second.defined == table;
}

void Output::forget(TableId table) {
  left_out_.erase(table);
  const auto found = lanes_.find(table);
  if (found == lanes_.end()) return;
  flush(*found->second.mirror, false);
  std::erase(busy_, &found->second);
  lanes_.erase(found);
}

void Output::take_definition() {
  const Table& table = reader_.table();
  forget(table.id);
  // NODDL keeps a mirror as it is until the reload.
  if (!registry_.is_active(table.id) || table.state.phase == CaptureState::Phase::Stopped || judge_.in_mesh())
    return;
  // Only the next change tells whether a load that has begun is still to come.
  if (table.state.load_stream == 0 || !known_tables().is_gone(table.prepared_as)) lane_at_hand(false);
}

Tables& Output::known_tables() {
  Target& target = work_.ready();
  return tables_ ? *tables_ : tables_.emplace(target, registry_.pipeline);
}

bool Output::leaves_out() {
  const Table& table = reader_.table();
  if (lanes_.contains(table.id)) return false;
  if (left_out_.contains(table.id)) return true;
  if (!registry_.is_active(table.id) && known_tables().is_gone(table.prepared_as)) {
    log::warn(
        fmt::format("{} is no longer captured and its mirror is gone, so its last changes are passed over",
                    table.name.text()));
  } else if (judge_.awaits_reload(table) && judge_.has_waiting(table) && judge_.in_mesh() &&
             known_tables().is_empty(registry_.with_current_rules(table))) {
    // Someone has emptied it for the load, which a single row would keep out.
    judge_.leave_to_load(table);
  } else {
    return false;
  }
  left_out_.insert(table.id);
  return true;
}

Tables::Provided Output::provide(const Table& table, Tables::Options options) {
  // As a conflict, a schema change is number 0 of its commit.
  const Held change{{options.now.first, 0}, reader_.commit_scn()};
  const bool was_refused = judge_.knows_ddl(table, change.key);
  if (was_refused) judge_.admit(table, change.key, change.commit_before);
  options.may_alter = !judge_.in_mesh();
  options.may_empty = was_refused && judge_.awaits_reload(table);
  const CapturedTable* entry = registry_.find(table.id);
  options.is_afresh = entry != nullptr && (entry->whole || entry->load_requests > 0);
  options.rehearses = rehearses;
  options.before_ddl = work_.before_ddl;
  try {
    Tables::Provided provided = tables_->provide(table, options);
    if (was_refused) judge_.pass_ddl(change.key);
    return provided;
  } catch (const RefusedDdl& refused) {
    if (rehearses) throw Error(Fault::StageTable, refused.cause(), "mend the mirror, and start apply again");
    judge_.halt_table(table, change, "DDL", refused.cause());
  }
}

Output::Lane& Output::lane_at_hand(bool taking, Tables::Options options) {
  const Table& defined = reader_.table();
  const Table table = registry_.with_current_rules(defined);
  known_tables();
  // A table that was prepared or made again takes over its predecessor's mirror.
  const auto predecessor = std::ranges::find_if(
      lanes_, [&](const auto& lane) { return lane.second.defined.prepared_as == table.prepared_as; });
  if (predecessor != lanes_.end()) forget(predecessor->first);
  options.now = reader_.in_transaction()
                    ? ChangeKey(reader_.transaction().commit_scn, reader_.sequence() - (taking ? 1 : 0))
                    : ChangeKey(reader_.commit_scn() + 1, 0);
  options.may_remake = judge_.awaits_reload(table) || (taking && reader_.in_load());
  Tables::Provided provided = provide(table, std::move(options));
  Lane lane{defined, std::make_unique<Mirror>(table, std::move(provided.shape), bench_, judge_)};
  lane.mirror->fill(provided.unfilled);
  bench_.leave();
  const Shape& shape = lane.mirror->shape();
  for (const Shape::Column& column : std::span(shape.columns).subspan(shape.key_size)) {
    if (Lacks lacks(column.type, work_.dialect()); shape.may_respell && !lacks.all().empty())
      lane.doubts.emplace_back(column.place, std::move(lacks));
  }
  return lanes_.emplace(table.id, std::move(lane)).first->second;
}

Output::Lane& Output::fitted_lane() {
  const Change& change = reader_.change();
  const auto found = lanes_.find(change.table);
  Lane& lane = found != lanes_.end() ? found->second : lane_at_hand(true);
  const Shape& shape = lane.mirror->shape();
  const bool key_has_null = has_null_in_key(shape, change.new_row) || has_null_in_key(shape, change.old_row);
  std::set<uint32_t> as_text;
  for (const auto& [place, lacks] : lane.doubts) {
    if (!change.new_row.empty() && !lacks.in(change.new_row[place]).empty())
      as_text.insert(reader_.table().columns[place].id);
  }
  if (!key_has_null && as_text.empty()) return lane;
  return lane_at_hand(true, {.key_has_null = key_has_null, .as_text = std::move(as_text)});
}

void Output::rehearse_change() {
  if (!leaves_out()) fitted_lane();
}

void Output::end_rehearsal(Scn scn) {
  work_.ready();
  if (tables_) tables_->end_rehearsal(scn);
}

void Output::take_change() {
  if (leaves_out()) return;
  const Change& change = reader_.change();
  Lane* lane = &fitted_lane();
  Mirror& mirror = *lane->mirror;
  const ChangeKey key{reader_.transaction().commit_scn, reader_.sequence()};
  const Held held{key, reader_.commit_scn(), change.operation, judge_.knows(key)};
  const bool in_order = mirror.shape().in_order;
  work_.begin();
  if (in_order) flush_all(true);
  if (change.operation == Operation::Truncate || (change.operation == Operation::Load && key.second == 1)) {
    flush(mirror, false);
    change.operation == Operation::Truncate ? mirror.truncate(held) : mirror.begin_first_load();
    bench_.leave();
    if (change.operation == Operation::Truncate) return;
  }
  if (!std::exchange(lane->listed, true)) busy_.push_back(lane);
  held_bytes_ += mirror.hold(held, change);
  wrote_in_order_ = wrote_in_order_ || in_order;
  if (in_order || mirror.held_bytes() >= mirror_lane_bytes) {
    flush(mirror, true);
  } else if (held_bytes_ >= all_mirrors_bytes) {
    const auto size_of_lane = [](const Lane* each) { return each->mirror->held_bytes(); };
    flush(*(*std::ranges::max_element(busy_, {}, size_of_lane))->mirror, true);
  }
}

void Output::flush(Mirror& mirror, bool goes_on) {
  held_bytes_ -= mirror.held_bytes();
  mirror.flush(goes_on);
  bench_.leave();
}

void Output::flush_all(bool goes_on) {
  for (Lane* lane : busy_) {
    if (!goes_on || lane->mirror->held_bytes() > 0) lane->mirror->flush(goes_on);
    lane->listed = !lane->mirror->is_idle();
  }
  std::erase_if(busy_, [](const Lane* lane) { return !lane->listed; });
  held_bytes_ = 0;
  bench_.leave();
}

void Output::end_transaction() {
  if (std::exchange(wrote_in_order_, false)) flush_all(false);
}

void Output::finish(Scn scn) {
  flush_all(false);
  conflicts_ = judge_.close(scn);
}

void Output::count_conflicts(trail::Tally& tally, Scn scn) {
  for (const auto& [table, count] : std::exchange(conflicts_, {})) {
    // Numbers that no change has, so that each counts.
    for (int64_t number = 1; number <= count; ++number) tally.conflict(table, scn, -number);
  }
}

}  // namespace adit::mirror
