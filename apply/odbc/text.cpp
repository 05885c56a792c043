#include "apply/odbc/text.hpp"

#include <algorithm>
#include <cstring>

#include "base/database_url.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace adit::odbc {
namespace {

constexpr size_t absent = std::string::npos;

[[noreturn]] void throw_bad_attributes(const std::string& flaw) {
  throw Error(
      Fault::BadUrl, "the ODBC connection string " + flaw,
      "write KEYWORD=value;KEYWORD=value, with {braces} round a value that has a semicolon, and }} for } "
      "within them");
}

/// Where the value at the start of `text` ends.
size_t value_end(std::string_view text) {
  size_t at = text.find_first_not_of(' ');
  if (at == absent || text[at] != '{') return std::min(text.find(';'), text.size());
  while ((at = text.find('}', at)) != absent && text.substr(at, 2) == "}}") at += 2;
  if (at == absent) throw_bad_attributes("has a { without its }");
  const size_t end = std::min(text.find(';', at), text.size());
  if (!trim(text.substr(at + 1, end - at - 1)).empty()) throw_bad_attributes("has more after a closing }");
  return end;
}

std::string without_braces(const std::string& value) {
  return value.starts_with('{') ? replace_all(value.substr(1, value.size() - 2), "}}", "}") : value;
}

bool is_secret_keyword(const std::string& keyword) {
  const std::string attribute = "odbc:" + keyword + "=x";
  return mask_secrets(attribute) != attribute;
}

void append_unit(std::string& out, char32_t unit) {
  const auto narrow = static_cast<char16_t>(unit);
  out.append(reinterpret_cast<const char*>(&narrow), sizeof narrow);
}

}  // namespace

Attributes::Attributes(std::string_view text) {
  for (size_t start = 0; (start = text.find_first_not_of("; \t")) != absent;) {
    text.remove_prefix(start);
    const size_t equals = text.find('=');
    if (equals == absent || equals == 0 || equals > text.find(';'))
      throw_bad_attributes("has a part without KEYWORD=");
    const size_t size = value_end(text.substr(equals + 1));
    pairs_.emplace_back(trim(text.substr(0, equals)), trim(text.substr(equals + 1, size)));
    text.remove_prefix(equals + 1 + size);
  }
}

std::string Attributes::find(std::string_view keyword) const {
  for (const auto& [name, value] : pairs_) {
    if (same_ignoring_case(name, keyword)) return without_braces(value);
  }
  return "";
}

std::string Attributes::with(const std::map<std::string, std::string>& overrides) const {
  std::string text;
  for (const auto& pair : pairs_) {
    const auto replaces = [&](const auto& other) { return same_ignoring_case(other.first, pair.first); };
    if (std::ranges::none_of(overrides, replaces))
      text.append(pair.first).append("=").append(pair.second) += ';';
  }
  for (const auto& [name, value] : overrides) text.append(name).append("=").append(value) += ';';
  return text;
}

std::string Attributes::scrub(std::string message) const {
  for (const auto& [name, value] : pairs_) {
    if (!is_secret_keyword(name) || without_braces(value).empty()) continue;
    message = replace_all(replace_all(message, value, "***"), without_braces(value), "***");
  }
  return message;
}

PlainSql::PlainSql(std::string_view sql) {
  while (!sql.empty()) {
    size_t size = 1;
    if (sql.starts_with("--")) {
      sql.remove_prefix(std::min(sql.find('\n'), sql.size()));
      continue;
    }
    if (sql[0] == '\'' || sql[0] == '"') {
      size = std::min(sql.find(sql[0], 1), sql.size() - 1) + 1;
    } else if (sql[0] == ':') {
      const std::string_view digits = sql.substr(1, sql.find_first_not_of("0123456789", 1) - 1);
      if (const int64_t number = to_integer(digits).value_or(0); number > 0) {
        places.push_back(number - 1);
        text += '?';
        sql.remove_prefix(1 + digits.size());
        continue;
      }
    }
    text += sql.substr(0, size);
    sql.remove_prefix(size);
  }
  text = trim(text);
}

void append_wide(std::string& out, std::string_view text) {
  if (!is_clean_text(text)) throw_malformed("a text for the ODBC driver is not UTF-8");
  for (size_t at = 0; at < text.size();) {
    const auto lead = static_cast<uint8_t>(text[at++]);
    const int more = lead < 0x80 ? 0 : std::countl_one(lead) - 1;
    char32_t code = more == 0 ? lead : lead & (0x3f >> more);
    for (int count = 0; count < more; ++count) code = code << 6 | (text[at++] & 0x3f);
    if (code > 0xffff) append_unit(out, 0xd800 | (code - 0x10000) >> 10);
    append_unit(out, code > 0xffff ? 0xdc00 | (code & 0x3ff) : code);
  }
}

std::string from_wide(std::string_view units) {
  std::u16string wide(units.size() / 2, 0);
  std::memcpy(wide.data(), units.data(), 2 * wide.size());
  std::string text;
  for (size_t at = 0; at < wide.size(); ++at) {
    char32_t code = wide[at];
    if ((code & 0xf800) == 0xd800) {
      if (code >= 0xdc00 || (wide[++at] & 0xfc00) != 0xdc00)
        throw_malformed("a text from the ODBC driver is not UTF-16");
      code = 0x10000 + ((code & 0x3ff) << 10 | (wide[at] & 0x3ff));
    }
    const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    text += static_cast<char>(more == 0 ? code : 0xff80 >> more | code >> 6 * more);
    for (int left = more - 1; left >= 0; --left) text += static_cast<char>(0x80 | (code >> 6 * left & 0x3f));
  }
  return text;
}

}  // namespace adit::odbc
