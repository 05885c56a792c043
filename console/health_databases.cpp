#include <fmt/core.h>

#include "apply/conflicts.hpp"
#include "apply/health.hpp"
#include "apply/ledger.hpp"
#include "apply/mesh/membership.hpp"
#include "apply/mirror/health.hpp"
#include "base/text.hpp"
#include "console/health.hpp"
#include "ddlgen/mirror/layout.hpp"
#include "ddlgen/target_dialect.hpp"
#include "mine/health.hpp"
#include "mine/prepare.hpp"
#include "mine/stage_check.hpp"
#include "trail/block.hpp"

namespace adit {
namespace {

/// `target` is null if it does not exist.
void check_position(Target* target, const trail::Folder& folder, const std::string& apply, const Share& share,
                    Findings& findings, const std::string& check) {
  // In this order, a running apply never seems to have gone back.
  const Scn acknowledged = trail::known_progress(folder.reader_status(apply)).commit_scn;
  const Scn applied = target == nullptr ? 0 : Ledger::position_in(*target, folder.pipeline(), share);
  const std::vector<uint32_t> files = folder.files();
  if (applied >= acknowledged || files.empty()) return;
  const std::string cause =
      fmt::format("the target is at SCN {}, but had got to SCN {}: it was replaced or restored from a backup",
                  applied, acknowledged);
  const trail::FileHeader oldest = trail::BlockFile(folder, files.front()).header();
  if (oldest.previous_scn > applied && !oldest.restart) throw gap(cause);
  findings.warn(check, cause, "start apply again; the trail still has what the target lacks");
}

}  // namespace

Registry check_source_of(const Config& config, const Registry& registry, std::optional<int64_t> mined,
                         Findings& findings) {
  Rehearsal plan{registry};
  findings.attempt("source", [&] {
    const Settings& settings = config.settings;
    const std::unique_ptr<Source> source = open_source(settings.source());
    require_same_source(*source, registry);
    findings.attempt("tables", [&] { plan = rehearse(config, *source, registry, {}); });
    check_source(settings.source(),
                 {registry, plan.registry, plan.installation, mined, settings.size("HEALTH_MAX_RETAINED"),
                  settings.word("MINE_ENGINE") == "WAL"},
                 findings);
    const size_t added = plan.installation.added.size();
    if (added > 0)
      findings.ok("tables",
                  fmt::format("mine's next start prepares {} {}", added, added == 1 ? "table" : "tables"));
  });
  return std::move(plan.registry);
}

void check_target_of(const Settings& settings, const std::string& apply, const Registry& planned,
                     Findings& findings) {
  const std::string label = "target" + lower(apply.substr(std::string_view("APPLY").size()));
  findings.attempt(label, [&] {
    const DatabaseUrl url = settings.target(apply);
    TargetCheckup checkup{label};
    std::vector<Layout> mirrors;
    for (const Layout& layout : plan_layouts(active_tables(planned), dialect_of(url), apply)) {
      checkup.stage_tables.push_back(layout.name);
      if (mirror::is_mirror(layout)) mirrors.push_back(layout);
    }
    const size_t faults = findings.count(Finding::Level::Fault);
    const std::unique_ptr<Target> target = check_target(url, checkup, findings);
    if (findings.count(Finding::Level::Fault) > faults) return;

    const trail::Folder folder(settings.data_dir(), planned.pipeline);
    check_position(target.get(), folder, apply, Share::of(settings, apply), findings, label + " position");
    if (!target) return;
    if (!mirrors.empty())
      mirror::check_mirrors(*target, planned.pipeline, mirrors, findings, label + " mirrors");
    if (url.engine == "postgresql" && mesh::is_known_link(settings, apply)) {
      findings.attempt(label + " origin", [&] {
        mesh::require_origin_rights(*target);
        findings.ok(label + " origin", "the role may mark what it applies");
      });
    }
    for (const Conflict& conflict : Conflicts(*target, planned.pipeline).all()) {
      if (!conflict.resolution.empty()) continue;
      findings.fault(
          label + " conflicts",
          fmt::format("a change of {} {}: {}", conflict.table.text(),
                      conflict.kind == "ERROR" ? "was refused" : "does not fit its mirror", conflict.detail),
          conflict.operation == "DDL"
              ? "mend the target and start apply"
              : fmt::format("mend the target and start apply, or run RESOLVE CONFLICT {} AS DISCARD ON {}",
                            conflict.id, apply));
    }
  });
}

}  // namespace adit
