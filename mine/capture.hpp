#pragma once

#include <functional>
#include <optional>
#include <set>
#include <unordered_map>

#include "config/registry.hpp"
#include "mine/source.hpp"
#include "trail/tally.hpp"
#include "trail/writer.hpp"

namespace adit {

/// Where a source puts what it reads. It knows which tables are captured at the point of the log that
/// has been reached, and in what shape, and writes the trail.
///
/// The registry says from where to where each table is captured; the trail has its shape. A crash may
/// leave the registry ahead of the trail, so all that changes the registry here can be repeated.
class Capture {
 public:
  Capture(trail::Writer& writer, RegistryFile& registry_file, std::function<Config()> load_config);

  const Registry& registry() const { return registry_; }
  Settings settings() const { return load_config_().settings; }
  /// Takes in what the console has changed. `wait` first lets a command that is under way finish.
  void refresh(bool wait);
  /// Changes the registry under its lock.
  void change_registry(const std::function<void(Registry&)>& change);
  /// Whether mine should take in a table that it has found: it is in a prepared schema, or bears the
  /// name of a prepared table, and is not captured.
  bool is_newcomer(const SourceTable& table) const;
  /// Gives a table that is about to be captured its name, rules and screening.
  Table with_rules(Table shape) const;
  /// A captured table's next shape, with the screening that it will have.
  Table screened(Table shape) const;

  /// While the log is only being drained before it is given up, trouble with one table stops no other,
  /// and nothing is taken in.
  void set_draining() { draining_ = true; }
  bool draining() const { return draining_; }

  /// Where the source resumes; it moves with `reach` and `commit`.
  const SourcePosition& position() const { return position_; }
  /// The log position that may be confirmed to the source.
  int64_t durable_log() const;
  bool in_transaction() const { return transaction_.has_value(); }

  /// Says that every commit before `log` has been passed on. A source calls it before each transaction,
  /// and whenever it learns of progress while idle.
  void reach(int64_t log);
  /// Runs `action` when `reach` first gets to `log`. No transaction may span that point.
  void at(int64_t log, std::function<void()> action);
  std::optional<int64_t> barrier() const;

  /// The tables captured at this point. References and pointers stay valid while `generation` does.
  const std::map<TableId, Table>& tables() const { return writer_.tables(); }
  const Table* table(TableId id) const { return writer_.table(id); }
  /// Also for an entry whose capture begins further on in the log.
  const Table& latest_shape(const CapturedTable& entry) const {
    return table(entry.table.id) != nullptr ? *table(entry.table.id) : entry.table;
  }
  uint64_t generation() const { return generation_; }
  /// Starts capturing a registry entry ahead of `reach`.
  const Table& admit(TableId id);

  /// A transaction reaches the trail only if something is added to it.
  void begin(Transaction transaction) { transaction_ = std::move(transaction); }
  void set_origin(std::string_view origin, Scn scn) {
    transaction_->origin = origin;
    transaction_->origin_scn = scn;
  }
  /// Holds for the changes that follow in this transaction.
  void set_author(const Author& author);
  /// A column that the table's screening does not need may have any cell.
  void add(const Table& table, const Change& change) {
    if ((table.state.phase != CaptureState::Phase::Live || !table.state.fed) && !lets_through(table)) return;
    table.screening.empty() ? write(change) : add_screened(table, change);
  }
  void commit(int64_t log, std::string detail);

  /// Within a transaction: the table has this shape from here on. Differences become events.
  void reshape(Table shape);
  /// Within a transaction: records an event.
  void note(TableId id, const std::string& description, bool needs_reload);
  /// Within the transaction that commits just before `log`: a table is captured from here on. It is
  /// loaded if it may already have rows.
  void take_in(const Table& shape, int64_t log, bool has_rows);
  /// Likewise: a table is captured no longer.
  void let_go(TableId id, int64_t log, const std::string& reason);
  void set_state(TableId id, const CaptureState& state);

  /// Makes all that is committed durable; if `idle_progress`, also a position that moved without a commit.
  void sync(bool idle_progress);

  trail::Tally& tally() { return tally_; }

 private:
  void open_transaction() {
    if (!writer_.in_transaction()) writer_.begin(*transaction_);
  }
  void write(const Change& change) {
    open_transaction();
    if (std::exchange(author_due_, false)) writer_.set_author(transaction_->author);
    writer_.add(change);
    tally_.count(change.table);
  }
  void add_screened(const Table& table, Change change);
  /// The registry's screening holds for the table from here on.
  void rescreen(const Table& current, const Screening& screening);
  Rules rules_about(const TableName& table) const;
  bool lets_through(const Table& table);
  void define(const Table& table);
  void adopt_registry();
  void cross_boundaries();

  trail::Writer& writer_;
  RegistryFile& registry_file_;
  std::function<Config()> load_config_;
  Registry registry_;
  trail::Tally tally_;

  SourcePosition position_;
  std::optional<Transaction> transaction_;
  /// The transaction's author has changed since the trail was last told.
  bool author_due_ = false;
  /// Each is made from its table's present definition, when first needed.
  std::unordered_map<TableId, Screen> screens_;
  /// The last commit had nothing for the trail. Someone may be waiting for mine to get past it.
  bool passed_commit_ = false;
  bool draining_ = false;
  uint64_t generation_ = 1;
  /// Tables that ended within a transaction, ahead of their entry's `until`.
  std::set<TableId> let_go_;
  /// The next point at which some table's capture begins or ends.
  int64_t boundary_ = 0;
  int64_t barrier_ = 0;
  std::function<void()> at_barrier_;
};

}  // namespace adit
