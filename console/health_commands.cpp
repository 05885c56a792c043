#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "console/commands.hpp"
#include "console/far_side.hpp"
#include "console/health.hpp"
#include "console/message_status.hpp"
#include "console/session.hpp"

namespace adit {
namespace {

using Level = Finding::Level;

/// While it lives, what the parts of a check warn of becomes a finding.
class WarningCollector : log::Listener {
 public:
  explicit WarningCollector(Findings& findings) : findings_(findings), outer_(log::listen(this)) {}
  WarningCollector(const WarningCollector&) = delete;
  WarningCollector& operator=(const WarningCollector&) = delete;
  ~WarningCollector() override { log::listen(outer_); }

 private:
  void hear(bool warning, const std::string& message) override {
    if (warning) findings_.warn("tables", message, "");
  }

  Findings& findings_;
  log::Listener* outer_;
};

void check_ddc_file(const DdcFile& ddc, Findings& findings) {
  using std::filesystem::perms;
  const Config config = ddc.config();
  const Settings& settings = config.settings;
  const std::string path = settings.ddc_file().string();
  if (!settings.has("MINE_DATABASE") && !settings.is_far())
    throw Error(Fault::NotConfigured, "MINE_DATABASE is not set in " + path, "run SETUP WIZARD, or SET it");
  findings.ok("configuration", path);
  if (settings.is_far() && (!config.selections.empty() || !config.audit_rules.empty()))
    findings.warn("configuration", "its table rules have no effect, since APPLY_FROM brings mine's",
                  "remove them");
  if (config.selections.empty() && !settings.is_far())
    findings.warn("configuration", "no table is prepared", "run PREPARE or SETUP WIZARD");
  if (!settings.has("MINE_LISTEN_INTERFACE") && !settings.has("TRAIL_BROKER") &&
      trail::Folder(settings.data_dir(), "").known_readers().empty() && settings.applies().empty() &&
      !settings.has("CSV_DIR") && config.publications.empty())
    findings.warn("configuration", "nothing reads the trail",
                  "set APPLY_DATABASE or CSV_DIR, or run PUBLISH or SUBSCRIBE");
  for (const size_t line : ddc.idle_lines())
    findings.warn("configuration", fmt::format("line {} has no effect in a DDC file", line), "remove it");
  if (ddc.has_password() &&
      (std::filesystem::status(path).permissions() & (perms::group_read | perms::others_read)) != perms::none)
    findings.warn("configuration", "it holds a password, and others may read it", "run chmod go= " + path);
}

Findings examine(const Session& session) {
  Findings findings;
  const WarningCollector collector(findings);
  findings.attempt("configuration", [&] {
    const DdcFile ddc = session.ddc();
    check_ddc_file(ddc, findings);
    const Config config = ddc.config();
    const Settings& settings = config.settings;
    RegistryFile registry_file(settings);
    if (settings.is_far()) {
      const Registry received = check_far_side(settings, findings);
      for (const std::string& apply : settings.applies())
        check_target_of(settings, apply, received, findings);
      return check_disks(settings, findings);
    }
    const Registry registry = registry_file.load();

    if (settings.has("MINE_LISTEN_INTERFACE")) check_listener(settings, findings);
    const std::optional<int64_t> mined =
        registry.source.empty() ? std::nullopt : check_pipeline(settings, registry, findings);
    const Registry planned = check_source_of(config, registry, mined, findings);
    for (const std::string& apply : settings.applies()) check_target_of(settings, apply, planned, findings);
    check_messages(config, registry, findings);
    check_disks(settings, findings);

    // The identity is in the SQL that an administrator is asked to run, so it must last from here.
    const auto names_it = [&](const Finding& finding) {
      return finding.cure.find(registry.pipeline) != std::string::npos;
    };
    if (registry_file.exists() || std::ranges::none_of(findings.all(), names_it)) return;
    const FileLock lock = registry_file.lock();
    if (!registry_file.exists()) registry_file.save(registry);
  });
  return findings;
}

std::string counted_findings(size_t count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void run_healthcheck(Session& session) {
  const Findings findings = examine(session);
  Report& report = session.report();
  std::vector<std::string> failed;
  for (const Finding& finding : findings.all()) {
    if (finding.level != Level::Ok || session.style() != Style::Silent) show_finding(report, finding);
    if (finding.level == Level::Fault && std::ranges::count(failed, finding.check) == 0)
      failed.push_back(finding.check);
  }
  const size_t faults = findings.count(Level::Fault);
  const size_t warnings = findings.count(Level::Warning);
  report.put("healthy", faults == 0);
  if (faults > 0) {
    throw Error(Fault::Unhealthy,
                fmt::format("{}, in: {}", counted_findings(faults, "fault"), join(failed, ", ")),
                "each is listed with its cure");
  }
  log::info(warnings == 0 ? "Healthy."
                          : fmt::format("Healthy, with {}.", counted_findings(warnings, "warning")));
}

}  // namespace

void show_finding(Report& report, const Finding& finding) {
  const char* level = finding.level == Level::Ok        ? "OK"
                      : finding.level == Level::Warning ? "WARNING"
                                                        : "FAULT";
  std::string text = fmt::format("{:<8}{:<17} {}", level, finding.check + ":", finding.detail);
  if (!finding.cure.empty()) text += "\n        Cure: " + replace_all(finding.cure, "\n", "\n        ");
  const size_t sql = finding.cure.find(":\n  ");
  report.row("checks",
             {{"level", lower(level)},
              {"check", finding.check},
              {"detail", finding.detail},
              {"cure", finding.cure.substr(0, sql)},
              {"sql", sql == std::string::npos ? Json() : Json(finding.cure.substr(sql + 4))}},
             text);
}

std::vector<Command> health_commands() {
  return {
      {"HEALTHCHECK", "",
       "Checks the pipeline, and exits with 3 if it finds a fault. Before set-up it looks at versions, "
       "server "
       "settings and rights, and prints the SQL that mends each. Afterwards it also looks at the processes, "
       "their lag and heartbeat, the log that the source keeps, the trail, the disks, conflicts and stopped "
       "tables. It changes no database.",
       [](Words&) -> Action { return {run_healthcheck}; }}};
}

}  // namespace adit
