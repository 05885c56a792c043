#include "ddlgen/spelling.hpp"

#include <algorithm>
#include <locale>

#include "base/text.hpp"

namespace adit {
namespace {

using Letters = Dialect::ForeignLetters;

bool is_ascii_byte(char byte) {
  return static_cast<unsigned char>(byte) < 0x80;
}

/// One character of two or three bytes of UTF-8.
std::string small_letter(std::string_view letter) {
  static const std::locale unicode("C.UTF-8");
  wchar_t code = letter[0] & (letter.size() == 2 ? 0x1f : 0x0f);
  for (const char byte : letter.substr(1)) code = code << 6 | (byte & 0x3f);
  code = std::tolower(code, unicode);
  const auto tail = [&](int shift) { return static_cast<char>(0x80 | (code >> shift & 0x3f)); };
  if (code < 0x80) return {static_cast<char>(code)};
  if (code < 0x800) return {static_cast<char>(0xc0 | code >> 6), tail(0)};
  return {static_cast<char>(0xe0 | code >> 12), tail(6), tail(0)};
}

std::string respelled(std::string_view name, Letters letters) {
  std::string spelled;
  while (!name.empty()) {
    size_t size = 1;
    while (!is_ascii_byte(name[0]) && size < name.size() && (name[size] & 0xc0) == 0x80) ++size;
    if (is_ascii_byte(name[0])) {
      spelled += name[0];
    } else {
      spelled +=
          letters == Letters::Lower && (size == 2 || size == 3) ? small_letter(name.substr(0, size)) : "_";
    }
    name.remove_prefix(size);
  }
  return spelled;
}

}  // namespace

std::string folded_name(const std::string& wanted, const Dialect& dialect) {
  std::string name = lower(wanted);
  for (char& c : name) {
    if (is_ascii_byte(c) && (c < 'a' || c > 'z') && (c < '0' || c > '9')) c = '_';
  }
  if (dialect.foreign_letters != Letters::Keep) name = respelled(name, dialect.foreign_letters);
  const bool needs_lead =
      name.empty() || (name[0] >= '0' && name[0] <= '9') || (name[0] == '_' && dialect.name_lead != "_");
  return needs_lead ? dialect.name_lead + name : name;
}

bool loses_letters(const std::string& wanted, const Dialect& dialect) {
  return dialect.foreign_letters == Letters::Replace && !std::ranges::all_of(wanted, is_ascii_byte);
}

}  // namespace adit
