#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/name.hpp"

/// The language of FILTER conditions, as far as it can be read without a table. docs/filters.md has it.
namespace adit {

struct Operand {
  enum class Sort { Column, Null, Boolean, Number, Text, Bytes };
  /// Without OLD. or NEW., a column is the new row's if the change has one.
  enum class Image { Latest, Old, New };

  Sort sort = Sort::Null;
  /// A boolean's `t` or `f`, a number in plain or exponent notation, or the content of a text or of bytes.
  std::string text;
  /// A column's place in Condition::columns.
  size_t mention = 0;
  Image image = Image::Latest;
};

/// Every other form of the language is spelled out in these.
struct Predicate {
  enum class Test {
    Or,
    And,
    Not,
    /// True if the first operand stands to the second in one of the `orders`.
    Compare,
    IsNull,
    /// All operands but the first are literals.
    In,
    /// The second operand is the pattern.
    Like,
  };
  static constexpr int less = 1;
  static constexpr int equal = 2;
  static constexpr int greater = 4;

  Test test = Test::Or;
  std::vector<Predicate> parts;
  std::vector<Operand> operands;
  int orders = 0;
  bool ignores_case = false;
  std::optional<std::string> escape;
};

struct Condition {
  Predicate root;
  /// One for each mention, in order.
  std::vector<Name> columns;
  bool names_old = false;
  bool names_new = false;
  /// As in `x = NULL`, which is never true.
  bool compares_with_null = false;
  /// The same for texts that differ only in spaces and in the case of keywords and unquoted names.
  std::string spelling;
};

/// Of parentheses and NOT together.
constexpr int deepest_nesting = 64;

/// Throws a syntax error that says where.
Condition parse_condition(std::string_view text);

/// The same, for a filter on ALL, INSERT, UPDATE or DELETE, which must have the images that it names.
Condition parse_filter(const std::string& operation, std::string_view text);

}  // namespace adit
