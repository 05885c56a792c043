#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "config/registry.hpp"
#include "console/commands.hpp"
#include "console/reconfigure.hpp"
#include "console/session.hpp"
#include "console/side_by_side.hpp"
#include "console/sync.hpp"

namespace adit {
namespace {

/// A year.
constexpr int64_t longest_wait_seconds = 31'536'000;

/// MINE, APPLY for every apply, ALL, or one apply's name.
std::string parse_processes(Words& words) {
  words.offer({wanted::apply});
  std::string next = upper(words.peek());
  if (!next.starts_with("APPLY") || next == "APPLY") return words.choose({"MINE", "APPLY", "ALL"});
  setting_key(words.raw(wanted::apply), "APPLY_DATABASE");
  return next;
}

template <void (*Run)(Session&, const std::string&)>
Action parse_for_processes(Words& words) {
  return {[which = parse_processes(words)](Session& session) { Run(session, which); }};
}

/// Throws if there are none.
std::vector<std::string> chosen_processes(const Settings& settings, const std::string& which) {
  if (which == mine_process && settings.is_far()) throw only_applies(settings.ddc_file());
  std::vector<std::string> names = known_processes(settings);
  if (which == "APPLY1" && std::ranges::count(names, which) == 0 && std::ranges::count(names, "APPLY") > 0)
    return {"APPLY"};
  std::erase_if(names, [&](const std::string& name) {
    return which != "ALL" && name != which && (which != "APPLY" || name == mine_process);
  });
  if (names.empty() && which != "APPLY" && which != "ALL") {
    throw Error(Fault::NotConfigured, "there is no process " + which,
                fmt::format("{}SET {}.APPLY_DATABASE adds it", suggestion(which, settings.applies()), which));
  }
  return names;
}

Error disabled_error(const std::string& name) {
  return {Fault::Process, name + " is disabled", "run ENABLE " + name};
}

void start(Session& session, const std::string& which) {
  const Settings settings = session.config().settings;
  std::vector<std::string> names = chosen_processes(settings, which);
  if (names.empty()) settings.target("APPLY");
  const std::string first = names.front();
  std::erase_if(names, [&](const std::string& name) { return settings.is_disabled(name); });
  if (names.empty()) throw disabled_error(first);
  const bool side_by_side = !session.background() && (which == "ALL" || names.size() > 1);
  // Of several, those that are down are started.
  std::vector<Process> processes;
  for (const std::string& name : names) {
    if (running_process(settings, name)) continue;
    processes.push_back(name == mine_process ? mine_as_process(session, MineJob::Until::Stopped)
                                             : apply_as_process(session, name));
    if (side_by_side) processes.back().starter = Starter::Parent;
    if (session.background() && (which == "ALL" || which == "APPLY"))
      processes.back().starter = Starter::Console;
  }
  if (processes.empty()) return require_stopped(settings, names.front());

  processes.front().name == mine_process ? prepare_for_mine(session) : prepare_for_apply(session);
  if (side_by_side) return run_side_by_side(session, processes);
  if (!session.background()) {
    session.end();
    return become(settings, processes.front(), {}, session.style() != Style::Silent);
  }
  Json started = Json::array();
  for (const Process& process : processes) {
    start_daemon(settings, process);
    started.push_back({{"name", process.name}, {"pid", running_process(settings, process.name).value_or(0)}});
    session.report().put("processes", started);
  }
}

std::string none_running(const std::string& which) {
  return which == "ALL" ? "nothing is running" : which + " is not running";
}

void stop(Session& session, const std::string& which) {
  const Settings settings = session.config().settings;
  bool any = false;
  for (const std::string& name : chosen_processes(settings, which)) any = shut_down(settings, name) || any;
  if (!any) log::info(which == "ALL" ? "Nothing is running." : which + " is not running.");
}

template <void (*Control)(const Settings&, const std::string&)>
void control_running(Session& session, const std::string& which) {
  const Settings settings = session.config().settings;
  std::vector<std::string> names = chosen_processes(settings, which);
  std::erase_if(names, [&](const std::string& name) { return !running_process(settings, name); });
  if (names.empty()) throw Error(Fault::Process, none_running(which), "run START " + which);
  for (const std::string& name : names) Control(settings, name);
}

template <bool Enabled>
Action parse_enabling(Words& words) {
  const std::string which = parse_processes(words);
  if (!which.starts_with("APPLY")) throw words.mistake("only an apply can be disabled and enabled");
  return {[which](Session& session) {
    const Settings settings = session.config().settings;
    const std::vector<std::string> names = chosen_processes(settings, which);
    if (names.empty()) settings.target("APPLY");
    for (const std::string& name : names) {
      session.perform(fmt::format("SET {}.APPLY_ENABLED {}", name, Enabled ? "''" : "NO"));
      log::info(name + (Enabled ? " is enabled." : " is disabled. The trail is kept for it."));
    }
  }};
}

void report_sync(Session& session, const SyncRequest& request) {
  const Settings settings = session.config().settings;
  for (const std::string& name : settings.applies()) {
    if (!request.applies || !settings.is_disabled(name)) continue;
    if (settings.is_far() && settings.enabled_applies().empty()) throw disabled_error(name);
    log::info(name + " is disabled, and is left out.");
  }
  const Scn scn = sync(session, request);
  session.report().put("commit_scn", scn);
  log::info(scn == 0 ? "In sync; there has been no change yet."
                     : fmt::format("In sync, up to commit SCN {}.", scn));
}

void catch_up(Session& session, const std::string& which) {
  const Config config = session.config();
  const Settings& settings = config.settings;
  if (which == mine_process && settings.is_far()) throw only_applies(settings.ddc_file());
  if ((which == "APPLY" || settings.is_far()) && settings.applies().empty()) settings.target("APPLY");
  RegistryFile registry_file(settings);
  // After UNPREPARE ALL there is nothing to mine, but the trail may still have something to apply.
  const bool mines =
      which != "APPLY" && !(which.empty() && config.selections.empty() &&
                            registry_file.load().start.epoch > 0 && registry_file.load().source.empty());
  mines && !settings.is_far() ? prepare_for_mine(session) : prepare_for_apply(session);
  report_sync(session, {mines ? std::optional(MineJob::Until::CaughtUp) : std::nullopt, which != "MINE"});
}

void await_processes(Session& session, std::optional<Milliseconds> timeout) {
  const Settings settings = session.config().settings;
  if (!settings.is_far() && RegistryFile(settings).load().source.empty())
    throw Error(Fault::NotConfigured, "no table is prepared", "run PREPARE, then START ALL");
  report_sync(session, {.mine = MineJob::Until::CaughtUp, .only_waits = true, .timeout = timeout});
}

Action parse_wait(Words& words) {
  std::optional<Milliseconds> timeout;
  if (!words.done()) {
    std::string text = lower(words.value("the seconds"));
    if (text.ends_with('s')) text.pop_back();
    const int64_t seconds = to_integer(text).value_or(-1);
    if (seconds < 0 || seconds > longest_wait_seconds)
      throw words.mistake("the seconds are a whole number, up to a year");
    timeout = std::chrono::seconds(seconds);
  }
  return {[timeout](Session& session) { await_processes(session, timeout); }};
}

}  // namespace

std::vector<Command> process_commands() {
  return {
      {"START", "{MINE | APPLY | ALL | process}",
       "Runs a process until it is stopped. It stays in the foreground and ends on SIGINT or SIGTERM. "
       "With `--daemon`, or from the prompt, it goes into the background, and the command returns once "
       "it is up. "
       "Here, as in SHUTDOWN, PAUSE and RESUME, `APPLY` means every apply, and a name such as `APPLY2` "
       "that one; `APPLY1` is the one named `APPLY`, alone.",
       parse_for_processes<start>},
      {"SHUTDOWN", "{MINE | APPLY | ALL | process}", "Stops a process, and returns once it is down.",
       parse_for_processes<stop>},
      {"PAUSE", "{MINE | APPLY | ALL | process}",
       "Holds a process until RESUME. It closes its database connections, so nothing times out. The "
       "source keeps its log "
       "for a paused mine, and the trail grows for a paused apply. A load or transaction that was under "
       "way is taken again.",
       parse_for_processes<control_running<pause_process>>},
      {"RESUME", "{MINE | APPLY | ALL | process}", "Lets a paused process go on where it was.",
       parse_for_processes<control_running<resume_process>>},
      {"DISABLE", "{APPLY | process}",
       "Stops an apply, and keeps it stopped until ENABLE. Unlike a pause, that is saved in the DDC file, "
       "and START, SYNC and WAIT go on without it. The trail is kept for it.",
       parse_enabling<false>},
      {"ENABLE", "{APPLY | process}",
       "Lets a disabled apply go on where it was. It starts at once if the pipeline was started with START "
       "ALL.",
       parse_enabling<true>},
      {"SYNC", "[MINE | APPLY]",
       "Brings everything up to date, then returns. It runs mine and every apply side by side until all "
       "that had committed when it began is in "
       "every target, CSV file and queue. If they are running already, it waits for them, and fails if "
       "one is "
       "paused. `MINE` stops at the "
       "trail, the CSV files and the queues; `APPLY` only "
       "applies what the trail has.",
       [](Words& words) -> Action {
         return {[which = words.done() ? "" : words.choose({"MINE", "APPLY"})](Session& session) {
           catch_up(session, which);
         }};
       }},
      {"WAIT", "[seconds]",
       "Waits until the running processes have caught up. That is, until all that had committed when it "
       "began is in every "
       "target, CSV file and queue. It starts nothing. The exit status is 3 once the seconds have "
       "passed, and 1 "
       "if it would "
       "have to wait for a process that is paused or stopped.",
       parse_wait}};
}

}  // namespace adit
