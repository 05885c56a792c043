#pragma once

#include <deque>
#include <exception>
#include <memory>
#include <thread>
#include <vector>

#include "mine/capture.hpp"

namespace adit {

/// Meets the registry's requests to load tables, while mine goes on reading the log.
///
/// One snapshot serves all tables that are waiting. When the log reaches the snapshot's position, each
/// gets a load record there, and a thread copies their rows into load streams. A load that does not
/// finish, for whatever reason, is cancelled in the trail and asked for again.
class Loader {
 public:
  /// Cancels the loads that an earlier run left unfinished.
  Loader(Source& source, Stream& stream, Capture& capture, trail::Writer& writer);
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;
  /// Abandons a running load, which the next Loader cancels.
  ~Loader();

  /// Call between transactions. A snapshot is taken only once mine has `caught_up`, since the source
  /// keeps old rows for as long as it is open.
  void step(bool caught_up);

  /// Whether a load stream is being written, whose outcome is not yet in the trail.
  bool copying() const { return thread_.joinable(); }
  /// Whether a load is running or asked for.
  bool busy() const { return snapshot_ != nullptr || !waiting().empty(); }

 private:
  struct Job {
    Table table;
    trail::LoadWriter out;
  };

  std::vector<TableId> waiting() const;
  void take_snapshot();
  void begin_loads(const std::map<TableId, uint32_t>& requests);
  /// If a filter does not suit the table, stops it instead: its rows would be replaced by too few.
  bool refuses_load(TableId id, uint32_t request);
  void copy_rows();
  void watch();
  void record_outcomes();

  Source& source_;
  Stream& stream_;
  Capture& capture_;
  trail::Writer& writer_;

  std::unique_ptr<Snapshot> snapshot_;
  Milliseconds patience_{5000};
  Clock::time_point next_try_;
  Interval lock_check_{Milliseconds(200)};
  Interval report_{Milliseconds(5000)};

  std::deque<Job> jobs_;
  std::atomic<size_t> current_job_ = 0;
  LoadProgress progress_;
  /// How many of the current job's rows its filters have let through.
  std::atomic<uint64_t> passed_ = 0;
  /// Of the capture, when the jobs were last checked for a new screening, which cancels them.
  uint64_t watched_generation_ = 0;
  std::exception_ptr failure_;
  std::atomic<bool> done_ = false;
  std::thread thread_;
};

}  // namespace adit
