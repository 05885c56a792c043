#pragma once

#include <map>

#include "change/change.hpp"
#include "trail/folder.hpp"
#include "trail/status.hpp"

namespace adit::trail {

/// What holds at the end of a trail.
struct Tail {
  /// File 0 if the trail is empty.
  Place place;
  Scn commit_scn = 0;
  SourcePosition source;
  std::map<TableId, Table> tables;

  Progress progress() const { return {place, commit_scn, {source.epoch, source.log, ""}}; }
};

/// Reads the last file up to its last settled block, changing nothing. What follows that is a torn or
/// unfinished tail, unless mine's status says that it was synced: that is damage, and throws.
Tail find_tail(const Folder& folder);

}  // namespace adit::trail
