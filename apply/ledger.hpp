#pragma once

#include <string>

#include "apply/target.hpp"
#include "change/change.hpp"

namespace adit {

/// A pipeline's position and table events in a target: `adit_position` and `adit_ddl`.
class Ledger {
 public:
  /// Makes whichever of Adit's own tables are missing, and reads the position, in a transaction of its
  /// own. Throws if an apply of another name serves this pipeline there.
  Ledger(Target& target, std::string pipeline, const std::string& apply);

  /// Whether there is nothing for the constructor to make.
  static bool is_set_up(Target& target, const std::string& pipeline);
  /// The position without changing anything; 0 if there is none.
  static Scn position_in(Target& target, const std::string& pipeline);

  Scn applied_scn() const { return applied_scn_; }

  /// Both within the transaction that has the rows. `commit_at` moves the position and commits; it throws if
  /// anything else has moved it, so that no change can be applied twice.
  void record(const Transaction& transaction, const Table& table, const TableEvent& event);
  void commit_at(Scn scn);

 private:
  Target& target_;
  std::string pipeline_;
  Scn applied_scn_ = 0;
  Scn event_scn_ = 0;
  int64_t event_count_ = 0;
};

}  // namespace adit
