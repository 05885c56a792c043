#pragma once

#include <string>
#include <variant>

#include "config/config.hpp"
#include "console/words.hpp"

/// The commands that a DDC file holds, as data. Each parser starts after the command's first word and
/// reads to the end of the line.
namespace adit {

struct Assignment {
  std::string key;
  std::string value;

  bool operator==(const Assignment&) const = default;
};

/// The first is a blank line or a comment.
using Directive = std::variant<std::monostate, Assignment, Selection, AuditRule, ExclusionRule, FilterRule,
                               Publication, HandlerRule>;

Assignment parse_set(Words& words);
Selection parse_prepare(Words& words, bool& offline);
Selection parse_unprepare(Words& words);
AuditRule parse_cdcaudit(Words& words);
ExclusionRule parse_exclusion(Words& words, bool exclude);
FilterRule parse_filter_rule(Words& words);
HandlerRule parse_handler_rule(Words& words);

/// The line that parses back to it.
std::string text_of(const Directive& directive);

}  // namespace adit
