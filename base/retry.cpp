#include "base/retry.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/log.hpp"

namespace adit {
namespace {

constexpr Milliseconds first_delay{100};
constexpr Milliseconds longest_delay{10'000};
/// Long enough for a server to notice that the connection of a killed predecessor is gone.
constexpr Milliseconds patience_at_start{10'000};

}  // namespace

void run_with_retries(const Supervision& supervision,
                      const std::function<void(const std::function<void()>& connected)>& attempt) {
  bool up = false;
  Milliseconds delay = first_delay;
  Milliseconds waited{0};
  while (!stop_requested()) {
    std::optional<Clock::time_point> connected_at;
    try {
      return attempt([&] {
        connected_at = Clock::now();
        if (!std::exchange(up, true) && supervision.on_up) supervision.on_up();
        if (supervision.on_outage) supervision.on_outage(nullptr);
      });
    } catch (const Error& error) {
      if (error.fault() == Fault::Interrupted) return;
      // A connection that fails again at once has not ended the outage.
      if (connected_at && Clock::now() - *connected_at > 2 * delay) {
        delay = first_delay;
        waited = {};
      }
      const bool proven = up || supervision.resumed;
      const std::optional<Milliseconds> patience = proven ? supervision.patience : patience_at_start;
      if (!error.passing() || (!proven && error.fault() == Fault::Unreachable) ||
          (patience && waited >= *patience)) {
        throw;
      }
      log::warn(fmt::format("{}; trying again in {} ms", error.cause(), delay.count()));
      if (supervision.on_outage) supervision.on_outage(&error);
    }
    wait_readable(-1, delay);
    waited += delay;
    delay = std::min(delay * 2, longest_delay);
  }
}

}  // namespace adit
