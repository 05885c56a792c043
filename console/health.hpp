#pragma once

#include "base/finding.hpp"
#include "config/registry.hpp"
#include "console/report.hpp"
#include "console/status.hpp"

/// HEALTHCHECK. Each check goes on past its faults, and changes nothing unless it says so.
namespace adit {

/// The source, for the tables that the configuration asks for. `mined` is where the trail ends, if that
/// stands still. Returns the registry as mine's next start would leave it, as far as that could be worked
/// out.
Registry check_source_of(const Config& config, const Registry& registry, std::optional<int64_t> mined,
                         Findings& findings);

/// One apply's target, for the tables of `planned`; also its position and conflicts.
void check_target_of(const Settings& settings, const std::string& apply, const Registry& planned,
                     Findings& findings);

/// Whether Adit can write its folders, and has room there.
void check_disks(const Settings& settings, Findings& findings);

/// Judges each process's state and lag. It reads no trail file.
void check_processes(const Settings& settings, const Registry& registry,
                     const std::vector<ProcessStatus>& statuses, Findings& findings);

/// The processes, the trail and the tables of a pipeline that is set up. It touches no database. Returns
/// where the trail ends, unless mine is running or that cannot be told.
std::optional<int64_t> check_pipeline(const Settings& settings, const Registry& registry, Findings& findings);

/// As a row of the list `checks`.
void show_finding(Report& report, const Finding& finding);

}  // namespace adit
