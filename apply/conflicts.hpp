#pragma once

#include <string>
#include <vector>

#include "apply/target.hpp"
#include "change/change.hpp"

namespace adit {

/// Names one change: its commit SCN and its number within that commit.
using ChangeKey = std::pair<Scn, int64_t>;

/// A change that the target refused.
struct Conflict {
  int64_t id = 0;
  ChangeKey change;
  TableName table;
  std::string detail;
  /// Empty while it waits; otherwise RETRY or DISCARD.
  std::string resolution;
};

/// A pipeline's rows in `adit_conflicts`.
class Conflicts {
 public:
  Conflicts(Target& target, std::string pipeline) : target_(target), pipeline_(std::move(pipeline)) {}

  /// Oldest first; none if the table does not exist.
  std::vector<Conflict> all();
  /// Records it as waiting, under the id that it had before if it has been refused before, and returns
  /// the id. `stage_row` is the whole row, from `stage_row_json`. It is a transaction of its own.
  int64_t record(const Conflict& conflict, const std::string& stage_row);
  void resolve(int64_t id, const std::string& resolution);

 private:
  Target& target_;
  std::string pipeline_;
};

/// An object from column names to values as text, in ASCII so that any target can hold it.
std::string stage_row_json(const Layout& layout, std::span<const Cell> row);

}  // namespace adit
