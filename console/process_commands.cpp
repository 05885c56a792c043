#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <nlohmann/json.hpp>

#include "config/registry.hpp"
#include "console/commands.hpp"
#include "console/session.hpp"
#include "console/sync.hpp"

namespace adit {
namespace {

void start_in_background(const Settings& settings, const std::vector<Process>& processes) {
  for (const Process& process : processes) {
    Child child(settings, process, Child::Mode::Daemon);
    while (!child.up() && !child.ended()) {
      child.poll(Milliseconds(100));
      pause_or_give_up({});
    }
    if (child.failure()) throw Error(*child.failure());
    log::info(fmt::format("{} is running, as process {}. Its log is in {}.", process.name,
                          running_process(settings, process.name).value_or(0),
                          (settings.data_dir() / "log").string()));
  }
}

/// The first to fail ends them all, so that whatever supervises the console notices.
void run_side_by_side(const Settings& settings, const std::vector<Process>& processes) {
  std::list<Child> children;
  for (const Process& process : processes) children.emplace_back(settings, process, Child::Mode::Foreground);
  while (!stop_requested() && !std::ranges::all_of(children, &Child::ended)) {
    for (Child& child : children) {
      child.poll(Milliseconds(200));
      if (child.failure()) throw Error(*child.failure());
    }
  }
}

void start(Session& session, const std::string& which) {
  const Settings settings = session.config().settings;
  std::vector<Process> processes;
  if (which != "APPLY") processes.push_back(mine_as_process(session, MineJob::Until::Stopped));
  if (which == "APPLY" && settings.applies().empty()) settings.target("APPLY");
  for (const std::string& name : which == "MINE" ? std::vector<std::string>() : settings.applies())
    processes.push_back(apply_as_process(settings, name));
  // Of several, those that are down are started.
  const std::string first = processes.front().name;
  std::erase_if(processes,
                [&](const Process& process) { return running_process(settings, process.name).has_value(); });
  if (processes.empty()) return require_stopped(settings, first);

  processes.front().name == mine_process ? prepare_for_mine(session) : prepare_for_apply(session);
  if (session.background()) return start_in_background(settings, processes);
  if (processes.size() > 1) return run_side_by_side(settings, processes);
  session.end();
  become(settings, processes.front(), {}, true);
}

void stop(Session& session, const std::string& which) {
  const Settings settings = session.config().settings;
  bool any = false;
  for (const std::string& name : running_processes(settings)) {
    if (which == "ALL" || name.starts_with(which)) any = shut_down(settings, name) || any;
  }
  if (!any) log::info(fmt::format("{} running.", which == "ALL" ? "Nothing is" : which + " is not"));
}

void catch_up(Session& session, const std::string& which) {
  const Config config = session.config();
  const Settings& settings = config.settings;
  if (which == "APPLY" && settings.applies().empty()) settings.target("APPLY");
  RegistryFile registry_file(settings);
  // After UNPREPARE ALL there is nothing to mine, but the trail may still have something to apply.
  const bool mines =
      which != "APPLY" && !(which.empty() && config.selections.empty() &&
                            registry_file.load().start.epoch > 0 && registry_file.load().source.empty());
  mines ? prepare_for_mine(session) : prepare_for_apply(session);
  const Scn scn =
      sync(session, {mines ? std::optional(MineJob::Until::CaughtUp) : std::nullopt, which != "MINE"});
  session.report().put("commit_scn", scn);
  log::info(scn == 0 ? "In sync; there has been no change yet."
                     : fmt::format("In sync, up to commit SCN {}.", scn));
}

}  // namespace

std::vector<Command> process_commands() {
  return {{"START", "{MINE | APPLY | ALL}",
           "Runs a process until it is stopped. It stays in the foreground and ends on SIGINT or SIGTERM. "
           "With `--daemon`, or from the prompt, it "
           "goes into the background, and the command returns once it is up.",
           [](Words& words) -> Action {
             return {[which = words.choose({"MINE", "APPLY", "ALL"})](Session& session) {
               start(session, which);
             }};
           }},
          {"SHUTDOWN", "{MINE | APPLY | ALL}", "Stops a process, and returns once it is down.",
           [](Words& words) -> Action {
             return {[which = words.choose({"MINE", "APPLY", "ALL"})](Session& session) {
               stop(session, which);
             }};
           }},
          {"SYNC", "[MINE | APPLY]",
           "Brings everything up to date, then returns. It runs mine and every apply side by side until all "
           "that had committed when it began is in "
           "every target and CSV file. If they are running already, it waits for them. `MINE` stops at the "
           "trail and the CSV files; `APPLY` only "
           "applies what the trail has.",
           [](Words& words) -> Action {
             return {[which = words.done() ? "" : words.choose({"MINE", "APPLY"})](Session& session) {
               catch_up(session, which);
             }};
           }}};
}

}  // namespace adit
