#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "config/name.hpp"

namespace adit {

/// `text` less a byte-order mark at its start.
std::string_view without_mark(std::string_view text);
/// Throws if it is longer than a line may be.
void require_short_line(std::string_view line);

/// A text's lines without their ends, which may be LF, CRLF or CR, and without byte-order marks, which files
/// that were joined have in their middle too.
std::vector<std::string> split_lines(std::string_view text);

/// What a parser may want other than a keyword. Each is also how a message names it.
namespace wanted {
constexpr const char* table = "a table's name";
constexpr const char* column = "a column's name";
constexpr const char* schema = "a schema's name";
constexpr const char* setting = "a setting's name";
constexpr const char* value = "a value";
constexpr const char* apply = "an apply's name";
constexpr const char* path = "the file's path";
}  // namespace wanted

/// One line of the console's language, read word by word. Every mismatch throws a syntax error, and none
/// of them repeats a password.
class Words {
 public:
  explicit Words(std::string_view line);

  bool done() const { return next_ == words_.size(); }
  /// With the spaces before it; empty if the line has none.
  const std::string& comment() const { return comment_; }

  /// Makes the line go on with a word that is yet to be typed. Nothing can take that word, and `wishes` gets
  /// every keyword, and every `what`, that is tried on it.
  void add_unknown_word(std::vector<std::string>& wishes);
  /// Adds to the wishes, for a parser that is about to take the next word as it comes.
  void offer(const std::vector<std::string>& choices) const;

  /// The next word as typed, without taking it; empty if there is none.
  std::string peek() const { return done() ? "" : words_[next_]; }
  /// Takes the next word if it is that keyword.
  bool accept(std::string_view keyword);
  /// Takes one of the keywords, and returns it as it is spelled there.
  std::string choose(const std::vector<std::string>& keywords);
  /// The next word as typed, quotes and all. `what` names it if it is missing.
  std::string raw(std::string_view what);
  /// The next word, or what its quotes hold.
  std::string value(std::string_view what) { return unquote(raw(what)); }
  /// All the rest of the line as typed, in which `#` begins no comment; or, if that is one word in single
  /// quotes, what they hold.
  std::string rest(std::string_view what);
  /// Up to `most` names, with dots between them.
  std::vector<Name> names(std::string_view what, size_t most = 2);
  Subject table();
  Subject schema();
  /// `TABLE name` or `SCHEMA name`; or `ALL` where allowed.
  Subject subject(bool all_allowed);
  /// Throws if words are left.
  void finish() const;

  /// The cure that later errors give: how the command is written.
  void set_usage(std::string usage) { usage_ = std::move(usage); }
  Error mistake(const std::string& cause, const std::string& hint = "") const {
    return {Fault::Syntax, cause, hint + usage_};
  }

  static std::string unquote(const std::string& word);

 private:
  bool at_unknown_word() const { return wishes_ != nullptr && next_ + 1 == words_.size(); }

  std::vector<std::string> words_;
  std::string line_;
  /// Where each word begins in the line.
  std::vector<size_t> starts_;
  size_t next_ = 0;
  std::string comment_;
  std::vector<std::string>* wishes_ = nullptr;
  std::string usage_ = "HELP lists the commands";
};

/// A value as it must be typed for `Words::value` to give it back.
std::string typed_value(const std::string& value);

}  // namespace adit
