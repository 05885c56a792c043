#pragma once

#include <memory>

#include "mine/capture.hpp"
#include "mine/postgresql/engine_report.hpp"
#include "mine/postgresql/types.hpp"

namespace adit::postgresql {

/// What a stream has learnt that the next one should know.
struct Lessons {
  /// A value has come in a binary form that Adit does not read.
  bool needs_text = false;
  /// The WAL engine has met an obstacle, and is not tried before `next_try`. The wait doubles each time.
  Clock::time_point next_try;
  Milliseconds wait{0};
  EngineReport report;
};

/// Reads the log with the engine that MINE_ENGINE names, and with the logical one wherever the WAL engine
/// cannot.
std::unique_ptr<Stream> open_log(Capture& capture, Catalog& catalog, Types& types, Lessons& lessons);

}  // namespace adit::postgresql
