#include "console/cyfile/scanner.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "console/words.hpp"

namespace adit::cyfile {
namespace {

/// Text that is pasted from a document has no-break spaces, and curly quotes.
constexpr std::array<std::string_view, 4> blanks = {" ", "\t", "\f", "\xC2\xA0"};
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> quote_pairs = {
    {{"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}}};

size_t blank_size(std::string_view text) {
  const auto* found = std::ranges::find_if(blanks, [&](auto blank) { return text.starts_with(blank); });
  return found == blanks.end() ? 0 : found->size();
}

std::string_view after_blanks(std::string_view text) {
  while (const size_t size = blank_size(text)) text.remove_prefix(size);
  return text;
}

std::string_view leading_word(std::string_view text) {
  size_t size = 0;
  while (size < text.size() && is_word_byte(text[size]) && blank_size(text.substr(size)) == 0) ++size;
  return text.substr(0, size);
}

std::string from_utf16(std::string_view bytes) {
  std::string input(bytes);
  std::string text(2 * input.size(), '\0');
  char* from = input.data();
  char* to = text.data();
  size_t unread = input.size();
  size_t room = text.size();
  iconv_t converter = ::iconv_open("UTF-8", "UTF-16");
  ::iconv(converter, &from, &unread, &to, &room);
  ::iconv_close(converter);
  if (unread > 0) throw Error(Fault::BadSetting, "the text is broken UTF-16", "save the file as UTF-8");
  text.resize(text.size() - room);
  return text;
}

}  // namespace

bool is_word_byte(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return byte >= 0x80 || std::isalnum(byte) != 0 || c == '_' || c == '-';
}

std::string plain_text(std::string_view bytes) {
  const bool wide = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  std::string text = join(split_lines(wide ? from_utf16(bytes) : bytes), "\n");
  if (text.ends_with('\x1A')) text.pop_back();  // The end-of-file mark of DOS.
  return text;
}

void Scanner::skip_blanks() {
  rest_ = after_blanks(rest_);
}

void Scanner::skip_all() {
  for (skip_blanks(); rest_.starts_with('\n') || rest_.starts_with('#'); skip_blanks()) {
    const size_t end = rest_.find('\n');
    rest_.remove_prefix(end == std::string_view::npos ? rest_.size() : end + 1);
    if (!rest_.empty()) ++line_;
  }
}

bool Scanner::done() {
  skip_all();
  return rest_.empty();
}

bool Scanner::accept(char mark) {
  skip_all();
  if (!rest_.starts_with(mark)) return false;
  rest_.remove_prefix(1);
  return true;
}

bool Scanner::accept_on_line(std::string_view keyword) {
  skip_blanks();
  if (!same_ignoring_case(leading_word(rest_), keyword)) return false;
  const std::string_view after = rest_.substr(keyword.size());
  if (after.starts_with('.') || after_blanks(after).starts_with('=')) return false;
  rest_ = after;
  return true;
}

std::string Scanner::word() {
  skip_all();
  if (std::optional<std::string> text = quoted()) return *text;
  const std::string_view found = leading_word(rest_);
  rest_.remove_prefix(found.size());
  return std::string(found);
}

std::optional<std::string> Scanner::quoted() {
  const auto* pair =
      std::ranges::find_if(quote_pairs, [&](auto marks) { return rest_.starts_with(marks.first); });
  if (pair == quote_pairs.end()) return std::nullopt;
  const std::string_view closing = pair->second;
  std::string text;
  for (rest_.remove_prefix(pair->first.size());; rest_.remove_prefix(closing.size())) {
    const std::string_view part = rest_.substr(0, rest_.find(closing));
    if (part.size() == rest_.size() || part.find('\n') != std::string_view::npos)
      throw mistake("a quote is not closed", "close it on the same line, or double it within quotes");
    text += part;
    rest_.remove_prefix(part.size() + closing.size());
    if (!rest_.starts_with(closing)) return text;
    text += closing;
  }
}

Name Scanner::name() {
  skip_blanks();
  Name found;
  if (rest_.starts_with('"') || rest_.starts_with("“")) found = {quoted().value_or(""), true};
  while (!found.quoted && !rest_.empty() && blank_size(rest_) == 0 &&
         std::string_view(".,;()={}#'\"\n").find(rest_[0]) == std::string_view::npos) {
    found.text += rest_[0];
    rest_.remove_prefix(1);
  }
  if (found.empty()) {
    throw mistake("a table's name, or the bracket that ends their list, is missing",
                  "write schema.table, with a name that has spaces or marks in double quotes");
  }
  if (!is_clean_text(found.text)) throw mistake("a table's name is not UTF-8", "save the file as UTF-8");
  return found;
}

Subject Scanner::table() {
  skip_all();
  if (rest_.starts_with('\'') || rest_.starts_with("‘")) {
    const std::string text = quoted().value_or("");
    Scanner inner(text, file_);
    inner.line_ = line_;
    Subject found = inner.dotted_name();
    if (!inner.done()) throw mistake("single quotes hold more than a table's name", "put a list in brackets");
    return found;
  }
  return dotted_name();
}

Subject Scanner::dotted_name() {
  Name first = name();
  skip_blanks();
  if (!rest_.starts_with('.')) return {{}, std::move(first)};
  rest_.remove_prefix(1);
  return {std::move(first), name()};
}

std::pair<std::string, bool> Scanner::value(const std::function<bool(std::string_view)>& is_key,
                                            bool is_free_text) {
  const auto ends_value = [&](std::string_view next) {
    if (next.empty() || next[0] == '\n' || next[0] == '#' || next[0] == '}') return true;
    const std::string_view key = leading_word(next);
    return after_blanks(next.substr(key.size())).starts_with('=') && is_key(key);
  };
  skip_blanks();
  if (std::optional<std::string> text = quoted()) return {std::move(*text), true};
  size_t size = 0;
  while (size < rest_.size() && rest_[size] != '\n' && rest_[0] != '#') {
    const std::string_view next = after_blanks(rest_.substr(size));
    const size_t spaces = rest_.size() - size - next.size();
    if ((spaces > 0 || (!is_free_text && next.starts_with('}'))) && ends_value(next)) break;
    size += std::max<size_t>(spaces, 1);
  }
  std::string text(rest_.substr(0, size));
  rest_.remove_prefix(size);
  return {std::move(text), false};
}

Error Scanner::mistake(const std::string& cause, const std::string& cure) const {
  if (file_.empty()) return {Fault::Syntax, cause, cure};
  return {Fault::BadSetting, fmt::format("{}, line {}: {}", file_, line_, cause), cure};
}

}  // namespace adit::cyfile
