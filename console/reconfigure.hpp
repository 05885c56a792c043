#pragma once

#include "console/control.hpp"

/// Brings commands about settings, and about pausing, to the processes that are running.
namespace adit {

class Session;

/// Once the DDC file has gone from `before` to what it says now by a change of `key`: each process takes it
/// up, an apply that is new starts and one that is gone stops. Throws if a process that was working cannot
/// work with it; the caller then puts the file back, and calls `withdraw`.
void spread(const Session& session, const Settings& before, const std::string& key);

/// The same for a value that stays in their memory.
void spread_in_memory(const Settings& settings, const std::string& key, const std::string& value);

/// Makes every process go back to the DDC file's value.
void withdraw(const Settings& settings, const std::string& key);

/// Each returns once it is so.
void pause_process(const Settings& settings, const std::string& process);
void resume_process(const Settings& settings, const std::string& process);

}  // namespace adit
