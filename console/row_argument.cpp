#include "console/row_argument.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "console/words.hpp"
#include "ddlgen/stored_value.hpp"
#include "screen/literal.hpp"

namespace adit {
namespace {

/// A longer bound is a varchar's.
constexpr int most_padding = 64;

Error bad_row(const std::string& cause) {
  return {Fault::Syntax, cause, "write the key's values, as in 42 or 7, 'north'; or columns, as in id=7"};
}

/// Words, commas and equals signs. A word keeps its quotes.
std::vector<std::string> row_tokens(const std::string& argument) {
  std::vector<std::string> tokens(1);
  char quote = 0;
  for (const char letter : argument) {
    if (letter == quote) {
      quote = 0;
    } else if (quote == 0 && (letter == '\'' || letter == '"')) {
      quote = letter;
    } else if (quote == 0 && (letter == ' ' || letter == ',' || letter == '=')) {
      tokens.insert(tokens.end(), {letter == ' ' ? "" : std::string(1, letter), ""});
      continue;
    }
    tokens.back() += letter;
  }
  std::erase(tokens, "");
  return tokens;
}

/// As `numeric(p, s)` and `char(n)` hold it, which matters where they have become text.
std::string padded(std::string text, const Type& type) {
  if (type.kind == Kind::Text) {
    const auto letters = std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
    return text.append(type.length > letters && type.length <= most_padding ? type.length - letters : 0, ' ');
  }
  if (type.kind != Kind::Decimal || type.scale <= 0) return text;
  if (text.find('.') == std::string::npos) text += '.';
  const auto places = static_cast<int>(text.size() - text.find('.') - 1);
  return text.append(std::max(type.scale - places, 0), '0');
}

std::vector<std::string> literals_for(const TypedValue& value, const RowColumn& column,
                                      const Dialect& dialect) {
  if (!value.quoted && same_ignoring_case(value.text, "NULL")) return {};
  const std::string text = enquote(value.text, '\'');
  if (family_of(column.type) == Family::Opaque) return {text};
  const Literal literal({.sort = Operand::Sort::Text, .text = value.text},
                        {.name = column.source_name, .type = column.type}, true);
  // A column without a type may hold the number or the text.
  if (column.type.kind == Kind::Any && dialect.has_storage_classes && !value.quoted && to_integer(value.text))
    return {value.text, text};
  try {
    std::vector<std::string> literals = {
        sql_literal(literal.beside(form_of(column.type.kind)), column.type, dialect)};
    if (const std::string full = padded(value.text, column.type);
        dialect.has_storage_classes && full != value.text)
      literals.push_back(enquote(full, '\''));
    return literals;
  } catch (const Error&) {
    throw Error(Fault::BadRule,
                fmt::format("{}, {}, cannot hold {}", column.source_name, type_phrase(column.type), text),
                "check the value");
  }
}

const RowColumn& column_named(const Name& name, const std::vector<RowColumn>& columns,
                              const std::string& table) {
  auto found = std::ranges::find(columns, name.text, &RowColumn::source_name);
  const auto matches = [&](const RowColumn& column) { return name.matches(column.source_name); };
  if (found == columns.end() && std::ranges::count_if(columns, matches) == 1)
    found = std::ranges::find_if(columns, matches);
  if (found != columns.end()) return *found;
  throw Error(Fault::UnknownTable,
              fmt::format("the stage table of {} has not exactly one column {}", table, name.text),
              "adit_columns lists its columns");
}

}  // namespace

std::vector<TypedValue> parse_row_argument(const std::string& argument) {
  const std::vector<std::string> tokens = row_tokens(argument);
  std::vector<TypedValue> values;
  const auto word_at = [&](size_t index) -> const std::string& {
    if (index >= tokens.size() || tokens[index] == "," || tokens[index] == "=")
      throw bad_row("a value is missing");
    return tokens[index];
  };
  for (size_t next = 0; next < tokens.size() || values.empty(); ++next) {
    if (!values.empty() && tokens[next] == ",") ++next;
    TypedValue& value = values.emplace_back();
    if (next + 1 < tokens.size() && tokens[next + 1] == "=") {
      value.column = {Words::unquote(word_at(next)), tokens[next][0] == '"'};
      next += 2;
    }
    value.text = Words::unquote(word_at(next));
    value.quoted = value.text != tokens[next];
    if (value.column.empty() != values.front().column.empty())
      throw bad_row("only some values have a column");
  }
  return values;
}

std::vector<etl::SoughtValue> sought_values(const std::vector<TypedValue>& values, const etl::Stage& stage) {
  const RowShape shape(stage.layout, *stage.dialect);
  const std::string table = stage.layout.prepared_as.text();
  std::vector<RowColumn> key = shape.columns;
  const auto is_other = [&](const RowColumn& column) { return !stage.layout.columns[column.index].key; };
  const bool has_key = !stage.layout.key_is_excluded && !std::ranges::all_of(key, is_other);
  if (has_key) std::erase_if(key, is_other);
  if (values.front().column.empty() && values.size() != key.size()) {
    std::vector<std::string> names;
    names.reserve(key.size());
    for (const RowColumn& column : key) names.push_back(column.source_name);
    throw Error(Fault::BadRule,
                has_key ? fmt::format("the key of {} is ({})", table, join(names, ", "))
                        : fmt::format("{} has no key, or a column of it is excluded", table),
                has_key ? "give a value for each column, with commas between them"
                        : "name the columns that tell the row, as in " + names.front() + "=7");
  }
  std::vector<etl::SoughtValue> sought;
  for (const TypedValue& value : values) {
    const RowColumn& column =
        value.column.empty() ? key[sought.size()] : column_named(value.column, shape.columns, table);
    sought.push_back({column, literals_for(value, column, *stage.dialect)});
  }
  return sought;
}

}  // namespace adit
