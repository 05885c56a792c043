#include "mine/oracle/follower.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/log.hpp"

namespace adit::oracle {

bool Follower::refresh() {
  if (std::exchange(generation_, capture_.generation()) == capture_.generation()) return false;
  std::erase_if(tables_, [&](const auto& entry) { return capture_.table(entry.first) == nullptr; });
  by_object_.clear();
  for (const auto& [id, table] : capture_.tables()) {
    if (table.engine != "oracle") continue;
    Followed& followed = tables_[id];
    if (followed.stored_notes != table.source_notes) {
      followed.notes = TableNotes::of(table);
      followed.stored_notes = table.source_notes;
    }
    by_object_.emplace(table.object, std::pair(id, &followed));
    for (const uint64_t part : table.parts) by_object_.emplace(part, std::pair(id, &followed));
  }
  return true;
}

Interest Follower::interest(const Dictionary& dictionary) const {
  Interest interest{dictionary.container, dictionary.container_uid};
  for (const auto& entry : by_object_) interest.objects.insert(entry.first);
  for (const auto& [id, followed] : tables_) {
    const Table& table = *capture_.table(id);
    for (const uint32_t segment : followed.notes.segments)
      interest.segments[segment] = static_cast<uint32_t>(table.object);
    interest.authors = interest.authors || table.rules.has_audit_column();
  }
  return interest;
}

bool Follower::sees(const Followed& followed, const Commit& commit) const {
  const TableNotes& notes = followed.notes;
  return notes.round != 0 && commit.scn >= notes.watched_from && commit.mark > notes.after &&
         (commit.mark > position_.front.mark || notes.round == position_.round);
}

bool Follower::awaits(const Commit& commit) const {
  return std::ranges::any_of(tables_, [&](const auto& entry) {
    return sees(entry.second, commit) && commit.scn >= captured_from(entry.first);
  });
}

void Follower::begin(const Pending& transaction, const Commit& commit) {
  transaction_ = &transaction;
  commit_ = commit;
  ++commits_;
  for (const Ddl& ddl : transaction.statements) take(ddl);
}

void Follower::open() {
  if (capture_.in_transaction()) return;
  capture_.begin({commit_.scn, commit_.time, transaction_->xid.text(commit_.big_endian)});
  capture_.set_author(transaction_->author);
}

void Follower::end() {
  if (capture_.in_transaction()) capture_.commit(capture_.position().log, position_.encode());
}

void Follower::take(const Ddl& ddl) {
  std::vector<std::pair<TableId, Followed*>> altered;
  for (auto [entry, end] = by_object_.equal_range(ddl.object); entry != end; ++entry)
    altered.push_back(entry->second);
  for (auto& [id, followed] : tables_) {
    if (ddl.object != 0) break;
    if (capture_.table(id) != nullptr && capture_.table(id)->name == ddl.name)
      altered.emplace_back(id, &followed);
  }
  if (altered.empty()) take_creation(ddl);
  for (const auto& [id, followed] : altered) {
    const bool is_due = sees(*followed, commit_) || followed->altered == commits_;
    if (is_due && capture_.table(id) != nullptr) take_for(id, *followed, ddl);
  }
}

void Follower::take_creation(const Ddl& ddl) {
  if (ddl.command != Ddl::CreateTable || commit_.mark <= position_.front.mark ||
      commit_.scn < capture_.position().log || !capture_.registry().in_scope(ddl.name)) {
    return;
  }
  log::warn(
      fmt::format("{} was created at SCN {}, and its changes wait in the logs until MINE_DICTIONARY has it",
                  ddl.name.text(), commit_.scn));
  position_.last_created = commit_.scn;
  if (position_.first_created != 0) return;
  position_.first_created = commit_.scn;
  position_.created_sequence = commit_.restart.sequence;
}

void Follower::take_for(TableId id, Followed& followed, const Ddl& ddl) {
  TableNotes& notes = followed.notes;
  if (notes.hold && notes.hold->has_changes()) {
    // It is recorded in its turn, after the changes that wait.
    if (ddl.is_harmless() || notes.hold->until != 0) return;
    notes.hold->until = commit_.scn;
    return store(id, followed);
  }
  const Table& table = *capture_.table(id);
  const bool is_captured = commit_.scn >= captured_from(id);
  // A crash must not find the registry ending the table while its last changes are not yet in the trail.
  if (ddl.command == Ddl::DropTable) capture_.sync(false);
  open();
  // A statement may hold the name or the default of a column that is excluded.
  const std::string text = !table.screening.exclusions.empty() || ddl.text.empty() || ddl.has_password()
                               ? fmt::format("DDL of Oracle's command {}", ddl.command)
                               : "DDL: " + ddl.text;
  if (ddl.command == Ddl::DropTable) return capture_.let_go(id, commit_.scn + 1, text);
  capture_.note(id, text, is_captured && ddl.moves_rows());
  if (is_captured && (ddl.command == Ddl::Truncate ||
                      (ddl.command == Ddl::CreateTable && capture_.registry().continues_another(id)))) {
    capture_.add(table, {id, Operation::Truncate, commit_.scn, commit_.time});
  }
  if (ddl.is_harmless() || (!notes.hold && commit_.scn <= notes.dictionary_scn)) return;

  if (!notes.hold) notes.hold.emplace();
  notes.hold->since = commit_.scn;
  notes.hold->by_ddl = true;
  // The shape may be from after the statement already.
  if (const auto rename = ddl.renamed_column(); rename && commit_.scn > notes.dictionary_scn)
    notes.hold->renames.push_back(*rename);
  notes.after = commit_.mark;
  followed.altered = commits_;
  store(id, followed);
}

void Follower::take(const RowChange& row) {
  for (auto [entry, end] = by_object_.equal_range(row.head.object); entry != end; ++entry) {
    const auto [id, followed] = entry->second;
    const Table* table = capture_.table(id);
    if (table == nullptr || commit_.scn < captured_from(id)) continue;
    if (followed->altered == commits_ && !table->state.needs_reload)
      capture_.note(id, "the rows that the DDL statement itself wrote are left out", true);
    if (!sees(*followed, commit_) || table->state.phase == CaptureState::Phase::Stopped) continue;
    TableNotes& notes = followed->notes;
    if (!notes.hold) {
      add(*table, *followed, row);
    } else if (!notes.hold->has_changes()) {
      notes.hold->restart = commit_.restart;
      notes.after = {commit_.mark.group, commit_.mark.records - 1};
      store(id, *followed);
    }
  }
}

void Follower::add(const Table& table, Followed& followed, const RowChange& row) {
  const auto way_past = [&] {
    return fmt::format(
        "give up that transaction's changes of the table, with UNPREPARE TABLE {0} and PREPARE TABLE {0} AS "
        "OF {1}",
        typed(table.prepared_as), commit_.scn + 1);
  };
  if (!transaction_->begun) {
    return give_up(table, redo_gap(fmt::format("transaction {} changed {}, but began before the first log",
                                               transaction_->xid.text(commit_.big_endian), table.name.text()),
                                   "put the earlier logs into the folder; or " + way_past()));
  }
  if (std::exchange(followed.cells_generation, capture_.generation()) != capture_.generation())
    followed.cells.emplace(table, followed.notes.width);
  Change change;
  try {
    if (row.head.refused) throw_malformed(std::string(row.refusal));
    change = followed.cells->read(row);
  } catch (const Error& error) {
    return give_up(
        table, {Fault::UnsupportedTable,
                fmt::format("{}: Adit cannot capture what the log has at {}, SCN {}: {}", table.name.text(),
                            row.head.address.text(), row.head.scn, error.cause()),
                way_past()});
  }
  if (row.head.time != time_.first) time_ = {row.head.time, wall_clock(row.head.time)};
  change.scn = row.head.scn;
  change.time = std::min(time_.second - commit_.zone, commit_.time);
  open();
  if (followed.cells->had_raw_text()) widen(table, change);
  if (const std::string* column = followed.cells->unlogged_column();
      column != nullptr && !std::exchange(followed.warned_of_logging, true)) {
    log::warn(fmt::format(
        "{}: the log lacks a value of column {}, which is not sent; ORACLE SQL LOGGING prints the cure",
        table.name.text(), *column));
  }
  capture_.add(table, change);
}

void Follower::widen(const Table& table, const Change& change) {
  std::optional<Table> wider;
  for (const std::span<const Cell> row : {change.old_row, change.new_row}) {
    for (size_t place = 0; place < row.size(); ++place) {
      if (row[place].form != Form::RawText || table.columns[place].type.kind == Kind::Any) continue;
      if (!wider) wider = table;
      wider->columns[place].type = {Kind::Any, 0, 0, table.columns[place].type.native};
    }
  }
  if (wider) capture_.reshape(std::move(*wider));
}

void Follower::give_up(const Table& table, const Error& trouble) {
  if (!capture_.draining() && capture_.registry().is_active(table.id)) throw Error(trouble);
  open();
  CaptureState state = table.state;
  state.phase = CaptureState::Phase::Stopped;
  capture_.set_state(table.id, state);
  capture_.note(table.id, "capture stopped: " + trouble.cause(), false);
  log::warn(trouble.cause() + "; its changes from there on are given up");
}

void Follower::store(TableId id, Followed& followed) {
  Table table = *capture_.table(id);
  table.source_notes = followed.stored_notes = followed.notes.encode();
  const bool was_fresh = generation_ == capture_.generation();
  capture_.reshape(std::move(table));
  if (was_fresh) generation_ = capture_.generation();
}

}  // namespace adit::oracle
