#pragma once

#include <optional>
#include <thread>

#include "apply/etl/kit.hpp"
#include "base/wait.hpp"

namespace adit::etl {

struct PurgeOutcome {
  Scn purged_scn = 0;
  int64_t rows = 0;
  int64_t partitions = 0;
  /// The consumer that kept it from going further, if one did.
  std::string held_by;
};

/// Removes the stage rows that every consumer has passed and, if `age` is set, that are older than that.
/// With neither a consumer nor an age it removes nothing new.
///
/// `purged_scn` is committed first, so that no reader takes a table that is half purged for whole. The rows
/// go in short transactions, and those of a partitioned table with their partitions. A purge that was cut
/// short is finished by the next. `meanwhile` is called often, and may throw to cut it short.
PurgeOutcome purge_stage(Kit& kit, std::optional<Milliseconds> age,
                         const std::function<void(const PurgeOutcome&)>& meanwhile);

/// One purge on a connection of its own, for apply. A failure is only logged, since nothing is lost by it.
void purge_for_retention(const DatabaseUrl& url, const std::string& pipeline, Milliseconds age,
                         const std::stop_token& stop = {});

/// Calls that now and then, until it is destroyed.
std::jthread keep_purging(const DatabaseUrl& url, const std::string& pipeline, Milliseconds age);

}  // namespace adit::etl
