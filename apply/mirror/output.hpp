#pragma once

#include <unordered_map>

#include "apply/mirror/mirror.hpp"
#include "apply/mirror/tables.hpp"
#include "trail/reader.hpp"
#include "trail/tally.hpp"

namespace adit::mirror {

/// By today's rules.
inline bool is_mirror_on(const std::string& apply, const Table& table, const Registry& registry) {
  const CapturedTable* entry = registry.find(table.id);
  return (entry != nullptr ? entry->table : table).rules.is_mirror_on(apply);
}

/// Puts what a reader gives into mirrors, holding changes back in bounded memory. Each `take` is for the
/// reader's item at hand. Any call may throw a Halt. Everything that it is given must outlive it.
class Output {
 public:
  /// While `in_mesh` returns true, no mirror is made or altered.
  Output(TargetWork& work, const Registry& registry, const trail::Reader& reader,
         std::function<bool()> in_mesh = nullptr);

  /// For a conflict of a mirror, in a commit that has yet to be applied.
  void recall(const Conflict& conflict) { judge_.recall(conflict); }

  /// Whether the definition says nothing new.
  bool knows_definition();
  void take_definition();
  void take_change();
  /// Where DDL commits by itself, in a pass that writes no rows: alters the mirror as the change would.
  void rehearse_change();
  void end_rehearsal(Scn scn);
  /// Its rules have changed.
  void forget(TableId table);
  /// After a source transaction's last change.
  void end_transaction();

  bool is_used() const { return tables_.has_value(); }
  /// How many tables have changes held back.
  size_t tables() const { return busy_.size(); }
  /// Writes everything, before the target commits up to `scn`.
  void finish(Scn scn);
  /// Once it has.
  void count_conflicts(trail::Tally& tally, Scn scn);

  bool rehearses = false;

 private:
  struct Lane {
    Table defined;
    std::unique_ptr<Mirror> mirror;
    /// By place in the source's rows, the columns that may have a value which makes them text.
    std::vector<std::pair<size_t, Lacks>> doubts;
    bool listed = false;
  };

  Tables& known_tables();
  /// Whether the mirror has no use for the changes of the table at hand, until its next definition.
  bool leaves_out();
  /// `taking` says that the item at hand is a change. `options` has what its values ask for.
  Lane& lane_at_hand(bool taking, Tables::Options options = {});
  /// The lane whose mirror can hold the change at hand.
  Lane& fitted_lane();
  Tables::Provided provide(const Table& table, Tables::Options options);
  void flush(Mirror& mirror, bool goes_on);
  void flush_all(bool goes_on);

  TargetWork& work_;
  const Registry& registry_;
  const trail::Reader& reader_;
  Workbench bench_;
  Judge judge_;
  /// Read when the first mirror needs it.
  std::optional<Tables> tables_;
  std::unordered_map<TableId, Lane> lanes_;
  std::set<TableId> left_out_;
  std::vector<Lane*> busy_;
  size_t held_bytes_ = 0;
  /// A change of this source transaction has been written at once, and may have been postponed.
  bool wrote_in_order_ = false;
  std::map<TableId, int64_t> conflicts_;
};

}  // namespace adit::mirror
