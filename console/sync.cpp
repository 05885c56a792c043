#include "console/sync.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "apply/apply.hpp"
#include "base/log.hpp"
#include "console/session.hpp"
#include "console/source_view.hpp"
#include "publish/csv_publisher.hpp"
#include "trail/load.hpp"
#include "trail/recovery.hpp"

namespace adit {
namespace {

constexpr Milliseconds tick{5};

class Sync {
 public:
  Sync(const Session& session, const SyncRequest& request)
      : session_(session),
        request_(request),
        settings_(session.config().settings),
        registry_file_(settings_),
        folder_(settings_.data_dir(), registry_file_.load().pipeline) {
    if (request.applies) applies_ = settings_.applies();
  }

  Scn run() {
    if (request_.mine) wait_for_mine();
    const trail::Progress end = trail::known_progress(folder_.mine_status());
    for (const std::string& name : applies_) wait_for_apply(name, end.place);
    if (request_.mine && !mine_ && settings_.has("CSV_DIR")) wait_for_csv(end.place);
    children_.clear();
    if (failure_) throw Error(*failure_);
    if (!running_process(settings_, mine_process)) folder_.purge(trail_readers(settings_));
    return end.commit_scn;
  }

 private:
  /// Starts each apply that is not running, also one that was and has ended.
  void tend_applies() {
    for (const std::string& name : applies_) {
      if (!children_.contains(name) && !running_process(settings_, name)) {
        children_.try_emplace(name, settings_, apply_as_process(settings_, name), Child::Mode::Helper);
      }
    }
  }

  void note_failure(const Child& child, const std::string& name, bool finished) {
    if (child.failure() && failure_) log::warn(child.failure()->what());
    if (!failure_) failure_ = child.failure();
    if (!failure_ && !finished)
      failure_.emplace(Fault::Interrupted, name + " was stopped before it had caught up", "run SYNC again");
  }

  void wait_for_mine() {
    const SourcePosition goal = present();
    while (!mine_) {
      tend_applies();
      if (!running_process(settings_, mine_process)) {
        mine_.emplace(settings_, mine_as_process(session_, *request_.mine), Child::Mode::Helper);
      } else if (trail::known_progress(folder_.mine_status()).source.reaches(goal) && !loads_pending()) {
        return;
      }
      pause_or_give_up(tick);
    }
    while (!mine_->ended()) {
      tend_applies();
      mine_->poll(10 * tick);
      pause_or_give_up({});
    }
    note_failure(*mine_, mine_process, trail::known_progress(folder_.mine_status()).source.reaches(goal));
  }

  SourcePosition present() {
    try {
      const std::unique_ptr<Source> source = open_source(settings_.source());
      const Registry registry = registry_file_.load();
      require_same_source(*source, registry);
      return source->present(registry);
    } catch (const Error&) {
      if (running_process(settings_, mine_process)) throw;
      return {};  // Mine will meet the same fault, and apply can deliver the trail meanwhile.
    }
  }

  bool loads_pending() {
    const Registry registry = registry_file_.load();
    const auto asks = [](const CapturedTable& entry) { return entry.active() && entry.load_requests > 0; };
    if (std::ranges::none_of(registry.tables, asks)) return false;
    const trail::Tail tail = trail::find_tail(folder_);
    const bool pending = std::ranges::any_of(registry.tables, [&](const CapturedTable& entry) {
      const auto table = tail.tables.find(entry.table.id);
      return asks(entry) && (table == tail.tables.end() || table->second.state.loaded < entry.load_requests);
    });
    if (pending) pause_or_give_up(40 * tick);
    return pending;
  }

  void wait_for_apply(const std::string& name, const trail::Place& end) {
    while (true) {
      tend_applies();
      const auto own = children_.find(name);
      if (own != children_.end()) own->second.poll();
      if (own != children_.end() && own->second.ended()) return note_failure(own->second, name, false);
      // Until it is up, what it acknowledged in an earlier run says nothing of the target as it is now.
      const bool up = own == children_.end() || own->second.up();
      const trail::Progress reached = trail::known_progress(folder_.reader_status(name));
      if (up && reached.place.reaches(end)) return;
      if (up && !running_process(settings_, mine_process) && waits_for_load(folder_, reached)) {
        if (!failure_)
          failure_.emplace(Fault::Process, name + " is waiting for a load that mine has not finished",
                           "run SYNC or START MINE");
        return;
      }
      pause_or_give_up(tick);
    }
  }

  void wait_for_csv(const trail::Place& end) {
    while (!trail::known_progress(folder_.reader_status(csv_reader_name)).place.reaches(end)) {
      if (!running_process(settings_, mine_process) ||
          !std::filesystem::exists(folder_.reader_status(csv_reader_name))) {
        throw Error(Fault::Process, "mine has ended, or was started before CSV_DIR was set",
                    "run SHUTDOWN MINE, then SYNC");
      }
      pause_or_give_up(tick);
    }
  }

  const Session& session_;
  const SyncRequest& request_;
  Settings settings_;
  RegistryFile registry_file_;
  trail::Folder folder_;
  std::vector<std::string> applies_;
  std::optional<Child> mine_;
  std::map<std::string, Child> children_;
  std::optional<Error> failure_;
};

}  // namespace

Process mine_as_process(const Session& session, MineJob::Until until) {
  return {mine_process, [&session, until](const Supervision& supervision) {
            run_mine({[&session] { return session.config(); }, until, supervision});
          }};
}

Process apply_as_process(const Settings& settings, const std::string& name) {
  return {name, [settings, name](const Supervision& supervision) { run_apply(settings, name, supervision); }};
}

void prepare_for_mine(const Session& session) {
  const Settings settings = session.config().settings;
  RegistryFile registry_file(settings);
  const std::unique_ptr<Source> source = open_source(settings.source());
  const DdcFile ddc = session.ddc();
  for (const size_t line : ddc.idle_lines()) {
    log::warn(
        fmt::format("{}, line {}: only SET, PREPARE, UNPREPARE and CDCAUDIT have an effect in a DDC file",
                    settings.ddc_file().string(), line));
  }
  if (registry_file.exists() || !session.config().selections.empty()) {
    const FileLock lock = registry_file.lock();
    if (!reconcile(session.config(), *source, registry_file, {}).source.empty()) return;
  }
  throw Error(Fault::NotConfigured, "no table is prepared",
              "run PREPARE TABLE schema.table or PREPARE SCHEMA schema");
}

void prepare_for_apply(const Session& session) {
  RegistryFile registry_file(session.config().settings);
  const FileLock lock = registry_file.lock();
  save_rules(session.config(), registry_file);
}

Scn sync(const Session& session, const SyncRequest& request) {
  return Sync(session, request).run();
}

}  // namespace adit
