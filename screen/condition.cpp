#include "screen/condition.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "screen/like.hpp"
#include "screen/tokens.hpp"

namespace adit {
namespace {

using Test = Predicate::Test;

constexpr int unequal = Predicate::less | Predicate::greater;
constexpr std::array<std::pair<std::string_view, int>, 8> comparisons = {{
    {"=", Predicate::equal},
    {"==", Predicate::equal},
    {"<>", unequal},
    {"!=", unequal},
    {"<", Predicate::less},
    {"<=", Predicate::less | Predicate::equal},
    {">", Predicate::greater},
    {">=", Predicate::greater | Predicate::equal},
}};

constexpr std::array<std::string_view, 9> reserved_words = {"AND",  "OR",    "NOT",     "IS",    "IN",
                                                            "LIKE", "ILIKE", "BETWEEN", "SELECT"};

Predicate negation(Predicate part, bool negates = true) {
  if (!negates) return part;
  Predicate result{Test::Not};
  result.parts.push_back(std::move(part));
  return result;
}

Predicate comparison(const Operand& left, int orders, const Operand& right) {
  return {.test = Test::Compare, .operands = {left, right}, .orders = orders};
}

Predicate is_null(const Operand& operand) {
  return {.test = Test::IsNull, .operands = {operand}};
}

/// Anything but zero is true, as in SQLite.
Predicate truth_of(const Operand& operand, bool wanted) {
  return comparison(operand, wanted ? unequal : Predicate::equal, {Operand::Sort::Boolean, "f"});
}

Predicate not_distinct(const Operand& a, const Operand& b) {
  const Predicate both_null{Test::And, {is_null(a), is_null(b)}};
  const Predicate same{Test::And,
                       {negation(is_null(a)), negation(is_null(b)), comparison(a, Predicate::equal, b)}};
  return {Test::Or, {both_null, same}};
}

class ConditionParser {
 public:
  explicit ConditionParser(std::string_view text) : tokens_(text) {}

  Condition parse() {
    condition_.root = chain(Test::Or, 0);
    if (!tokens_.done()) throw tokens_.mistake("AND, OR or the end");
    condition_.spelling = tokens_.spelling();
    return std::move(condition_);
  }

 private:
  Predicate chain(Test test, int depth) {
    Predicate result{test};
    do {
      result.parts.push_back(test == Test::Or ? chain(Test::And, depth) : factor(depth));
    } while (tokens_.accept(test == Test::Or ? "OR" : "AND"));
    if (result.parts.size() > 1) return result;
    return std::move(result.parts.front());
  }

  Predicate factor(int depth) {
    if (depth > deepest_nesting) {
      throw Error(Fault::Syntax, fmt::format("the condition is nested more than {} deep", deepest_nesting),
                  "use fewer parentheses and NOTs; IN takes a list of any length");
    }
    if (tokens_.accept("NOT")) return negation(factor(depth + 1));
    if (!tokens_.accept("(")) return test_of(operand());
    Predicate inner = chain(Test::Or, depth + 1);
    tokens_.expect(")");
    return inner;
  }

  Predicate test_of(const Operand& left) {
    for (const auto& [mark, orders] : comparisons) {
      if (!tokens_.accept(mark)) continue;
      if (tokens_.next().is("NULL")) condition_.compares_with_null = true;
      return comparison(left, orders, operand());
    }
    if (tokens_.accept("IS")) {
      const bool negated = tokens_.accept("NOT");
      return negation(after_is(left), negated);
    }
    const bool negated = tokens_.accept("NOT");
    if (tokens_.accept("IN")) return negation(list(left), negated);
    if (tokens_.accept("BETWEEN")) return negation(range(left), negated);
    if (tokens_.accept("LIKE")) return negation(pattern(left, false), negated);
    if (tokens_.accept("ILIKE")) return negation(pattern(left, true), negated);
    const bool stands_alone = left.sort == Operand::Sort::Column || left.sort == Operand::Sort::Boolean;
    if (negated || !stands_alone) throw tokens_.mistake(negated ? "IN, BETWEEN or LIKE" : "a comparison");
    return truth_of(left, true);
  }

