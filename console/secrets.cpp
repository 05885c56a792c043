#include "console/secrets.hpp"

#include <fmt/core.h>

#include <cstring>
#include <set>

#include "base/database_url.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "console/commands.hpp"

namespace adit {
namespace {

bool names_a_server(const std::string& text) {
  return text.find("://") != std::string::npos || lower(text).find("odbc:") != std::string::npos;
}

/// Only there can a password be meant; a condition may well compare a column named so.
bool may_hold_url(const std::string& text) {
  return names_a_server(text) || upper(text).find("_DATABASE") != std::string::npos ||
         upper(trim(text)).starts_with("SET ") || upper(trim(text)).starts_with("MEMORY_SET ");
}

/// Where the word at `start` ends, taking in quoted parts; the line's end if a quote is not closed.
size_t end_of_word(const std::string& line, size_t start) {
  size_t at = start;
  while ((at = line.find_first_of(" \t'\"", at)) != std::string::npos && line[at] != ' ' &&
         line[at] != '\t') {
    at = line.find(line[at], at + 1);
    if (at++ == std::string::npos) return line.size();
  }
  return std::min(at, line.size());
}

std::string masked_word(const std::string& word) {
  const size_t tail = word.find_last_not_of("'\";") + 1;
  const size_t head = std::min(word.find_first_not_of("'\""), tail);
  return word.substr(0, head) + mask_secrets(word.substr(head, tail - head)) + word.substr(tail);
}

std::string masked_words(const std::string& line) {
  std::string masked;
  for (size_t start = 0; start < line.size();) {
    const size_t end = std::max(end_of_word(line, start), start + 1);
    masked += masked_word(line.substr(start, end - start));
    start = end;
  }
  return masked;
}

/// With `***` for all that follows the name of a secret setting, since a slip may split its value.
std::string masked_setting(const std::string& line) {
  const std::string capitals = upper(line);
  for (const Setting& setting : all_settings()) {
    const size_t name =
        setting.type == Setting::Type::Secret ? capitals.find(setting.name) : std::string::npos;
    if (name == std::string::npos || capitals.find("SET") > name) continue;
    const size_t start = line.find_first_not_of(" \t=", name + setting.name.size());
    if (start == std::string::npos) continue;
    const size_t first = std::min(line.find_first_not_of("'\"", start), line.size());
    const std::string value = line.substr(first, line.find_last_not_of(" \t;'\"") + 1 - first);
    if (masked_value(setting.name, value) != value) return line.substr(0, start) + "***";
  }
  return line;
}

}  // namespace

std::string masked_line(const std::string& line) {
  if (std::string masked = masked_setting(line); masked != line) return masked;
  if (!may_hold_url(line)) return line;
  try {
    Words words(line);
    if (!words.done()) parse_command(words);
    return masked_words(line);
  } catch (const Error&) {
    return masked_words(mask_secrets(line));  // A password with a space may lie in several words.
  }
}

bool holds_password(const std::string& line) {
  return (names_a_server(line) && masked_words(line) != line) ||
         (!trim(line).starts_with('#') && masked_setting(line) != line);
}

void protect_password_file(const Path& path) {
  using std::filesystem::perms;
  std::error_code refusal;
  const std::filesystem::file_status status = std::filesystem::status(path, refusal);
  static std::set<Path> seen;
  if (!is_regular_file(status) || (status.permissions() & perms::others_read) == perms::none ||
      !seen.insert(path).second)
    return;
  std::filesystem::permissions(path, perms::group_all | perms::others_all,
                               std::filesystem::perm_options::remove, refusal);
  log::warn(fmt::format("{} holds a password, and every user could read it; {}", path.string(),
                        refusal ? "its owner should run chmod 600 on it" : "it is now private to its owner"));
}

void mask_arguments(int count, char** arguments) {
  std::string line;
  for (int index = 1; index < count; ++index) line.append(arguments[index]).append(" ");
  const std::string masked = masked_line(line);
  // The shell has taken the quotes off, so the words are laid out anew in the room that they have.
  for (size_t at = 0, index = 1; masked != line && index < static_cast<size_t>(count); ++index) {
    const size_t size = std::strlen(arguments[index]);
    for (size_t place = 0; place < size; ++place, ++at)
      arguments[index][place] = at < masked.size() ? masked[at] : ' ';
    if (at < masked.size() && masked[at] == ' ') ++at;
  }
}

}  // namespace adit
