#include "apply/applier.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apply/rehearsal.hpp"
#include "base/failpoint.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace adit {
namespace {

/// Under a backlog, one target transaction takes in source transactions for this long; and longer for each
/// table that it writes, since a commit costs a statement for each.
constexpr Milliseconds transaction_time{1000};
constexpr Milliseconds time_for_each_table{5};
constexpr Milliseconds idle_wait{200};

Scn start_scn(const Settings& settings, const std::string& name) {
  const std::string key = setting_key(name, "APPLY_START_SCN");
  const std::string text = settings.text(key);
  Settings(settings).set(key, text);  // Checks one that comes from the environment.
  return to_integer(text).value_or(0);
}

trail::Reader open_reader(const trail::Folder& folder, const std::string& name, const Ledger& ledger,
                          Scn start) {
  // A reader that is on record is owed the whole trail, and meets a gap where a new one would begin late.
  if (ledger.is_latecomer()) make_folders(folder.reader_status(name).parent_path());
  return {folder, name, ledger.applied_scn() == 0 ? start : ledger.applied_scn()};
}

}  // namespace

Applier::Applier(const Settings& settings, const std::string& name, Target& target, const Setbacks& setbacks,
                 mesh::Link* link)
    : name_(name),
      work_(target),
      until_(setbacks.halt ? std::optional(setbacks.halt->commit_before) : std::nullopt),
      registry_file_(settings),
      registry_(registry_file_.load()),
      share_(Share::of(settings, name), registry_),
      ledger_(target, registry_.pipeline, name, Share::of(settings, name)),
      stage_tables_(target, registry_.pipeline),
      reader_(
          open_reader({settings.data_dir(), registry_.pipeline}, name, ledger_, start_scn(settings, name))),
      tally_({settings.data_dir(), registry_.pipeline}, name, ledger_.applied_scn()),
      stages_(work_, stage_tables_, registry_, reader_, ledger_.applied_scn(), setbacks.suspects),
      mirrors_(work_, registry_, reader_,
               [this] {
                 work_.outbox().flush();
                 return link_ != nullptr && link_->in_mesh();
               }),
      hold_(settings, name, registry_.pipeline),
      link_(link),
      skips_(work_, target, registry_.pipeline, ledger_.applied_scn()),
      history_(History::of(work_, target, settings, name, registry_.pipeline)) {
  if (link_ != nullptr) link_->begin_pass(has_mirrors());
  work_.before_ddl = [this](ChangeKey last_change) {
    if (last_change.second > 0 && reader_.in_transaction()) throw RehearsalNeeded{last_change.first};
    commit();
    work_.begin();
  };
  Conflicts conflicts(target, registry_.pipeline);
  for (const Conflict& conflict : conflicts.all(ledger_.applied_scn())) {
    if (conflict.resolution == "DISCARD") discarded_.insert(conflict.change);
    if (!share_.has_named(conflict.table)) continue;
    if (!conflict.operation.empty()) {
      mirrors_.recall(conflict);
    } else if (conflict.resolution.empty()) {
      conflicts.resolve(conflict.id, "RETRY");  // Starting again is one.
    }
  }
}

void Applier::run(channel::Receiver* receiver) {
  if (until_ && ledger_.applied_scn() >= *until_) return;
  hold_.check(ledger_.applied_scn(), ledger_.applied_scn());
  if (hold_.is_at(ledger_.applied_scn())) hold_.wait();
  for (bool begun = false; !stop_requested();) {
    const trail::Item item = reader_.next();
    if (!begun && (item != trail::Item::End || reader_.commit_scn() > 0)) {
      ledger_.begin_after(reader_.commit_scn());
      begun = true;
    }
    if (reader_.in_transaction() && reader_.transaction().commit_scn != begun_scn_) begin_transaction(item);
    switch (item) {
      case trail::Item::Definition: take_definition(); break;
      case trail::Item::Change: take_change(); break;
      case trail::Item::Event: take_event(); break;
      case trail::Item::Commit:
        if (!end_transaction()) return;
        break;
      case trail::Item::End:
        commit();
        if (receiver != nullptr) receiver->check();
        if (link_ != nullptr) link_->look_around(has_mirrors());
        reader_.wait(idle_wait);
        take_rules();
        break;
    }
  }
  if (!reader_.in_transaction()) commit();
}

