#pragma once

#include <optional>

#include "console/process.hpp"
#include "mine/mine.hpp"

namespace adit {

class Session;

Process mine_as_process(const Session& session, MineJob::Until until);
Process apply_as_process(const Session& session, const std::string& name);

/// Before mine starts: carries out what the DDC file asks that is not yet done, and says what that changed.
/// Throws if nothing is prepared.
void prepare_for_mine(const Session& session);
/// Before apply starts without mine: takes the DDC file's rules.
void prepare_for_apply(const Session& session);

struct SyncRequest {
  /// How far mine goes; unset, it is left out.
  std::optional<MineJob::Until> mine;
  bool applies = true;
  /// It starts no process, and fails if it would have to wait for one that is not running.
  bool only_waits = false;
  std::optional<Milliseconds> timeout;
  /// Once it gives a commit, an apply that has got there is far enough.
  std::function<std::optional<int64_t>()> enough;
};

/// Runs the processes side by side, or waits for those that are running, until all that had committed is
/// everywhere. If one fails, the others still get as far as they can. One that is paused counts as
/// failed, unless it is far enough. Returns the last commit SCN.
int64_t sync(const Session& session, const SyncRequest& request);

}  // namespace adit
