#pragma once

#include "mine/health.hpp"

namespace adit::postgresql {

void check_source(const DatabaseUrl& url, const SourceCheckup& checkup, Findings& findings);

}  // namespace adit::postgresql
