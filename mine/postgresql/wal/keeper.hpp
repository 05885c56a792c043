#pragma once

#include <future>

#include "mine/postgresql/slot.hpp"

namespace adit::wal {

/// Moves the logical slot along behind the trail, so that the server can remove log. That takes a connection
/// and makes the server read its log once more, so it is done rarely, and on another thread.
class Keeper {
 public:
  Keeper(postgresql::Catalog& catalog, std::string name, const postgresql::Slot& slot)
      : catalog_(catalog), name_(std::move(name)), confirmed_(slot.confirmed), restart_(slot.restart) {}

  /// The scan has come to a record at which the slot could restart, with `oldest_open` the oldest transaction
  /// then.
  void pass_restart_point(int64_t end, uint32_t oldest_open);
  /// Begins a move if one is due. Throws what the last one threw: an Obstacle if the server had no sender for
  /// it.
  void keep(int64_t durable);
  /// Moves it now, unless a stop has been requested. Without `release`, the server is spared the reading.
  void settle(int64_t durable, bool release);

 private:
  void begin(int64_t durable, bool release);

  postgresql::Catalog& catalog_;
  std::string name_;
  int64_t confirmed_;
  /// The slot's restart point, as last seen.
  int64_t restart_;
  /// The last restart point that was counted.
  int64_t counted_ = 0;
  /// The end of the first restart point that has not been made use of, and of the last; 0 for none.
  int64_t first_point_ = 0;
  int64_t last_point_ = 0;
  std::optional<uint32_t> oldest_open_;
  Clock::time_point last_move_ = Clock::now();
  std::future<void> move_;
};

}  // namespace adit::wal
