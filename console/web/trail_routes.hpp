#pragma once

#include "console/web/route.hpp"

namespace adit::web {

/// The trail service, for an apply on another machine. No request names a file: a client says how much of
/// the trail it has, and gets what follows.
std::vector<Route> trail_routes(const Site& site);

}  // namespace adit::web
