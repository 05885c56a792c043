#pragma once

#include <chrono>
#include <string>

#include "base/file.hpp"

/// Sleeping that a request to stop cuts short, in every thread of the process.
namespace adit {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::milliseconds;

/// From now on SIGINT and SIGTERM request a stop; a second SIGINT ends the process at once. Forgets
/// any earlier request, also one shared with a parent process, and unblocks the signals.
void stop_on_signals();
void request_stop();
bool stop_requested();

/// A break is a stop that the process outlives: `stop_requested` holds until `end_break`.
void request_break();
/// False if a real stop has been requested, which stays so. No other thread may request a break meanwhile.
bool end_break();

/// Waits until `descriptor` (if not negative) can be read. False on timeout or a request to stop.
bool wait_readable(int descriptor, Milliseconds timeout);

/// Sleeps between two tries of a command. Throws if a stop is requested.
void pause_or_give_up(Milliseconds time);

/// Notices writes to the files of a folder whose names begin with a prefix.
class FolderWatch {
 public:
  explicit FolderWatch(const Path& folder, std::string prefix = "");

  /// Whether such a file has been written since the last call, waiting up to `timeout` for that.
  bool wait(Milliseconds timeout);

 private:
  Descriptor descriptor_;
  std::string prefix_;
};

/// Tells when a recurring job is due.
class Interval {
 public:
  explicit Interval(Milliseconds period) : period_(period), last_(Clock::now()) {}

  /// True at most once a period.
  bool due() {
    const Clock::time_point now = Clock::now();
    if (now - last_ < period_) return false;
    last_ = now;
    return true;
  }

  void restart() { last_ = Clock::now(); }

 private:
  Milliseconds period_;
  Clock::time_point last_;
};

}  // namespace adit
