#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/registry.hpp"
#include "console/report.hpp"
#include "trail/recovery.hpp"
#include "trail/status.hpp"
#include "trail/tally.hpp"

/// How a pipeline is doing, from its files and its processes' sockets.
namespace adit {

struct ProcessStatus {
  std::string name;
  /// "running", "paused", "stalled" (by settings that it cannot work with), "stopped" or "disabled".
  std::string state;
  std::optional<int> pid;
  /// Sentences on what is amiss: the error that stopped or stalls it, an outage, a full trail, a DDC file
  /// that it cannot take. Empty if all is well.
  std::vector<std::string> troubles;
  trail::Progress progress;
  bool waits_for_load = false;
  /// For mine, the time since the source committed what it last read, or since it last found nothing more;
  /// unset before its first start. For an apply, the age of the oldest commit in the trail that it lacks.
  std::optional<Milliseconds> lag;

  /// A sentence on a process of another machine; empty if there is none.
  std::string remark;

  /// The line of LIST STATUS.
  std::string text() const;
  Json json() const;
};

/// Mine, then every apply that is set or running. It touches no database.
std::vector<ProcessStatus> process_statuses(const Settings& settings, const trail::Folder& folder);

/// One prepared table, as one apply sees it.
struct TableProgress {
  TableName table;
  trail::Count mined;
  trail::Count applied;
  trail::Count conflicts;
  /// When the source committed the last change that was mined; 0 if there is none.
  int64_t last_time = 0;

  /// Mine runs on another machine, so `mined` is not known.
  bool far = false;

  /// Applied of mined, rounded down.
  int percent() const;
};

/// A line for each, in columns as narrow as they can be.
std::vector<std::string> progress_lines(const std::vector<TableProgress>& tables, bool has_apply);

/// In the order of their names. `apply` is empty if there is none. If a process was killed in mid-commit,
/// `thorough` settles that commit by a look at the trail's end or at the target.
std::vector<TableProgress> table_progress(const Settings& settings, const Registry& registry,
                                          const std::string& apply, bool thorough);

/// Empty for a table that is simply being captured.
std::string trouble_of(const CapturedTable& entry, const trail::Tail& tail);

std::string progress_heading(const Settings& settings, const std::string& apply);

/// In UTC, to the second.
std::string time_text(int64_t timestamp);
/// The same as in ISO 8601; null for 0.
Json time_json(int64_t timestamp);
/// Such as 0s, 42s, 5m 3s or 2d 4h.
std::string duration_text(Milliseconds time);
/// From then to now; never negative, whatever another machine's clock says.
Milliseconds age_of(int64_t timestamp);

}  // namespace adit
