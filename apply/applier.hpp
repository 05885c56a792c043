#pragma once

#include "apply/compare_hold.hpp"
#include "apply/history.hpp"
#include "apply/ledger.hpp"
#include "apply/mesh/link.hpp"
#include "apply/mirror/output.hpp"
#include "apply/skips.hpp"
#include "apply/stage_output.hpp"
#include "channel/receiver.hpp"
#include "trail/tally.hpp"

namespace adit {

/// What earlier passes over the same stretch of the trail have found.
struct Setbacks {
  /// The target has refused one of these stage rows.
  std::optional<ChangeRange> suspects;
  /// Only the commits before its conflict are applied.
  std::optional<Halt> halt;
};

/// One pass of applying. Rows and position share each target transaction, which ends only between source
/// transactions; so after any fault, a new Applier goes on from the target's position.
class Applier {
 public:
  /// `link` is null where the apply can be no link of a mesh.
  Applier(const Settings& settings, const std::string& name, Target& target, const Setbacks& setbacks,
          mesh::Link* link);

  /// Returns on a request to stop, or just before the halt. Throws RefusedRows, Halt and Overshot, after
  /// which the target's transaction must be rolled back. `receiver` is null unless the trail comes from
  /// another machine.
  void run(channel::Receiver* receiver);

 private:
  void take_rules();
  bool has_mirrors() const;
  /// Before a source transaction's first item.
  void begin_transaction(trail::Item item);
  bool is_mirror(const Table& table) const { return mirror::is_mirror_on(name_, table, registry_); }
  void take_definition();
  void take_event();
  void take_change();
  /// After a source transaction's last change. False if the pass ends there.
  bool end_transaction();
  void commit();

  std::string name_;
  TargetWork work_;
  std::optional<Scn> until_;
  RegistryFile registry_file_;
  Registry registry_;
  ShareOfTables share_;
  Ledger ledger_;
  StageTables stage_tables_;
  trail::Reader reader_;
  trail::Tally tally_;
  StageOutput stages_;
  mirror::Output mirrors_;
  CompareHold hold_;
  std::set<ChangeKey> discarded_;
  mesh::Link* link_;
  Skips skips_;
  std::unique_ptr<History> history_;

  /// Of the source transaction at hand.
  Scn begun_scn_ = 0;
  bool skipping_ = false;
  int64_t applied_changes_ = 0;
};

}  // namespace adit
