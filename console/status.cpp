#include "console/status.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "apply/apply.hpp"
#include "apply/ledger.hpp"
#include "base/text.hpp"
#include "change/calendar.hpp"
#include "console/control.hpp"
#include "console/far_side.hpp"
#include "console/message_status.hpp"
#include "console/process.hpp"
#include "mine/oracle/position.hpp"
#include "mine/postgresql/engine_report.hpp"
#include "trail/backlog.hpp"
#include "trail/load.hpp"
#include "trail/recovery.hpp"

namespace adit {
namespace {

constexpr size_t widest_column = 36;

void take_state(ProcessStatus& status, const ProcessState& state) {
  using Phase = ProcessState::Phase;
  if (state.phase == Phase::Paused) status.state = "paused";
  if (state.phase == Phase::Stalled) status.state = "stalled";
  if (state.trouble && is_paused_by_conflict(*state.trouble)) {
    status.state = "paused";
    status.troubles.push_back(fmt::format("It is {}; {}", state.trouble->cause(), state.trouble->cure()));
  } else if (state.trouble) {
    status.troubles.push_back(
        state.phase == Phase::Stalled
            ? fmt::format("It cannot work with its new settings: {}", state.trouble->what())
            : "It keeps trying: " + state.trouble->cause());
  }
  if (!state.refusal.empty()) status.troubles.push_back("It keeps its earlier settings: " + state.refusal);
}

ProcessStatus status_of(const Settings& settings, const trail::Folder& folder, const std::string& name) {
  ProcessStatus status{name, "running", running_process(settings, name)};
  if (!status.pid && settings.is_disabled(name)) {
    status.state = "disabled";
  } else if (!status.pid) {
    status.state = "stopped";
    if (const std::optional<Error> failure = last_failure(settings, name))
      status.troubles.push_back(fmt::format("It ended with {}", failure->what()));
  } else if (const std::optional<ProcessState> state = ask_process(settings, name)) {
    take_state(status, *state);
  }
  status.progress = trail::known_progress(status_file(folder, name));
  if (name != mine_process) {
    status.waits_for_load = trail::waits_for_load(folder, status.progress);
    const std::vector<trail::Waiting> next = trail::waiting_after(folder, status.progress, 1, false);
    status.lag = next.empty() ? Milliseconds(0) : age_of(next.front().transaction.commit_time);
    return status;
  }
  if (const int64_t as_of = trail::read_counts(folder, name, [](Scn) { return 0; }).as_of)
    status.lag = age_of(as_of);
  if (const auto report = postgresql::EngineReport::load(settings)) status.remark = report->text();
  if (status.pid && trail_is_full(settings, folder))
    status.troubles.emplace_back("It waits for its readers, since the trail has reached TRAIL_MAX_SIZE");
  return status;
}

trail::Counts counts_of(const Settings& settings, const trail::Folder& folder, const std::string& name,
                        bool thorough) {
  return trail::read_counts(folder, name, [&](Scn pending) {
    const Scn known = trail::known_progress(status_file(folder, name)).commit_scn;
    if (known >= pending || !thorough || running_process(settings, name)) return known;
    try {
      return name == mine_process ? trail::find_tail(folder).commit_scn
                                  : Ledger::position_in(*open_target(settings.target(name)),
                                                        folder.pipeline(), Share::of(settings, name));
    } catch (const Error& error) {
      log::warn(fmt::format("the counts of {} may lack its last commit: {}", name, error.cause()));
      return known;
    }
  });
}

std::vector<std::string> progress_cells(const TableProgress& table, bool has_apply) {
  const auto pair = [](const char* label, const trail::Count& count) {
    return fmt::format("{}:{}/{}", label, count.total, count.this_run);
  };
  const std::string name = table.table.text() + ":";
  const std::string last = "Last:" + (table.last_time == 0 ? "--" : time_text(table.last_time));
  if (table.far) return {name, pair("Applied", table.applied), pair("Conflicts", table.conflicts), last};
  if (!has_apply) return {name, pair("Mine", table.mined), last};
  return {name,
          fmt::format("{:>3}%", table.percent()),
          pair("Mine", table.mined),
          pair("Applied", table.applied),
          pair("Conflicts", table.conflicts),
          last};
}

void add_to(trail::Count& sum, const trail::Count& count) {
  sum.total += count.total;
  sum.this_run += count.this_run;
}

}  // namespace

std::string ProcessStatus::text() const {
  std::string line =
      fmt::format("{} IS {}. Currently at file {} and SCN {}{}.", name, state, progress.place.file,
                  progress.commit_scn, waits_for_load ? ", where later commits wait behind a load" : "");
  if (lag) line += fmt::format(" Lag {}.", duration_text(*lag));
  if (!remark.empty()) line += fmt::format(" {}.", remark);
  for (const std::string& trouble : troubles) line += fmt::format(" {}.", trouble);
  std::ranges::replace(line, '\n', ' ');
  return line;
}

Json ProcessStatus::json() const {
  return {{"name", name},
          {"state", state},
          {"pid", pid ? Json(*pid) : Json()},
          {"file", progress.place.file},
          {"commit_scn", progress.commit_scn},
          {"lag_seconds", lag ? Json(std::chrono::duration<double>(*lag).count()) : Json()},
          {"waits_for_load", waits_for_load},
          {"remark", remark},
          {"troubles", troubles}};
}

std::vector<ProcessStatus> process_statuses(const Settings& settings, const trail::Folder& folder) {
  std::vector<ProcessStatus> statuses;
  if (settings.is_far()) statuses.push_back(status_of_far_mine(settings, folder));
  for (const std::string& name : known_processes(settings))
    statuses.push_back(status_of(settings, folder, name));
  for (ProcessStatus& status : statuses_of_far_readers(settings, folder))
    statuses.push_back(std::move(status));
  for (ProcessStatus& status : message_statuses(settings, folder, statuses.front()))
    statuses.push_back(std::move(status));
  return statuses;
}

int TableProgress::percent() const {
  if (applied.total >= mined.total) return 100;
  return std::min(
      99, static_cast<int>(100.0 * static_cast<double>(applied.total) / static_cast<double>(mined.total)));
}

std::vector<std::string> progress_lines(const std::vector<TableProgress>& tables, bool has_apply) {
  std::vector<std::vector<std::string>> rows;
  std::vector<size_t> widths;
  for (const TableProgress& table : tables) {
    const std::vector<std::string>& cells = rows.emplace_back(progress_cells(table, has_apply));
    widths.resize(cells.size());
    // One long name does not push every other line's figures off the screen.
    for (size_t index = 0; index < cells.size(); ++index)
      widths[index] = std::max(widths[index], std::min(cells[index].size(), widest_column));
  }
  std::vector<std::string> lines;
  for (const std::vector<std::string>& cells : rows) {
    std::string line;
    for (size_t index = 0; index < cells.size(); ++index)
      line += fmt::format("{:<{}}  ", cells[index], widths[index]);
    lines.emplace_back(trim(line));
  }
  return lines;
}

std::vector<TableProgress> table_progress(const Settings& settings, const Registry& registry,
                                          const std::string& apply, bool thorough) {
  const trail::Folder folder(settings.data_dir(), registry.pipeline);
  // Apply is read first, so that it never seems to be ahead.
  trail::Counts applied = apply.empty() ? trail::Counts{} : counts_of(settings, folder, apply, thorough);
  trail::Counts mined = counts_of(settings, folder, mine_process, thorough);
  applied.tables.resize(registry.tables.size() + 1);
  mined.tables.resize(registry.tables.size() + 1);

  std::map<TableName, TableProgress> by_name;
  for (const CapturedTable& entry : registry.tables) {
    if (entry.active()) by_name[entry.table.prepared_as] = {entry.table.prepared_as};
  }
  // A table that was made or prepared again has several entries, and one stage table.
  for (const CapturedTable& entry : registry.tables) {
    const auto found = by_name.find(entry.table.prepared_as);
    if (found == by_name.end()) continue;
    const auto id = static_cast<size_t>(entry.table.id);
    add_to(found->second.mined, mined.tables.at(id).changes);
    add_to(found->second.applied, applied.tables[id].changes);
    add_to(found->second.conflicts, applied.tables[id].conflicts);
    found->second.far = settings.is_far();
    found->second.last_time =
        std::max(found->second.last_time, (settings.is_far() ? applied : mined).tables[id].last_time);
  }
  std::vector<TableProgress> tables;
  tables.reserve(by_name.size());
  for (auto& named : by_name) tables.push_back(std::move(named.second));
  return tables;
}

std::string trouble_of(const CapturedTable& entry, const trail::Tail& tail) {
  const auto defined = tail.tables.find(entry.table.id);
  const CaptureState& state = defined != tail.tables.end() ? defined->second.state : entry.table.state;
  if (defined != tail.tables.end() && defined->second.engine == "oracle") {
    if (const std::optional<Error> hold = oracle::hold_of(defined->second)) return hold->cause();
  }
  if (state.load_stream != 0) return "loading";
  if (entry.load_requests > state.loaded) return "waiting for its load";
  if (state.phase == CaptureState::Phase::Stopped) return "stopped by a schema change; needs RELOAD";
  return state.needs_reload ? "needs RELOAD; see adit_ddl" : "";
}

std::string progress_heading(const Settings& settings, const std::string& apply) {
  return fmt::format("Progress of replication {}:MINE{}{}: total/this execution",
                     settings.ddc_file().stem().string(), apply.empty() ? "" : "->", apply);
}

std::string time_text(int64_t timestamp) {
  std::string text;
  append_timestamp(text, timestamp - timestamp % 1'000'000, "");
  return text;
}

Json time_json(int64_t timestamp) {
  return timestamp == 0 ? Json() : Json(replace_all(time_text(timestamp), " ", "T") + "Z");
}

std::string duration_text(Milliseconds time) {
  const int64_t seconds = time.count() / 1000;
  if (seconds < 60) return fmt::format("{}s", seconds);
  if (seconds < 3600) return fmt::format("{}m {}s", seconds / 60, seconds % 60);
  if (seconds < 86'400) return fmt::format("{}h {}m", seconds / 3600, seconds / 60 % 60);
  return fmt::format("{}d {}h", seconds / 86'400, seconds / 3600 % 24);
}

Milliseconds age_of(int64_t timestamp) {
  return Milliseconds(std::max<int64_t>(timestamp_now() / 1000 - timestamp / 1000, 0));
}

}  // namespace adit
