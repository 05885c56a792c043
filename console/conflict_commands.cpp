#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "apply/conflicts.hpp"
#include "base/text.hpp"
#include "config/registry.hpp"
#include "console/handler_commands.hpp"
#include "console/process.hpp"
#include "console/session.hpp"
#include "console/target_view.hpp"

namespace adit {
namespace {

/// Calls `visit` with the name of each apply, or of the one named, and its conflicts.
template <typename Visit>
void for_each_target(const Settings& settings, const std::string& process, const Visit& visit) {
  const std::string pipeline = RegistryFile(settings).load().pipeline;
  for (const std::string& apply : process.empty() ? settings.applies() : applies_named(settings, process)) {
    const std::unique_ptr<Target> target = open_target(settings.target(apply));
    Conflicts conflicts(*target, pipeline);
    visit(apply, conflicts);
  }
}

void report_conflict(Report& report, const std::string& apply, const Conflict& conflict) {
  const std::string state = conflict.resolution.empty() ? "WAITING" : conflict.resolution;
  Json json = {{"id", conflict.id},
               {"state", state},
               {"schema", conflict.table.schema},
               {"table", conflict.table.table},
               {"commit_scn", conflict.change.first},
               {"change_seq", conflict.change.second},
               {"process", apply},
               {"kind", conflict.kind},
               {"operation", conflict.operation.empty() ? Json() : Json(conflict.operation)},
               {"detail", conflict.detail}};
  std::string text =
      fmt::format("{} {} {}, change {} of commit SCN {}, on {}: {}{}", conflict.id, state,
                  conflict.table.text(), conflict.change.second, conflict.change.first, apply,
                  conflict.operation.empty() ? "" : fmt::format("{} {}: ", conflict.operation, conflict.kind),
                  conflict.detail);
  const auto add_row = [&](const std::string& name, const std::string& row) {
    if (row.empty()) return;
    json[name] = Json::parse(row, nullptr, false);
    if (json[name].is_discarded()) json[name] = row;
    text += fmt::format("\n  {:<11} {}", replace_all(name, "_", " ") + ":", json[name].dump());
  };
  add_row("stage_row", conflict.stage_row);
  add_row("old_row", conflict.old_row);
  add_row("new_row", conflict.new_row);
  add_row("target_row", conflict.target_row);
  report.row("conflicts", json, text);
}

/// `which` is empty for all; or CURRENT, LAST or an id, which are shown with their rows.
void list_conflicts(Session& session, const std::string& which, const std::string& process) {
  size_t waiting = 0;
  size_t shown = 0;
  Report& report = session.report();
  report.put("conflicts", Json::array());
  for_each_target(session.config().settings, process, [&](const std::string& apply, Conflicts& conflicts) {
    const std::vector<Conflict> all = conflicts.all();
    const auto last =
        std::find_if(all.rbegin(), all.rend(), [](const Conflict& each) { return !each.resolution.empty(); });
    for (const Conflict& conflict : all) {
      waiting += conflict.resolution.empty() ? 1 : 0;
      const bool wanted = which == "CURRENT" ? conflict.resolution.empty()
                          : which == "LAST"  ? last != all.rend() && last->id == conflict.id
                                             : which.empty() || to_integer(which) == conflict.id;
      if (!wanted) continue;
      report_conflict(report, apply,
                      which.empty() ? conflict : conflicts.find(conflict.id).value_or(conflict));
      ++shown;
    }
  });
  if (shown == 0 && to_integer(which))
    throw Error(Fault::Refused, "there is no conflict " + which, "LIST CONFLICT shows those that there are");
  report.put("waiting", waiting);
  report.print(fmt::format("{} waiting.\n", waiting));
}

void require_fitting_resolution(const Conflict& conflict, const std::string& resolution) {
  std::vector<std::string> fitting = {"RETRY"};
  if (conflict.operation != "DDL") fitting.emplace_back("DISCARD");
  if (conflict.kind != "ERROR") fitting.insert(fitting.end(), {"OVERWRITE", "FORCE"});
  if (conflict.operation != "DDL" && !conflict.operation.empty()) fitting.emplace_back("IGNOREALL");
  if (!conflict.operation.empty()) fitting.emplace_back("ABORT");
  if (std::ranges::count(fitting, resolution) > 0) return;
  throw Error(Fault::Refused,
              fmt::format("{} does not help with conflict {}, where {}", resolution, conflict.id,
                          conflict.kind == "ERROR" ? "the target has refused the change" : conflict.detail),
              "use " + join(fitting, " or "));
}

const char* outcome_of_resolution(const std::string& resolution) {
  if (resolution == "RETRY") return "tries the change again";
  if (resolution == "ABORT") return "ends before the change";
  if (resolution == "OVERWRITE") return "overwrites the mirror's row, which stays in adit_conflicts";
  if (resolution == "FORCE") return "changes each row that has the key, if there are several, and goes on";
  return resolution == "DISCARD"
             ? "passes the change over; its row stays in adit_conflicts"
             : "passes over each conflict of that commit; their rows stay in adit_conflicts";
}

void resolve_conflict(Session& session, int64_t id, const std::string& resolution,
                      const std::string& process) {
  const Settings settings = session.config().settings;
  std::vector<std::string> owners;
  std::optional<Conflict> waiting;
  bool repeated = false;
  for_each_target(settings, process, [&](const std::string& apply, Conflicts& conflicts) {
    const std::optional<Conflict> conflict = conflicts.find(id);
    repeated = repeated || (conflict && conflict->resolution == resolution);
    if (!conflict || !conflict->resolution.empty()) return;
    owners.push_back(apply);
    waiting = conflict;
  });
  if (owners.size() > 1)
    throw Error(Fault::AmbiguousName, fmt::format("{} each have a conflict {}", join(owners, " and "), id),
                "add ON and one of their names");
  if (owners.empty() && !repeated)
    throw Error(Fault::Refused, fmt::format("no conflict {} is waiting", id),
                "LIST CONFLICT shows those that are");
  bool is_running = false;
  if (waiting) {
    require_fitting_resolution(*waiting, resolution);
    for_each_target(settings, owners.front(),
                    [&](const std::string&, Conflicts& conflicts) { conflicts.resolve(id, resolution); });
    is_running = ask_process(settings, owners.front(), {ControlRequest::Kind::Reload}).has_value();
  }
  log::info(fmt::format("{} {}.", is_running ? owners.front() : "Apply's next start",
                        outcome_of_resolution(resolution)));
}

Action parse_list_conflict(Words& words) {
  std::string which;
  for (const char* word : {"CURRENT", "LAST"}) {
    if (which.empty() && words.accept(word)) which = word;
  }
  if (to_integer(words.peek()) && which.empty()) which = words.value("the conflict's number");
  return {[which, process = parse_on(words)](Session& session) { list_conflicts(session, which, process); }};
}

Action parse_resolve(Words& words) {
  const std::optional<int64_t> id = to_integer(words.value("the conflict's number"));
  if (!id) throw words.mistake("a conflict's id is a number");
  words.choose({"AS"});
  if (same_ignoring_case(words.peek(), "ROLLBACK"))
    throw words.mistake("a whole transaction is passed over by SKIP TRANSACTION", "run that, or ");
  const std::string word =
      words.choose({"RETRY", "RESTART", "DISCARD", "IGNORE", "IGNOREALL", "OVERWRITE", "FORCE", "ABORT"});
  const std::string resolution = word == "IGNORE" ? "DISCARD" : word == "RESTART" ? "RETRY" : word;
  return {[id, resolution, process = parse_on(words)](Session& session) {
    resolve_conflict(session, *id, resolution, process);
  }};
}

}  // namespace

std::vector<Command> conflict_commands() {
  std::vector<Command> commands = {
      {"LIST CONFLICT", "[id | CURRENT | LAST] [ON process]",
       "Prints the changes that a target has refused, or that did not fit a mirror, each with its id first. "
       "One "
       "that is named, the waiting one, or the last that was resolved, is printed with its rows.",
       parse_list_conflict},
      {"RESOLVE CONFLICT", "id AS {RETRY | DISCARD | OVERWRITE | IGNOREALL | FORCE | ABORT} [ON process]",
       "Decides about a change that apply waits at, or has stopped at. A stage table's takes only the first "
       "two.\n\n"
       "- `RETRY`, or `RESTART`, tries its transaction again.\n"
       "- `DISCARD`, or `IGNORE`, passes over that one change, whose rows stay in `adit_conflicts`.\n"
       "- `OVERWRITE` gives the mirror the change's outcome, whatever it has under that key.\n"
       "- `IGNOREALL` discards this and every other conflict of that commit.\n"
       "- `FORCE` changes every row that has the key, if there are several; otherwise it discards.\n"
       "- `ABORT` ends the apply.",
       parse_resolve}};
  for (Command& command : handler_commands()) commands.push_back(std::move(command));
  return commands;
}

}  // namespace adit
