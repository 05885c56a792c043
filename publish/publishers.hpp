#pragma once

#include <atomic>
#include <list>
#include <thread>

#include "publish/mappings.hpp"

namespace adit {

/// Runs a thread for each broker that the DDC file publishes to, and follows that file. An output that fails
/// records why and tries again, and holds up nothing else.
class Publishers {
 public:
  /// With `patience`, an output gives up on an outage after that long, and on any other fault at once.
  /// When this returns, the trail is kept for every output and subscriber.
  Publishers(Settings settings, std::function<Config()> load_config, std::optional<Milliseconds> patience);
  Publishers(const Publishers&) = delete;
  Publishers& operator=(const Publishers&) = delete;
  ~Publishers();

  /// Publishes all that is in the trail, unless a stop is requested. Returns why that could not be done.
  std::optional<Error> finish();

 private:
  struct Worker {
    std::string name;
    std::atomic<bool> ended = false;
    std::optional<Error> failure;
    std::thread thread;
  };

  void start_added();
  void work(Worker& worker);
  /// False if it has returned for other mappings, or for a request to stop.
  bool publish(const std::string& name, const Mappings& mappings, const std::function<void()>& on_progress);
  bool is_current(const std::string& name, const Mappings& mappings);

  const Settings settings_;
  const std::optional<Milliseconds> patience_;
  MappingWatch watch_;
  std::atomic<bool> finishing_ = false;
  std::list<Worker> workers_;
  Descriptor farewell_;
  std::thread supervisor_;
};

}  // namespace adit
