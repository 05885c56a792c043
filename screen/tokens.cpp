#include "screen/tokens.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "change/value.hpp"

namespace adit {
namespace {

Error bad_condition(const std::string& cause) {
  return {Fault::Syntax, "in the condition, " + cause,
          "write a condition such as amount > 100 AND region IN ('EU', 'UK'); HELP FILTER has the rest"};
}

bool is_decimal_digit(char c) {
  return c >= '0' && c <= '9';
}

bool continues_word(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$' ||
         static_cast<unsigned char>(c) >= 0x80;
}

/// The quoted text that begins at `start`.
Token quoted_token(Token::Sort sort, std::string_view rest, size_t start) {
  const char mark = rest[start];
  size_t end = start;
  do {
    end = rest.find(mark, end + 1);
    if (end++ == std::string_view::npos) throw bad_condition(fmt::format("a {} quote is not closed", mark));
  } while (end < rest.size() && rest[end] == mark);
  return {sort, replace_all(rest.substr(start + 1, end - start - 2), std::string(2, mark), {&mark, 1}),
          rest.substr(0, end)};
}

Token bytes_token(std::string_view rest) {
  Token token = quoted_token(Token::Sort::Bytes, rest, 1);
  const std::string hex = "\\x" + lower(token.text);
  token.text.clear();
  try {
    append_parsed(token.text, Form::Bytes, hex);
  } catch (const Error&) {
    throw bad_condition(fmt::format("{} is not pairs of hexadecimal digits", cut_to(token.source, 40)));
  }
  return token;
}

Token number_token(std::string_view rest) {
  size_t end = 1;
  while (end < rest.size() && (continues_word(rest[end]) || rest[end] == '.' ||
                               ((rest[end] == '-' || rest[end] == '+') && (rest[end - 1] | 0x20) == 'e'))) {
    ++end;
  }
  const std::string_view source = rest.substr(0, end);
  const std::string_view digits = source.substr(source[0] == '-' || source[0] == '+' ? 1 : 0);
  Token token{Token::Sort::Number,
              fmt::format("{}{}{}", source[0] == '-' ? "-" : "", digits[0] == '.' ? "0" : "", lower(digits)),
              source};
  try {
    std::string value;
    append_parsed(value, Form::Decimal, token.text);
  } catch (const Error&) {
    throw bad_condition(fmt::format("{} is no number, or too large a one", cut_to(source, 40)));
  }
  return token;
}

bool begins_number(std::string_view rest) {
  if (rest.starts_with('-') || rest.starts_with('+')) rest.remove_prefix(1);
  if (rest.starts_with('.')) rest.remove_prefix(1);
  return !rest.empty() && is_decimal_digit(rest[0]);
}

Token first_token(std::string_view rest) {
  if (rest[0] == '\'') return quoted_token(Token::Sort::Text, rest, 0);
  if (rest[0] == '"') return quoted_token(Token::Sort::QuotedName, rest, 0);
  if (rest.starts_with("x'") || rest.starts_with("X'")) return bytes_token(rest);
  if (begins_number(rest)) return number_token(rest);
  const std::string_view word(rest.begin(), std::ranges::find_if_not(rest, continues_word));
  if (!word.empty()) return {Token::Sort::Word, std::string(word), word};
  const std::string_view pair = rest.substr(0, 2);
  const bool is_pair = pair == "<=" || pair == ">=" || pair == "<>" || pair == "!=" || pair == "==";
  const std::string_view mark = rest.substr(0, is_pair ? 2 : 1);
  return {Token::Sort::Mark, std::string(mark), mark};
}

}  // namespace

bool Token::is(std::string_view word) const {
  return (sort == Sort::Word || sort == Sort::Mark) && same_ignoring_case(text, word);
}

Tokens::Tokens(std::string_view text) {
  if (!is_clean_text(text)) throw bad_condition("the text is not UTF-8");
  for (text = trim(text); !text.empty(); text = trim(text.substr(tokens_.back().source.size())))
    tokens_.push_back(first_token(text));
  tokens_.emplace_back();
}

const Token& Tokens::take() {
  const Token& token = tokens_[next_++];
  const bool is_exact = token.sort == Token::Sort::Text || token.sort == Token::Sort::QuotedName;
  spell(token.sort == Token::Sort::Number ? token.text
        : is_exact                        ? std::string(token.source)
                                          : lower(token.source));
  return token;
}

bool Tokens::accept(std::string_view word) {
  if (!next().is(word)) return false;
  ++next_;
  spell(word == "!=" ? "<>" : word == "==" ? "=" : word);
  return true;
}

void Tokens::expect(std::string_view word) {
  if (!accept(word)) throw mistake(word);
}

Error Tokens::mistake(std::string_view expected) const {
  return bad_condition(
      fmt::format("expected {}, but found {}{}", expected, done() ? "the end" : cut_to(next().source, 40),
                  next_ == 0 ? "" : fmt::format(" after {}", cut_to(tokens_[next_ - 1].source, 40))));
}

void Tokens::spell(std::string_view text) {
  const bool joins = spelling_.empty() || text == ")" || text == "," || text == "." ||
                     tokens_[next_ - 2].is("(") || tokens_[next_ - 2].is(".");
  if (!joins) spelling_ += ' ';
  spelling_ += text;
}

}  // namespace adit
