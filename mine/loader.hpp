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
/// gets a load record there, and threads copy their rows into load streams. A load that does not
/// finish, for whatever reason, is cancelled in the trail and asked for again.
class Loader {
 public:
  struct Limits {
    /// How many tables may be copied at once.
    uint64_t streams = 1;
    /// No further table is begun while the load streams hold more than this.
    uint64_t room = 0;
  };

  /// Cancels the loads that an earlier run left unfinished.
  Loader(Source& source, Stream& stream, Capture& capture, trail::Writer& writer, Limits limits);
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
  /// Whether loads are waiting until readers have taken earlier ones.
  bool short_of_room() const { return short_of_room_; }

 private:
  struct Job {
    Job(Table its_table, trail::LoadWriter writer) : table(std::move(its_table)), out(std::move(writer)) {}

    Table table;
    trail::LoadWriter out;
    std::atomic<bool> finished = false;
  };

  /// Takes job after job, on a thread of its own.
  struct Copier {
    Snapshot* snapshot = nullptr;
    std::unique_ptr<Snapshot> twin;
    /// Null between two jobs.
    std::atomic<const Job*> job = nullptr;
    LoadProgress progress;
    /// How many of the job's rows its filters have let through.
    std::atomic<uint64_t> passed = 0;
  };

  std::vector<TableId> waiting() const;
  bool has_room();
  void take_snapshot();
  void begin_loads(const std::map<TableId, uint32_t>& requests);
  /// If a filter does not suit the table, stops it instead: its rows would be replaced by too few.
  bool refuses_load(TableId id, uint32_t request);
  void add_copiers();
  void copy_all();
  void copy_rows(Copier& copier);
  void cancel();
  void watch();
  void record_outcomes();

  Source& source_;
  Stream& stream_;
  Capture& capture_;
  trail::Writer& writer_;
  const Limits limits_;
  bool short_of_room_ = false;

  std::unique_ptr<Snapshot> snapshot_;
  Milliseconds patience_{5000};
  Clock::time_point next_try_;
  Interval lock_check_{Milliseconds(200)};
  Interval report_{Milliseconds(5000)};

  std::deque<Job> jobs_;
  std::deque<Copier> copiers_;
  std::atomic<size_t> next_job_ = 0;
  /// Of the load streams that have ended.
  std::atomic<uint64_t> bytes_ = 0;
  /// Of the capture, when the jobs were last checked for a new screening, which cancels them.
  uint64_t watched_generation_ = 0;
  std::atomic<bool> failed_ = false;
  /// The first, which has cancelled the other copiers.
  std::exception_ptr failure_;
  std::atomic<bool> done_ = false;
  std::thread thread_;
};

}  // namespace adit
