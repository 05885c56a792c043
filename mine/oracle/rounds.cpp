#include "mine/oracle/rounds.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/checksum.hpp"
#include "base/log.hpp"
#include "change/calendar.hpp"

namespace adit::oracle {
namespace {

/// Without a statement to say so, a new name in an old column's place is taken for that column's, so that its
/// exclusion holds.
std::vector<std::pair<std::string, std::string>> renames_by_place(const Table& before, const Table& after) {
  const auto lacks = [](const Table& table, const Column& column) {
    return std::ranges::count(table.columns, column.name, &Column::name) == 0;
  };
  std::vector<std::pair<std::string, std::string>> renames;
  for (const Column& old : before.columns) {
    if (!lacks(after, old)) continue;
    for (const Column& column : after.columns) {
      if (Storage::of(column).segment == Storage::of(old).segment && lacks(before, column))
        renames.emplace_back(old.name, column.name);
    }
  }
  return renames;
}

}  // namespace

uint64_t review_key(const DatabaseUrl& url, const Registry& registry) {
  uint64_t key = checksum(file_stamp(url.dictionary), registry.tables.size());
  for (const auto& [name, prepared] : registry.scope) key = checksum(name.text(), key + (prepared ? 1 : 0));
  return key | 1;
}

Rounds::Rounds(DatabaseUrl url, Dictionary dictionary, Capture& capture, Position& position,
               Follower& follower, LogReader& logs)
    : url_(std::move(url)),
      dictionary_(std::move(dictionary)),
      capture_(capture),
      position_(position),
      follower_(follower),
      logs_(logs) {}

bool Rounds::review(int64_t goal) {
  const uint64_t key = review_key(url_, capture_.registry());
  admit_tables();
  follower_.refresh();
  bool moved = !position_.has_begun() && begin(goal);
  const auto is_in_round = [&](const auto& entry) { return entry.second.notes.round == position_.round; };
  if (position_.in_round() && std::ranges::none_of(follower_.tables(), is_in_round)) {
    position_.cursor = position_.front;
    moved = true;
  }
  if (position_.has_begun() && !position_.in_round()) {
    read_dictionary();
    adopt_unseen_changes();
    if (begin_round() || (take_in_newcomers() && begin_round())) moved = true;
  }
  position_.reviewed = position_.in_round() || moved ? 0 : key;
  return moved;
}

void Rounds::admit_tables() {
  // DDL matters before a table's changes do. One that has been dropped ends just past the position.
  for (const CapturedTable& entry : capture_.registry().tables) {
    if (entry.active() || *entry.until > capture_.position().log + 1) capture_.admit(entry.table.id);
  }
}

bool Rounds::begin(int64_t goal) {
  std::optional<int64_t> first;
  for (const auto& entry : follower_.tables()) {
    const int64_t from = entry.second.notes.watched_from;
    first = std::min(from, first.value_or(from));
  }
  const int64_t scn = first.value_or(capture_.position().log);
  const std::optional<Place> place = logs_.locate(scn, goal > scn);
  if (place) position_.front = position_.cursor = {{*place}, *place};
  if (!place) capture_.reach(scn);
  return place.has_value();
}

void Rounds::read_dictionary() {
  if (std::exchange(dictionary_stamp_, file_stamp(url_.dictionary)) == dictionary_stamp_) return;
  try {
    Dictionary newer = Dictionary::load(url_.dictionary);
    if (newer.identity() != dictionary_.identity())
      throw Error(Fault::Identity, "MINE_DICTIONARY is of another database or incarnation now",
                  "put the right one back");
    dictionary_ = std::move(newer);
  } catch (const Error& error) {
    log::warn(fmt::format("mine goes on with the dictionary of SCN {}: {}; {}", dictionary_.scn,
                          error.cause(), error.cure()));
  }
}

std::optional<Table> Rounds::released(const Table& table, const TableNotes& notes) {
  if (!notes.hold || !notes.hold->is_settled_by(dictionary_.scn) || !is_past_dictionary())
    return std::nullopt;
  const DictionaryTable* known = dictionary_.find(table.object);
  const std::string obstacle = known == nullptr ? "is not in it" : listed(*known).obstacle;
  if (!obstacle.empty()) {
    warn_once(fmt::format("the dictionary of SCN {} does not release {}, which {}", dictionary_.scn,
                          table.name.text(), obstacle));
    return std::nullopt;
  }
  if (notes.hold->by_ddl) {
    for (const std::string& doubt : doubts_about(*known, dictionary_)) warn_once(doubt);
    log::info(fmt::format("{} goes on, with the dictionary of SCN {}", table.name.text(), dictionary_.scn));
  }
  return succeeded_by(table, shape_of(*known, dictionary_), notes.hold->renames);
}

/// Oracle may add a partition without DDL, and a DDL record may not have been recognised.
void Rounds::adopt_unseen_changes() {
  if (!is_past_dictionary() || std::exchange(compared_, dictionary_.scn) == dictionary_.scn) return;
  for (const auto& [id, followed] : follower_.tables()) {
    const Table& table = *capture_.table(id);
    const DictionaryTable* known = dictionary_.find(table.object);
    TableNotes notes = followed.notes;
    if (known == nullptr || notes.hold || notes.round == 0 || notes.dictionary_scn >= dictionary_.scn)
      continue;
    const Table found = shape_of(*known, dictionary_);
    Table shape = capture_.screened(succeeded_by(table, found, renames_by_place(table, found)));
    const TableNotes newer = TableNotes::of(found);
    if (shape.columns == table.columns && shape.parts == table.parts && newer.width == notes.width &&
        newer.segments == notes.segments) {
      continue;
    }
    const std::string event = fmt::format(
        "the dictionaries of SCN {} and {} differ, but the log showed no DDL, so changes may be missing or "
        "misread",
        std::exchange(notes.dictionary_scn, dictionary_.scn), dictionary_.scn);
    notes.width = newer.width;
    notes.segments = newer.segments;
    shape.source_notes = notes.encode();
    if (!capture_.in_transaction()) capture_.begin({0, timestamp_now()});
    capture_.reshape(std::move(shape));
    capture_.note(id, event, true);
  }
  if (capture_.in_transaction()) capture_.commit(capture_.position().log, position_.encode());
  follower_.refresh();
}

bool Rounds::begin_round() {
  std::vector<Table> tables;
  Place restart = position_.front.restart;
  int64_t earliest = std::numeric_limits<int64_t>::max();
  for (const auto& [id, followed] : follower_.tables()) {
    TableNotes notes = followed.notes;
    if (notes.round == 0) {
      tables.push_back(*capture_.table(id));
      earliest = std::min(earliest, notes.watched_from);
    } else if (std::optional<Table> shape = released(*capture_.table(id), notes)) {
      tables.push_back(std::move(*shape));
      notes = TableNotes::of(tables.back());
      notes.watched_from = followed.notes.watched_from;
      const Hold& hold = *followed.notes.hold;
      notes.after = hold.has_changes() ? followed.notes.after : position_.front.mark;
      if (hold.has_changes()) restart = std::min(restart, hold.restart);
    } else {
      continue;
    }
    notes.round = position_.round + 1;
    tables.back().source_notes = notes.encode();
  }
  if (tables.empty()) return false;
  const bool is_past = earliest < capture_.position().log;
  if (is_past || logs_.folder().containing(earliest) != nullptr)
    restart = std::min(restart, logs_.locate(earliest, is_past).value_or(restart));
  ++position_.round;
  position_.cursor = {{restart}, restart};
  position_.reviewed = 0;
  // It takes the least commit SCN that is free, so that the commits which follow can keep their own.
  capture_.begin({0, timestamp_now()});
  for (Table& table : tables) capture_.reshape(std::move(table));
  capture_.commit(capture_.position().log, position_.encode());
  follower_.refresh();
  return true;
}

bool Rounds::take_in_newcomers() {
  const uint64_t key = review_key(url_, capture_.registry());
  if (capture_.draining() || !is_past_dictionary() || std::exchange(searched_, key) == key) return false;
  const bool has_created = position_.first_created != 0 && position_.first_created <= dictionary_.scn;
  int64_t from = has_created ? position_.first_created : dictionary_.scn;
  if (!has_created && logs_.folder().containing(from) == nullptr) from = capture_.position().log;
  const size_t before = capture_.registry().tables.size();
  for (const auto& [object, table] : dictionary_.tables) {
    const auto has_had_it = [&, id = object](const CapturedTable& entry) {
      return entry.table.object == id && entry.until.value_or(dictionary_.scn + 1) > dictionary_.scn;
    };
    if (capture_.registry().in_scope(table.name) &&
        std::ranges::none_of(capture_.registry().tables, has_had_it) && capture_.is_newcomer(listed(table))) {
      take_in(table, from);
    }
  }
  if (has_created)
    position_.first_created = position_.last_created > dictionary_.scn ? dictionary_.scn + 1 : 0;
  admit_tables();
  follower_.refresh();
  return capture_.registry().tables.size() > before;
}

void Rounds::take_in(const DictionaryTable& table, int64_t from) {
  if (const CapturedTable* earlier = capture_.registry().latest(table.name); earlier != nullptr) {
    if (earlier->table.object == table.object) from = std::max(from, earlier->until.value_or(0));
    if (const Table* named = earlier->active() ? capture_.table(earlier->table.id) : nullptr) {
      capture_.sync(true);
      capture_.begin({0, timestamp_now()});
      if (const std::optional<Hold> hold = TableNotes::of(*named).hold; hold && hold->has_changes())
        capture_.note(named->id, "its changes that waited for a dictionary are given up", true);
      capture_.let_go(named->id, capture_.position().log,
                      "capture ended, because another table has taken its name");
      capture_.commit(capture_.position().log, position_.encode());
    }
  }
  Table shape = capture_.with_rules(shape_of(table, dictionary_));
  watch_from(shape, from);
  capture_.change_registry([&](Registry& registry) {
    if (!registry.captures(table.object)) registry.add(shape, from, false);
  });
  log::info(fmt::format("{} is taken in from SCN {}", table.name.text(), from));
  for (const std::string& doubt : doubts_about(table, dictionary_)) warn_once(doubt);
}

void Rounds::warn_of_holds() {
  if (std::exchange(warned_generation_, capture_.generation()) == capture_.generation()) return;
  for (const auto& [id, followed] : follower_.tables()) {
    const Table* table = followed.notes.hold ? capture_.table(id) : nullptr;
    if (table == nullptr) continue;
    const Error hold = *hold_of(*table);
    warn_once(fmt::format("{}: {}; {}", table->name.text(), hold.cause(), hold.cure()));
  }
}

void Rounds::warn_once(const std::string& message) {
  if (warned_.insert(message).second) log::warn(message);
}

}  // namespace adit::oracle
