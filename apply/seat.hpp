#pragma once

#include <functional>
#include <optional>

#include "apply/share.hpp"
#include "apply/target.hpp"
#include "channel/receiver.hpp"

namespace adit {

/// The right to apply one share to one target, which ends with the connection or the process.
///
/// Where APPLY_FROM is set, a started apply that finds the seat taken stands by for it. It needs nothing from
/// the one before, since the position is in the target and the trail is fetched from there on.
class Seat {
 public:
  /// Returns once it has the seat. `on_standby` is told, once, that it has to wait; if it is empty, or the
  /// DDC file has other applies too, a seat that is taken is a passing fault.
  Seat(Target& target, const Settings& settings, const std::string& apply, const std::string& pipeline,
       const std::function<void(const Error&)>& on_standby);

  /// Whether that is what `on_standby` was told.
  static bool is_standby(const Error& trouble) { return trouble.cause().starts_with("standing by"); }

  /// How a far side reads the trail from this seat.
  channel::Role role() const;

 private:
  void claim(const std::string& key);
  std::string name_of_target() const;

  Target& target_;
  const Settings& settings_;
  DatabaseUrl url_;
  Share share_;
  bool stood_by_ = false;
  std::optional<FileLock> lock_;
};

}  // namespace adit
