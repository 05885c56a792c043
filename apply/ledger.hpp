#pragma once

#include <string>

#include "apply/share_positions.hpp"
#include "apply/target.hpp"
#include "change/change.hpp"

namespace adit {

/// A pipeline's position and table events in a target: `adit_position` and `adit_ddl`.
class Ledger {
 public:
  /// Makes whichever of Adit's own tables are missing, and reads the position, in a transaction of its
  /// own. Throws if an apply of another name serves this pipeline there. With a `share`, it divides the
  /// target as that asks, and the position is the share's.
  Ledger(Target& target, std::string pipeline, const std::string& apply, std::optional<Share> share = {});

  /// Whether there is nothing for the constructor to make.
  static bool is_set_up(Target& target, const std::string& pipeline);
  /// The position without changing anything; 0 if there is none.
  static Scn position_in(Target& target, const std::string& pipeline, const Share& share = {});

  Scn applied_scn() const { return applied_scn_; }
  /// Whether it has applied nothing, though other shares have. It may then leave out no commit.
  bool is_latecomer() const { return is_latecomer_; }
  /// Says, before the first transaction, that the trail begins after that commit.
  void begin_after(Scn scn);

  /// Both within the transaction that has the rows. `commit_at` moves the position and commits; it throws if
  /// anything else has moved it, so that no change can be applied twice.
  void record(const Transaction& transaction, const Table& table, const TableEvent& event);
  /// For an event of another share's table.
  void pass_event(const Transaction& transaction);
  void commit_at(Scn scn);

 private:
  void take_share();

  Target& target_;
  std::string pipeline_;
  std::string apply_;
  Share share_;
  SharePositions shares_;
  bool is_latecomer_ = false;
  Scn applied_scn_ = 0;
  Scn event_scn_ = 0;
  int64_t event_count_ = 0;
};

}  // namespace adit
