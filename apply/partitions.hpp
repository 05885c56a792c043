#pragma once

#include <optional>
#include <vector>

#include "apply/target.hpp"
#include "change/change.hpp"

/// The partitions of a stage table, each a range of commit SCNs. The target's catalogue is their only record.
namespace adit {

struct Partition {
  TableName name;
  /// It takes the SCNs from `low` up to, but not including, `high`. A default partition takes all.
  Scn low = 0;
  Scn high = 0;
};

/// Nothing unless the stage table is partitioned.
std::optional<std::vector<Partition>> partitions_of(Target& target, const Layout& layout);

/// Within a transaction: makes sure of the partition for `scn` and of the one after it, without making
/// readers wait. Returns the SCN at which it has to be called again.
Scn provide_partitions(Target& target, const Layout& layout, Scn scn);

}  // namespace adit
