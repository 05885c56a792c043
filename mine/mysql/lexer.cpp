#include "mine/mysql/lexer.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace adit::binlog {
namespace {

bool is_sql_digit(char c) {
  return c >= '0' && c <= '9';
}

bool is_name_byte(char c) {
  return is_sql_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || c == '$' ||
         (c & 0x80) != 0;
}

/// Digits of `bits` bits each, filled up to whole bytes at the front.
std::string bytes_of_digits(std::string_view digits, size_t bits) {
  std::string bytes((digits.size() * bits + 7) / 8, '\0');
  size_t place = digits.size() * bits;
  for (const char digit : digits) {
    place -= bits;
    char& byte = bytes[bytes.size() - 1 - place / 8];
    byte = static_cast<char>(byte | ((is_sql_digit(digit) ? digit : digit + 9) & 15) << place % 8);
  }
  return bytes;
}

/// The size of the number at the start of `text`; 0 if there is none.
size_t number_size(std::string_view text) {
  const auto after_digits = [&](size_t at) {
    return std::min(text.find_first_not_of("0123456789", at), text.size());
  };
  size_t end = after_digits(0);
  if (text.substr(end).starts_with('.')) end = after_digits(end + 1);
  if (end == 0 || (end == 1 && text[0] == '.')) return 0;
  if (end + 1 < text.size() && (text[end] | 0x20) == 'e') {
    const size_t digits = end + (text[end + 1] == '-' || text[end + 1] == '+' ? 2 : 1);
    if (after_digits(digits) > digits) end = after_digits(digits);
  }
  return end < text.size() && is_name_byte(text[end]) ? 0 : end;  // A name may begin with digits.
}

}  // namespace

bool Token::is(std::string_view word) const {
  return (sort == Sort::Word || sort == Sort::Mark) && same_ignoring_case(text, word);
}

bool Token::is_any(std::initializer_list<std::string_view> words) const {
  return std::ranges::any_of(words, [&](std::string_view word) { return is(word); });
}

Token Lexer::take() {
  Token taken = std::move(next_);
  skip_blanks();
  if (rest_.empty()) {
    next_ = {};
  } else if (rest_[0] == '`' || (rest_[0] == '"' && (sql_mode_ & ansi_quotes_mode) != 0)) {
    next_ = {Token::Sort::QuotedName, take_quoted(false)};
  } else if (rest_[0] == '\'' || rest_[0] == '"') {
    next_ = {Token::Sort::Text, take_quoted((sql_mode_ & no_backslash_mode) == 0)};
  } else {
    next_ = take_word();
  }
  return taken;
}

Token Lexer::take_word() {
  const auto cut = [&](size_t size) { return std::exchange(rest_, rest_.substr(size)).substr(0, size); };
  if (const size_t size = number_size(rest_); size > 0) return {Token::Sort::Number, std::string(cut(size))};
  if (!is_name_byte(rest_[0])) return {Token::Sort::Mark, std::string(cut(1))};
  const std::string_view word = cut(std::ranges::find_if_not(rest_, is_name_byte) - rest_.begin());
  const auto is_literal = [&](std::string_view prefix, const char* digits) {
    return word.size() > 2 && word.starts_with(prefix) &&
           word.find_first_not_of(digits, 2) == std::string_view::npos;
  };
  if (is_literal("0x", "0123456789abcdefABCDEF"))
    return {Token::Sort::Bytes, bytes_of_digits(word.substr(2), 4)};
  if (is_literal("0b", "01")) return {Token::Sort::Bytes, bytes_of_digits(word.substr(2), 1)};
  const int letter = word.size() == 1 && rest_.starts_with('\'') ? word[0] | 0x20 : 0;
  if (letter == 'x' || letter == 'b')
    return {Token::Sort::Bytes, bytes_of_digits(take_quoted(false), letter == 'x' ? 4 : 1)};
  if (letter == 'n') return {Token::Sort::Text, take_quoted((sql_mode_ & no_backslash_mode) == 0)};
  return {Token::Sort::Word, std::string(word)};
}

std::string Lexer::take_quoted(bool escapes) {
  constexpr std::string_view letters = "0bnrtZ";
  constexpr std::string_view meanings("\0\b\n\r\t\x1a", 6);
  const char quote = rest_[0];
  std::string text;
  size_t at = 1;
  for (; at < rest_.size(); ++at) {
    const bool has_next = at + 1 < rest_.size();
    if (rest_[at] == quote && !(has_next && rest_[++at] == quote)) {
      rest_.remove_prefix(has_next ? at : at + 1);
      return text;
    }
    if (rest_[at] != '\\' || !escapes || !has_next) {
      text += rest_[at];
      continue;
    }
    const char escaped = rest_[++at];
    if (escaped == '%' || escaped == '_') text += '\\';
    const size_t place = letters.find(escaped);
    text += place == std::string_view::npos ? escaped : meanings[place];
  }
  rest_ = {};
  return text;
}

void Lexer::skip_blanks() {
  const auto skip_past = [&](std::string_view end, size_t from) {
    const size_t found = rest_.find(end, from);
    rest_.remove_prefix(found == std::string_view::npos ? rest_.size() : found + end.size());
  };
  const auto is_blank = [](char c) { return static_cast<unsigned char>(c) <= ' '; };
  while (!rest_.empty()) {
    if (is_blank(rest_[0])) {
      rest_.remove_prefix(1);
    } else if (rest_[0] == '#' || (rest_.starts_with("--") && (rest_.size() == 2 || is_blank(rest_[2])))) {
      skip_past("\n", 1);
    } else if (rest_.starts_with("/*!") || rest_.starts_with("/*M!")) {
      // In the log, one that the server did not run has lost its mark.
      skip_past("!", 0);
      for (int digits = 0; digits < 6 && !rest_.empty() && is_sql_digit(rest_[0]); ++digits)
        rest_.remove_prefix(1);
      in_versioned_ = true;
    } else if (rest_.starts_with("/*") || (rest_.starts_with("*/") && std::exchange(in_versioned_, false))) {
      skip_past("*/", rest_[0] == '/' ? 2 : 0);
    } else {
      return;
    }
  }
}

bool Lexer::accept(std::string_view word) {
  if (!next_.is(word)) return false;
  take();
  return true;
}

bool Lexer::accept(std::initializer_list<std::string_view> words) {
  if (!next_.is(*words.begin())) return false;
  Lexer ahead = *this;
  if (!std::ranges::all_of(words, [&](std::string_view word) { return ahead.accept(word); })) return false;
  *this = std::move(ahead);
  return true;
}

void Lexer::skip() {
  int64_t depth = 0;
  do {
    const Token token = take();
    depth += token.is("(") ? 1 : token.is(")") ? -1 : 0;
  } while (depth > 0 && !done());
}

}  // namespace adit::binlog
