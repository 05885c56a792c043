#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apply/target.hpp"
#include "base/error.hpp"
#include "change/change.hpp"

namespace adit {

/// Names one change: its commit SCN and its number within that commit.
using ChangeKey = std::pair<Scn, int64_t>;

/// A change that the target refused, or that does not fit the row in a mirror.
struct Conflict {
  /// 0 until it is recorded.
  int64_t id = 0;
  ChangeKey change;
  TableName table;
  std::string detail;
  /// Empty while it waits.
  std::string resolution;
  /// MISSING, CHANGED, TOO_MANY, DUPLICATE or ERROR.
  std::string kind = "ERROR";
  /// For a mirror: INSERT, UPDATE, DELETE, LOAD, TRUNCATE or DDL. Empty for a stage table.
  std::string operation;
  /// As `row_json` gives them; each is empty where there is no such row.
  std::string stage_row;
  std::string old_row;
  std::string new_row;
  std::string target_row;
};

/// A conflict keeps apply from going past the commit before it. The target's transaction is lost.
struct Halt : Error {
  /// What apply does once it has applied the earlier commits, and recorded the conflict.
  enum class Then { End, Retry, Pause };

  Halt(Conflict its_conflict, TableId its_table, Scn its_commit_before, Then its_then = Then::End)
      : Error(Fault::Refused, its_conflict.detail, ""),
        conflict(std::move(its_conflict)),
        table(its_table),
        commit_before(its_commit_before),
        then(its_then) {}

  /// With the id and resolution that it had when the change was tried, if it was on record.
  Conflict conflict;
  TableId table;
  Scn commit_before;
  Then then;
};

/// A pipeline's rows in `adit_conflicts`.
class Conflicts {
 public:
  Conflicts(Target& target, std::string pipeline) : target_(target), pipeline_(std::move(pipeline)) {}

  /// Those of commits after `scn`, oldest first and without their rows; none if the table does not exist.
  std::vector<Conflict> all(Scn scn = -1);
  /// With its rows.
  std::optional<Conflict> find(int64_t id);

  /// Records it as waiting, under the id that it had before if it has been met before, and returns the id. A
  /// resolution other than the conflict's own has been given meanwhile, and stays. It is a transaction of its
  /// own.
  int64_t record(Conflict conflict);
  /// Within the caller's transaction. Each one that has an id replaces its record; the others get theirs.
  void write(std::span<Conflict> conflicts);
  void resolve(int64_t id, const std::string& resolution);

 private:
  std::vector<Conflict> read(const std::string& condition, bool with_rows);

  Target& target_;
  std::string pipeline_;
};

/// An object from the live columns' names to values as text, in ASCII so that any target can hold it. A value
/// that was not sent is left out.
std::string row_json(const Layout& layout, std::span<const Cell> row);

}  // namespace adit
