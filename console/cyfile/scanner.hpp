#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "config/name.hpp"

namespace adit::cyfile {

/// Whether it is part of a letter of any script, a digit, `_` or `-`.
bool is_word_byte(char c);

/// A file's bytes as UTF-8 with line feeds, whichever way an editor has saved them.
std::string plain_text(std::string_view bytes);

/// Reads the pieces of `cyfile.conf` from plain text. Each call first passes the spaces, line ends and
/// comments before its piece, unless it says otherwise.
class Scanner {
 public:
  /// `file` is for errors; if it is empty, they name no place.
  Scanner(std::string_view text, std::string file) : rest_(text), file_(std::move(file)) {}

  bool done();
  /// Takes the mark if it is next.
  bool accept(char mark);
  /// Takes the word if it is next on this line, in any letter case.
  bool accept_on_line(std::string_view keyword);
  /// Letters, digits, `_` and `-`; empty if something else is next.
  std::string word();
  /// `table` or `schema.table`, each part bare or in double quotes; the whole may be in single quotes.
  Subject table();
  /// From this line: what a pair of quotes holds; or else all up to a comment, a brace that stands alone, or
  /// the next assignment to a key. The flag says whether it was in quotes. Unless it `is_free_text`, any
  /// brace ends it.
  std::pair<std::string, bool> value(const std::function<bool(std::string_view)>& is_key, bool is_free_text);

  /// Names the line of the last piece, or of the next if a call has looked for one.
  Error mistake(const std::string& cause, const std::string& cure) const;

 private:
  void skip_blanks();
  void skip_all();
  std::optional<std::string> quoted();
  Name name();
  Subject dotted_name();

  std::string_view rest_;
  std::string file_;
  size_t line_ = 1;
};

}  // namespace adit::cyfile
