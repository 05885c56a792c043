#pragma once

#include <vector>

#include "console/web/route.hpp"

namespace adit::web {

/// The routes that answer with the documents of console commands: the mapping editor's, and the list of
/// conflicts. They are not guarded yet.
std::vector<Route> editor_routes(const Site& site);

}  // namespace adit::web
