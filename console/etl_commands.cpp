#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "change/calendar.hpp"
#include "config/registry.hpp"
#include "console/commands.hpp"
#include "console/row_argument.hpp"
#include "console/session.hpp"
#include "console/target_view.hpp"
#include "publish/csv_field.hpp"
#include "screen/literal.hpp"

namespace adit {
namespace {

struct EtlRequest {
  std::string verb;
  bool runs = false;
  Subject subject;
  Name consumer;
  /// For ASOF, one of the two.
  std::optional<Scn> scn;
  std::optional<int64_t> time;
  std::vector<TypedValue> row;
  std::string process;
};

class EtlCommand {
 public:
  EtlCommand(Session& session, const EtlRequest& request, etl::Kit& kit)
      : report_(session.report()),
        request_(request),
        kit_(kit),
        config_(session.config()),
        registry_(RegistryFile(config_.settings).load()),
        stages_(stages_named(config_, kit, request.subject)) {}

  void run() {
    if (request_.verb == "CURRENT") return keep(etl::Kept::Current);
    if (request_.verb == "HISTORY") return keep(etl::Kept::History);
    const etl::Script queries = make_queries();
    request_.runs ? show_results(queries) : print(queries);
  }

 private:
  void print(const etl::Script& script) {
    std::string text;
    for (const etl::Step& step : script)
      text += fmt::format("{}{};\n", !text.empty() && step.sql.starts_with("--") ? "\n" : "", step.sql);
    report_.put("sql", text);
    report_.print(text);
  }

  void keep(etl::Kept kind) {
    std::vector<etl::KeptTable> tables;
    tables.reserve(stages_.size());
    for (const etl::Stage& stage : stages_) tables.push_back(kit_.kept(stage, kind));
    etl::Script script;
    for (const auto& group : etl::in_transactions(tables)) {
      for (etl::Step& step : etl::keeping_script(group)) script.push_back(std::move(step));
    }
    if (!request_.runs) {
      const auto is_altered = [](const etl::KeptTable& table) {
        return table.made_from && table.made_from->first != table.stage.revision;
      };
      if (std::ranges::any_of(tables, is_altered))
        log::warn("this SQL also follows a schema change, so it runs only once; print it again afterwards");
      return print(script);
    }
    {
      Activity activity;
      kit_.run(script, {.waiting = [&] { activity.show("Reading the stage rows"); }});
    }
    report_kept(tables);
  }

  /// What the stage rows themselves do not show.
  void warn_of_capture(const TableName& table, bool of_start) const {
    const CapturedTable* entry = registry_.latest(table);
    if (entry == nullptr) return;
    if (!entry->active()) {
      log::warn(fmt::format("{} is no longer captured, so its rows stay as they were when that ended",
                            table.text()));
    } else if (of_start && !entry->whole && entry->load_requests == 0) {
      log::warn(
          fmt::format("{0} was prepared without LOAD, so any row that it had then, and that is still the "
                      "same, is missing; RELOAD TABLE {0} brings those",
                      table.text()));
    }
  }

  void report_kept(const std::vector<etl::KeptTable>& tables) {
    std::map<std::string, Scn> positions;
    for (const etl::Consumer& consumer : kit_.consumers().all()) positions[consumer.name] = consumer.low_scn;
    Json kept = Json::array();
    for (const etl::KeptTable& table : tables) {
      const std::string name = etl::consumer_of(table.name);
      const TableName& source = table.stage.layout.prepared_as;
      kept.push_back(
          {{"schema", source.schema}, {"table", source.table}, {"name", name}, {"scn", positions[name]}});
      log::info(fmt::format("{} {} at SCN {}.", name, table.made_from ? "is" : "was made, and is",
                            positions[name]));
      warn_of_capture(source, !table.made_from);
    }
    report_.put("tables", kept);
  }

  etl::Script make_queries() {
    const bool windowed = request_.verb == "CHANGES" || request_.verb == "NET";
    // SQL may be printed before its consumer exists.
    const std::optional<etl::Consumer> known = !windowed       ? std::nullopt
                                               : request_.runs ? kit_.consumers().require(request_.consumer)
                                                               : kit_.consumers().find(request_.consumer);
    const std::string consumer = known ? known->name : request_.consumer.text;
    if (windowed && !known) log::warn(etl::no_consumer(consumer));
    const Scn purged = kit_.consumers().extent().purged_scn;
    const Scn scn = request_.verb == "ASOF" ? position() : 0;
    if (request_.verb == "AUDIT" && purged > 0)
      log::warn(fmt::format("changes up to SCN {} have been purged", purged));
    etl::Script queries;
    for (const etl::Stage& stage : stages_) {
      queries.push_back(request_.verb == "CHANGES" ? etl::changes_query(stage, consumer)
                        : request_.verb == "NET"   ? etl::net_query(stage, consumer)
                        : request_.verb == "ASOF"
                            ? as_of(stage, scn)
                            : etl::audit_query(stage, sought_values(request_.row, stage)));
    }
    return queries;
  }

  Scn position() {
    const etl::Extent held = kit_.consumers().extent();
    const Scn scn =
        request_.scn ? *request_.scn : kit_.position_at(*request_.time, held.purged_scn, held.applied_scn);
    if (request_.time && *request_.time < timestamp_now() && held.purged_scn > 0 &&
        !kit_.has_rows(held.purged_scn, scn)) {
      throw Error(Fault::Gap,
                  "every commit up to that time has been purged, so the time cannot be placed in the log",
                  "name an SCN instead");
    }
    report_.put("scn", scn);
    return scn;
  }

