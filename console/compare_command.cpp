#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "apply/compare_hold.hpp"
#include "apply/mesh/membership.hpp"
#include "base/text.hpp"
#include "config/registry.hpp"
#include "console/commands.hpp"
#include "console/comparison.hpp"
#include "console/mirror_reading.hpp"
#include "console/session.hpp"
#include "console/source_view.hpp"
#include "console/sync.hpp"
#include "trail/recovery.hpp"

namespace adit {
namespace {

constexpr int64_t usual_differences = 100;
constexpr int64_t most_differences = 1'000'000;
/// A round ends early if a schema change needs the source table, or another job moves `_current` on.
constexpr int most_vain_rounds = 5;
constexpr size_t longest_shown_value = 60;

struct CompareRequest {
  Subject subject;
  size_t limit = usual_differences;
  std::string process;
};

std::string shown_value(const Difference::Value& value) {
  if (!value) return "NULL";
  std::string text(cut_to(*value, longest_shown_value));
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < ' '; }, '?');
  const bool is_number = !text.empty() && text.find_first_not_of("0123456789.-") == std::string::npos;
  return (is_number ? text : enquote(text, '\'')) + (text.size() < value->size() ? "…" : "");
}

std::string difference_line(const Difference& difference) {
  std::vector<std::string> key;
  std::vector<std::string> columns;
  for (const auto& [name, value] : difference.key)
    key.push_back(fmt::format("{}={}", name, shown_value(value)));
  for (const Difference::Column& column : difference.columns) {
    columns.push_back(fmt::format("{} is {} in the source, {} in the target{}", column.name,
                                  shown_value(column.source), shown_value(column.target),
                                  column.source == column.target ? " as another type" : ""));
  }
  return fmt::format("  {}: {}{}", join(key, " "),
                     difference.kind == "missing" ? "missing from the target"
                     : difference.kind == "extra" ? "only in the target"
                                                  : join(columns, "; "),
                     difference.copies == 1 ? "" : fmt::format(", {} times", difference.copies));
}

Json difference_json(const Difference& difference) {
  const auto json_of = [](const Difference::Value& value) { return value ? Json(*value) : Json(); };
  Json json = {{"kind", difference.kind}, {"copies", difference.copies}, {"columns", Json::object()}};
  for (const auto& [name, value] : difference.key) json["key"][name] = json_of(value);
  for (const Difference::Column& column : difference.columns)
    json["columns"][column.name] = {{"source", json_of(column.source)}, {"target", json_of(column.target)}};
  return json;
}

/// Each round has mine take one sample of the tables that are left, and compares each target with that.
class Compare {
 public:
  Compare(Session& session, const CompareRequest& request)
      : session_(session), request_(request), config_(session.config()), settings_(config_.settings) {}
  Compare(const Compare&) = delete;
  Compare& operator=(const Compare&) = delete;
  ~Compare() {
    if (lock_) Sample::remove(settings_.data_dir());
  }

  void run() {
    const std::vector<std::string> applies = applies_named(settings_, request_.process);
    for (const std::string& apply : applies) {
      if (settings_.is_disabled(apply))
        throw Error(Fault::Process, apply + " is disabled",
                    "run ENABLE " + apply + ", or name another with ON");
    }
    open_source(settings_.source())->require_snapshots();
    prepare_for_mine(session_);
    lock_ = FileLock::try_for(Sample::lock_file(settings_.data_dir()));
    if (!lock_) throw Error(Fault::Busy, "another COMPARE of this pipeline is running", "wait for it to end");
    // New tables, schema changes and loads come first.
    sync(session_, {.mine = MineJob::Until::CaughtUp});
    for (const TableName& table : chosen_tables()) {
      for (const std::string& apply : applies) left_[apply].insert(table);
    }
    session_.report().put("tables", Json::array());
    for (int vain = 0; !left_.empty();) {
      const size_t before = compared_;
      const std::optional<Error> setback = round();
      vain = compared_ == before ? vain + 1 : 0;
      if (vain == most_vain_rounds && setback) throw Error(*setback);
    }
    if (differing_ > 0) {
      throw Error(Fault::Unhealthy,
                  fmt::format("{} of {} compared tables differ from the source", differing_, compared_),
                  "RELOAD TABLE mends one; see adit_ddl and adit_conflicts for the cause");
    }
    if (refusal_) throw Error(*refusal_);
  }