  Predicate after_is(const Operand& left) {
    if (tokens_.accept("NULL")) return is_null(left);
    for (const bool truth : {true, false}) {
      if (tokens_.accept(truth ? "TRUE" : "FALSE"))
        return {Test::And, {negation(is_null(left)), truth_of(left, truth)}};
    }
    if (!tokens_.accept("DISTINCT")) throw tokens_.mistake("NULL, TRUE, FALSE or DISTINCT FROM");
    tokens_.expect("FROM");
    return negation(not_distinct(left, operand()));
  }

  Predicate list(const Operand& left) {
    Predicate choices{Test::Or, {{.test = Test::In, .operands = {left}}}};
    tokens_.expect("(");
    do {
      Operand item = operand();
      if (item.sort == Operand::Sort::Column) {
        choices.parts.push_back(comparison(left, Predicate::equal, item));
      } else {
        choices.parts.front().operands.push_back(std::move(item));
      }
    } while (tokens_.accept(","));
    tokens_.expect(")");
    return choices;
  }

  Predicate range(const Operand& left) {
    const Predicate low = comparison(left, Predicate::greater | Predicate::equal, operand());
    tokens_.expect("AND");
    return {Test::And, {low, comparison(left, Predicate::less | Predicate::equal, operand())}};
  }

  Predicate pattern(const Operand& left, bool ignores_case) {
    Predicate like{.test = Test::Like, .operands = {left, {Operand::Sort::Text, text()}}};
    like.ignores_case = ignores_case;
    if (tokens_.accept("ESCAPE")) like.escape = text();
    const LikePattern checked(like.operands[1].text, like.escape, ignores_case);
    return like;
  }

  std::string text() {
    if (tokens_.next().sort != Token::Sort::Text) throw tokens_.mistake("a text in single quotes");
    return tokens_.take().text;
  }

  Operand operand() {
    if (tokens_.accept("NULL")) return {};
    if (tokens_.accept("TRUE")) return {Operand::Sort::Boolean, "t"};
    if (tokens_.accept("FALSE")) return {Operand::Sort::Boolean, "f"};
    // The column says what type a text has, so a type's name before it adds nothing.
    for (const char* type : {"DATE", "TIME", "TIMESTAMP", "TIMESTAMPTZ"}) {
      if (tokens_.next(1).sort == Token::Sort::Text && tokens_.accept(type)) break;
    }
    switch (tokens_.next().sort) {
      case Token::Sort::Number: return {Operand::Sort::Number, tokens_.take().text};
      case Token::Sort::Text: return {Operand::Sort::Text, tokens_.take().text};
      case Token::Sort::Bytes: return {Operand::Sort::Bytes, tokens_.take().text};
      default: return column();
    }
  }

  Operand column() {
    Operand result{.sort = Operand::Sort::Column, .mention = condition_.columns.size()};
    if (tokens_.next(1).is(".")) {
      const bool old = tokens_.accept("OLD");
      if (!old && !tokens_.accept("NEW")) throw tokens_.mistake("OLD or NEW before the dot");
      tokens_.expect(".");
      result.image = old ? Operand::Image::Old : Operand::Image::New;
      (old ? condition_.names_old : condition_.names_new) = true;
    }
    const Token& name = tokens_.next();
    const bool reserved = std::ranges::any_of(reserved_words, [&](auto word) { return name.is(word); });
    if (reserved || (name.sort != Token::Sort::Word && name.sort != Token::Sort::QuotedName))
      throw tokens_.mistake("a column or a value");
    if (tokens_.next(1).is("(")) throw tokens_.mistake("a column or a value, not a function");
    condition_.columns.push_back({name.text, name.sort == Token::Sort::QuotedName});
    tokens_.take();
    return result;
  }

  Tokens tokens_;
  Condition condition_;
};

}  // namespace

Condition parse_condition(std::string_view text) {
  return ConditionParser(text).parse();
}

Condition parse_filter(const std::string& operation, std::string_view text) {
  Condition condition = parse_condition(text);
  if (operation == "ALL" && (condition.names_old || condition.names_new)) {
    throw Error(Fault::BadRule, "an ALL filter is about one row, so it takes neither OLD. nor NEW.",
                "leave them out, or filter UPDATE, which has both");
  }
  if ((operation == "INSERT" && condition.names_old) || (operation == "DELETE" && condition.names_new)) {
    throw Error(Fault::BadRule,
                operation == "INSERT" ? "an insert has no OLD row" : "a delete has no NEW row",
                "name the column alone");
  }
  return condition;
}

}  // namespace adit
