#pragma once

#include "apply/health.hpp"

namespace adit::odbc {

std::unique_ptr<Target> make_target(const DatabaseUrl& url);
std::unique_ptr<Target> check_target(const DatabaseUrl& url, const TargetCheckup& checkup,
                                     Findings& findings);

}  // namespace adit::odbc
