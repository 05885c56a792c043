#pragma once

#include <limits>

#include "base/file.hpp"
#include "change/change.hpp"
#include "console/report.hpp"

namespace adit {

struct DumpRange {
  /// Commits before this SCN are left out.
  Scn from = 0;
  /// Of records.
  int64_t limit = std::numeric_limits<int64_t>::max();
};

/// Reports the header and the records of any pipeline's trail file or load stream: `as_data` for a document,
/// otherwise as lines. Throws, after the sound ones, if the file does not end with a whole block.
void dump_trail_file(const Path& path, DumpRange range, Report& report, bool as_data);

}  // namespace adit
