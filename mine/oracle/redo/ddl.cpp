#include "mine/oracle/redo/ddl.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"

namespace adit::oracle {
namespace {

constexpr size_t most_ddl_text = 2000;

std::string readable_ddl(std::string_view bytes) {
  std::string text(trim(cut_to(bytes.substr(0, bytes.find('\0')), most_ddl_text)));
  if (!is_clean_text(text))
    std::replace_if(
        text.begin(), text.end(), [](char byte) { return (byte & 0x80) != 0; }, '?');
  return text;
}

/// Its keywords and names, in upper case unless quoted, without comments and literals.
std::vector<std::string> words_of_ddl(std::string_view text) {
  const auto is_letter = [](char byte) {
    return (byte & 0x80) != 0 || std::isalnum(byte) != 0 || byte == '_' || byte == '$' || byte == '#';
  };
  const auto take_until = [&](size_t start, std::string_view end) {
    const size_t found = std::min(text.find(end, start), text.size());
    return std::exchange(text, text.substr(std::min(found + end.size(), text.size())))
        .substr(start, found - start);
  };
  std::vector<std::string> words;
  while (!text.empty()) {
    if (text.starts_with("--")) {
      take_until(2, "\n");
    } else if (text.starts_with("/*")) {
      take_until(2, "*/");
    } else if (text.starts_with('\'')) {
      take_until(1, "'");
    } else if (text.starts_with('"')) {
      words.emplace_back(take_until(1, "\""));
    } else {
      const size_t size = std::find_if_not(text.begin(), text.end(), is_letter) - text.begin();
      if (size > 0) words.push_back(upper(text.substr(0, size)));
      text.remove_prefix(std::max<size_t>(size, 1));
    }
  }
  return words;
}

}  // namespace

std::optional<Ddl> Ddl::of(const Vector& vector) {
  static const std::set<uint16_t> internal_kinds = {4, 5, 6, 8, 9, 10};
  const Field& header = vector.field(1);
  if (header.u16(18) > 1) return std::nullopt;
  return Ddl{Xid::at(header, 4),
             header.u16(12),
             internal_kinds.contains(header.u16(16)),
             vector.text(12).size() < 4 ? 0 : vector.field(12).u32(0),
             {readable_ddl(vector.text(9)), readable_ddl(vector.text(10))},
             readable_ddl(vector.text(8))};
}

bool Ddl::is_harmless() const {
  // CREATE, DROP and ALTER INDEX; GRANT and REVOKE; COMMENT; AUDIT and NOAUDIT; ANALYZE TABLE and INDEX.
  static const std::set<uint16_t> harmless = {9, 10, 11, 17, 18, 29, 30, 31, 62, 63};
  return harmless.contains(command);
}

bool Ddl::moves_rows() const {
  const std::vector<std::string> words = words_of_ddl(text);
  return std::ranges::adjacent_find(words, [](const std::string& verb, const std::string& noun) {
           return (verb == "DROP" || verb == "TRUNCATE" || verb == "EXCHANGE") &&
                  (noun.starts_with("PARTITION") || noun.starts_with("SUBPARTITION"));
         }) != words.end();
}

bool Ddl::has_password() const {
  return std::ranges::count(words_of_ddl(text), "IDENTIFIED") > 0;
}

std::optional<std::pair<std::string, std::string>> Ddl::renamed_column() const {
  const std::vector<std::string> words = words_of_ddl(text);
  for (size_t at = 0; at + 4 < words.size(); ++at) {
    if (words[at] == "RENAME" && words[at + 1] == "COLUMN" && words[at + 3] == "TO")
      return std::pair(words[at + 2], words[at + 4]);
  }
  return std::nullopt;
}

}  // namespace adit::oracle
