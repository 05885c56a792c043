#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>

#include "base/finding.hpp"
#include "console/status.hpp"
#include "console/web/route.hpp"

namespace adit::web {

/// Mine, or something that reads the trail.
struct Part {
  /// The state is empty where it is not known.
  ProcessStatus status;
  /// "mine", "apply", "far", "csv", "queue", "subscriber", or for any other, "reader".
  std::string kind;
  /// Where it delivers, without secrets; empty if that is not known.
  std::string destination;
  /// Over all tables; unset if it keeps no count.
  std::optional<uint64_t> changes;
  uint64_t conflicts = 0;
};

/// How the pipeline is at one moment, as its files tell. No database is asked.
struct Sample {
  /// In milliseconds since 1970.
  int64_t time = 0;
  std::shared_ptr<const Config> config;
  std::shared_ptr<const Registry> registry;
  std::vector<Part> parts;
  uint64_t trail_bytes = 0;
  size_t trail_files = 0;
  /// What HEALTHCHECK would say of the processes.
  Findings findings;

  bool healthy() const { return findings.count(Finding::Level::Fault) == 0; }
  trail::Folder folder() const { return {config->settings.data_dir(), registry->pipeline}; }
};

/// Takes a sample every two seconds, on a thread of its own, and remembers an hour of them for the charts.
class Monitor {
 public:
  explicit Monitor(const Site& site);

  /// One of this moment.
  std::shared_ptr<const Sample> sample();
  /// The last one, for callers who must not be able to cause work.
  std::shared_ptr<const Sample> latest();

  /// As it is at this moment.
  std::shared_ptr<const Registry> registry();

  /// Each part's count and lag at the times after `after`.
  Json history(int64_t after) const;

 private:
  struct Point {
    std::string part;
    std::optional<uint64_t> changes;
    std::optional<Milliseconds> lag;
  };

  void read_configuration();
  void run(const std::stop_token& stop);

  const Site& site_;

  /// These are read again only when their files change.
  std::mutex sampling_;
  std::shared_ptr<const Config> config_;
  std::string config_stamp_;
  Overrides memory_;
  RegistryFile registry_file_;
  std::shared_ptr<const Registry> registry_;

  mutable std::mutex mutex_;
  std::shared_ptr<const Sample> latest_;
  std::deque<std::pair<int64_t, std::vector<Point>>> history_;
  std::condition_variable_any pause_;
  std::jthread thread_;
};

}  // namespace adit::web
