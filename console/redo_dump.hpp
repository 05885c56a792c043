#pragma once

#include <limits>

#include "base/file.hpp"
#include "console/report.hpp"

namespace adit {

struct RedoRange {
  int64_t from = 0;
  int64_t limit = std::numeric_limits<int64_t>::max();
  bool with_bytes = false;
};

/// Prints a redo log's header and its records, in the order in which they happened. Throws at damage.
void dump_redo_file(const Path& path, const RedoRange& range, Report& report);

}  // namespace adit
