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
  /// Takes `count` values from column `first` on, and makes the rest of `width` "not sent". The cells
  /// live until the statement steps, or, after `keep`, until the next read.
  void read(const Statement& statement, int first, size_t count, size_t width);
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

}  // namespace adit::sqlite
