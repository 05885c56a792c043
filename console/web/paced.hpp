#pragma once

#include <algorithm>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "base/wait.hpp"

namespace adit::web {

/// An answer that is dear to make, for any number of askers. Each gets one that was begun after it asked, so
/// none is stale. Those who ask meanwhile share the next, which is begun only after a rest of twenty times
/// as long as the last one took, or a second.
class Paced {
 public:
  std::string get(const std::function<std::string()>& make) {
    const Clock::time_point asked = Clock::now();
    const std::lock_guard lock(mutex_);
    if (begun_ > asked) return answer_;
    std::this_thread::sleep_until(rested_);
    const Clock::time_point begun = Clock::now();
    answer_ = make();
    begun_ = begun;
    rested_ = Clock::now() + std::min<Clock::duration>(20 * (Clock::now() - begun), std::chrono::seconds(1));
    return answer_;
  }

 private:
  std::mutex mutex_;
  std::string answer_;
  Clock::time_point begun_;
  Clock::time_point rested_;
};

}  // namespace adit::web
