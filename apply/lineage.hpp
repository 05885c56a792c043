#pragma once

#include <map>
#include <set>

#include "apply/conflicts.hpp"
#include "apply/target.hpp"

namespace adit {

/// A point between two changes of the trail.
struct Moment {
  /// Just after a commit.
  static Moment after(Scn commit);

  ChangeKey last_change;
  /// No later change has a lower commit SCN.
  Scn next_scn = 0;
};

/// What the ETL kit must know of each stage table's past: its shapes, in `adit_revisions`, and the stretches
/// over which its rows do not add up to the source table, in `adit_flaws`. A flaw lasts until the next
/// truncation. Every change happens within the caller's transaction.
class Lineage {
 public:
  enum class Flaw {
    /// The source changed without a stage row.
    Unseen,
    /// The stage rows are as the rules ask, but lack something that it takes to rebuild the table.
    Partial,
  };

  Lineage(Target& target, std::string pipeline);

  bool knows(const TableName& table) const { return first_scns_.contains(table); }
  /// For a stage table that is new, or that `has_past` without a record of it.
  void begin(const Layout& layout, const Table& table, const Moment& now, bool has_past);
  void follow(const Layout& before, const Layout& after, const Moment& now);
  /// The part of `follow` that depends on where the truncations are.
  void note_flaws(const Layout& before, const Layout& after, const Moment& now);

  bool has(const TableName& table, Flaw flaw) const { return open_.contains({table, flaw}); }
  bool has_any(const TableName& table) const { return has(table, Flaw::Unseen) || has(table, Flaw::Partial); }
  /// Does nothing if the table has such a flaw already.
  void add(const TableName& table, Flaw flaw, Scn scn, const std::string& description);
  void truncated(const TableName& table, Scn scn);
  /// Nothing is known of the table from before its first load.
  void first_loaded(const TableName& table, Scn scn);

 private:
  /// Returns its number.
  std::string add_revision(const Layout& layout, Scn first_scn);
  std::vector<std::string> key_of(const TableName& table) const {
    return {pipeline_, table.schema, table.table};
  }

  Target& target_;
  std::string pipeline_;
  /// For each table that has a revision.
  std::map<TableName, Scn> first_scns_;
  std::set<std::pair<TableName, Flaw>> open_;
};

}  // namespace adit
