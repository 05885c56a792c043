#pragma once

#include <optional>
#include <string>

#include "change/change.hpp"
#include "config/settings.hpp"

namespace adit {

/// A mirror has no past, so COMPARE has its apply stand still at the commit of the source's snapshot, until
/// it has a snapshot of the target too. It asks by holding a lock, so that apply goes on whatever becomes of
/// it.
class CompareHold {
 public:
  /// Apply has written past the commit. The target's transaction must be rolled back.
  struct Overshot {};

  static Path lock_file(const Settings& settings, const std::string& apply) {
    return settings.data_dir() / ("compare-" + apply + ".lock");
  }

  CompareHold(const Settings& settings, const std::string& apply, std::string pipeline)
      : data_dir_(settings.data_dir()), lock_(lock_file(settings, apply)), pipeline_(std::move(pipeline)) {}

  /// Before a commit that takes the target from one SCN to another. Throws Overshot.
  void check(Scn from, Scn to);
  /// Whether the last `check` has found that apply is to stand still there.
  bool is_at(Scn scn) const { return scn_ == scn; }
  /// Returns when apply may go on, or on a request to stop.
  void wait();

 private:
  /// Mine names the commit before it writes any later one to the trail.
  std::optional<Scn> asked() const;

  Path data_dir_;
  Path lock_;
  std::string pipeline_;
  std::optional<Scn> scn_;
};

}  // namespace adit
