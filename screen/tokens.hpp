#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace adit {

struct Token {
  enum class Sort { End, Word, QuotedName, Number, Text, Bytes, Mark };

  Sort sort = Sort::End;
  /// Without quotes. A number has a digit before its point, and no plus before it.
  std::string text;
  /// As typed.
  std::string_view source;

  /// Whether it is that keyword or mark.
  bool is(std::string_view word) const;
};

/// A condition's text, read token by token. The text must outlive it.
class Tokens {
 public:
  /// Throws on what is no token.
  explicit Tokens(std::string_view text);

  bool done() const { return next().sort == Token::Sort::End; }
  const Token& next(size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }

  /// Takes the next token as a name or a value.
  const Token& take();
  /// Takes the next token if it is that keyword or mark.
  bool accept(std::string_view word);
  void expect(std::string_view word);
  /// For a next token that is not what was `expected`.
  Error mistake(std::string_view expected) const;

  /// What has been taken, with single spaces, keywords in upper case and unquoted names in lower.
  const std::string& spelling() const { return spelling_; }

 private:
  void spell(std::string_view text);

  std::vector<Token> tokens_;
  size_t next_ = 0;
  std::string spelling_;
};

}  // namespace adit
