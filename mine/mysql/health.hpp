#pragma once

#include "mine/health.hpp"

namespace adit::mysql {

void check_source(const DatabaseUrl& url, const SourceCheckup& checkup, Findings& findings);
RetainedLog retained_log(const DatabaseUrl& url, const Registry& registry);

}  // namespace adit::mysql
