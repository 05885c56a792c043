#pragma once

#include "base/retry.hpp"
#include "config/settings.hpp"

namespace adit {

/// An apply process: it inserts the trail's changes into its target's stage tables and mirrors, each exactly
/// once, until a stop is requested. The pipeline must have a registry, or APPLY_FROM.
void run_apply(const Settings& settings, const std::string& name, const Supervision& supervision);

/// Of the trouble that a running apply reports: whether it is a conflict; and one that only a person can end.
inline bool waits_at_conflict(const Error& trouble) {
  return trouble.fault() == Fault::Refused;
}
inline bool is_paused_by_conflict(const Error& trouble) {
  return waits_at_conflict(trouble) && trouble.cause().starts_with("paused");
}

}  // namespace adit
