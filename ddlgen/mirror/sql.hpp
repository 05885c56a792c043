#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ddlgen/layout.hpp"
#include "ddlgen/mirror/phrases.hpp"
#include "ddlgen/mirror/shape.hpp"

namespace adit::mirror {

/// For each column of a shape, whether it is meant.
using ColumnSet = std::vector<bool>;

/// The statements that carry changes from a work table into a mirror. No value is ever part of one: a row of
/// the work table has a step, which picks it for a statement, a number of copies, an old row and a new row.
class Sql {
 public:
  enum class Side { Old, New };

  /// The shape must outlive it.
  Sql(const Shape& shape, const Dialect& dialect);

  /// Mirrors with the same types share a work table.
  const Layout& work() const { return work_; }
  std::string create_work() const;
  /// For putting new rows straight into the mirror; nothing if the target must first convert or check them.
  std::optional<Layout> direct() const;

  /// Conditions on a row of the mirror and one of the work table.
  std::string has_key(Side side) const;
  std::string equals(Side side, const ColumnSet& columns) const;
  /// The same for all columns, in a form by which the target can join many rows.
  std::string equals_old_row() const;
  std::string is_null(size_t column) const { return own(column) + " IS NULL"; }

  /// Of the joined rows: how many there are.
  std::string count(int64_t step, const std::string& match) const;
  /// For each, which it locks: 1 or 0 for `test`, then the mirror's columns.
  std::string probe(int64_t step, const std::string& match, const std::string& test) const;
  /// For each: 1 if the work table has the greater value in that column, -1 if the mirror has, and 0 if
  /// neither. A NULL gives 2 or -2, for the side that has a value.
  std::string order(int64_t step, const std::string& match, Side side, size_t column) const;

  /// With `unless`, it leaves out the rows that meet that condition.
  std::string insert(int64_t step, const ColumnSet& columns, const std::string& unless = "") const;
  /// `phrase` is `update` or `update_one`. Without columns it sets one to what it is, so that the row
  /// counts as changed; it is empty if no column can be set.
  std::string update(const char* phrase, int64_t step, const std::string& match,
                     const ColumnSet& columns) const;
  /// `phrase` is `delete`, `delete_one` or `delete_copies`.
  std::string remove(const char* phrase, int64_t step, const std::string& match) const;
  std::string empty() const { return phrases_("empty", blanks_); }
  /// Every row, with the columns in the shape's order.
  std::string read() const;

 private:
  std::string own(size_t column) const;
  std::string sent(Side side, size_t column) const;
  std::string collated(Side side, size_t column) const;
  std::string own_columns() const;
  std::string statement(const char* phrase, int64_t step, Blanks blanks) const;

  const Shape& shape_;
  const Dialect& dialect_;
  const Phrases& phrases_;
  Layout work_;
  Blanks blanks_;
};

}  // namespace adit::mirror
