#include "tests/support/text.hpp"

#include <algorithm>

namespace adit::test {

std::ostream& operator<<(std::ostream& out, const Lines& lines) {
  out << '{';
  for (const auto& line : lines) out << "\n    " << line;
  return out << (lines.empty() ? "}" : "\n  }");
}

Lines split_lines(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

bool operator==(const std::string& text, const Containing& wanted) {
  return text.find(wanted.part) != std::string::npos;
}

bool operator!=(const std::string& text, const Containing& unwanted) {
  return !(text == unwanted);
}

std::ostream& operator<<(std::ostream& out, const Containing& wanted) {
  return out << "text containing \"" << wanted.part << '"';
}

std::string lower_case(std::string text) {
  for (char& letter : text) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return text;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

}  // namespace adit::test
