#include "console/handler_commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "apply/mirror/judge.hpp"
#include "base/text.hpp"
#include "console/process.hpp"
#include "console/session.hpp"
#include "console/source_view.hpp"
#include "screen/binding.hpp"

namespace adit {
namespace {

/// Refuses a name or column that the source does not have. While it cannot be reached, the line is taken as
/// it is.
NameIndex checked_handler_names(const Config& config, HandlerRule& rule) {
  NameIndex names = prepared_names(config, RegistryFile(config.settings).load());
  const bool is_plain = rule.handler.column.empty() || !rule.subject.is_table();
  if (!config.settings.has("MINE_DATABASE") || (is_plain && names.find(rule.subject))) return names;
  try {
    SourceView view(config);
    const SourceTable* listed = view.find(view.resolve(rule.subject));
    if (!is_plain && listed != nullptr) {
      const Table table = view.source->describe(*listed, false);
      const Name name{rule.handler.column};
      if (find_named_column(table, name) == nullptr)
        throw unknown_column(table, name, rule.handler.action.c_str(), "check the name");
    }
    return view.names;
  } catch (const Error& error) {
    if (error.fault() != Fault::Unreachable) throw;
    log::warn(fmt::format("the name {} could not be checked: {}", rule.subject.text(), error.cause()));
    return names;
  }
}

void set_handler(Session& session, HandlerRule rule) {
  const Config before = session.config();
  if (before.settings.is_far()) throw only_applies(session.ddc_file());
  const NameIndex names = checked_handler_names(before, rule);
  {
    RegistryFile registry_file(before.settings);
    const std::optional<FileLock> lock =
        registry_file.exists() ? std::optional(registry_file.lock()) : std::nullopt;
    DdcFile ddc = session.ddc();
    ddc.put(rule, names);
    if (lock) save_rules(ddc.config(), registry_file);
    ddc.save();
  }
  for (const std::string& apply : before.settings.applies())
    ask_process(before.settings, apply, {ControlRequest::Kind::Reload});
}

void show_handlers_of(Report& report, const std::string& title, const StageRules& rules) {
  report.print(title + ":\n");
  const auto show = [&](const std::string& operation, const std::string& label, const std::string& kind) {
    const ConflictHandler handler = mirror::handler_for(rules, operation, kind);
    report.row("handlers",
               {{"for", title},
                {"operation", operation},
                {"kind", upper(label)},
                {"handler", handler.action},
                {"column", handler.column.empty() ? Json() : Json(handler.column)}},
               fmt::format("{} ({}): handler: {} logging: LOG", operation, label, handler.text()));
  };
  for (const std::string operation : {"UPDATE", "DELETE", "INSERT", "TRANSACTION"}) {
    const auto handler_of = [&](const char* kind) { return mirror::handler_for(rules, operation, kind); };
    show(operation, "error", "ERROR");
    if (handler_of("DUPLICATE") != handler_of("ERROR") && (operation == "INSERT" || operation == "UPDATE"))
      show(operation, "duplicate", "DUPLICATE");
    if (operation != "UPDATE" && operation != "DELETE") continue;
    if (handler_of("MISSING") == handler_of("CHANGED")) {
      show(operation, "no_data", "MISSING");
    } else {
      show(operation, "missing", "MISSING");
      show(operation, "changed", "CHANGED");
    }
    show(operation, "too_many", "TOO_MANY");
  }
}

void show_handlers(Session& session, const std::optional<Subject>& subject) {
  const Config config = session.config();
  Registry registry = RegistryFile(config.settings).load();
  const NameIndex names = prepared_names(config, registry);
  const Rules rules(config, names);
  const bool is_far = config.settings.is_far();
  if (!is_far) registry.take_rules(rules);
  const TableName scope = subject ? names.require(*subject, "that is prepared") : TableName();
  if (!is_far && scope.table.empty())
    show_handlers_of(session.report(), scope.schema.empty() ? "DEFAULT" : scope.schema,
                     rules.stage_rules(scope));
  for (const CapturedTable& entry : registry.tables) {
    const Table& table = entry.table;
    if (entry.active() && (subject ? table.prepared_as == scope : !table.rules.mirror_on.empty()))
      show_handlers_of(session.report(), table.prepared_as.text(), table.rules);
  }
}

}  // namespace

std::vector<Command> handler_commands() {
  return {
      {"SET_CONFLICT_HANDLERS", "FOR {DEFAULT | SCHEMA s | TABLE s.t} FOR operation ON kind TO handler",
       "Chooses what apply does when a change does not fit a mirror. A table's handler wins over its "
       "schema's, and that over the default. It holds at once, also for tables that are prepared already.\n\n"
       "- `operation`: `INSERT`, `UPDATE`, `DELETE`, or `TRANSACTION` for truncations and schema changes.\n"
       "- `kind`: `MISSING`, `CHANGED`, `NO_DATA` (both), `TOO_MANY`, `DATA` (all three), `DUPLICATE` or "
       "`ERROR`.\n"
       "- `handler`: `RETRY` (the default), `PAUSE`, `DISCARD`, `FORCE`, `OVERWRITE`, `NEWER column`, "
       "`OLDER column` or `ABORT`.",
       [](Words& words) -> Action {
         const HandlerRule rule = parse_handler_rule(words);
         return {[rule](Session& session) { set_handler(session, rule); }, rule};
       }},
      {"SHOW_CONFLICT_HANDLERS", "[FOR {DEFAULT | SCHEMA s | TABLE s.t}]",
       "Prints the conflict handlers in force: without `FOR`, the default ones and each mirror's.",
       [](Words& words) -> Action {
         std::optional<Subject> subject;
         if (words.accept("FOR")) subject = words.accept("DEFAULT") ? Subject() : words.subject(false);
         return {[subject](Session& session) { show_handlers(session, subject); }};
       }}};
}

}  // namespace adit
