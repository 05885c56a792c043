#pragma once

#include <thread>

#include "mine/capture.hpp"
#include "mine/sample.hpp"

namespace adit {

/// Takes the sample that a console asks for, as the Loader takes a load, while mine goes on reading the log.
/// Whatever goes wrong with a sample goes into its answer, and never stops mine.
class Sampler {
 public:
  Sampler(Source& source, Stream& stream, Capture& capture, trail::Writer& writer, Path data_dir);
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  ~Sampler();

  /// Call between transactions. A source serves one snapshot at a time, so `may_begin` is false during a
  /// load.
  void step(bool may_begin);
  /// Whether it has a snapshot.
  bool busy() const { return snapshot_ != nullptr; }

 private:
  void begin();
  void start_copying();
  void copy(const std::vector<Table>& tables);
  void watch();
  void end(std::optional<Error> failure);

  Source& source_;
  Stream& stream_;
  Capture& capture_;
  trail::Writer& writer_;
  Path data_dir_;

  /// When to look for a request again.
  Clock::time_point next_look_;
  std::optional<Sample> sample_;
  std::unique_ptr<Snapshot> snapshot_;
  std::optional<Scn> scn_;
  LoadProgress progress_;
  std::optional<Error> failure_;
  std::atomic<bool> done_ = false;
  std::thread thread_;
};

}  // namespace adit
