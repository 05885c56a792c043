#include "screen/row_filter.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace adit {
namespace {

constexpr int sql_false = 0;
constexpr int sql_unknown = 1;
constexpr int sql_true = 2;

std::string_view unpadded(std::string_view text) {
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

bool is_padded(const Type& type) {
  return type.native.starts_with("character(") || type.native == "bpchar";
}

/// What a literal is compared as where no column says.
Column column_for(const Operand& literal) {
  const Kind kind = literal.sort == Operand::Sort::Number    ? Kind::Decimal
                    : literal.sort == Operand::Sort::Boolean ? Kind::Boolean
                    : literal.sort == Operand::Sort::Text    ? Kind::Text
                                                             : Kind::Any;
  return {.name = "a literal", .type = {kind}};
}

}  // namespace

class RowFilter::Compiler {
 public:
  Compiler(const Filter& filter, const Table& table) : filter_(filter), table_(table) {}

  Node compile() {
    const Condition condition = parse_condition(filter_.condition);
    for (const Name& name : condition.columns) {
      const size_t mention = columns_.size();
      columns_.push_back(mention < filter_.columns.size() ? table_.column(filter_.columns[mention].id)
                                                          : nullptr);
      if (columns_.back() != nullptr) continue;
      throw Error(Fault::BadRule, "the table does not have its column " + name.text, "change the filter");
    }
    return node_of(condition.root);
  }

 private:
  Node node_of(const Predicate& predicate) {
    Node node{.test = predicate.test, .orders = predicate.orders};
    for (const Predicate& part : predicate.parts) node.parts.push_back(node_of(part));
    if (predicate.operands.empty()) return node;

    const auto first_column = std::ranges::find(predicate.operands, Operand::Sort::Column, &Operand::sort);
    const Column subject = first_column != predicate.operands.end() ? *columns_[first_column->mention]
                                                                    : column_for(predicate.operands.front());
    if (predicate.test == Predicate::Test::Like) {
      require_text(subject);
      node.pattern.emplace(predicate.operands[1].text, predicate.escape, predicate.ignores_case);
      node.values.push_back(value_of(predicate.operands[0], subject, node));
      return node;
    }
    node.padded = is_padded(subject.type);
    for (const Operand& operand : predicate.operands) node.values.push_back(value_of(operand, subject, node));
    if (predicate.test == Predicate::Test::In) sort_list(node);
    return node;
  }

  Value value_of(Operand operand, const Column& subject, const Node& node) {
    if (operand.sort != Operand::Sort::Column) {
      if (node.padded) operand.text = unpadded(operand.text);
      return {.literal = Literal(operand, subject, table_.engine == "sqlite")};
    }
    const Column& column = *columns_[operand.mention];
    if (!node.values.empty()) require_comparable(subject, column, node.orders);
    return {static_cast<size_t>(&column - table_.columns.data()), operand.image};
  }

  static void require_text(const Column& column) {
    const Family family = family_of(column.type);
    if (family == Family::Text || family == Family::Opaque || family == Family::Any) return;
    throw Error(Fault::BadRule,
                fmt::format("LIKE matches text, and {} is {}", column.name, type_phrase(column.type)),
                "compare it with =, < or BETWEEN");
  }

  static void require_comparable(const Column& a, const Column& b, int orders) {
    const Family family = family_of(a.type);
    const Family other = family_of(b.type);
    const bool asks_order = ((orders & Predicate::less) != 0) != ((orders & Predicate::greater) != 0);
    if (family == Family::Any || other == Family::Any ||
        (family == other && (family != Family::Opaque || (!asks_order && a.type == b.type)))) {
      return;
    }
    throw Error(Fault::BadRule,
                fmt::format("{}, {}, cannot be compared in that way with {}, {}", a.name, type_phrase(a.type),
                            b.name, type_phrase(b.type)),
                "compare columns of one type, and only numbers, text, bytes and times by order");
  }

