#pragma once

#include "apply/target.hpp"
#include "base/finding.hpp"

namespace adit {

/// What a target is asked by HEALTHCHECK.
struct TargetCheckup {
  /// Begins the name of each check.
  std::string label;
  /// Those that exist, and those that apply is going to make.
  std::vector<TableName> stage_tables;
};

/// Looks at the target's version, settings and rights, and changes nothing. Returns it connected, or null if
/// it is a file that apply has yet to make.
std::unique_ptr<Target> check_target(const DatabaseUrl& url, const TargetCheckup& checkup,
                                     Findings& findings);

}  // namespace adit
