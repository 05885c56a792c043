#include "config/publication.hpp"

#include <cctype>

#include "base/error.hpp"
#include "base/text.hpp"

namespace adit {

std::string Publication::command(const std::string& typed_url) const {
  std::string text = "PUBLISH TABLE " + subject.text() + " TO " + typed_url;
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Name& column : columns) names.push_back(spelled(column));
  if (!names.empty()) text += " COLUMNS (" + join(names, ", ") + ")";
  if (format != "JSON") text += " FORMAT " + format;
  if (!delimiter.empty()) text += " " + enquote(replace_all(delimiter, "\t", "\\t"), '\'');
  return text;
}

void check_delimiter(const std::string& delimiter) {
  if (!delimiter.empty() && delimiter.size() <= 16 && delimiter.find('\\') == std::string::npos &&
      std::isalnum(static_cast<unsigned char>(delimiter[0])) == 0 && delimiter[0] != '?')
    return;
  throw Error(
      Fault::Syntax,
      "a delimiter has 1 to 16 bytes and no backslash, and begins with no letter, digit or question mark",
      "write one such as '|', ';', '~~', or '\\t' for a tab");
}

}  // namespace adit
