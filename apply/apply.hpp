#pragma once

#include "base/retry.hpp"
#include "config/settings.hpp"

namespace adit {

/// An apply process: it inserts the trail's changes into its target's stage tables, each exactly once,
/// until a stop is requested. The pipeline must have a registry, or APPLY_FROM.
void run_apply(const Settings& settings, const std::string& name, const Supervision& supervision);

}  // namespace adit
