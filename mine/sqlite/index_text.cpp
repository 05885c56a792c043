#include "mine/sqlite/index_text.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"

namespace adit::sqlite {
namespace {

bool is_word_byte(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$' ||
         static_cast<unsigned char>(c) >= 0x80;
}

/// The size of the word, quoted text, comment or single character at the start of `sql`.
size_t token_size(std::string_view sql) {
  const auto through = [&](std::string_view end, size_t from) {
    return std::min(sql.find(end, from), sql.size() - end.size()) + end.size();
  };
  if (sql.starts_with("--")) return through("\n", 2);
  if (sql.starts_with("/*")) return through("*/", 2);
  if (sql[0] == '[') return through("]", 1);
  if (sql[0] == '\'' || sql[0] == '"' || sql[0] == '`') {
    size_t size = through(sql.substr(0, 1), 1);
    while (size < sql.size() && sql[size] == sql[0]) size = through(sql.substr(0, 1), size + 1);
    return size;
  }
  return std::max<size_t>(1, std::ranges::find_if_not(sql, is_word_byte) - sql.begin());
}

using Tokens = std::vector<std::string>;

void drop_trailing_spaces(Tokens& tokens) {
  while (!tokens.empty() && tokens.back() == " ") tokens.pop_back();
}

Tokens split(std::string_view sql) {
  Tokens tokens;
  while (!sql.empty()) {
    const std::string_view token = sql.substr(0, token_size(sql));
    sql.remove_prefix(token.size());
    const auto is_digit = [](std::string_view text) {
      return !text.empty() && text[0] >= '0' && text[0] <= '9';
    };
    if (token == "." && !is_digit(sql) && !tokens.empty() && !is_digit(tokens.back())) {
      drop_trailing_spaces(tokens);
      if (!tokens.empty()) tokens.back() = " ";
    } else {
      tokens.emplace_back(trim(token).empty() || token.starts_with("--") || token.starts_with("/*") ? " "
                                                                                                    : token);
    }
  }
  return tokens;
}

bool expects_operand(const std::string& token) {
  static const std::set<std::string> operators = {"and",  "or",    "not",    "is",     "like",
                                                  "glob", "match", "regexp", "escape", "from"};
  return token.find_first_of("+-*/%|&<>=~") == 0 || operators.contains(lower(token));
}

std::string term_of(Tokens tokens) {
  drop_trailing_spaces(tokens);
  if (!tokens.empty() &&
      (same_ignoring_case(tokens.back(), "ASC") || same_ignoring_case(tokens.back(), "DESC"))) {
    // Either word may also be a column's name. It is an order only after a whole expression.
    Tokens before(tokens.begin(), tokens.end() - 1);
    drop_trailing_spaces(before);
    if (!before.empty() && !expects_operand(before.back())) tokens = std::move(before);
  }
  return std::string(trim(join(tokens, "")));
}

}  // namespace

IndexText parse_index(std::string_view sql) {
  const Tokens tokens = split(sql);
  IndexText text;
  auto token = std::ranges::find(tokens, "(");
  Tokens term;
  for (int depth = 0; token != tokens.end(); ++token) {
    if (*token == "(" && depth++ == 0) continue;
    if (*token == ")") --depth;
    if (depth == 0 || (depth == 1 && *token == ",")) {
      text.terms.push_back(term_of(std::move(term)));
      term.clear();
      if (depth == 0) break;
    } else {
      term.push_back(*token);
    }
  }
  token = std::find_if(token, tokens.end(),
                       [](const std::string& word) { return same_ignoring_case(word, "WHERE"); });
  if (token != tokens.end()) text.condition = trim(join({token + 1, tokens.end()}, ""));
  return text;
}

}  // namespace adit::sqlite
