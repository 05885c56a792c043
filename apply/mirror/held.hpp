#pragma once

#include <span>
#include <string>
#include <vector>

#include "apply/conflicts.hpp"
#include "ddlgen/mirror/shape.hpp"

namespace adit::mirror {

/// A row's cells in the order of a shape, as flat bytes that are equal only if the rows are. So the key is a
/// prefix. Empty if there is no row.
using Row = std::string_view;

/// Appends the cells that `shape` takes from a source's row. False if one of them was not sent.
bool append_row(std::string& out, std::span<const Cell> source_row, const Shape& shape);
/// Fills `cells`, which view the row; with NULL if there is no row.
void read_row(Row row, std::span<Cell> cells);
void append_cell(std::string& out, Cell cell);
/// Whether each of its `count` values was sent. So it is if there is no row.
bool is_whole(Row row, size_t count);
/// The row's first `count` cells.
Row prefix_of(Row row, size_t count);

/// A change on its way into a mirror. Its rows belong to whoever handed it out.
struct Held {
  ChangeKey key;
  /// The commit before its own.
  Scn commit_before = 0;
  Operation operation = Operation::Insert;
  /// It cannot be part of a batch.
  bool alone = false;
  Row old_row;
  Row new_row;
};

/// One mirror's changes that wait to be written, in order.
class HeldChanges {
 public:
  /// Takes the rows from `change`, and the rest from `held`. Returns the memory that this takes.
  size_t add(Held held, const Change& change, const Shape& shape);
  /// They live until the next call of another method.
  std::span<const Held> all();
  /// Gives the memory back too, since each of a thousand tables may have its turn.
  void clear() { *this = HeldChanges(); }

  size_t size() const { return bytes_.size() + changes_.size() * sizeof(Held); }

 private:
  std::vector<Held> changes_;
  /// Of each change's two rows, which follow each other in `bytes_`.
  std::vector<std::pair<size_t, size_t>> sizes_;
  std::string bytes_;
};

}  // namespace adit::mirror
