#pragma once

#include <functional>
#include <optional>

#include "base/error.hpp"
#include "base/wait.hpp"

namespace adit {

/// How a long-running process reports that it works, and how long it bears with an outage.
struct Supervision {
  /// Called once, when the process has first connected and passed its checks.
  std::function<void()> on_up;
  /// Unset: for ever.
  std::optional<Milliseconds> patience;
  /// Called with the fault before each wait, and with null once it has connected.
  std::function<void(const Error*)> on_outage;
  /// The process has been up before, so a database that cannot be reached is an outage from the start.
  bool resumed = false;
};

/// The one place that decides retries. Runs `attempt` until it returns; it calls its argument once
/// connected. A passing fault is retried with back-off, but a server that cannot be reached before the
/// first connection is more likely a mistake, and is thrown like every other fault.
void run_with_retries(const Supervision& supervision,
                      const std::function<void(const std::function<void()>& connected)>& attempt);

}  // namespace adit
