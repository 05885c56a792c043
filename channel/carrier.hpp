#pragma once

#include <memory>
#include <optional>
#include <string>

#include "channel/parcel.hpp"
#include "config/settings.hpp"

namespace adit::channel {

struct Greeting {
  /// The text of a SharedRegistry; empty if that has yet to arrive.
  std::string registry;
  Head head;
  /// If it was asked for and the carrier can ask mine: the position that takes in every transaction that the
  /// source has committed by now.
  std::optional<SourcePosition> present;
};

/// The way from APPLY_FROM to the far side. An outage is a passing Error, after which any call may come
/// again. `carry`, `acknowledge` and `interrupt` may be called at the same time.
class Carrier {
 public:
  virtual ~Carrier() = default;

  virtual Greeting greet(bool asks_source) = 0;
  /// Gives the parcels that follow `from`, or that begin before it, and a Head several times a second, until
  /// `take` asks for no more.
  virtual void carry(const Holding& from, const Take& take) = 0;
  virtual void acknowledge(const Receipt& receipt) = 0;
  /// Makes a `carry` that is waiting for the other machine end soon.
  virtual void interrupt() {}
};

/// For APPLY_FROM. It connects only when it is used. Throws if the settings do not suit it.
std::unique_ptr<Carrier> open_carrier(const Settings& settings);

std::unique_ptr<Carrier> open_folder_carrier(const Settings& settings);
std::unique_ptr<Carrier> open_http_carrier(const Settings& settings);
std::unique_ptr<Carrier> open_broker_carrier(const Settings& settings);

}  // namespace adit::channel
