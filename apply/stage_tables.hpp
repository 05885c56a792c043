#pragma once

#include <map>
#include <string>

#include "apply/ddl_journal.hpp"
#include "apply/layout_history.hpp"
#include "apply/lineage.hpp"
#include "apply/target.hpp"
#include "change/change.hpp"

namespace adit {

/// A pipeline's stage tables in one target, with their records in `adit_tables` and `adit_columns`. Adit's
/// own tables must exist, and every change happens within the caller's transaction. Where DDL commits by
/// itself, that is committed with it, and another is begun.
class StageTables {
 public:
  StageTables(Target& target, std::string pipeline);

  /// Creates, adopts, renames or alters the stage table until it suits the definition, and returns its
  /// layout. Throws rather than write to a table that is not this one's stage table. By default the
  /// definition holds from the target's position on. `before_ddl` is as in TargetWork.
  const Layout& provide(const Table& table, std::optional<Moment> now = std::nullopt,
                        const std::function<void(ChangeKey)>& before_ddl = {});
  /// The last change that the layout which was last provided is sure to serve.
  ChangeKey serves_until(const TableName& prepared_as) const;
  /// From now on the table counts as one without a key. SQLite allows NULL in most primary keys.
  void note_null_key(const Table& table, const Moment& now);

  Lineage& lineage() { return lineage_; }

  /// The layout of the table's stage table, if it has one that exists.
  const Layout* existing(const TableName& prepared_as);
  /// Drops it, if this pipeline has one. False if not.
  bool drop(const TableName& prepared_as);

  /// The highest commit SCN in the stage table; 0 if it is empty.
  Scn last_commit_in(const Layout& layout);

 private:
  const Layout& reshape(const Table& table, const Moment& now, const std::function<void()>& before_ddl);
  std::vector<std::string> statements_between(const Layout& before, const Layout& after);
  void create_or_adopt(const Layout& layout);
  void alter(const Layout& before, const Layout& after);
  void require_columns(const Layout& layout, const std::map<std::string, std::string>& present,
                       bool adopting);
  void create_schema(const Layout& layout);
  void save(const Layout& layout, const Table& table);
  void forget(const TableName& stage_table);
  std::vector<std::string> key_of(const TableName& stage_table) const;

  Target& target_;
  std::string pipeline_;
  Lineage lineage_;
  DdlJournal journal_;
  LayoutHistory history_;
  std::map<TableName, LayoutHistory::StandIn> stand_ins_;
  /// By the name that the source table was prepared under.
  std::map<TableName, Layout> layouts_;
  std::set<TableName> taken_;
};

}  // namespace adit
