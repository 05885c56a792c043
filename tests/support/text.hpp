#pragma once

#include <initializer_list>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

namespace adit::test {

// Lines of text that a failed check prints one below the other.
struct Lines : std::vector<std::string> {
  Lines() = default;
  Lines(std::initializer_list<std::string> lines) : std::vector<std::string>(lines) {}
};
std::ostream& operator<<(std::ostream& out, const Lines& lines);

// The lines of `text`, without their line feeds.
Lines split_lines(std::string_view text);

// `CHECK(text == Containing{"part"})` prints both the text and the part when it fails.
struct Containing {
  std::string part;
};
bool operator==(const std::string& text, const Containing& wanted);
bool operator!=(const std::string& text, const Containing& unwanted);
std::ostream& operator<<(std::ostream& out, const Containing& wanted);

// `text` with its ASCII letters in lower case.
std::string lower_case(std::string text);

// `text` with every `from` turned into `to`.
std::string replace_all(std::string text, std::string_view from, std::string_view to);

}  // namespace adit::test
