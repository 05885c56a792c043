#include "console/cyfile/reports.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "config/registry.hpp"
#include "console/process.hpp"
#include "publish/cyfile_state.hpp"
#include "trail/recovery.hpp"

namespace adit::cyfile {
namespace {

constexpr const char* rule_line = "======================================\n";

void print_banner(const Report& report, const std::string& title) {
  report.print(fmt::format("{0}|          {1:<26}|\n{0}", rule_line, title));
}

/// What keeps the group from capturing; nothing if it is at work, or was stopped on purpose.
std::optional<Error> trouble_of(const Settings& settings, const std::string& group) {
  const std::optional<Error> error =
      running_process(settings, mine_process)
          ? ask_process(settings, mine_process).value_or(ProcessState{}).trouble
          : last_failure(settings, mine_process);
  return error ? std::optional(group_error(*error, group)) : std::nullopt;
}

/// A state, and what there is to add to it.
std::pair<std::string, std::string> state_of(const CapturedTable& entry, const CyfileState& files,
                                             const trail::Tail& tail) {
  const TableId id = entry.table.id;
  if (!entry.active()) return {"ENDED", "it was dropped, or can no longer be captured"};
  if (files.given_up.contains(id)) return {"GIVE-UP", files.given_up.at(id)};
  const auto mined = tail.tables.find(id);
  if (mined != tail.tables.end() && mined->second.state.needs_reload)
    return {"ACTIVE", "rows may have changed unseen; the group's log says how"};
  return {"ACTIVE", entry.last_name == entry.table.prepared_as ? "" : "now named " + entry.last_name.text()};
}

}  // namespace

void show_status(Report& report, const std::vector<KnownGroup>& groups) {
  print_banner(report, "CYFILE STATUS");
  report.put("groups", Json::array());
  std::vector<Error> troubles;
  bool any = false;
  for (const KnownGroup& group : groups) {
    const Settings settings = group.settings();
    if (const std::optional<Error> trouble = trouble_of(settings, group.name)) troubles.push_back(*trouble);
    const std::optional<int> pid = running_process(settings, mine_process);
    if (pid) report.row("groups", {{"name", group.name}, {"pid", *pid}}, " " + group.name + " Running...");
    any = any || pid;
  }
  report.print(fmt::format("{}{}", any ? "" : " No group is started.\n", rule_line));
  for (const Error& trouble : troubles) log::warn(trouble.what());
}

void show_info(Report& report, const KnownGroup& group) {
  const Config config = DdcFile(group.ddc_file).config();
  const Settings& settings = config.settings;
  const Registry registry = RegistryFile(settings).load();
  const CyfileState files = CyfileState::load(settings);
  const trail::Tail tail = trail::find_tail({settings.data_dir(), registry.pipeline});
  const bool running = running_process(settings, mine_process).has_value();
  const Path data_file = files.names.stem.empty() ? Path() : files.names.data(files.mark.sequence);
  const Path log_file = settings.data_dir() / "log" / "mine.log";

  std::string text = fmt::format(" Group:  {}, {}\n", group.name, running ? "running" : "stopped");
  if (!data_file.empty()) {
    text += fmt::format(" File:   {}, valid up to offset {}\n Commit: {}\n", data_file.string(),
                        files.mark.offset, files.scn);
  }
  text += fmt::format(" Log:    {}\n", log_file.string());
  Json tables = Json::array();
  for (const Selection& line : config.selections) {
    const TableName name{line.subject.schema.text, line.subject.table.text};
    const CapturedTable* entry = registry.latest(name);
    const auto [state, detail] = entry != nullptr
                                     ? state_of(*entry, files, tail)
                                     : std::pair<std::string, std::string>("NEW", "it is not prepared yet");
    tables.push_back({{"schema", name.schema}, {"table", name.table}, {"state", state}, {"detail", detail}});
    text += fmt::format(" {:<7} {}{}{}\n", state, typed(name), detail.empty() ? "" : ": ", detail);
  }
  print_banner(report, "CYFILE INFO");
  report.row("groups",
             {{"name", group.name},
              {"running", running},
              {"file", data_file.string()},
              {"offset", files.mark.offset},
              {"commit_scn", files.scn},
              {"log", log_file.string()},
              {"tables", tables}},
             text + std::string(trim(rule_line)));
  if (const std::optional<Error> trouble = trouble_of(settings, group.name)) log::warn(trouble->what());
}

Error group_error(const Error& error, const std::string& group) {
  const auto reworded = [](std::string_view text) {
    return replace_all(text.substr(text.starts_with("MINE: ") ? 6 : 0), "MINE_DATABASE", "DSN");
  };
  std::string cure = reworded(error.cure());
  const std::string afresh =
      fmt::format("adit cyfile --reset all --group {} captures from now, without what lies between", group);
  if (cure.find("RELOAD") != std::string::npos) {
    cure = afresh;
  } else if (error.fault() == Fault::Gap) {
    cure += ". Otherwise " + afresh;
  }
  return {error.fault(), fmt::format("[{}] {}", group, reworded(error.cause())), cure};
}

}  // namespace adit::cyfile
