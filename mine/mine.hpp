#pragma once

#include <functional>

#include "base/retry.hpp"
#include "config/config.hpp"

namespace adit {

struct MineJob {
  /// Reads the DDC file afresh.
  std::function<Config()> load_config;
  enum class Until {
    Stopped,
    /// All that had committed at the start, and every load, is in the trail and the CSV files.
    CaughtUp,
    /// The same without loads.
    Drained,
  };

  Until until = Until::Stopped;
  Supervision supervision;
};

/// The mine process. Capture is installed, and the caller has made sure that no other mine runs.
void run_mine(const MineJob& job);

/// The readers of the trail that the settings ask for.
std::vector<std::string> trail_readers(const Settings& settings);

}  // namespace adit
