#pragma once

#include <functional>

#include "publish/bookmark.hpp"
#include "publish/mappings.hpp"

namespace adit {

struct OutputJob {
  const Settings& settings;
  BookmarkFile& file;
  const Mappings& mappings;
  /// Whether those are still the DDC file's mappings.
  std::function<bool()> is_current;
  /// Whether to return at the end of the trail.
  std::function<bool()> is_finishing;
  /// Called each time that the broker is known to take messages.
  std::function<void()> on_progress;
};

/// Publishes the trail to one broker, from its bookmark on. True if it has finished; false if it has returned
/// for a request to stop, or for other mappings. Whatever it throws, nothing is lost, and it may be run
/// again.
bool run_output(const OutputJob& job);

}  // namespace adit