  static void sort_list(Node& node) {
    const auto nulls = std::partition(node.values.begin() + 1, node.values.end(),
                                      [](const Value& value) { return value.literal.cell().has_value(); });
    node.lists_null = nulls != node.values.end();
    node.values.erase(nulls, node.values.end());
    ValueOrder order;
    std::sort(node.values.begin() + 1, node.values.end(), [&](const Value& a, const Value& b) {
      return std::is_lt(order.compare(a.literal.cell(), b.literal.cell()));
    });
  }

  const Filter& filter_;
  const Table& table_;
  /// For each mention.
  std::vector<const Column*> columns_;
};

RowFilter::RowFilter(const Filter& filter, const Table& table) : root_(Compiler(filter, table).compile()) {}

Verdict RowFilter::test(std::span<const Cell> old_row, std::span<const Cell> new_row) {
  old_row_ = old_row;
  new_row_ = new_row;
  const Truth truth = evaluate(root_);
  return truth.least == sql_true  ? Verdict::Passes
         : truth.most == sql_true ? Verdict::Undecided
                                  : Verdict::Fails;
}

RowFilter::Truth RowFilter::evaluate(const Node& node) {
  if (node.parts.empty()) return evaluate_test(node);
  Truth truth = evaluate(node.parts.front());
  if (node.test == Predicate::Test::Not) return {sql_true - truth.most, sql_true - truth.least};
  const bool any = node.test == Predicate::Test::Or;
  for (auto part = node.parts.begin() + 1; part != node.parts.end(); ++part) {
    if (any ? truth.least == sql_true : truth.most == sql_false) break;
    const Truth next = evaluate(*part);
    truth = any ? Truth{std::max(truth.least, next.least), std::max(truth.most, next.most)}
                : Truth{std::min(truth.least, next.least), std::min(truth.most, next.most)};
  }
  return truth;
}

RowFilter::Truth RowFilter::evaluate_test(const Node& node) {
  const auto exactly = [](int truth) { return Truth{truth, truth}; };
  const Cell left = fetch(node.values[0], node);
  const Cell right = node.test == Predicate::Test::Compare ? fetch(node.values[1], node) : left;
  if (left.form == Form::Null || right.form == Form::Null) {
    if (node.test == Predicate::Test::IsNull) return exactly(sql_true);
    // A list may be left without literals, and nothing is in an empty list.
    const bool empty_list = node.test == Predicate::Test::In && node.values.size() == 1 && !node.lists_null;
    return exactly(empty_list ? sql_false : sql_unknown);
  }
  if (!left.has_value() || !right.has_value()) return {sql_false, sql_true};
  return exactly(holds(node, left, right) ? sql_true : node.lists_null ? sql_unknown : sql_false);
}

bool RowFilter::holds(const Node& node, Cell left, Cell right) {
  if (node.test == Predicate::Test::IsNull) return false;
  if (node.pattern) {
    if (!is_numeric(left.form)) return node.pattern->matches(left.bytes);
    text_.clear();
    append_text(text_, left);
    return node.pattern->matches(text_);
  }
  if (node.test == Predicate::Test::In) {
    const auto order_of = [&](const Value& item) {
      return order_.compare(item.literal.beside(left.form), left);
    };
    const auto found = std::partition_point(node.values.begin() + 1, node.values.end(),
                                            [&](const Value& item) { return std::is_lt(order_of(item)); });
    return found != node.values.end() && std::is_eq(order_of(*found));
  }
  if (!node.values[1].place) {
    right = node.values[1].literal.beside(left.form);
  } else if (!node.values[0].place) {
    left = node.values[0].literal.beside(right.form);
  }
  const std::weak_ordering order = order_.compare(left, right);
  return (node.orders & (std::is_lt(order)   ? Predicate::less
                         : std::is_gt(order) ? Predicate::greater
                                             : Predicate::equal)) != 0;
}

Cell RowFilter::fetch(const Value& value, const Node& node) const {
  if (!value.place) return value.literal.cell();
  Cell cell = (value.image == Operand::Image::Old || new_row_.empty() ? old_row_ : new_row_)[*value.place];
  if (node.padded) cell.bytes = unpadded(cell.bytes);
  return cell;
}

}  // namespace adit
