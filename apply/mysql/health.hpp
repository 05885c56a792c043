#pragma once

#include "apply/health.hpp"

namespace adit::mysql {

std::unique_ptr<Target> check_target(const DatabaseUrl& url, const TargetCheckup& checkup,
                                     Findings& findings);

}  // namespace adit::mysql