 private:
  std::vector<TableName> chosen_tables() const {
    const Registry registry = RegistryFile(settings_).load();
    NameIndex names = prepared_names(config_, registry);
    for (const CapturedTable& entry : registry.tables) {
      if (!entry.last_name.table.empty()) names.add(entry.last_name);
    }
    const TableName scope = names.require(request_.subject, "that is prepared");
    std::vector<TableName> tables;
    for (const CapturedTable& entry : registry.tables) {
      if (entry.active() && (within(entry.table.prepared_as, scope) || entry.last_name == scope))
        tables.push_back(entry.table.prepared_as);
    }
    if (tables.empty())
      throw Error(Fault::UnknownTable, request_.subject.text() + " is not captured", "run PREPARE first");
    return tables;
  }

  /// Returns what kept it from finishing, if another round may do better.
  std::optional<Error> round() {
    try {
      const Registry registry = RegistryFile(settings_).load();
      std::set<TableId> ids;
      for (const auto& [apply, tables] : left_) {
        for (const TableName& table : tables) ids.insert(registry.latest(table)->table.id);
      }
      std::vector<FileLock> holds = hold_mirrors(registry);
      const Sample sample = Sample::ask(settings_.data_dir(), registry.pipeline, {ids.begin(), ids.end()});
      while (!sample.answer().scn) await_mine(sample, "Waiting for a snapshot of the source");
      const Scn scn = *sample.answer().scn;
      sync(session_, {.enough = [&] { return scn; }});
      compare_mirrors(std::move(holds), sample, scn, registry);
      std::optional<Error> setback;
      for (const auto& [apply, tables] : std::map(left_)) {
        const std::string& name = apply;
        // A passing fault ends the round, since the same sample would only meet it again.
        with_kit(settings_, name, [&](etl::Kit& kit) {
          try {
            compare_target(name, kit, sample, scn, registry);
          } catch (const Error& error) {
            if (!error.passing()) throw;
            setback = error;
          }
        });
      }
      return setback;
    } catch (const Error& error) {
      if (error.fault() != Fault::Busy) throw;
      return error;
    }
  }

  std::vector<TableName> mirrors_left(const std::string& apply, const Registry& registry) const {
    std::vector<TableName> tables;
    for (const TableName& table : left_.at(apply)) {
      if (registry.latest(table)->table.rules.is_mirror_on(apply)) tables.push_back(table);
    }
    return tables;
  }

  /// Has each apply with a mirror to compare stand still at the next sample's commit.
  std::vector<FileLock> hold_mirrors(const Registry& registry) const {
    Sample::remove(settings_.data_dir());
    std::vector<FileLock> holds;
    for (const auto& left : left_) {
      if (!mirrors_left(left.first, registry).empty())
        holds.push_back(FileLock::wait_for(CompareHold::lock_file(settings_, left.first)));
    }
    return holds;
  }