void Applier::take_rules() {
  if (!registry_file_.changed()) return;
  work_.outbox().flush();
  const Registry before = std::exchange(registry_, registry_file_.load());
  for (const CapturedTable& entry : registry_.tables) {
    const Table& table = entry.table;
    const CapturedTable* was = before.find(table.id);
    if (was != nullptr && was->table.rules == table.rules && was->table.screening == table.screening)
      continue;
    stages_.forget(table.id);
    mirrors_.forget(table.id);
  }
}

bool Applier::has_mirrors() const {
  return std::ranges::any_of(registry_.tables, [this](const CapturedTable& entry) {
    return entry.table.rules.is_mirror_on(name_) && entry.table.engine == "postgresql";
  });
}

void Applier::begin_transaction(trail::Item item) {
  begun_scn_ = reader_.transaction().commit_scn;
  skipping_ = skips_.has(begun_scn_);
  if (link_ != nullptr && !skipping_) link_->admit(reader_, item, registry_, [this] { commit(); });
}

void Applier::take_definition() {
  if (link_ != nullptr) link_->redefine(reader_.table().id);
  if (stages_.knows_definition() || mirrors_.knows_definition()) return;
  take_rules();
  if (!share_.has(reader_.table().id)) return;
  is_mirror(reader_.table()) ? mirrors_.take_definition() : stages_.take_definition();
}

void Applier::take_event() {
  if (!share_.has(reader_.table().id)) return ledger_.pass_event(reader_.transaction());
  work_.ready();
  if (link_ != nullptr) link_->note_event(reader_.table(), registry_);
  ledger_.record(reader_.transaction(), reader_.table(), reader_.event());
  if (!is_mirror(reader_.table())) stages_.take_event();
}

void Applier::take_change() {
  const TableId table = reader_.table().id;
  if (!share_.has(table)) return;
  if (skipping_) {
    skips_.keep(reader_.transaction(), reader_.sequence(), registry_.with_current_rules(reader_.table()),
                reader_.change());
  } else if (link_ != nullptr && link_->passes(reader_, registry_)) {
    return tally_.count(table);
  }
  const bool mirrors = is_mirror(reader_.table());
  if (skipping_ || discarded_.contains({reader_.transaction().commit_scn, reader_.sequence()}))
    return mirrors ? void() : stages_.pass_change();
  mirrors ? mirrors_.take_change() : stages_.take_change();
  tally_.count(table);
  ++applied_changes_;
}

bool Applier::end_transaction() {
  if (const int64_t count = std::exchange(applied_changes_, 0); count > 0 && history_)
    history_->add(reader_.transaction(), count);
  mirrors_.end_transaction();
  const bool held = hold_.is_at(reader_.commit_scn());
  const bool last = until_ && reader_.commit_scn() >= *until_;
  if (last || held || (link_ != nullptr && link_->is_full()) ||
      work_.age() >= transaction_time + time_for_each_table * (work_.outbox().tables() + mirrors_.tables()))
    commit();
  if (held) hold_.wait();
  return !last;
}

void Applier::commit() {
  if (work_.is_open() || reader_.commit_scn() > ledger_.applied_scn()) {
    work_.begin();
    const Scn scn = std::max(reader_.commit_scn(), ledger_.applied_scn());
    if (mirrors_.is_used()) hold_.check(ledger_.applied_scn(), scn);
    mirrors_.finish(scn);
    if (link_ != nullptr && link_->is_needed(has_mirrors())) {
      work_.outbox().flush();
      link_->before_commit(scn);
    }
    work_.outbox().flush_with([&] {
      tally_.commit(scn, reader_.transaction().commit_time);
      failpoint("apply_written");
      ledger_.commit_at(scn);
    });
    failpoint("apply_committed");
    tally_.settle(ledger_.applied_scn());
    mirrors_.count_conflicts(tally_, scn);
    work_.committed();
  }
  if (!reader_.in_transaction()) reader_.acknowledge();
  if (history_) history_->tend();
}

}  // namespace adit
