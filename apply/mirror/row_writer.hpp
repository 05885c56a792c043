#pragma once

#include "apply/mirror/workbench.hpp"

namespace adit::mirror {

/// Why a change does not fit its mirror.
struct Mismatch {
  /// As in a Conflict.
  std::string kind;
  std::string detail;
  /// The mirror's row that is in the way, as a Row of the cells that reading it gives; empty if there is
  /// none.
  std::string target_row;
};

/// Writes one change at a time, having looked at the row that it is about. It defines what a batch must
/// equal.
class RowWriter {
 public:
  /// All three must outlive it.
  RowWriter(Workbench& bench, const Shape& shape, const Sql& sql);

  /// Writes nothing if there is a mismatch. The row that is in the way stays locked.
  std::optional<Mismatch> write(const Held& change);

  /// The rest are about that mismatch. How the source's row compares with the one in the way, as `Sql::order`
  /// says.
  int64_t order(size_t column);
  /// Gives the mirror the change's outcome, whatever it has; for TOO_MANY, in every row with the key. Returns
  /// the cause of a refusal.
  std::optional<std::string> overwrite(const Mismatch& mismatch);

  /// Gives the column's default to the rows that have NULL in it.
  void fill(size_t column);

 private:
  struct Found {
    int64_t rows = 0;
    int64_t equal = 0;
    /// One that is equal, if one is.
    std::string row;
  };

  void take(const Held& change);
  Found probe(const std::string& match, const std::string& test);
  std::optional<Mismatch> check_old_row();
  std::optional<Mismatch> check_new_key(bool& is_there);
  /// Makes the rows that match, or one of them, the change's new row; or deletes them if it has none.
  void replace(const std::string& match, bool only_one, bool every_column);
  void insert();
  std::string other_with_new_key() const;

  Workbench& bench_;
  const Shape& shape_;
  const Sql& sql_;
  Held change_;
  int64_t step_ = 0;
  /// Whether the row in the way has the new row's key, rather than the old one's.
  bool is_duplicate_ = false;
  std::vector<Cell> old_;
  std::vector<Cell> new_;
  ColumnSet old_sent_;
  ColumnSet new_sent_;
  /// The new row, with a column's default for each value that was not sent.
  std::string filled_;
};

}  // namespace adit::mirror
