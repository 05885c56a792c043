#pragma once

#include "change/change.hpp"
#include "mine/oracle/redo/row.hpp"
#include "mine/oracle/shape.hpp"

namespace adit::oracle {

/// Turns stored rows into cells, for one definition of a table.
class RowCells {
 public:
  /// `width` is that of the table's notes.
  RowCells(const Table& table, size_t width);

  /// Without SCN and time. It lasts until the next call. Throws for a value that has no exact cell, or a
  /// column that the dictionary does not know.
  Change read(const RowChange& row);

  /// Of the last row: whether it had RawText, and the first column that supplemental logging should have had.
  bool had_raw_text() const { return had_raw_text_; }
  const std::string* unlogged_column() const { return unlogged_column_; }

 private:
  struct Route {
    /// In the definition.
    size_t place = 0;
    std::string name;
    Storage storage;
    ValueReader reader;
    std::string old_bytes;
    std::string new_bytes;
  };

  Cell cell_of(const Route& route, const Stored& stored, Statement statement, std::string& scratch);

  TableId table_;
  size_t width_;
  /// For the columns that the screening needs.
  std::vector<Route> routes_;
  std::vector<Cell> old_row_;
  std::vector<Cell> new_row_;
  bool had_raw_text_ = false;
  const std::string* unlogged_column_ = nullptr;
};

}  // namespace adit::oracle
