#pragma once

#include <array>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "change/value.hpp"

namespace adit::binlog {

/// Turns the text of one of a server's character sets into UTF-8, exactly as that server would. Unicode's
/// encodings are worked out here. The others are learnt from the server, as far as the texts need.
class Charset {
 public:
  /// For each byte that may follow `prefix`: the two as UTF-8; empty if they are no character, or one that
  /// Unicode lacks.
  using Teacher = std::function<std::vector<std::string>(std::string_view prefix)>;

  /// `width` is the most bytes of a character.
  Charset(const std::string& name, int width, Teacher teacher);

  int width() const { return width_; }
  bool is_binary() const { return encoding_ == Encoding::Binary; }

  /// Text, which views `bytes` or `scratch`. With a NUL it is RawText; so are the bytes as they came, if they
  /// are not all characters.
  Cell text(std::string_view bytes, std::string& scratch);
  /// The same for a statement, in which strings of bytes may stand: what is no character is left as it is.
  std::string statement(std::string_view bytes);

 private:
  enum class Encoding : uint8_t { Binary, Utf8, Ucs2, Utf16, Utf16Le, Utf32, Learnt };

  struct Entry {
    std::array<char, 4> utf8{};
    /// 0 if there is no such character.
    uint8_t size = 0;
    /// The place of the page for one more byte; 0 until it is needed.
    uint32_t next = 0;
  };
  using Page = std::array<Entry, 256>;

  /// Each appends the first character, and returns how many bytes that took; 0 if there is none.
  size_t append_character(std::string_view bytes, std::string& out);
  size_t append_learnt(std::string_view bytes, std::string& out);
  void learn(std::string_view prefix);

  Encoding encoding_;
  int width_;
  Teacher teacher_;
  std::deque<Page> pages_;
  bool keeps_ascii_ = false;
};

}  // namespace adit::binlog
