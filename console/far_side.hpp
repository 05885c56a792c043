#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/finding.hpp"
#include "channel/carrier.hpp"
#include "console/status.hpp"

/// What the console makes of the other machine: of mine where APPLY_FROM is set, and of the far sides where
/// mine runs.
namespace adit {

/// Mine, as an apply here has last heard of it. Its state is "remote" unless that is fresh and comes from
/// mine itself.
ProcessStatus status_of_far_mine(const Settings& settings, const trail::Folder& folder);

/// Each is "running", "stopped", or "silent" for longer than NETWORK_TIMEOUT.
std::vector<ProcessStatus> statuses_of_far_readers(const Settings& settings, const trail::Folder& folder);

/// What SYNC and WAIT have to see arrive, where APPLY_FROM is set.
class FarGoal {
 public:
  /// Takes mine's registry, and throws if there is none here after that. With `asks_source` the goal is all
  /// that the source has committed, if the carrier can ask mine; otherwise all that is in mine's trail.
  /// `rest` sleeps between two tries, or throws.
  FarGoal(const Settings& settings, bool asks_source, const std::function<void()>& rest);

  /// Whether mine is sure to bring the loads that are asked for.
  bool includes_loads() const { return greeting_.present.has_value(); }
  /// The replica's end, once that is far enough and no load before it is still on its way.
  std::optional<trail::Progress> reached() const;
  /// Why waiting would be in vain: mine did not answer or is paused, or nothing has moved for
  /// NETWORK_TIMEOUT.
  std::optional<Error> obstacle();

 private:
  const Settings& settings_;
  channel::Greeting greeting_;
  std::optional<Error> outage_;
  int64_t begun_;
  std::string motion_;
  Clock::time_point moved_ = Clock::now();
};

/// HEALTHCHECK where APPLY_FROM is set: the way to mine, and the processes. It takes mine's registry, and
/// returns it; or none, if none has arrived.
Registry check_far_side(const Settings& settings, Findings& findings);

/// HEALTHCHECK of MINE_LISTEN_INTERFACE, which is set.
void check_listener(const Settings& settings, Findings& findings);

}  // namespace adit
