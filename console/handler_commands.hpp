#pragma once

#include "console/commands.hpp"

namespace adit {

/// SET_CONFLICT_HANDLERS and SHOW_CONFLICT_HANDLERS, which belong to the family of conflict commands.
std::vector<Command> handler_commands();

}  // namespace adit