  void compare_mirrors(std::vector<FileLock> holds, const Sample& sample, Scn scn, const Registry& registry) {
    std::map<std::string, MirrorReading> readings;
    for (const auto& left : left_) {
      if (!mirrors_left(left.first, registry).empty())
        readings.try_emplace(left.first, settings_.target(left.first), registry.pipeline, scn,
                             mesh::is_known_link(settings_, left.first));
    }
    holds.clear();
    if (readings.empty()) return;
    const trail::Tail tail = trail::find_tail({settings_.data_dir(), registry.pipeline});
    for (auto& [apply, reading] : readings) {
      for (const TableName& table : mirrors_left(apply, registry)) {
        std::unique_ptr<Comparison> comparison;
        const Table& prepared = registry.latest(table)->table;
        const auto defined = tail.tables.find(prepared.id);
        try {
          comparison = reading.compare(
              defined == tail.tables.end() ? prepared : registry.with_current_rules(defined->second),
              sample.scratch(), activity_);
        } catch (const Error& error) {
          if (error.fault() != Fault::StageTable && error.fault() != Fault::BadRule) throw;
          refuse(apply, table, error);
          continue;
        }
        finish(apply, prepared, sample, scn, *comparison);
      }
    }
  }

  /// For a comparison that has the target's rows.
  void finish(const std::string& apply, const Table& table, const Sample& sample, Scn scn,
              Comparison& comparison) {
    while (!std::filesystem::exists(sample.folder().load_file(static_cast<uint32_t>(table.id))))
      await_mine(sample, table.prepared_as.text() + ": mine is reading the source");
    comparison.read_source(sample, table.id, scn);
    comparison.match(request_.limit);
    report(apply, table.prepared_as, scn, comparison);
  }

  /// A mine that is not running is run until it has answered. No database may be open then.
  void await_mine(const Sample& sample, const std::string& line) {
    if (const std::optional<Error> failure = sample.answer().failure) throw Error(*failure);
    const std::optional<ProcessState> state = ask_process(settings_, mine_process);
    if (!state || state->phase != ProcessState::Phase::Working) {
      if (sample.answer().finished) return;
      if (state && state->phase == ProcessState::Phase::Paused)
        throw Error(Fault::Process, "MINE is paused", "run RESUME MINE");
      if (state && state->trouble) throw state->trouble->within("MINE cannot read the source");
      if (sample.answer().scn)
        throw Error(Fault::Busy, "mine has stopped reading the source", "run COMPARE again");
      sync(session_, {.mine = MineJob::Until::CaughtUp, .enough = [&] { return sample.answer().scn; }});
    }
    activity_.show(line);
    pause_or_give_up(Milliseconds(20));
  }

  void compare_target(const std::string& apply, etl::Kit& kit, const Sample& sample, Scn scn,
                      const Registry& registry) {
    std::vector<etl::KeptTable> tables;
    for (const etl::Stage& stage : kit.stages()) {
      if (!left_.contains(apply) || !left_.at(apply).contains(stage.layout.prepared_as)) continue;
      try {
        tables.push_back(bring_up(kit, stage, scn));
      } catch (const Error& error) {
        if (error.passing() || error.fault() == Fault::Interrupted) throw;
        refuse(apply, stage.layout.prepared_as, error);
      }
    }
    bool overtaken = false;
    for (const etl::KeptTable& table : tables) {
      const std::unique_ptr<Comparison> comparison =
          Comparison::of(kit, table, scn, sample.scratch(), activity_);
      overtaken = overtaken || !comparison;
      if (comparison)
        finish(apply, registry.latest(table.stage.layout.prepared_as)->table, sample, scn, *comparison);
    }
    if (overtaken) {
      throw Error(Fault::Busy, "another job keeps moving the _current tables past the source's snapshot",
                  "run COMPARE while that job rests");
    }
    while (left_.contains(apply)) {
      const TableName name = *left_.at(apply).begin();
      refuse(apply, name, {Fault::StageTable, name.text() + " has no stage table in the target", "run SYNC"});
    }
  }

