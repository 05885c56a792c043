#pragma once

#include "apply/share.hpp"
#include "apply/target.hpp"

namespace adit {

/// `adit_shares`: a row for each share of a pipeline's tables in a target, or none while one apply takes all.
///
/// All rows are made at once, before any share applies a change. Each share moves its own with its stage
/// rows, and `adit_position` follows the slowest. So that never names a commit of which some table lacks
/// rows.
class SharePositions {
 public:
  /// What `adit_position.apply` holds while there are shares.
  static constexpr const char* owner = "SHARES";

  SharePositions(Target& target, std::string pipeline) : target_(target), pipeline_(std::move(pipeline)) {}

  /// Each share's last commit, in their order.
  std::vector<Scn> all() const;

  /// Within a transaction that has the schema lock: makes it `count` shares; with 1, gives all to `apply`.
  /// `position` is that in `adit_position`. Throws unless the earlier applies are gone, and stand at one
  /// commit.
  void divide(int64_t count, Scn position, const std::string& apply) const;

  /// In a transaction of its own: a target that joins a pipeline late begins after that commit, in all shares
  /// alike. Does nothing if one of them has begun.
  void begin_after(Scn scn) const;

  /// Moves the share's row and commits, as `Target::commit_with` does.
  bool commit_at(const Share& share, Scn before, Scn scn) const;
  /// Brings `adit_position` up to the slowest share. After a crash it may be behind that, and never is ahead.
  void follow_slowest() const;

 private:
  Target& target_;
  std::string pipeline_;
};

}  // namespace adit
