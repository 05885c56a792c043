#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "change/table.hpp"

/// What the Oracle source keeps in the trail: its position, and notes on each table.
///
/// Reading resumes at the oldest transaction that was open, and passes over every commit up to a mark. A
/// table that has fallen behind, because it waited for a dictionary or was prepared as of an earlier SCN,
/// catches up in a *round*: the log is read again, for the tables of that round only, until the cursor is
/// back at the front.
namespace adit::oracle {

/// The start of a write group. An online log and its archived copy have the same.
struct Place {
  uint32_t sequence = 0;
  uint32_t block = 0;

  auto operator<=>(const Place&) const = default;  // NOLINT(modernize-use-nullptr): it has no pointer
};

/// A point in the order of commits, which SCNs do not give: commits may share one.
struct Mark {
  Place group;
  /// How many of the group's records come up to it.
  uint32_t records = 0;

  auto operator<=>(const Mark&) const = default;  // NOLINT(modernize-use-nullptr): it has no pointer
};

struct Point {
  /// Every commit up to here has been dealt with.
  Mark mark;
  /// Every transaction that was open there begins here or later.
  Place restart;
};

struct Position {
  /// Sequence 0 until a log has been found to begin with.
  Point front;
  Point cursor;
  uint32_t round = 0;
  /// Of the front's log, by which another log with its sequence is told from it; 0 if it is not known.
  int64_t first_scn = 0;
  /// The first and last commit that made a table in a prepared schema which no dictionary has had yet, and
  /// the log that such tables need; 0 if there is none.
  int64_t first_created = 0;
  int64_t last_created = 0;
  uint32_t created_sequence = 0;
  /// Stands for the dictionary file and the tables for which nothing was left to do; 0 if something may be.
  uint64_t reviewed = 0;

  bool has_begun() const { return front.restart.sequence != 0; }
  bool in_round() const { return cursor.mark < front.mark; }

  /// As SourcePosition::detail.
  std::string encode() const;
  static Position decode(const std::string& detail);
};

/// A table whose shape is in doubt. Its changes stay in the logs until a dictionary settles that.
struct Hold {
  /// A dictionary must be of this SCN or later…
  int64_t since = 0;
  /// …and before this one, at which more DDL followed changes that are waiting; 0 if none has.
  int64_t until = 0;
  /// Whether DDL caused it, and not a start before the dictionary's SCN.
  bool by_ddl = false;
  /// Where the first change that is waiting can be found again; sequence 0 if there is none.
  Place restart;
  /// Old and new names of columns, in order.
  std::vector<std::pair<std::string, std::string>> renames;

  bool has_changes() const { return restart.sequence != 0; }
  bool is_settled_by(int64_t dictionary_scn) const {
    return dictionary_scn >= since && (until == 0 || dictionary_scn < until);
  }
};

struct TableNotes {
  /// Of the dictionary that gave its shape.
  int64_t dictionary_scn = 0;
  /// Commits matter from here on. Before its capture begins, they do only for their DDL.
  int64_t watched_from = 0;
  /// The data object ids of it and its partitions.
  std::vector<uint32_t> segments;
  /// How many columns its rows may have, with those that are hidden or unused.
  uint32_t width = 0;
  /// The last round that it was in; 0 until mine has taken it up.
  uint32_t round = 0;
  /// Its commits up to here have been dealt with, wherever the cursor is.
  Mark after;
  std::optional<Hold> hold;

  static TableNotes of(const Table& table);
  /// As Table::source_notes.
  std::string encode() const;
};

/// Why the table's changes wait, with the way out as its cure; nothing if they do not.
std::optional<Error> hold_of(const Table& table);

/// Changes are missing from the logs. No load can make up for them, so the cure is Oracle's own.
Error redo_gap(const std::string& cause, const std::string& cure = "");

}  // namespace adit::oracle
