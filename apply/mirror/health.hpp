#pragma once

#include "apply/target.hpp"
#include "base/finding.hpp"

namespace adit::mirror {

/// For HEALTHCHECK: whether apply may write those of the mirrors that exist, and can find their rows quickly;
/// and whether one has been dropped. It changes nothing.
void check_mirrors(Target& target, const std::string& pipeline, const std::vector<Layout>& layouts,
                   Findings& findings, const std::string& check);

}  // namespace adit::mirror
