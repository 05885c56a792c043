#pragma once

#include <functional>
#include <map>
#include <vector>

#include "trail/folder.hpp"
#include "trail/status.hpp"

/// What a reader has yet to take, for people to look at. Looking changes nothing in the trail.
namespace adit::trail {

struct Waiting {
  Transaction transaction;
  /// A load's table is there with no changes.
  std::map<TableId, uint64_t> changes;
  bool is_load = false;
};

/// The first transactions after a reader's progress, at most `limit`. Their changes are read only if
/// `counted`. A file that is purged meanwhile, or is damaged, ends the list. With `wanted`, only those count.
std::vector<Waiting> waiting_after(const Folder& folder, const Progress& reader, size_t limit, bool counted,
                                   const std::function<bool(const Transaction&)>& wanted = nullptr);

}  // namespace adit::trail
