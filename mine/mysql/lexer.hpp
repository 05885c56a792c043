#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace adit::binlog {

/// Bits of sql_mode.
constexpr uint64_t real_as_float_mode = 1;
constexpr uint64_t ansi_quotes_mode = 4;
constexpr uint64_t keeps_zeros_mode = 1 << 19;
constexpr uint64_t no_backslash_mode = 1 << 20;
constexpr uint64_t strict_modes = 3 << 21;

struct Token {
  enum class Sort : uint8_t { End, Word, QuotedName, Text, Number, Bytes, Mark };

  Sort sort = Sort::End;
  /// Without quotes and escapes.
  std::string text;

  bool is_name() const { return sort == Sort::Word || sort == Sort::QuotedName; }
  /// A keyword in any case, or a mark.
  bool is(std::string_view word) const;
  bool is_any(std::initializer_list<std::string_view> words) const;
};

/// Reads SQL in UTF-8, which a server has accepted, so it refuses nothing. A copy reads on by itself.
class Lexer {
 public:
  Lexer(std::string_view text, uint64_t sql_mode) : rest_(text), sql_mode_(sql_mode) { take(); }

  uint64_t sql_mode() const { return sql_mode_; }
  const Token& peek() const { return next_; }
  bool done() const { return next_.sort == Token::Sort::End; }
  Token take();
  /// Takes these keywords or marks, if all come next.
  bool accept(std::string_view word);
  bool accept(std::initializer_list<std::string_view> words);
  /// Takes one token; with an opening parenthesis, all up to its partner.
  void skip();

 private:
  void skip_blanks();
  std::string take_quoted(bool escapes);
  Token take_word();

  std::string_view rest_;
  uint64_t sql_mode_;
  /// Within a comment that the server runs.
  bool in_versioned_ = false;
  Token next_;
};

}  // namespace adit::binlog
