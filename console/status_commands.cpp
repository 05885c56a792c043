#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "console/commands.hpp"
#include "console/mesh_status.hpp"
#include "console/session.hpp"
#include "console/source_view.hpp"
#include "console/status.hpp"
#include "ddlgen/target_dialect.hpp"
#include "mine/stage_check.hpp"
#include "screen/condition.hpp"
#include "trail/recovery.hpp"

namespace adit {
namespace {

/// With the present name of each column that has been renamed since its rule was given.
std::string screening_of(const Screening& screening) {
  std::string text;
  const auto add = [&](const std::string& rule, const std::vector<Name>& typed,
                       const std::vector<RuledColumn>& columns) {
    text += "; " + rule;
    std::set<std::string> notes;
    for (size_t index = 0; index < columns.size(); ++index) {
      const Name& name = typed[std::min(index, typed.size() - 1)];
      const std::string& now = columns[index].name;
      if (!name.matches(now))
        notes.insert(fmt::format("{} is {}", name.text, now.empty() ? "gone" : "now " + now));
    }
    if (!notes.empty()) text += fmt::format(" [{}]", join({notes.begin(), notes.end()}, ", "));
  };
  for (const Exclusion& rule : screening.exclusions) {
    const Name name{rule.name, rule.quoted};
    add("EXCLUDE " + spelled(name), {name}, rule.columns);
  }
  for (const Filter& rule : screening.filters) {
    add(fmt::format("FILTER {} {}", rule.operation, rule.condition), parse_condition(rule.condition).columns,
        rule.columns);
  }
  return text;
}

std::string options_of(const Table& table) {
  const StageRules& rules = table.rules;
  std::vector<std::string> operations;
  if (rules.inserts) operations.emplace_back("insert");
  if (rules.updates != UpdateImages::None) {
    operations.emplace_back(rules.updates == UpdateImages::Both  ? "update"
                            : rules.updates == UpdateImages::Old ? "update (old)"
                                                                 : "update (new)");
  }
  if (rules.deletes) operations.emplace_back("delete");
  if (rules.truncations) operations.emplace_back("truncate");
  std::string kept = operations.empty() ? "no operation" : join(operations, ", ");
  if (!rules.mirror_on.empty()) {
    kept = rules.mirror_on.contains(every_apply)
               ? "mirror"
               : fmt::format("mirror on {}; elsewhere {}",
                             join({rules.mirror_on.begin(), rules.mirror_on.end()}, ", "), kept);
  }
  return kept + (rules.follows_ddl ? "" : "; NODDL") + screening_of(table.screening);
}

void list_prepare(Session& session) {
  const Config config = session.config();
  const Settings& settings = config.settings;
  Registry registry = RegistryFile(settings).load();
  const NameIndex names = prepared_names(config, registry);
  const Rules rules(config, names);
  if (!settings.is_far()) registry.take_rules(rules);
  const trail::Tail tail = trail::find_tail({settings.data_dir(), registry.pipeline});
  const std::vector<std::string> applies = settings.applies();
  const Dialect& dialect =
      applies.empty() ? Dialect::named("postgresql") : dialect_of(settings.target(applies.front()));

  size_t count = 0;
  Report& report = session.report();
  report.put("tables", Json::array());
  report.put("pending", Json::array());
  for (const Layout& layout :
       plan_layouts(active_tables(registry), dialect, applies.empty() ? "APPLY" : applies.front())) {
    const CapturedTable& entry = *registry.find(layout.table);
    const auto defined = tail.tables.find(layout.table);
    std::string notes = trouble_of(entry, tail);
    if (!settings.is_far() && !rules.prepares(layout.prepared_as))
      notes = "no longer in the DDC file; mine's next start unprepares it";
    if (defined != tail.tables.end() && defined->second.name != layout.prepared_as) {
      notes += fmt::format("{}now named {}", notes.empty() ? "" : "; ", defined->second.name.text());
    }
    report.row("tables",
               {{"schema", layout.prepared_as.schema},
                {"table", layout.prepared_as.table},
                {"stage_table", applies.empty() ? Json() : Json(dialect.sql_name(layout.name))},
                {"from_scn", entry.from},
                {"options", options_of(entry.table)},
                {"notes", notes}},
               fmt::format("{} {}from SCN {} ({}){}", layout.prepared_as.text(),
                           applies.empty() ? "" : "-> " + dialect.sql_name(layout.name) + " ", entry.from,
                           options_of(entry.table), notes.empty() ? "" : ": " + notes));
    ++count;
  }
  for (const Selection& line : config.selections) {
    const std::optional<TableName> name = names.find(line.subject);
    if (!line.prepare || (name && (registry.scope.contains(*name) || !rules.prepares(*name)))) continue;
    report.row("pending", line.subject.text(),
               fmt::format("{} {}will be prepared at mine's next start", line.subject.text(),
                           line.subject.is_schema() ? "(schema) " : ""));
  }
  report.print(fmt::format("{} {} prepared.\n", count, count == 1 ? "table" : "tables"));
}

void list_status(Session& session) {
  const Settings settings = session.config().settings;
  const Registry registry = RegistryFile(settings).load();
  const trail::Folder folder(settings.data_dir(), registry.pipeline);
  Report& report = session.report();
  for (const ProcessStatus& status : process_statuses(settings, folder))
    report.row("processes", status.json(), status.text());
  report.put("tables", Json::array());
  const trail::Tail tail = trail::find_tail(folder);
  for (const CapturedTable& entry : registry.tables) {
    const std::string trouble = entry.active() ? trouble_of(entry, tail) : "";
    if (trouble.empty()) continue;
    const TableName& name = entry.table.prepared_as;
    report.row("tables", {{"schema", name.schema}, {"table", name.table}, {"trouble", trouble}},
               fmt::format("{}: {}.", name.text(), trouble));
  }
  report_links(report, settings, registry.pipeline);
}

}  // namespace

std::vector<Command> status_commands() {
  return {{"LIST PREPARE", "",
           "Prints a line for each prepared table, beginning with its name, and then their number. It "
           "touches no database.",
           [](Words&) -> Action { return {list_prepare}; }},
          {"LIST STATUS", "",
           "Prints each process's state, position and lag, and what is amiss with it. Tables that are "
           "loading, stopped "
           "or in need of RELOAD follow, and in a mesh, its links.",
           [](Words&) -> Action { return {list_status}; }}};
}

}  // namespace adit
