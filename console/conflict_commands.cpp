#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "apply/conflicts.hpp"
#include "base/text.hpp"
#include "config/registry.hpp"
#include "console/commands.hpp"
#include "console/session.hpp"

namespace adit {
namespace {

/// Calls `visit` with the name of each apply and its conflicts.
template <typename Visit>
void for_each_target(const Settings& settings, const Visit& visit) {
  const std::string pipeline = RegistryFile(settings).load().pipeline;
  for (const std::string& apply : settings.applies()) {
    const std::unique_ptr<Target> target = open_target(settings.target(apply));
    Conflicts conflicts(*target, pipeline);
    visit(apply, conflicts);
  }
}

void list(Session& session) {
  size_t waiting = 0;
  Report& report = session.report();
  report.put("conflicts", Json::array());
  for_each_target(session.config().settings, [&](const std::string& apply, Conflicts& conflicts) {
    for (const Conflict& conflict : conflicts.all()) {
      const std::string state = conflict.resolution.empty() ? "WAITING" : conflict.resolution;
      report.row("conflicts",
                 {{"id", conflict.id},
                  {"state", state},
                  {"schema", conflict.table.schema},
                  {"table", conflict.table.table},
                  {"commit_scn", conflict.change.first},
                  {"change_seq", conflict.change.second},
                  {"process", apply},
                  {"detail", conflict.detail}},
                 fmt::format("{} {} {}, change {} of commit SCN {}, on {}: {}", conflict.id, state,
                             conflict.table.text(), conflict.change.second, conflict.change.first, apply,
                             conflict.detail));
      waiting += conflict.resolution.empty() ? 1 : 0;
    }
  });
  report.put("waiting", waiting);
  report.print(fmt::format("{} waiting.\n", waiting));
}

void resolve(Session& session, int64_t id, const std::string& resolution, const std::string& process) {
  const Settings settings = session.config().settings;
  std::vector<std::string> owners;
  bool repeated = false;
  for_each_target(settings, [&](const std::string& apply, Conflicts& conflicts) {
    for (const Conflict& conflict : conflicts.all()) {
      if (conflict.id != id || (!process.empty() && process != apply)) continue;
      if (conflict.resolution.empty()) owners.push_back(apply);
      repeated = repeated || conflict.resolution == resolution;
    }
  });
  if (owners.size() > 1)
    throw Error(Fault::AmbiguousName, fmt::format("{} each have a conflict {}", join(owners, " and "), id),
                "add ON and one of their names");
  if (owners.empty() && !repeated)
    throw Error(Fault::Refused, fmt::format("no conflict {} is waiting", id),
                "LIST CONFLICT shows those that are");
  for_each_target(settings, [&](const std::string& apply, Conflicts& conflicts) {
    if (std::ranges::count(owners, apply) > 0) conflicts.resolve(id, resolution);
  });
  log::info(fmt::format("Apply's next start {}.",
                        resolution == "RETRY" ? "tries the change again"
                                              : "passes the change over; its row stays in adit_conflicts"));
}

Action parse_resolve(Words& words) {
  const std::optional<int64_t> id = to_integer(words.value("the conflict's number"));
  if (!id) throw words.mistake("a conflict's id is a number");
  words.choose({"AS"});
  const std::string resolution =
      words.choose({"RETRY", "DISCARD", "IGNORE"}) == "RETRY" ? "RETRY" : "DISCARD";
  const std::string process = words.accept("ON") ? upper(words.value("an apply's name")) : "";
  return {[=](Session& session) { resolve(session, *id, resolution, process); }};
}

}  // namespace

std::vector<Command> conflict_commands() {
  return {{"LIST CONFLICT", "", "Prints the changes that a target has refused, each with its id first.",
           [](Words&) -> Action { return {list}; }},
          {"RESOLVE CONFLICT", "id AS {RETRY | DISCARD} [ON process]",
           "Decides about a change that stopped apply. `RETRY` tries it again, as simply starting apply "
           "does. `DISCARD`, or `IGNORE`, passes over "
           "that one change, whose whole row stays in `adit_conflicts`.",
           parse_resolve}};
}

}  // namespace adit
