#pragma once

#include "apply/target.hpp"
#include "change/change.hpp"
#include "config/settings.hpp"

namespace adit {

/// DDL that would commit is due in the middle of a source transaction. The target's transaction must be
/// rolled back, so that no part of that one becomes visible.
struct RehearsalNeeded {
  Scn commit_scn;
};

/// Reads the trail from the target's position through that commit, and gives the stage tables every shape
/// that they need on the way, but no row. The next pass then needs no DDL up to there.
void rehearse(const Settings& settings, const std::string& apply, Target& target, Scn commit_scn);

}  // namespace adit
