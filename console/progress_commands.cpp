#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "console/commands.hpp"
#include "console/process.hpp"
#include "console/session.hpp"
#include "console/status.hpp"
#include "mine/source.hpp"
#include "trail/backlog.hpp"

namespace adit {
namespace {

constexpr size_t most_transactions = 20;
constexpr size_t most_tables_named = 5;

Json count_json(const trail::Count& count) {
  return {{"total", count.total}, {"this_run", count.this_run}};
}

void list_progress(Session& session) {
  const Settings settings = session.config().settings;
  const Registry registry = RegistryFile(settings).load();
  Report& report = session.report();
  report.put("tables", Json::array());
  std::vector<std::string> applies = settings.applies();
  if (applies.empty()) applies.emplace_back();
  for (const std::string& apply : applies) {
    const std::vector<TableProgress> tables = table_progress(settings, registry, apply, true);
    const std::vector<std::string> lines = progress_lines(tables, !apply.empty());
    const std::string rule(80, '-');
    report.print(fmt::format("{}\n{}\n", progress_heading(settings, apply), rule));
    for (size_t index = 0; index < tables.size(); ++index) {
      const TableProgress& table = tables[index];
      Json row = {{"schema", table.table.schema},
                  {"table", table.table.table},
                  {"mined", count_json(table.mined)},
                  {"last_commit_time", time_json(table.last_time)}};
      if (!apply.empty()) {
        row.update({{"process", apply},
                    {"percent", table.percent()},
                    {"applied", count_json(table.applied)},
                    {"conflicts", count_json(table.conflicts)}});
      }
      if (table.far) row.update({{"mined", nullptr}, {"percent", nullptr}});
      report.row("tables", row, lines[index]);
    }
    report.print(
        fmt::format("{}\n{} {} listed.\n", rule, tables.size(), tables.size() == 1 ? "table" : "tables"));
  }
}

void list_open(Report& report, const Settings& settings) {
  std::vector<OpenTransaction> open;
  try {
    open = open_source(settings.source())->open_transactions();
  } catch (const Error& error) {
    return log::warn("the source's open transactions are not known: " + error.cause());
  }
  report.put("open", Json::array());
  for (const OpenTransaction& transaction : open) {
    report.row(
        "open",
        {{"transaction_id", transaction.id},
         {"owner", transaction.owner},
         {"age_seconds", transaction.age ? Json(transaction.age->count() / 1000) : Json()}},
        fmt::format("{} is open on the source{}: {}", transaction.id,
                    transaction.age ? " for " + duration_text(*transaction.age) : "", transaction.owner));
  }
}

void list_waiting(Report& report, const Registry& registry, const std::string& apply,
                  const trail::Waiting& waiting) {
  Json tables = Json::array();
  std::vector<std::string> parts;
  for (const auto& [id, count] : waiting.changes) {
    const TableName name = registry.find(id) != nullptr ? registry.find(id)->table.prepared_as : TableName{};
    tables.push_back({{"schema", name.schema},
                      {"table", name.table},
                      {"changes", waiting.is_load ? Json() : Json(count)}});
    if (parts.size() == most_tables_named) parts.emplace_back("more");
    if (parts.size() > most_tables_named) continue;
    parts.push_back(waiting.is_load
                        ? "the load of " + name.text()
                        : fmt::format("{} {} of {}", count, count == 1 ? "change" : "changes", name.text()));
  }
  const Transaction& transaction = waiting.transaction;
  report.row(
      "waiting",
      {{"transaction_id", transaction.id},
       {"process", apply},
       {"commit_scn", transaction.commit_scn},
       {"commit_time", time_json(transaction.commit_time)},
       {"load", waiting.is_load},
       {"tables", tables}},
      fmt::format("{} waits for {}, commit SCN {} at {}: {}", transaction.id.empty() ? "-" : transaction.id,
                  apply, transaction.commit_scn, time_text(transaction.commit_time),
                  parts.empty() ? "no change of a row" : join(parts, ", ")));
}

void list_transactions(Session& session) {
  const Settings settings = session.config().settings;
  const Registry registry = RegistryFile(settings).load();
  const trail::Folder folder(settings.data_dir(), registry.pipeline);
  Report& report = session.report();
  if (!settings.is_far()) list_open(report, settings);
  report.put("waiting", Json::array());
  report.put("more", false);
  for (const std::string& apply : settings.applies()) {
    const trail::Progress progress = trail::known_progress(folder.reader_status(apply));
    const std::vector<trail::Waiting> first = trail::waiting_after(folder, progress, most_transactions, true);
    for (const trail::Waiting& waiting : first) list_waiting(report, registry, apply, waiting);
    const bool more =
        first.size() == most_transactions &&
        first.back().transaction.commit_scn < trail::known_progress(folder.mine_status()).commit_scn;
    if (more) report.put("more", true);
    report.print(fmt::format("{}{} waiting for {}.\n", more ? "More than " : "", first.size(), apply));
  }
}

}  // namespace

std::vector<Command> progress_commands() {
  return {
      {"LIST PROGRESS", "",
       "Prints how many changes of each table are mined, applied and in conflict. Each count is given in "
       "total, and since its process was last started.",
       [](Words&) -> Action { return {list_progress}; }},
      {"LIST TRANSACTIONS", "",
       "Prints the transactions that are on their way, each with its id first. These are the ones that are "
       "open on a PostgreSQL source and have written, which keep its log and hold up loads, and the oldest "
       "20 in "
       "the trail that each apply has yet to take.",
       [](Words&) -> Action { return {list_transactions}; }}};
}

}  // namespace adit
