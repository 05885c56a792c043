#include "mine/mysql/charset.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "mine/mysql/wire.hpp"

namespace adit::binlog {
namespace {

/// Without NUL.
bool is_plain_ascii(std::string_view bytes) {
  constexpr uint64_t ones = 0x0101010101010101;
  uint64_t seen = 0;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    uint64_t word = 0;
    std::memcpy(&word, bytes.data(), 8);
    seen |= word | (word - ones);
  }
  for (const char byte : bytes) seen |= static_cast<uint8_t>(byte | (byte - 1));
  return (seen & ones << 7) == 0;
}

bool append_code_point(uint64_t code, std::string& out) {
  if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) return false;
  const int following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  out += static_cast<char>(following == 0 ? code : 0xff80U >> following | code >> 6 * following);
  for (int index = following - 1; index >= 0; --index)
    out += static_cast<char>(0x80 | (code >> 6 * index & 0x3f));
  return true;
}

}  // namespace

Charset::Charset(const std::string& name, int width, Teacher teacher)
    : width_(std::clamp(width, 1, 4)), teacher_(std::move(teacher)) {
  static const std::map<std::string, Encoding> worked_out = {
      {"binary", Encoding::Binary},   {"utf8", Encoding::Utf8},  {"utf8mb3", Encoding::Utf8},
      {"utf8mb4", Encoding::Utf8},    {"ucs2", Encoding::Ucs2},  {"utf16", Encoding::Utf16},
      {"utf16le", Encoding::Utf16Le}, {"utf32", Encoding::Utf32}};
  const auto found = worked_out.find(name);
  encoding_ = found == worked_out.end() ? Encoding::Learnt : found->second;
  keeps_ascii_ = encoding_ <= Encoding::Utf8;
  if (encoding_ != Encoding::Learnt) return;
  learn("");
  keeps_ascii_ = true;
  for (int byte = 1; byte < 128; ++byte)
    keeps_ascii_ = keeps_ascii_ && pages_[0][byte].size == 1 && pages_[0][byte].utf8[0] == byte;
}

Cell Charset::text(std::string_view bytes, std::string& scratch) {
  if (keeps_ascii_ && is_plain_ascii(bytes)) return {Form::Text, bytes};
  if (encoding_ <= Encoding::Utf8) return {is_clean_text(bytes) ? Form::Text : Form::RawText, bytes};
  scratch.clear();
  for (std::string_view rest = bytes; !rest.empty();) {
    const size_t taken = append_character(rest, scratch);
    if (taken == 0) return {Form::RawText, bytes};
    rest.remove_prefix(taken);
  }
  return {scratch.find('\0') == std::string::npos ? Form::Text : Form::RawText, scratch};
}

std::string Charset::statement(std::string_view bytes) {
  if (encoding_ != Encoding::Learnt) return std::string(bytes);
  std::string text;
  while (!bytes.empty()) {
    const size_t taken = append_learnt(bytes, text);
    if (taken == 0) text += bytes.front();
    bytes.remove_prefix(std::max<size_t>(taken, 1));
  }
  return text;
}

size_t Charset::append_character(std::string_view bytes, std::string& out) {
  if (encoding_ == Encoding::Learnt) return append_learnt(bytes, out);
  size_t size = encoding_ == Encoding::Utf32 ? 4 : 2;
  if (bytes.size() < size) return 0;
  const auto unit = encoding_ == Encoding::Utf16Le ? little_endian : big_endian;
  uint64_t code = unit(bytes.substr(0, size));
  if (size == 2 && encoding_ != Encoding::Ucs2 && code >> 10 == 0x36 && bytes.size() >= 4) {
    const uint64_t low = unit(bytes.substr(2, 2));
    if (low >> 10 != 0x37) return 0;
    code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
    size = 4;
  }
  return append_code_point(code, out) ? size : 0;
}

size_t Charset::append_learnt(std::string_view bytes, std::string& out) {
  const size_t most = std::min<size_t>(width_, bytes.size());
  for (size_t taken = 1, page = 0;; ++taken) {
    Entry& entry = pages_[page][static_cast<uint8_t>(bytes[taken - 1])];
    if (entry.size > 0) {
      out.append(entry.utf8.data(), entry.size);
      return taken;
    }
    if (taken == most) return 0;
    if (entry.next == 0) {
      learn(bytes.substr(0, taken));
      entry.next = static_cast<uint32_t>(pages_.size() - 1);
    }
    page = entry.next;
  }
}

void Charset::learn(std::string_view prefix) {
  const std::vector<std::string> characters = teacher_(prefix);
  Page& page = pages_.emplace_back();
  for (size_t byte = 0; byte < page.size(); ++byte)
    page[byte].size =
        static_cast<uint8_t>(characters.at(byte).copy(page[byte].utf8.data(), page[byte].utf8.size()));
}

}  // namespace adit::binlog
