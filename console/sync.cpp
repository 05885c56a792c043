#include "console/sync.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "apply/apply.hpp"
#include "apply/seat.hpp"
#include "base/log.hpp"
#include "channel/broker_feeder.hpp"
#include "channel/far_readers.hpp"
#include "channel/link.hpp"
#include "console/far_side.hpp"
#include "console/message_status.hpp"
#include "console/session.hpp"
#include "console/source_view.hpp"
#include "console/status.hpp"
#include "console/web/listener.hpp"
#include "mine/oracle/survey.hpp"
#include "publish/csv_publisher.hpp"
#include "trail/load.hpp"
#include "trail/recovery.hpp"

namespace adit {
namespace {

constexpr Milliseconds tick{5};
constexpr Milliseconds broker_patience{30'000};

class Sync {
 public:
  Sync(const Session& session, const SyncRequest& request)
      : session_(session),
        request_(request),
        settings_(session.config().settings),
        far_goal_(far_goal()),
        registry_file_(settings_),
        folder_(settings_.data_dir(), registry_file_.load().pipeline) {
    if (request.applies) applies_ = settings_.enabled_applies();
  }

  Scn run() {
    // So that a DDC file that was edited a moment ago is in force.
    for (const std::string& name : running_processes(settings_)) {
      const std::optional<ProcessState> state = ask_process(settings_, name, {ControlRequest::Kind::Reload});
      if (state && !state->refusal.empty())
        log::warn(name + " keeps its earlier settings: " + state->refusal);
    }
    if (far_goal_) return run_far();
    if (request_.mine) wait_for_mine();
    const trail::Progress end = trail::known_progress(folder_.mine_status());
    for (const std::string& name : applies_) wait_for_apply(name, end.place);
    if (request_.mine && !mine_ && settings_.has("CSV_DIR")) wait_for_csv(end.place);
    if (request_.mine && !mine_) wait_for_queues(end.place);
    if (request_.mine && !mine_ && settings_.has("TRAIL_BROKER")) wait_for_trail_broker(end.place);
    if (request_.applies) {
      for (const channel::FarReader& reader : channel::far_readers(folder_))
        wait_for_far_reader(reader.name, end);
    }
    children_.clear();
    if (failure_) throw Error(*failure_);
    if (!request_.only_waits && !running_process(settings_, mine_process))
      folder_.purge(trail_readers(settings_), channel::keeping_of(settings_));
    return end.commit_scn;
  }

 private:
  std::optional<FarGoal> far_goal() const {
    if (!settings_.is_far()) return std::nullopt;
    return FarGoal(settings_, request_.mine.has_value(),
                   [this] { rest("the copy of the trail", 20 * tick); });
  }

  Scn run_far() {
    const trail::Progress end = wait_for_arrival().value_or(trail::known_progress(folder_.mine_status()));
    for (const std::string& name : applies_) wait_for_apply(name, end.place);
    children_.clear();
    if (failure_) throw Error(*failure_);
    return end.commit_scn;
  }

  /// Nothing if it has given up.
  std::optional<trail::Progress> wait_for_arrival() {
    for (;; rest("the trail from mine")) {
      tend_applies();
      // In this order, the end takes in every load that has been seen to be done.
      const bool loaded = far_goal_->reached() && (!far_goal_->includes_loads() || !loads_pending());
      if (std::optional<trail::Progress> end = loaded ? far_goal_->reached() : std::nullopt) return end;
      const auto is_out = [this](const std::string& name) {
        const auto own = children_.find(name);
        if (own != children_.end()) own->second.poll();
        return own != children_.end() ? own->second.ended() : obstacle(name).has_value();
      };
      if (!check_due()) continue;
      if (std::ranges::all_of(applies_, is_out)) {
        gives_up(obstacle(applies_.front()));
        return std::nullopt;
      }
      if (gives_up(far_goal_->obstacle())) return std::nullopt;
    }
  }

  /// SYNC waits only for one that mine is serving, since a folder may be copied only after SYNC has ended.
  void wait_for_far_reader(const std::string& name, const trail::Progress& end) {
    for (;; rest(name, 2 * tick)) {
      const std::vector<channel::FarReader> readers = channel::far_readers(folder_);
      const auto reader = std::ranges::find(readers, name, &channel::FarReader::name);
      if (failure_ || reader == readers.end() || reader->progress.commit_scn >= end.commit_scn) return;
      const bool in_touch = reader->in_touch(settings_.duration("NETWORK_TIMEOUT"));
      if (request_.only_waits
              ? in_touch || (reader->running && request_.timeout)
              : in_touch && reader->direct && !mine_ && running_process(settings_, mine_process))
        continue;
      const std::string cause = fmt::format("{} is at SCN {}, and was last heard from {} ago", name,
                                            reader->progress.commit_scn, duration_text(reader->silence));
      if (!request_.only_waits) return log::info(cause + "; SYNC does not wait for it.");
      failure_.emplace(Fault::Process, cause,
                       "start it on its machine; or, if it is gone, run FORGET READER " + name);
    }
  }

  void rest(const std::string& awaited, Milliseconds time = tick) const {
    if (request_.timeout && Clock::now() - begun_ >= *request_.timeout) {
      throw Error(Fault::TimedOut,
                  fmt::format("{} has not caught up in {}", awaited, duration_text(*request_.timeout)),
                  "LIST STATUS shows how far it has got");
    }
    pause_or_give_up(time);
  }

  /// Why waiting for the process would be in vain.
  std::optional<Error> obstacle(const std::string& name) const {
    if (settings_.is_disabled(name))
      return Error(Fault::Process, name + " is disabled", "run ENABLE " + name);
    if (request_.only_waits && !running_process(settings_, name)) {
      const std::optional<Error> failure = last_failure(settings_, name);
      return failure ? failure->within(name + " has ended")
                     : Error(Fault::Process, name + " is not running",
                             fmt::format("run START {}, or SYNC", name));
    }
    const ProcessState state = ask_process(settings_, name).value_or(ProcessState{});
    if (state.phase == ProcessState::Phase::Stalled)
      return state.trouble->within(name + " cannot work with its settings");
    if (state.trouble && Seat::is_standby(*state.trouble)) return state.trouble->within(name);
    // With a time limit, WAIT bears with an apply that keeps trying.
    if (state.trouble && waits_at_conflict(*state.trouble) &&
        (is_paused_by_conflict(*state.trouble) || !request_.timeout))
      return state.trouble->within(name);
    if (state.phase != ProcessState::Phase::Paused) return std::nullopt;
    return Error(Fault::Process, name + " is paused", "run RESUME " + name);
  }

  /// With the trail full, mine waits for every apply.
  std::optional<Error> obstacle_of_mine() const {
    std::optional<Error> found = obstacle(mine_process);
    if (found || !trail_is_full(settings_, folder_)) return found;
    for (const std::string& name : settings_.applies()) {
      if (!found) found = obstacle(name);
    }
    if (!found) found = idle_holder_of_trail(settings_, folder_);
    return found ? std::optional(found->within("the trail has reached TRAIL_MAX_SIZE")) : std::nullopt;
  }

  /// Whether to look for an obstacle now. One comes before a timeout.
  bool check_due() {
    return checks_.due() || (request_.timeout && Clock::now() + tick - begun_ >= *request_.timeout);
  }

  bool gives_up(const std::optional<Error>& obstacle) {
    if (obstacle && failure_ && obstacle->cause() != failure_->cause()) log::warn(obstacle->what());
    if (!failure_) failure_ = obstacle;
    return obstacle.has_value();
  }

  /// Starts each apply that is not running, also one that was and has ended.
  void tend_applies() {
    for (const std::string& name : applies_) {
      if (!request_.only_waits && !children_.contains(name) && !running_process(settings_, name)) {
        children_.try_emplace(name, settings_, apply_as_process(session_, name), Child::Mode::Helper);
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
      if (!request_.only_waits && !running_process(settings_, mine_process)) {
        mine_.emplace(settings_, mine_as_process(session_, *request_.mine), Child::Mode::Helper);
      } else if ((trail::known_progress(folder_.mine_status()).source.reaches(goal) && !loads_pending()) ||
                 (check_due() && gives_up(obstacle_of_mine()))) {
        return;
      }
      rest(mine_process);
    }
    while (!mine_->ended()) {
      if (check_due() && gives_up(obstacle_of_mine())) return;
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
      if (request_.only_waits || running_process(settings_, mine_process)) throw;
      return {};  // Mine will meet the same fault, and apply can deliver the trail meanwhile.
    }
  }

  bool loads_pending() {
    const Registry registry = registry_file_.load();
    if (!settings_.is_far() && settings_.source().engine == "oracle" &&
        oracle::has_arrears(settings_.source(), registry)) {
      pause_or_give_up(10 * tick);
      return true;
    }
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
      const bool up = own == children_.end() ? !is_changing(name) : own->second.up();
      const trail::Progress reached = trail::known_progress(folder_.reader_status(name));
      if (up && reached.place.reaches(end)) return;
      const std::optional<Scn> enough = request_.enough ? request_.enough() : std::nullopt;
      if (up && enough && reached.commit_scn >= *enough) return;
      if (up && waits_for_load(folder_, reached) && !mine_is_at_work()) {
        if (!failure_)
          failure_.emplace(Fault::Process, name + " is waiting for a load that mine has not finished",
                           "run SYNC, or START or RESUME MINE");
        return;
      }
      if (check_due() && gives_up(obstacle(name))) return;
      rest(name);
    }
  }

  bool mine_is_at_work() const {
    return far_goal_ ? !failure_ : running_process(settings_, mine_process) && !obstacle(mine_process);
  }

  /// Whether a running apply has yet to reach a target that it was given. It is asked until it has.
  bool is_changing(const std::string& name) {
    if (steady_.contains(name)) return false;
    const ProcessState state = ask_process(settings_, name).value_or(ProcessState{});
    if (state.behind || state.phase == ProcessState::Phase::Connecting ||
        state.phase == ProcessState::Phase::Stalled)
      return true;
    steady_.insert(name);
    return false;
  }

  void wait_for_csv(const trail::Place& end) {
    while (!trail::known_progress(folder_.reader_status(csv_reader_name)).place.reaches(end)) {
      if (!running_process(settings_, mine_process))
        throw Error(Fault::Process, "mine has ended before its CSV files were written", "run SYNC");
      if (check_due() && gives_up(obstacle_of_csv())) return;
      rest("the CSV writer");
    }
  }

  void wait_for_queues(const trail::Place& end) {
    const auto rest_while_mine_works = [this](const std::string& name) {
      if (!running_process(settings_, mine_process) && !request_.only_waits)
        throw Error(Fault::Process, "mine has ended before its messages were published", "run SYNC");
      if (check_due() && gives_up(obstacle(mine_process))) return false;
      rest(name);
      return true;
    };
    const std::optional<Milliseconds> patience =
        request_.only_waits ? std::nullopt : std::optional(broker_patience);
    gives_up(wait_for_brokers(session_.config(), folder_, end, patience, rest_while_mine_works));
  }

  void wait_for_trail_broker(const trail::Place& end) {
    while (!channel::broker_progress(settings_).place.reaches(end)) {
      if (!running_process(settings_, mine_process) && !request_.only_waits)
        throw Error(Fault::Process, "mine has ended before its trail was in TRAIL_BROKER", "run SYNC");
      if (check_due() && gives_up(obstacle(mine_process))) return;
      rest("TRAIL_BROKER");
    }
  }

  std::optional<Error> obstacle_of_csv() const {
    const ProcessState state = ask_process(settings_, mine_process).value_or(ProcessState{});
    if (state.phase != ProcessState::Phase::Working || state.behind ||
        std::filesystem::exists(folder_.reader_status(csv_reader_name)))
      return obstacle(mine_process);
    return Error(Fault::Process, "mine is running without this CSV_DIR", "run SHUTDOWN MINE, then SYNC");
  }

  const Session& session_;
  const SyncRequest& request_;
  Settings settings_;
  Clock::time_point begun_ = Clock::now();
  std::optional<FarGoal> far_goal_;
  RegistryFile registry_file_;
  trail::Folder folder_;
  std::vector<std::string> applies_;
  std::optional<Child> mine_;
  std::map<std::string, Child> children_;
  std::set<std::string> steady_;
  std::optional<Error> failure_;
  Interval checks_{20 * tick};
};

}  // namespace

Process mine_as_process(const Session& session, MineJob::Until until) {
  const auto work = [ddc_file = session.ddc_file(), until,
                     listener = std::make_shared<web::Listener>(session.memory())](
                        const Settings& settings, const Supervision& supervision) {
    if (until == MineJob::Until::Stopped) listener->follow(settings);
    const auto load_config = [&] {
      Config config = DdcFile(ddc_file).config();
      config.settings = settings;
      return config;
    };
    run_mine({load_config, until, supervision});
  };
  return {mine_process, work, session.memory()};
}

Process apply_as_process(const Session& session, const std::string& name) {
  const auto work = [name](const Settings& settings, const Supervision& supervision) {
    if (!settings.is_disabled(name)) run_apply(settings, name, supervision);
  };
  return {name, work, session.memory()};
}

void prepare_for_mine(const Session& session) {
  const Settings settings = session.config().settings;
  RegistryFile registry_file(settings);
  const std::unique_ptr<Source> source = open_source(settings.source());
  const DdcFile ddc = session.ddc();
  for (const size_t line : ddc.idle_lines()) {
    log::warn(
        fmt::format("{}, line {}: only SET, PREPARE, UNPREPARE, CDCAUDIT, FILTER, EXCLUDE, INCLUDE, "
                    "SET_CONFLICT_HANDLERS and "
                    "PUBLISH have an effect in a DDC file",
                    settings.ddc_file().string(), line));
  }
  if (registry_file.exists() || !session.config().selections.empty()) {
    const FileLock lock = registry_file.lock();
    const Registry registry = reconcile(session.config(), *source, registry_file, {});
    // Saved even if it is the same, since the trail may lack its copy.
    if (!registry.source.empty()) return registry_file.save(registry);
  }
  throw Error(Fault::NotConfigured, "no table is prepared",
              "run PREPARE TABLE schema.table or PREPARE SCHEMA schema");
}

void prepare_for_apply(const Session& session) {
  if (session.config().settings.is_far()) return;
  RegistryFile registry_file(session.config().settings);
  const FileLock lock = registry_file.lock();
  save_rules(session.config(), registry_file);
}

Scn sync(const Session& session, const SyncRequest& request) {
  return Sync(session, request).run();
}

}  // namespace adit
