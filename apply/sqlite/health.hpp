#pragma once

#include "apply/health.hpp"

namespace adit::sqlite {

std::unique_ptr<Target> check_target(const DatabaseUrl& url, const TargetCheckup& checkup,
                                     Findings& findings);

}  // namespace adit::sqlite
