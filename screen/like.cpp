#include "screen/like.hpp"

#include "base/error.hpp"

namespace adit {
namespace {

constexpr int16_t any_run = -1;
constexpr int16_t any_character = -2;

size_t after_character(std::string_view text, size_t at) {
  do {
    ++at;
  } while (at < text.size() && (text[at] & 0xc0) == 0x80);
  return at;
}

int16_t step_for(char c, bool ignores_case) {
  return static_cast<uint8_t>(ignores_case && c >= 'A' && c <= 'Z' ? c | 0x20 : c);
}

}  // namespace

LikePattern::LikePattern(std::string_view pattern, const std::optional<std::string>& escape,
                         bool ignores_case)
    : ignores_case_(ignores_case) {
  if (!escape && pattern.find('\\') != std::string_view::npos) {
    throw Error(Fault::Syntax,
                "a LIKE pattern has a backslash, which means one thing in PostgreSQL and another in SQLite",
                "add ESCAPE '\\' to make it escape the next character, or ESCAPE '' to make it plain");
  }
  const std::string mark = escape.value_or("");
  if (!mark.empty() && after_character(mark, 0) != mark.size())
    throw Error(Fault::Syntax, "ESCAPE has more than one character", "give it one, or none");
  while (!pattern.empty()) {
    const bool escaped = !mark.empty() && pattern.starts_with(mark);
    if (escaped) pattern.remove_prefix(mark.size());
    if (pattern.empty())
      throw Error(Fault::Syntax, "a LIKE pattern ends with its escape character", "double that character");
    const bool wild = !escaped && (pattern[0] == '%' || pattern[0] == '_');
    steps_.push_back(!wild               ? step_for(pattern[0], ignores_case)
                     : pattern[0] == '%' ? any_run
                                         : any_character);
    pattern.remove_prefix(1);
  }
}

bool LikePattern::matches(std::string_view text) const {
  // Only the latest % ever needs to take more: whatever an earlier one could take, it can too.
  size_t after_run = 0;
  size_t run_end = 0;
  size_t step = 0;
  for (size_t at = 0; at < text.size();) {
    const bool has_step = step < steps_.size();
    if (has_step && steps_[step] == any_run) {
      after_run = ++step;
      run_end = at;
      if (step == steps_.size()) return true;
    } else if (has_step && steps_[step] == any_character) {
      ++step;
      at = after_character(text, at);
    } else if (has_step && steps_[step] == step_for(text[at], ignores_case_)) {
      ++step;
      ++at;
    } else if (after_run != 0) {
      step = after_run;
      at = run_end = after_character(text, run_end);
    } else {
      return false;
    }
  }
  while (step < steps_.size() && steps_[step] == any_run) ++step;
  return step == steps_.size();
}

}  // namespace adit
