#include "console/web/figures.hpp"

#include <prometheus/text_serializer.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "apply/mesh/membership.hpp"
#include "base/text.hpp"

namespace adit::web {
namespace {

/// From 1970 to 2000, where timestamps count from.
constexpr double timestamp_epoch = 946'684'800;

/// Families of metrics, in the order in which they were first given.
class Metrics {
 public:
  using Labels = std::vector<prometheus::ClientMetric::Label>;

  /// A name that ends in `_total` is a counter's.
  template <typename Number>
  void add(std::string_view name, const char* help, Number value, Labels labels = {}) {
    auto family = std::ranges::find(families_, name, &prometheus::MetricFamily::name);
    if (family == families_.end()) {
      family = families_.insert(family, {std::string(name), help,
                                         name.ends_with("_total") ? prometheus::MetricType::Counter
                                                                  : prometheus::MetricType::Gauge});
    }
    prometheus::ClientMetric& metric = family->metric.emplace_back();
    metric.label = std::move(labels);
    metric.counter.value = metric.gauge.value = static_cast<double>(value);
  }

  std::string text() const { return prometheus::TextSerializer().Serialize(families_); }

 private:
  std::vector<prometheus::MetricFamily> families_;
};

void add_part(Metrics& metrics, const Part& part) {
  const ProcessStatus& status = part.status;
  const prometheus::ClientMetric::Label process{"process", status.name};
  if (!status.state.empty()) {
    for (const char* state : {"running", "paused", "stalled", "stopped", "disabled", "silent"}) {
      metrics.add("adit_process_state", "1 for the state that a process is in.", status.state == state,
                  {process, {"state", state}});
    }
    metrics.add("adit_process_troubles", "How many things LIST STATUS finds amiss with a process.",
                status.troubles.size(), {process});
  }
  if (status.lag) {
    metrics.add("adit_lag_seconds", "How far mine is behind the source, or a reader behind the trail.",
                std::chrono::duration<double>(*status.lag).count(), {process});
  }
  metrics.add("adit_commit_scn", "The last commit that a process has made durable.",
              status.progress.commit_scn, {process});
  if (part.changes)
    metrics.add("adit_changes_total", "Changes and loaded rows, of all tables.", *part.changes, {process});
  if (part.kind == "apply")
    metrics.add("adit_conflicts_total", "Changes that a target has refused.", part.conflicts, {process});
}

void add_table(Metrics& metrics, const TableFigures& table) {
  const Metrics::Labels name = {{"schema", table.progress.table.schema},
                                {"table", table.progress.table.table}};
  const auto add_changes = [&](const std::string& process, uint64_t count) {
    metrics.add("adit_table_changes_total", "Changes and loaded rows of one table.", count,
                {{"process", process}, name[0], name[1]});
  };
  add_changes(trail::writer_name, table.progress.mined.total);
  for (const auto& [apply, progress] : table.applies) add_changes(apply, progress.applied.total);
  if (table.progress.last_time != 0) {
    metrics.add("adit_table_last_commit_timestamp_seconds",
                "When the source committed a table's last mined change.",
                timestamp_epoch + static_cast<double>(table.progress.last_time) / 1e6, name);
  }
}

bool needs_reload(const TableFigures& table) {
  return table.trouble.find("RELOAD") != std::string::npos;
}

}  // namespace

std::vector<TableFigures> table_figures(const Sample& sample, const trail::Tail& tail) {
  const Settings& settings = sample.config->settings;
  std::map<TableName, TableFigures> by_name;
  std::vector<std::string> applies = settings.applies();
  if (applies.empty()) applies.emplace_back();
  for (const std::string& apply : applies) {
    for (const TableProgress& progress : table_progress(settings, *sample.registry, apply, false)) {
      TableFigures& table = by_name[progress.table];
      table.progress = progress;
      if (!apply.empty()) table.applies[apply] = progress;
    }
  }
  for (const CapturedTable& entry : sample.registry->tables) {
    if (entry.active()) by_name.at(entry.table.prepared_as).trouble = trouble_of(entry, tail);
  }
  std::vector<TableFigures> tables;
  tables.reserve(by_name.size());
  for (auto& named : by_name) tables.push_back(std::move(named.second));
  return tables;
}

Json status_json(const Sample& sample, const Json& retained) {
  const Settings& settings = sample.config->settings;
  Json processes = Json::array();
  for (const Part& part : sample.parts) {
    Json& process = processes.emplace_back(part.status.json());
    process.update({{"kind", part.kind},
                    {"destination", part.destination},
                    {"changes", part.changes ? Json(*part.changes) : Json()},
                    {"conflicts", part.conflicts}});
    if (part.status.state.empty()) process["state"] = nullptr;
  }
  Json problems = Json::array();
  for (const Finding& finding : sample.findings.all()) {
    if (finding.level == Finding::Level::Ok) continue;
    problems.push_back({{"level", finding.level == Finding::Level::Fault ? "fault" : "warning"},
                        {"check", finding.check},
                        {"detail", finding.detail},
                        {"cure", finding.cure}});
  }
  const DatabaseUrl source = settings.source();
  const auto is_link = [&](const std::string& apply) { return mesh::is_known_link(settings, apply); };
  return {{"name", settings.ddc_file().stem().string()},
          {"pipeline", sample.registry->pipeline},
          {"time", sample.time},
          {"healthy", sample.healthy()},
          {"has_links", std::ranges::any_of(settings.applies(), is_link)},
          {"problems", problems},
          {"source",
           {{"engine", source.engine},
            {"url", source.shown},
            {"retained", retained.value("retained", Json())},
            {"error", retained.value("error", Json())},
            {"max_retained_bytes", settings.size("HEALTH_MAX_RETAINED")}}},
          {"trail",
           {{"bytes", sample.trail_bytes},
            {"files", sample.trail_files},
            {"max_bytes", settings.size("TRAIL_MAX_SIZE")}}},
          {"processes", processes}};
}

Json tables_json(const std::vector<TableFigures>& tables) {
  Json rows = Json::array();
  for (const TableFigures& table : tables) {
    // Field by field, since lists of pairs are copied several times over, and there may be thousands.
    Json& row = rows.emplace_back(Json::object());
    row["schema"] = table.progress.table.schema;
    row["table"] = table.progress.table.table;
    row["typed"] = typed(table.progress.table);
    row["trouble"] = table.trouble;
    row["mined"] = table.progress.mined.total;
    row["last_commit_time"] = time_json(table.progress.last_time);
    row["applied"] = row["conflicts"] = Json::object();
    for (const auto& [apply, progress] : table.applies) {
      row["applied"][apply] = progress.applied.total;
      row["conflicts"][apply] = progress.conflicts.total;
    }
  }
  return rows;
}

std::string metrics_text(const Sample& sample, const Json& retained,
                         const std::vector<TableFigures>& tables) {
  Metrics metrics;
  metrics.add("adit_healthy", "1 if /healthz answers 200.", sample.healthy());
  for (const Part& part : sample.parts) add_part(metrics, part);
  metrics.add("adit_trail_bytes", "The size of the trail, without loads.", sample.trail_bytes);
  metrics.add("adit_trail_max_bytes", "TRAIL_MAX_SIZE.", sample.config->settings.size("TRAIL_MAX_SIZE"));
  if (!retained.empty())
    metrics.add("adit_source_up", "1 if the source has told what it keeps.", retained.contains("retained"));
  constexpr std::array<std::array<const char*, 3>, 4> measures = {
      {{"bytes", "adit_source_retained_bytes", "The log that the source keeps for the pipeline."},
       {"unmined_bytes", "adit_source_unmined_bytes", "The part of that log which mine has not confirmed."},
       {"room_bytes", "adit_source_room_bytes",
        "How much more log the source keeps before it gives up the slot."},
       {"rows", "adit_source_retained_rows", "The rows in the source's journal."}}};
  for (const auto& [field, name, help] : measures) {
    const Json value = retained.value("retained", Json::object()).value(field, Json());
    if (value.is_number()) metrics.add(name, help, value.get<uint64_t>());
  }
  metrics.add("adit_tables", "The tables that are captured.", tables.size());
  metrics.add("adit_tables_loading", "The tables that are being loaded, or wait for that.",
              std::ranges::count_if(tables, [](const TableFigures& table) {
                return !table.trouble.empty() && !needs_reload(table);
              }));
  metrics.add("adit_tables_needing_reload", "The tables that need RELOAD.",
              std::ranges::count_if(tables, needs_reload));
  for (const TableFigures& table : tables) add_table(metrics, table);
  return metrics.text();
}

}  // namespace adit::web
