#pragma once

#include <functional>
#include <map>

#include "apply/mirror/row_writer.hpp"
#include "config/registry.hpp"

namespace adit::mirror {

/// Decides what becomes of each mismatch, by a person's resolution or else by the table's handlers, and keeps
/// the records of those that it settles.
class Judge {
 public:
  /// A change of a table, whose definition has today's rules.
  struct Case {
    const Table& table;
    const Shape& shape;
    const Held& change;
  };

  /// Both must outlive it.
  Judge(TargetWork& work, const Registry& registry, std::function<bool()> in_mesh);

  /// Whether the target has writers of its own, whose changes come back. It may ask the target.
  bool in_mesh() const { return in_mesh_ && in_mesh_(); }

  /// Tells it of a conflict in a commit that has yet to be applied.
  void recall(const Conflict& conflict) { on_record_[conflict.change] = conflict; }
  bool knows(ChangeKey change) const { return !on_record_.empty() && on_record_.contains(change); }
  /// Throws a Halt if the change is not even to be tried, because its conflict waits for a person.
  void admit(const Table& table, ChangeKey change, Scn commit_before);

  /// Discards the change, or has `writer` overwrite the mirror with it, or throws a Halt.
  void settle(const Case& it, Mismatch mismatch, RowWriter& writer);
  /// For a truncation or schema change that the target has refused: `operation` is TRUNCATE or DDL.
  [[noreturn]] void halt_table(const Table& table, const Held& change, const char* operation,
                               const std::string& cause) const;
  /// Whether that is a schema change of the table's that has been refused before; and that it has now passed.
  bool knows_ddl(const Table& table, ChangeKey change) const {
    return knows(change) && on_record_.at(change).table == table.name;
  }
  void pass_ddl(ChangeKey change) { passed_ddl_ = change; }
  /// Whether a load that is yet to come will replace the table's rows.
  bool awaits_reload(const Table& table) const;
  /// Whether a conflict of the table waits; and that its load settles those that do.
  bool has_waiting(const Table& table) const;
  void leave_to_load(const Table& table);

  /// Before the target commits up to `scn`: writes the records. Returns how many each table has gained.
  std::map<TableId, int64_t> close(Scn scn);

 private:
  Conflict describe(const Case& it, const Mismatch& mismatch) const;
  ConflictHandler choose(const Table& table, const Conflict& conflict) const;
  bool source_wins(const Case& it, const Mismatch& mismatch, const ConflictHandler& handler, size_t column,
                   RowWriter& writer) const;
  void note(TableId table, Conflict conflict);
  void write_settled();

  TargetWork& work_;
  const Registry& registry_;
  std::function<bool()> in_mesh_;
  std::map<ChangeKey, Conflict> on_record_;
  ChangeKey passed_ddl_;
  std::vector<Conflict> settled_;
  size_t settled_bytes_ = 0;
  std::map<TableId, int64_t> counts_;
};

/// The handler for a kind of conflict in an operation, as `Conflict` names them.
ConflictHandler handler_for(const StageRules& rules, const std::string& operation, const std::string& kind);

}  // namespace adit::mirror