  etl::KeptTable bring_up(etl::Kit& kit, const etl::Stage& stage, Scn scn) {
    etl::KeptTable table = kit.kept(stage, etl::Kept::Current);
    const etl::Script script = etl::keeping_script({table}, scn);
    const std::string name = etl::consumer_of(table.name);
    try {
      kit.run(script,
              {.waiting = [&] { activity_.show(fmt::format("Bringing {} up to SCN {}", name, scn)); }});
    } catch (const Error& error) {
      if (!error.passing() && error.fault() != Fault::Interrupted) kit.target().roll_back();
      throw;
    }
    if (!table.made_from) {
      log::progress("");
      log::info(fmt::format(
          "Made {0}. It holds the purge back until ETL CURRENT RUN moves it on, or you drop it.", name));
    }
    return table;
  }

  void settle(const std::string& apply, const TableName& table) {
    log::progress("");
    left_.at(apply).erase(table);
    if (left_.at(apply).empty()) left_.erase(apply);
  }

  void refuse(const std::string& apply, const TableName& table, const Error& error) {
    settle(apply, table);
    session_.report().row(
        "tables",
        {{"process", apply}, {"schema", table.schema}, {"table", table.table}, {"error", error_json(error)}},
        fmt::format("{} cannot be compared: {}.", title(apply, table), error.cause()));
    if (!refusal_) refusal_ = error;
  }

  std::string title(const std::string& apply, const TableName& table) const {
    return table.text() + (settings_.applies().size() > 1 ? " on " + apply : "");
  }

  void report(const std::string& apply, const TableName& table, Scn scn, const Comparison& comparison) {
    settle(apply, table);
    ++compared_;
    const int64_t differing = comparison.differing();
    differing_ += differing > 0 ? 1 : 0;
    std::vector<std::string> lines = {
        differing == 0 ? fmt::format("{} is equal at SCN {}: {} rows.", title(apply, table), scn,
                                     comparison.source_rows())
                       : fmt::format("{} DIFFERS at SCN {} in {} rows; the source has {} and the target {}.",
                                     title(apply, table), scn, differing, comparison.source_rows(),
                                     comparison.target_rows())};
    Json differences = Json::array();
    int64_t unlisted = differing;
    for (const Difference& difference : comparison.differences()) {
      lines.push_back(difference_line(difference));
      differences.push_back(difference_json(difference));
      unlisted -= difference.copies;
    }
    if (unlisted > 0) lines.push_back(fmt::format("  and {} more; LIMIT lists more", unlisted));
    session_.report().row("tables",
                          {{"process", apply},
                           {"schema", table.schema},
                           {"table", table.table},
                           {"scn", scn},
                           {"source_rows", comparison.source_rows()},
                           {"target_rows", comparison.target_rows()},
                           {"differing", differing},
                           {"differences", differences}},
                          join(lines, "\n"));
  }

  Session& session_;
  const CompareRequest& request_;
  Config config_;
  const Settings& settings_;
  std::optional<FileLock> lock_;
  Activity activity_;
  /// The tables that are yet to be compared, for each apply that has some.
  std::map<std::string, std::set<TableName>> left_;
  size_t compared_ = 0;
  size_t differing_ = 0;
  std::optional<Error> refusal_;
};

Action parse_compare(Words& words) {
  CompareRequest request{words.subject(true)};
  if (words.accept("LIMIT")) {
    const int64_t limit = to_integer(words.value("a number")).value_or(-1);
    if (limit < 0 || limit > most_differences)
      throw words.mistake(fmt::format("LIMIT takes a whole number up to {}", most_differences));
    request.limit = limit;
  }
  request.process = parse_on(words);
  return {[request](Session& session) { Compare(session, request).run(); }};
}

}  // namespace

std::vector<Command> compare_commands() {
  return {
      {"COMPARE", "{TABLE s.t | SCHEMA s | ALL} [LIMIT n] [ON process]",
       "Proves that each target equals the source, value by value, at one commit. It syncs, has mine read a "
       "snapshot of the source, brings each `_current` table or mirror to that very commit, and compares the "
       "two. It "
       "lists "
       "up to 100 differing rows of a table, or `LIMIT`, and exits 3 if there is one.",
       parse_compare}};
}

}  // namespace adit
