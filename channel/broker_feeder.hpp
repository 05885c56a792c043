#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <thread>

#include "base/retry.hpp"
#include "channel/parcel.hpp"
#include "config/settings.hpp"

namespace adit::channel {

/// The name under which the trail is kept for TRAIL_BROKER.
constexpr const char* broker_reader_name = "BROKER";

/// How much of the trail the broker has.
trail::Progress broker_progress(const Settings& settings);

/// Puts the trail into TRAIL_BROKER, on a thread of mine, and brings back the receipts of those who read it
/// there. The stream holds the same files as mine does, so one that is lost is filled again.
///
/// An outage holds up only this thread. Any other fault requests a stop of the process, and `finish` throws
/// it.
class BrokerFeeder {
 public:
  /// The position that takes in all that the source has committed. It is called on the feeder's thread.
  using Present = std::function<SourcePosition()>;

  /// Throws at once if the broker cannot be reached, unless the process has been up before.
  BrokerFeeder(const Settings& settings, const trail::Folder& folder, const Supervision& supervision,
               Present present);
  BrokerFeeder(const BrokerFeeder&) = delete;
  BrokerFeeder& operator=(const BrokerFeeder&) = delete;
  ~BrokerFeeder();

  /// Stores all that is in the trail, unless a stop is requested.
  void finish();

 private:
  class Feeding;

  const Settings settings_;
  const trail::Folder folder_;
  const Supervision supervision_;
  const Present present_;
  std::atomic<bool> finishing_ = false;
  std::atomic<bool> abandoned_ = false;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace adit::channel
