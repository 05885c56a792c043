#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/sqlite.hpp"
#include "change/table.hpp"

namespace adit::sqlite {

/// One row of a statement's result as cells, each in the form that it is stored in.
class RowImage {
 public:
  static constexpr int nowhere = -1;

  /// Takes a value from each of those columns, or for `nowhere` "not sent". The cells live until the
  /// statement steps, or, after `keep`, until the next read.
  void read(const Statement& statement, std::span<const int> places);
  void keep();

  std::span<const Cell> cells() const { return cells_; }

  /// Whether each column's kind holds its value: SQLite lets any value into any column.
  bool fits(const Table& table) const;
  /// Widens the columns whose kind does not.
  void widen(Table& table) const;

 private:
  std::vector<Cell> cells_;
  std::vector<Scalar> scalars_;
  std::string kept_;
};

/// Where a row of the journal has each column of the table; nowhere if it lacks it, or mine has no use for
/// it.
void find_journal_places(const Statement& image, const Table& table, std::vector<int>& places);

}  // namespace adit::sqlite
