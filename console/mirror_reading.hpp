#pragma once

#include <memory>

#include "apply/mirror/tables.hpp"
#include "console/comparison.hpp"

namespace adit {

/// A pipeline's mirrors in one target, as they all were at one commit.
class MirrorReading {
 public:
  /// Throws a passing fault unless the target stands at `scn` now.
  MirrorReading(const DatabaseUrl& url, const std::string& pipeline, Scn scn, bool is_link);

  /// With the mirror's rows read. Throws if the table has no mirror, or one that is not meant to equal it.
  /// `table` has the source's present shape.
  std::unique_ptr<Comparison> compare(const Table& table, const Path& scratch, Activity& activity);

 private:
  std::unique_ptr<Target> target_;
  std::optional<mirror::Tables> tables_;
  bool is_link_;
};

}  // namespace adit
