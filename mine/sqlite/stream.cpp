#include "mine/sqlite/stream.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include "base/text.hpp"
#include "mine/sqlite/row.hpp"
#include "mine/sqlite/triggers.hpp"
#include "mine/sqlite/watcher.hpp"

namespace adit::sqlite {
namespace {

/// Without WAL a reader keeps writers waiting, so each read and each trim is short.
constexpr int64_t rows_per_read = 2000;
constexpr int64_t rows_per_trim = 10'000;
constexpr Milliseconds trim_period{60'000};
/// A commit becomes visible a moment after its last write to the file, so the looks that follow a write
/// start at this distance and then grow apart.
constexpr Milliseconds shortest_wait{5};

Database open_with_journal(const DatabaseUrl& url, const Names& names) {
  Database database(url);
  if (!Installer(database, names).has_journal())
    throw gap(fmt::format("the journal {} is gone from the source", names.journal));
  return database;
}

class JournalStream : public Stream {
 public:
  JournalStream(const DatabaseUrl& url, Capture& capture, const JournalHold& hold)
      : capture_(capture),
        hold_(hold),
        names_(capture.registry().pipeline),
        database_(open_with_journal(url, names_)),
        watcher_(capture, database_, names_),
        last_id_(database_.prepare("SELECT max(id) FROM " + names_.journal)),
        time_of_(database_.prepare(fmt::format("SELECT at FROM {} WHERE id = ?1", names_.journal))),
        rows_(database_.prepare(
            fmt::format("SELECT * FROM {} WHERE id > ?1 AND id <= ?2 ORDER BY id", names_.journal))),
        watch_(std::filesystem::canonical(url.address).parent_path(),
               std::filesystem::canonical(url.address).filename()),
        read_id_(capture.position().log) {
    check_history();
    trimmed_ = to_integer(database_.query("SELECT min(id) FROM " + names_.journal).at(0).at(0)).value_or(0);
    capture.reach(read_id_);
    watcher_.look();
  }

  bool read(Milliseconds budget) override {
    if (!capture_.in_transaction() && !begin_group()) return true;
    const Clock::time_point deadline = Clock::now() + budget;
    while (read_id_ < group_end_) {
      if (Clock::now() >= deadline) return false;
      read_rows(std::min(group_end_, read_id_ + rows_per_read));
    }
    if (!cut_short_) watcher_.pass_on_drops(group_end_);
    capture_.commit(group_end_, std::to_string(group_time_));
    next_wait_ = shortest_wait;
    return true;
  }

  void wait(Milliseconds timeout) override {
    wait_readable(-1, shortest_wait);
    next_wait_ = watch_.wait(std::min(timeout, next_wait_ - shortest_wait))
                     ? shortest_wait
                     : std::min(timeout, next_wait_ * 2);
  }

  void confirm(bool last) override {
    const std::shared_ptr<const int64_t> held = hold_.lock();
    const int64_t durable = std::min(capture_.durable_log(), held ? *held : INT64_MAX);
    if (durable <= trimmed_ || (!last && durable - trimmed_ < rows_per_trim && !trim_.due())) return;
    try {
      // A long backlog is trimmed over several calls, with room for the application between the steps.
      for (int round = 0; trimmed_ < durable && (round < 20 || (last && !stop_requested())); ++round) {
        if (round > 0) wait_readable(-1, shortest_wait);
        const int64_t end = std::min(durable, trimmed_ + rows_per_trim);
        database_.execute_briefly(fmt::format("DELETE FROM {} WHERE id < {}", names_.journal, end));
        trimmed_ = end;
      }
    } catch (const Error& error) {
      if (error.fault() != Fault::Busy) throw;  // The application comes first; a later round will do.
    }
  }

 private:
  std::optional<int64_t> time_of(int64_t id) {
    if (!time_of_.bind(1, id).step()) return std::nullopt;
    const int64_t time = timestamp_of(sqlite3_column_double(time_of_.handle(), 0));
    time_of_.step();
    return time;
  }

  void check_history() {
    int moved = 0;
    sqlite3_file_control(database_.handle(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    if (moved != 0)
      throw Error(Fault::Unreachable, "the source's file was moved or replaced", "check MINE_DATABASE");
    const std::optional<int64_t> time = time_of(capture_.position().log);
    if (time && std::to_string(*time) == capture_.position().detail) return;
    throw gap(
        fmt::format("the source's journal does not go on from SCN {}, where the trail ends: the source or "
                    "the trail was restored from "
                    "a backup, or the journal was emptied",
                    capture_.position().log));
  }

  int64_t last_id() {
    last_id_.step();
    const int64_t id = last_id_.integer(0);
    last_id_.step();
    return id;
  }

  bool begin_group() {
    check_history();
    // A row's table and shape are known only from a look that follows its commit.
    int64_t last = last_id();
    while (watcher_.look()) last = last_id();
    group_end_ = std::min(last, capture_.barrier().value_or(INT64_MAX));
    cut_short_ = group_end_ < last;
    if (group_end_ <= read_id_) return false;
    capture_.refresh(true);  // A rule that was given before a row was written holds for that row.
    group_time_ = time_of(group_end_).value_or(0);
    capture_.begin({group_end_, group_time_, std::to_string(read_id_ + 1)});
    watcher_.pass_on_shapes();
    return true;
  }

  void read_rows(int64_t end) {
    rows_.bind(1, read_id_).bind(2, end);
    while (rows_.step() && rows_.integer(journal_id) == read_id_ + 1) {
      ++read_id_;
      const char operation = rows_.text(journal_operation).at(0);
      if (operation != 'M') take_row(operation);
    }
    if (read_id_ != end)
      throw gap(fmt::format("row {} of the source's journal has been deleted", read_id_ + 1));
  }

  void take_row(char operation) {
    const CapturedTable* entry = capture_.registry().find(static_cast<TableId>(rows_.integer(journal_table)));
    // Triggers that an interrupted command left behind write rows for no entry.
    if (entry == nullptr || read_id_ <= entry->from || read_id_ > entry->until.value_or(INT64_MAX)) return;
    const Table& table = capture_.admit(entry->table.id);
    if (rows_.integer(journal_last_column) > table.last_column)
      throw Error(Fault::Busy, "the source's schema is still changing", "try again");
    RowImage& image = operation == 'O' ? old_row_ : row_;
    find_journal_places(rows_, table, places_);
    image.read(rows_, places_);
    if (!image.fits(table)) {
      Table wider = table;
      image.widen(wider);
      capture_.reshape(std::move(wider));
    }
    if (operation == 'O') return image.keep();
    Change change{table.id,         Operation::Update,
                  read_id_,         timestamp_of(sqlite3_column_double(rows_.handle(), journal_time)),
                  old_row_.cells(), row_.cells()};
    if (operation == 'I') change = {table.id, Operation::Insert, change.scn, change.time, {}, row_.cells()};
    if (operation == 'D') change = {table.id, Operation::Delete, change.scn, change.time, row_.cells(), {}};
    capture_.add(table, change);
  }

  Capture& capture_;
  const JournalHold& hold_;
  Names names_;
  Database database_;
  Watcher watcher_;
  Statement last_id_;
  Statement time_of_;
  Statement rows_;
  FolderWatch watch_;
  Milliseconds next_wait_ = shortest_wait;

  int64_t read_id_;
  int64_t group_end_ = 0;
  int64_t group_time_ = 0;
  /// The group ends at a load's snapshot, before the journal does.
  bool cut_short_ = false;
  std::vector<int> places_;
  RowImage old_row_;
  RowImage row_;

  /// Rows before this one are gone.
  int64_t trimmed_ = 0;
  Interval trim_{trim_period};
};

}  // namespace

std::unique_ptr<Stream> open_journal(const DatabaseUrl& url, Capture& capture, const JournalHold& hold) {
  return std::make_unique<JournalStream>(url, capture, hold);
}

}  // namespace adit::sqlite
