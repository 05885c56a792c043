#pragma once

#include <optional>
#include <span>
#include <vector>

#include "screen/like.hpp"
#include "screen/literal.hpp"
#include "screen/order.hpp"

namespace adit {

enum class Verdict {
  Passes,
  /// The condition is false or, in SQL's logic, unknown.
  Fails,
  /// The outcome depends on a value that the log lacked.
  Undecided,
};

/// A filter's condition, made ready for the rows of one shape of its table.
class RowFilter {
 public:
  /// Throws if the table lacks one of its columns, or their types do not suit it.
  RowFilter(const Filter& filter, const Table& table);

  /// The rows are as in a Change, and have the images that the condition names.
  Verdict test(std::span<const Cell> old_row, std::span<const Cell> new_row);

 private:
  /// SQL's false, unknown and true are 0, 1 and 2. A value that was not sent makes a range of them.
  struct Truth {
    int least;
    int most;
  };

  struct Value {
    /// A column's place in the table; otherwise `literal` holds.
    std::optional<size_t> place;
    Operand::Image image = Operand::Image::Latest;
    Literal literal;
  };

  struct Node {
    Predicate::Test test;
    std::vector<Node> parts;
    /// Of a list, the first is the subject, and the rest are in order and without NULL.
    std::vector<Value> values;
    int orders = 0;
    bool lists_null = false;
    /// Trailing spaces mean nothing, as in a `char(n)`.
    bool padded = false;
    std::optional<LikePattern> pattern;
  };

  class Compiler;

  Truth evaluate(const Node& node);
  Truth evaluate_test(const Node& node);
  bool holds(const Node& node, Cell left, Cell right);
  Cell fetch(const Value& value, const Node& node) const;

  Node root_;
  std::span<const Cell> old_row_;
  std::span<const Cell> new_row_;
  ValueOrder order_;
  std::string text_;
};

}  // namespace adit