  /// A history serves where the stage rows no longer can.
  etl::Step as_of(const etl::Stage& stage, Scn scn) {
    etl::Step query = etl::as_of_query(stage, scn);
    warn_of_capture(stage.layout.prepared_as, true);
    try {
      kit_.check(query);
    } catch (const Error& error) {
      const TableName history = kit_.kept_name_of(stage, etl::Kept::History);
      if (error.fault() != Fault::Gap) throw;
      if (!kit_.target().columns_of(history).empty()) return etl::as_of_query(stage, scn, history);
    }
    return query;
  }

  /// All are checked before the first row is shown, and see one moment of the target.
  void show_results(const etl::Script& queries) {
    Target& target = kit_.target();
    etl::run_phrase(target, "begin_reading");
    etl::run_phrase(target, "tune");
    for (const etl::Step& query : queries) kit_.check(query);
    report_.put("rows", Json::array());
    for (size_t index = 0; index < queries.size(); ++index) {
      const TableName& table = stages_[index].layout.prepared_as;
      if (!request_.subject.is_table())
        report_.print(fmt::format("{}# {}\n", index == 0 ? "" : "\n", typed(table)));
      std::vector<std::string> names;
      const auto take_names = [&](const std::vector<std::string>& given) {
        names = given;
        report_.print(join(names, ",") + "\n");
      };
      target.run(queries[index].sql, {.names = take_names, .row = [&](std::span<const Cell> row) {
                                        show_row(table, names, row);
                                      }});
    }
    target.commit();
    if (request_.verb == "AUDIT" && !has_shown_row_) log::warn("the stage table has no change of such a row");
  }

  void show_row(const TableName& table, const std::vector<std::string>& names, std::span<const Cell> row) {
    has_shown_row_ = true;
    line_.clear();
    if (!report_.is_document()) {
      append_csv_record(line_, row);
      line_.erase(line_.size() - 2, 1);
      return report_.print(line_);
    }
    Json values = Json::object();
    for (size_t index = 0; index < row.size(); ++index) {
      line_.clear();
      append_text(line_, row[index]);
      values[names[index]] = row[index].has_value() ? Json(line_) : Json();
    }
    report_.stream("rows", {{"schema", table.schema}, {"table", table.table}, {"values", std::move(values)}});
  }

  Report& report_;
  const EtlRequest& request_;
  etl::Kit& kit_;
  Config config_;
  Registry registry_;
  std::vector<etl::Stage> stages_;
  std::string line_;
  bool has_shown_row_ = false;
};

/// The words up to ON, as they were typed.
std::string words_before_on(Words& words, const char* what) {
  std::vector<std::string> parts = {words.raw(what)};
  while (!words.done() && !same_ignoring_case(words.peek(), "ON")) parts.push_back(words.raw(what));
  return join(parts, " ");
}

void parse_point(Words& words, EtlRequest& request) {
  const std::string text = Words::unquote(words_before_on(words, "an SCN or a time"));
  request.scn = to_integer(text);
  if (request.scn) return;
  try {
    request.time = Literal({.sort = Operand::Sort::Text, .text = text}, {.type = {Kind::TimestampTz}}, false)
                       .cell()
                       .integer();
  } catch (const Error& error) {
    throw Error(Fault::Syntax, fmt::format("'{}' is neither an SCN nor a time", cut_to(text, 40)),
                error.cure());
  }
}

Action parse_etl(Words& words) {
  EtlRequest request{words.choose({"CHANGES", "NET", "CURRENT", "HISTORY", "ASOF", "AUDIT"}),
                     words.choose({"PRINT", "RUN"}) == "RUN"};
  if (!words.accept("ALL")) request.subject = words.table();
  if (request.verb == "CHANGES" || request.verb == "NET") request.consumer = parse_consumer_name(words);
  if (request.verb == "ASOF") parse_point(words, request);
  if (request.verb == "AUDIT") {
    if (!request.subject.is_table()) throw words.mistake("ETL AUDIT is about a row of one table");
    request.row = parse_row_argument(words_before_on(words, "the row's key"));
  }
  request.process = parse_on(words);
  return {[request](Session& session) {
    const Settings settings = session.config().settings;
    with_kit(settings, applies_named(settings, request.process).front(),
             [&](etl::Kit& kit) { EtlCommand(session, request, kit).run(); });
  }};
}

}  // namespace

std::vector<Command> etl_commands() {
  return {
      {"ETL",
       "{CHANGES | NET | CURRENT | HISTORY | ASOF | AUDIT} {PRINT | RUN} {s.t | ALL} [argument] [ON process]",
       "Prints or runs SQL that reads stage tables, in the first apply's target unless another is named. A "
       "query's rows are printed as CSV.\n\n"
       "- `CHANGES … consumer`: the stage rows in its window.\n"
       "- `NET … consumer`: one row for each key that differs across its window.\n"
       "- `CURRENT`: brings `<stage table>_current`, a copy of the source table, up to date.\n"
       "- `HISTORY`: the same for `<stage table>_history`, with a row for each version.\n"
       "- `ASOF … {scn | 'time'}`: the table as it was. A time without a zone is UTC.\n"
       "- `AUDIT … key`: who changed which column of one row, and when. The key is its values, as in "
       "`7, 'north'`, or columns with values, as in `id=7`.",
       parse_etl}};
}

}  // namespace adit
