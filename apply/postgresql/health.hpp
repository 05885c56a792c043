#pragma once

#include "apply/health.hpp"

namespace adit::postgresql {

std::unique_ptr<Target> check_target(const DatabaseUrl& url, const TargetCheckup& checkup,
                                     Findings& findings);

/// The checks themselves, for a PostgreSQL server that is connected in any way.
void check_server(Target& target, const DatabaseUrl& url, const TargetCheckup& checkup, Findings& findings);

}  // namespace adit::postgresql
