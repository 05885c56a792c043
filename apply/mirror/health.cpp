#include "apply/mirror/health.hpp"

#include <fmt/core.h>

#include "apply/mirror/tables.hpp"
#include "apply/mirror/traits.hpp"
#include "apply/mirror/workbench.hpp"
#include "config/name.hpp"
#include "ddlgen/mirror/layout.hpp"

namespace adit::mirror {

void check_mirrors(Target& target, const std::string& pipeline, const std::vector<Layout>& layouts,
                   Findings& findings, const std::string& check) {
  const Dialect& dialect = target.dialect();
  const size_t faults = findings.count(Finding::Level::Fault);
  size_t present = 0;
  std::optional<Tables> known;
  if (!target.columns_of({"", "adit_mirrors"}).empty()) known.emplace(target, pipeline);
  for (const Layout& layout : layouts) {
    if (known && known->is_gone(layout.prepared_as)) {
      findings.warn(check, fmt::format("the mirror of {} is gone", layout.prepared_as.text()),
                    fmt::format("run RELOAD TABLE {}, which makes it again; in a mesh, create it first",
                                typed(layout.prepared_as)));
    }
    const Traits traits = Traits::of(target, layout.name);
    if (!traits.exists()) continue;
    ++present;
    const std::string name = dialect.sql_name(layout.name);
    if (traits.has("denied")) {
      findings.fault(check, fmt::format("the user lacks {} for the mirror {}", traits.detail("denied"), name),
                     "have an administrator grant that right to the URL's user");
    }
    if (!key_of(layout).empty() && !traits.rows.contains("unique") && !traits.rows.contains("deferrable")) {
      findings.warn(
          check,
          fmt::format("the mirror {} has no unique index, so its changes are applied one by one", name),
          "give it the source's primary key");
    }
    findings.attempt(check, [&] {
      require_aware_triggers(traits, layout.name, dialect);
      if (!traits.has("trigger") || dialect.has_one_writer) return;
      TargetWork work(target);
      try {
        Workbench(work).enter({layout.name});
      } catch (const Error&) {
        target.roll_back();
        throw;
      }
      target.roll_back();
    });
  }
  if (findings.count(Finding::Level::Fault) == faults)
    findings.ok(check, fmt::format("{} of {} exist, and can be kept", present, layouts.size()));
}

}  // namespace adit::mirror
