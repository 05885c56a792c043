#include "apply/mesh/link.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/log.hpp"

namespace adit::mesh {
namespace {

/// A target transaction takes in no further source transaction past this many changes.
constexpr int64_t most_link_changes = 2048;
/// Shorter waits are the ordinary race between two links.
constexpr Milliseconds silent_wait{2000};
constexpr Milliseconds longest_look_period{100};

/// So that in a deadlock it is the link that gives way, and not the application.
constexpr const char* yield_first =
    "SELECT set_config('lock_timeout', greatest(CAST(setting AS integer) / 2, 1) || 'ms', false) "
    "FROM pg_settings WHERE name = 'deadlock_timeout'";

}  // namespace

std::unique_ptr<Link> Link::of(Target& target, const Settings& settings, const std::string& apply,
                               const std::string& pipeline, const Supervision& supervision) {
  const std::string key = setting_key(apply, "MESH");
  if (settings.word(key) == "NO") return nullptr;
  if (settings.target(apply).engine == "postgresql" &&
      (settings.is_far() || settings.source().engine == "postgresql") &&
      target.query("SELECT current_setting('wal_level')", 1).at(0).at(0) == "logical")
    return std::make_unique<Link>(target, settings, apply, pipeline, supervision);
  if (settings.word(key) == "AUTO") return nullptr;
  throw Error(Fault::BadSetting, "each node of a mesh is PostgreSQL with wal_level = logical",
              fmt::format("make the source and the target so, or unset {}", key));
}

Link::Link(Target& target, const Settings& settings, std::string apply, std::string pipeline,
           const Supervision& supervision)
    : target_(target),
      settings_(settings),
      apply_(std::move(apply)),
      pipeline_(std::move(pipeline)),
      supervision_(supervision) {}

void Link::begin_pass(bool mirrors) {
  if (!joined_) {
    if (!is_declared_link(settings_, apply_) && (!mirrors || pipelines_mining(target_).empty()))
      return remember_link(settings_, apply_, false);
    joined_ = join_up(target_, settings_, apply_, pipeline_);
    target_.query(yield_first, 1);
  }
  tokens_.emplace(target_);
  awaited_.clear();
  tracked_ = nullptr;
  changes_ = 0;
  refresh();
}

void Link::look_around(bool mirrors) {
  if (!mirrors || (joined_ && joined_->in_mesh) || !refreshes_.due()) return;
  joined_ ? refresh() : begin_pass(true);
}

/// Every peer on record gets its Awaited here, where the connection is free.
void Link::refresh() {
  others_ = links_into(target_);
  if (others_.contains(pipeline_) && others_.at(pipeline_).in_mesh) joined_->in_mesh = true;
  others_.erase(pipeline_);
  for (const auto& [peer, link] : others_) {
    awaited_.try_emplace(peer, target_, pipeline_, peer)
        .first->second.arrive(link.forgotten ? std::numeric_limits<Scn>::max() : link.applied_scn);
  }
}

bool Link::in_mesh() {
  if (joined_ && !joined_->in_mesh) refresh();
  return joined_ && joined_->in_mesh;
}

bool Link::is_mirrored(const Table& table, const Registry& registry) const {
  const CapturedTable* entry = registry.find(table.id);
  return (entry != nullptr ? entry->table : table).rules.is_mirror_on(apply_);
}

/// A load replaces a table's rows, among which would be the target's own changes.
bool Link::would_overwrite(const Table& table) {
  const TableName name = name_in_target(table);
  if (!in_mesh() || target_.columns_of(name).empty() ||
      target_.query(fmt::format("SELECT 1 FROM {} LIMIT 1", target_.dialect().sql_name(name)), 1).empty())
    return false;
  log::warn(
      fmt::format("the load of {} is not applied to {}: a node of a mesh takes one only into an empty table",
                  name.text(), place_of(settings_.target(apply_))));
  return true;
}

void Link::admit(const trail::Reader& reader, trail::Item item, const Registry& registry,
                 const std::function<void()>& commit) {
  if (!joined_) return;
  const std::string peer = pipeline_of_origin(reader.transaction().origin);
  if (!peer.empty() && !direct_.contains(peer)) direct_[peer] = comes_directly(peer, commit);
  passing_ = !peer.empty() && direct_.at(peer);
  peer_scn_ = reader.transaction().origin_scn;
  const auto found = passing_ ? awaited_.find(peer) : awaited_.end();
  tracked_ = found != awaited_.end() && !found->second.has_arrived(peer_scn_) ? &found->second : nullptr;
  remade_.clear();
  const auto look_before_load = [&] {
    if (!reader.in_load() || !is_mirrored(reader.table(), registry)) return;
    commit();
    passing_ = would_overwrite(registry.with_current_rules(reader.table()));
  };
  look_before_load();
  if (passing_) return;
  await_earlier(reader, item, commit);
  look_before_load();  // The wait may have brought rows.
}

bool Link::comes_directly(const std::string& peer, const std::function<void()>& commit) {
  commit();
  refresh();
  if (pipelines_mining(target_).contains(peer)) return true;
  if (joined_->in_mesh && others_.contains(peer) && others_.at(peer).in_mesh) return true;
  // A pipeline that only feeds this node from outside.
  if (!settings_.is_far() && !has_link_to(settings_, apply_, peer)) return false;
  // Either the mesh is still being started, or the target is only fed by it.
  wait([&]() -> std::optional<Error> {
    if (others_.contains(peer)) return std::nullopt;
    return Error(Fault::Busy,
                 fmt::format("waiting for the node with the pipeline {} to connect to {} for the first time",
                             peer, place_of(settings_.target(apply_))),
                 fmt::format("start its apply; or, if that target is no node of the mesh, SET {} NO",
                             setting_key(apply_, "MESH")));
  });
  return true;
}

void Link::await_earlier(const trail::Reader& reader, trail::Item item, const std::function<void()>& commit) {
  std::map<std::string, Scn> needs;
  for (const auto& [peer, awaited] : awaited_) {
    if (!awaited.empty()) needs[peer] = reader.in_load() ? awaited.last() : 0;
  }
  if (needs.empty()) return;
  const auto look = [&](const Table& table, const Change& change) {
    const bool bears_on_all = change.operation == Operation::Truncate;
    const std::vector<Token>& tokens = tokens_->of(table, change);
    for (auto& [peer, scn] : needs) {
      const Awaited& awaited = awaited_.at(peer);
      scn = std::max(scn, bears_on_all ? awaited.last() : awaited.needed_by(tokens));
    }
    return !bears_on_all;
  };
  if (!reader.in_load() && (item != trail::Item::Change || look(reader.table(), reader.change())))
    reader.look_ahead(look);

  const auto obstacle = [&]() -> std::optional<Error> {
    for (const auto& [peer, scn] : needs) {
      if (awaited_.at(peer).has_arrived(scn) || !others_.contains(peer)) continue;
      const Inbound& link = others_.at(peer);
      return Error(
          Fault::Busy,
          fmt::format("waiting for the link from {} to {}, which is at SCN {}: transaction {} follows that "
                      "node's SCN {}",
                      link.node, place_of(settings_.target(apply_)), link.applied_scn,
                      reader.transaction().id, scn),
          fmt::format("start that link; or, if the node is gone for good, run FORGET NODE {}", peer));
    }
    return std::nullopt;
  };
  if (!obstacle()) return;
  commit();
  wait(obstacle);
}

void Link::wait(const std::function<std::optional<Error>()>& obstacle) {
  std::string told;
  Clock::time_point told_at = Clock::now();
  for (Milliseconds period(1);; period = std::min(period * 2, longest_look_period)) {
    refresh();
    const std::optional<Error> found = obstacle();
    if (!found) break;
    const auto waited = Clock::now() - told_at;
    if (found->cause() != told && waited >= silent_wait) {
      if (told.empty()) log::warn(found->cause() + "; " + found->cure());
      told = found->cause();
      told_at = Clock::now();
      note_waiting(target_, pipeline_, told);
      if (supervision_.on_outage) supervision_.on_outage(&*found);
    } else if (supervision_.patience && waited >= *supervision_.patience) {
      throw Error(Fault::Process, "it has given up " + found->cause(), found->cure());
    }
    pause_or_give_up(period);
  }
  if (told.empty()) return;
  log::info("the wait is over");
  note_waiting(target_, pipeline_, "");
  if (supervision_.on_outage) supervision_.on_outage(nullptr);
}

bool Link::passes(const trail::Reader& reader, const Registry& registry) {
  const Table& table = reader.table();
  const Change& change = reader.change();
  if (!joined_ || !is_mirrored(table, registry)) return false;
  if (tracked_ != nullptr) {
    change.operation == Operation::Truncate ? tracked_->add_barrier(peer_scn_)
                                            : tracked_->add(peer_scn_, tokens_->of(table, change));
  }
  if (passing_) return true;
  // Every node makes the table again, so this truncation would take the rows that the target has had since.
  if (change.operation == Operation::Truncate && remade_.erase(table.id) > 0) return true;
  ++changes_;
  // An update that changes nothing could win a conflict on one node, and be overwritten without one on
  // another.
  return joined_->in_mesh && change.operation == Operation::Update &&
         std::ranges::equal(change.old_row, change.new_row);
}

void Link::redefine(TableId table) {
  if (tokens_) tokens_->forget(table);
}

void Link::note_event(const Table& table, const Registry& registry) {
  if (!table.state.fed && registry.find(table.id) != nullptr && registry.continues_another(table.id) &&
      in_mesh())
    remade_.insert(table.id);
}

bool Link::is_full() const {
  return joined_ && joined_->in_mesh && changes_ >= room_;
}

void Link::before_commit(Scn scn) {
  if (!joined_) {
    // This transaction has its id by now, so a slot that is made later begins after it.
    if (pipelines_mining(target_).empty()) return;
    throw Error(Fault::Busy, "the target is now mined itself, so what is applied has to be marked",
                "start again");
  }
  const auto is_open = [](const auto& entry) { return !entry.second.empty(); };
  if (refreshes_.due() || std::ranges::any_of(awaited_, is_open)) refresh();
  for (auto& entry : awaited_) entry.second.save();
  if (key_readings_.due()) tokens_.emplace(target_);
  if (!joined_->origin.empty()) mark_transaction(target_, scn);
  if (std::exchange(changes_, 0) > 0) room_ = std::min(room_ * 2, most_link_changes);
}

}  // namespace adit::mesh
