#pragma once

#include "console/process.hpp"

namespace adit {

class Session;

/// Runs the processes in the foreground, and any apply that is added to the DDC file meanwhile, until a stop
/// is requested or all have ended. The first to fail ends them all, so that whatever supervises the console
/// notices; but an added apply that cannot even start is only warned of.
void run_side_by_side(const Session& session, const std::vector<Process>& processes);

}  // namespace adit
