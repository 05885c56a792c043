#pragma once

#include <optional>

#include "base/finding.hpp"
#include "mine/source.hpp"

namespace adit {

/// What a source is asked by HEALTHCHECK.
struct SourceCheckup {
  /// As it is. Capture is installed if it names a source, and the caller has made sure that it is this one.
  const Registry& registry;
  /// As mine's next start would leave it, and what that asks of the source.
  const Registry& planned;
  const Installation& installation;
  /// Where the trail ends; unset while that moves, or is not known.
  std::optional<int64_t> mined;
  /// The source keeping more log than this for the pipeline is a fault.
  uint64_t most_retained = 0;
  /// MINE_ENGINE is WAL.
  bool wal_engine = false;
};

/// Looks at the source's version, settings, rights and retained log, and at what is installed there.
/// It changes nothing.
void check_source(const DatabaseUrl& url, const SourceCheckup& checkup, Findings& findings);

/// What a source keeps for a pipeline. Each part is unset where the source has no such measure.
struct RetainedLog {
  std::optional<uint64_t> bytes;
  /// The part of them that mine has yet to read.
  std::optional<uint64_t> unmined_bytes;
  /// How much more the source will keep before it gives the pipeline up.
  std::optional<uint64_t> room_bytes;
  std::optional<uint64_t> rows;
};

/// Capture is installed. It takes a connection and one cheap statement.
RetainedLog retained_log(const DatabaseUrl& url, const Registry& registry);

}  // namespace adit
