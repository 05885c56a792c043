#pragma once

#include <string_view>

namespace adit {

/// Marks a durability boundary. With `ADIT_FAILPOINT=name[:n]` in its environment, a process kills
/// itself the nth time (by default the first) that it comes here.
void failpoint(std::string_view name);

}  // namespace adit
