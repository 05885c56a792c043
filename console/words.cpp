#include "console/words.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace adit {
namespace {

constexpr size_t longest_line = size_t{64} << 10;
/// Commands pasted from a web page or a document have it between their words.
constexpr std::string_view no_break_space = "\xC2\xA0";
constexpr size_t nowhere = std::string_view::npos;

/// The first place from `at` on that is not a space.
size_t skip_spaces(std::string_view line, size_t at) {
  while (true) {
    at = std::min(line.find_first_not_of(" \t\r\n", at), line.size());
    if (!line.substr(at).starts_with(no_break_space)) return at;
    at += no_break_space.size();
  }
}

/// Just past the quoted text that begins at `start`, within which a doubled quote stands for one.
size_t end_of_quoted(std::string_view text, size_t start) {
  size_t end = start;
  do {
    end = text.find(text[start], end + 1);
    if (end++ == nowhere)
      throw Error(Fault::Syntax, fmt::format("a {} quote is not closed", text[start]),
                  "close it, or double it within quotes");
  } while (end < text.size() && text[end] == text[start]);
  if (text.substr(start, end - start).find_first_of("\r\n") != nowhere) {
    throw Error(Fault::Syntax, "a quoted name or value has a line break, which a DDC file cannot hold",
                "rename it, or prepare its whole schema");
  }
  return end;
}

/// The word for a message. One that may be, or may have broken off, a URL is not repeated.
std::string mention(const std::string& word) {
  return word.find_first_of(":@=") == nowhere ? std::string(cut_to(word, 80)) : "a value";
}

}  // namespace

std::string_view without_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

void require_short_line(std::string_view line) {
  if (line.size() > longest_line)
    throw Error(Fault::Syntax, "a line is longer than 64 KB", "write one command on each line");
}

std::vector<std::string> split_lines(std::string_view text) {
  text = without_mark(text);
  std::vector<std::string> lines;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    lines.emplace_back(without_mark(text.substr(0, end)));
    text.remove_prefix(std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
  }
  return lines;
}

Words::Words(std::string_view line) {
  require_short_line(line);
  line_ = line;
  size_t end = 0;
  for (size_t at = skip_spaces(line, 0); at < line.size(); at = skip_spaces(line, end)) {
    if (line[at] == '#') {
      comment_ = std::string(at == end ? " " : "").append(line.substr(end));
      break;
    }
    for (end = at; end < line.size() && skip_spaces(line, end) == end;) {
      end = line[end] == '\'' || line[end] == '"' ? end_of_quoted(line, end) : end + 1;
      if (line.substr(end - 1).starts_with(";#")) break;
    }
    words_.emplace_back(line.substr(at, end - at));
    starts_.push_back(at);
  }
  if (!is_clean_text(line.substr(0, end)))
    throw Error(Fault::Syntax, "the text is not UTF-8", "save the file as UTF-8");
  if (!words_.empty() && words_.back().ends_with(';')) words_.back().pop_back();
  if (!words_.empty() && words_.back().empty()) words_.pop_back();
}

void Words::add_unknown_word(std::vector<std::string>& wishes) {
  words_.emplace_back();
  wishes_ = &wishes;
}

void Words::offer(const std::vector<std::string>& choices) const {
  if (at_unknown_word()) wishes_->insert(wishes_->end(), choices.begin(), choices.end());
}

bool Words::accept(std::string_view keyword) {
  if (at_unknown_word()) wishes_->emplace_back(keyword);
  if (done() || !same_ignoring_case(words_[next_], keyword)) return false;
  ++next_;
  return true;
}

std::string Words::choose(const std::vector<std::string>& keywords) {
  for (const std::string& keyword : keywords) {
    if (accept(keyword)) return keyword;
  }
  const std::string expected = keywords.size() <= 5 ? join(keywords, " or ") : "a keyword";
  if (done()) throw mistake(expected + " is missing");
  throw mistake(
      fmt::format("expected {}, but found {}", next_ == 0 ? "a command" : expected, mention(words_[next_])),
      suggestion(words_[next_], keywords));
}

std::string Words::raw(std::string_view what) {
  if (at_unknown_word()) wishes_->emplace_back(what);
  if (done() || at_unknown_word()) throw mistake(fmt::format("{} is missing", what));
  return words_[next_++];
}

std::string Words::rest(std::string_view what) {
  const std::string first = raw(what);
  if (done() && first.starts_with('\'')) return unquote(first);
  const std::string_view text = trim(std::string_view(line_).substr(starts_[next_ - 1]));
  if (!is_clean_text(text)) throw Error(Fault::Syntax, "the text is not UTF-8", "save the file as UTF-8");
  next_ = words_.size();
  return std::string(text);
}

std::string Words::unquote(const std::string& word) {
  if (word.empty() || (word[0] != '\'' && word[0] != '"')) return word;
  if (end_of_quoted(word, 0) != word.size())
    throw Error(Fault::Syntax, "text follows a closing quote", "put the whole value in one pair of quotes");
  return replace_all(word.substr(1, word.size() - 2), std::string(2, word[0]), std::string(1, word[0]));
}

std::vector<Name> Words::names(std::string_view what, size_t most) {
  const std::string word = raw(what);
  std::vector<Name> parts;
  for (size_t at = 0; at <= word.size();) {
    const bool quoted = at < word.size() && word[at] == '"';
    const size_t end =
        quoted ? end_of_quoted(word, at) : std::min(word.find_first_of(".\"',;", at), word.size());
    parts.push_back({unquote(word.substr(at, end - at)), quoted});
    if (parts.back().empty() || parts.size() > most || (end < word.size() && word[end] != '.')) {
      throw mistake(fmt::format("{} is not {}", mention(word), what),
                    "put a name with spaces or marks in double quotes, and ");
    }
    at = end + 1;
  }
  return parts;
}

Subject Words::table() {
  const std::vector<Name> parts = names(wanted::table);
  return {parts.size() == 2 ? parts.front() : Name{}, parts.back()};
}

Subject Words::schema() {
  const std::vector<Name> parts = names(wanted::schema);
  if (parts.size() > 1) throw mistake("a schema's name has only one part");
  return {parts.front(), {}};
}

Subject Words::subject(bool all_allowed) {
  std::vector<std::string> keywords = {"TABLE", "SCHEMA"};
  if (all_allowed) keywords.emplace_back("ALL");
  const std::string keyword = choose(keywords);
  return keyword == "TABLE" ? table() : keyword == "SCHEMA" ? schema() : Subject{};
}

void Words::finish() const {
  if (!done()) throw mistake(fmt::format("did not expect {} here", mention(words_[next_])));
}

std::string typed_value(const std::string& value) {
  const bool bare = !value.empty() && value.find_first_of(" \t'\";") == nowhere &&
                    value.find(no_break_space) == nowhere && value[0] != '#' && value[0] != '=' &&
                    value != "-";
  return bare ? value : enquote(value, '\'');
}

}  // namespace adit
