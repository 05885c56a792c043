#include "apply/conflict_wait.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/log.hpp"
#include "trail/tally.hpp"

namespace adit {
namespace {

/// For a resolution from another machine. A console on this one tells the process.
constexpr Milliseconds resolution_period{1000};
constexpr Milliseconds shortest_retry_time{10};

Error error_of_conflict(const Conflict& conflict, int64_t id, bool pauses, bool goes_on) {
  const auto [scn, sequence] = conflict.change;
  const std::string table = conflict.table.text();
  const std::string what =
      conflict.operation == "DDL" ? fmt::format("the target refused to follow a schema change of {}", table)
      : conflict.kind == "ERROR"
          ? fmt::format("the target refused change {} of commit SCN {} for {}", sequence, scn, table)
          : fmt::format("change {} of commit SCN {} ({}) does not fit the mirror of {}", sequence, scn,
                        conflict.operation, table);
  const std::string retry = pauses    ? fmt::format(" and run RESOLVE CONFLICT {} AS RETRY", id)
                            : goes_on ? ""
                                      : " and start apply again";
  const std::string otherwise =
      conflict.operation == "DDL"
          ? fmt::format("run RELOAD TABLE {} if the mirror's rows are in the way", typed(conflict.table))
      : conflict.kind == "ERROR"
          ? fmt::format("set the row aside with RESOLVE CONFLICT {} AS DISCARD", id)
          : fmt::format("see LIST CONFLICT {0} and run RESOLVE CONFLICT {0} AS OVERWRITE or AS DISCARD", id);
  return {Fault::Refused,
          fmt::format("{}conflict {}: {}: {}", pauses ? "paused at " : "", id, what, conflict.detail),
          fmt::format("mend the target{}, or {}", retry, otherwise)};
}

}  // namespace

ConflictWait::ConflictWait(const Settings& settings, const std::string& name, Target& target,
                           const Supervision& supervision)
    : settings_(settings),
      name_(name),
      target_(target),
      supervision_(supervision),
      registry_file_(settings),
      pipeline_(registry_file_.load().pipeline) {}

bool ConflictWait::sit_out(const Halt& halt) {
  if (stop_requested()) return false;
  Conflicts conflicts(target_, pipeline_);
  const auto [scn, sequence] = halt.conflict.change;
  const int64_t id = conflicts.record(halt.conflict);
  trail::Tally({settings_.data_dir(), pipeline_}, name_, halt.commit_before)
      .conflict(halt.table, scn, sequence);
  const bool pauses = halt.then == Halt::Then::Pause;
  const bool goes_on = halt.then != Halt::Then::End && !supervision_.patience;
  const Error error = error_of_conflict(halt.conflict, id, pauses, goes_on);
  if (!goes_on) throw Error(error);
  if (std::exchange(logged_, error.what()) != error.what()) log::warn(error.what());
  if (supervision_.on_outage) supervision_.on_outage(&error);

  const Milliseconds time =
      std::max(settings_.duration(setting_key(name_, "RETRY_TIME")), shortest_retry_time);
  const auto is_resolved = [&, after = scn - 1] {
    const std::vector<Conflict> later = conflicts.all(after);
    const auto own = std::ranges::find(later, id, &Conflict::id);
    return own == later.end() || !own->resolution.empty();
  };
  // New handlers, or a RELOAD, may settle it.
  for (Interval retry(time);
       !stop_requested() && !registry_file_.changed() && !is_resolved() && (pauses || !retry.due());)
    wait_readable(-1, std::min(pauses ? resolution_period : time, resolution_period));
  registry_file_.load();
  return !stop_requested();
}

}  // namespace adit
