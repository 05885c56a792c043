#include "console/directives.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "screen/condition.hpp"
#include "screen/tokens.hpp"

namespace adit {
namespace {

std::string subject_text(const Subject& subject) {
  return subject == Subject{} ? "ALL" : (subject.is_table() ? "TABLE " : "SCHEMA ") + subject.text();
}

bool takes_word(const std::string& keyword) {
  return keyword == "INSERT" || keyword == "UPDATE" || keyword == "DELETE" || keyword == "TRUNCATE";
}

int64_t parse_as_of(Words& words) {
  words.accept("SCN");
  const int64_t scn = to_integer(words.value("an SCN")).value_or(-1);
  if (scn < 0) throw words.mistake("an SCN is a whole number");
  return scn;
}

/// What follows AS MIRROR. Commas may have spaces around them.
void parse_mirror_option(Words& words, Selection& selection) {
  if (!words.accept("ON")) {
    selection.mirror_on.insert(every_apply);
    return;
  }
  std::string list = words.raw(wanted::apply);
  while (list.ends_with(',') || words.peek().starts_with(',')) list += words.raw(wanted::apply);
  for (const std::string& name : split_lines(replace_all(upper(list), ",", "\n"))) {
    if (!name.starts_with("APPLY"))
      throw words.mistake("ON takes the names of applies, such as APPLY2, with commas between them");
    setting_key(name, "APPLY_DATABASE");
    selection.mirror_on.insert(name);
  }
}

std::string mirror_option_text(const std::set<std::string>& applies) {
  if (applies.empty()) return "";
  return applies.contains(every_apply) ? " AS MIRROR"
                                       : " AS MIRROR ON " + join({applies.begin(), applies.end()}, ", ");
}

/// True if there was one.
bool parse_option(Words& words, Selection& selection, bool& offline) {
  if (words.accept("OFFLINE")) {
    offline = true;
  } else if (words.accept("LOAD")) {
    selection.load = true;
  } else if (words.accept("NODDL")) {
    selection.no_ddl = true;
  } else if (words.accept("AS")) {
    if (words.choose({"MIRROR", "OF"}) == "OF") {
      selection.as_of = parse_as_of(words);
    } else {
      parse_mirror_option(words, selection);
    }
  } else if (words.accept("RENAME")) {
    words.choose({"TO"});
    const std::vector<Name> parts = words.names("the stage table's schema or name");
    selection.rename = {parts.front().text, parts.size() == 2 ? parts.back().text : ""};
  } else {
    return false;
  }
  return true;
}

void offer_values(const Words& words, const std::string& name) {
  for (const Setting& setting : all_settings()) {
    if (!same_ignoring_case(name.substr(name.find('.') + 1), setting.name)) continue;
    if (setting.type == Setting::Type::Folder || setting.type == Setting::Type::File)
      words.offer({wanted::path});
    words.offer(split_lines(replace_all(setting.words, ", ", "\n")));
  }
}

}  // namespace

Assignment parse_set(Words& words) {
  std::string name = words.raw(wanted::setting);
  std::string rest;
  if (const size_t equals = name.find('='); equals != std::string::npos) {
    rest = name.substr(equals);
    name.resize(equals);
  } else {
    offer_values(words, name);
    rest = words.raw("a value");
  }
  if (name.find_first_of(":@/") != std::string::npos) throw words.mistake("a setting's name is missing");
  if (rest.starts_with('=')) rest.erase(0, 1);
  if (rest.empty() && !words.done()) rest = words.raw("a value");
  if (!words.done()) throw words.mistake("a value has a space in it", "put it in single quotes, and ");
  const size_t dot = name.find('.');
  return {dot == std::string::npos ? setting_key("", name)
                                   : setting_key(name.substr(0, dot), name.substr(dot + 1)),
          Words::unquote(rest)};
}

Selection parse_prepare(Words& words, bool& offline) {
  Selection selection;
  while (parse_option(words, selection, offline)) {
  }
  selection.subject = words.subject(false);
  while (parse_option(words, selection, offline)) {
  }
  if (!words.done()) words.choose({"RENAME", "LOAD", "NODDL", "AS", "OFFLINE"});
  if (selection.subject.is_schema() && !selection.rename.table.empty())
    throw words.mistake("a schema can only be renamed to a schema");
  return selection;
}

Selection parse_unprepare(Words& words) {
  Selection selection{.subject = words.subject(true), .prepare = false};
  words.finish();
  return selection;
}

AuditRule parse_cdcaudit(Words& words) {
  AuditRule rule{words.subject(false), words.choose(audit_keywords())};
  if (takes_word(rule.keyword)) words.offer({"YES", "NO"});
  if (rule.keyword == "UPDATE") words.offer({"OLD", "NEW"});
  const std::string word = words.raw("the keyword's value");
  rule.value = takes_word(rule.keyword) ? upper(word) : word == "-" ? "" : Words::unquote(word);
  words.finish();
  StageRules trial;
  apply_rule(rule, trial);
  return rule;
}

ExclusionRule parse_exclusion(Words& words, bool exclude) {
  ExclusionRule rule{.exclude = exclude};
  if (words.choose({"COLUMN", "TABLE"}) == "TABLE") {
    rule.subject = words.table();
  } else {
    const std::vector<Name> parts = words.names(wanted::column, 3);
    if (parts.size() < 2) throw words.mistake("a column is named with its table, as in sales.amount");
    rule.subject = {parts.size() == 3 ? parts.front() : Name{}, parts[parts.size() - 2]};
    rule.column = parts.back();
  }
  words.finish();
  return rule;
}

FilterRule parse_filter_rule(Words& words) {
  words.choose({"TABLE"});
  FilterRule rule{words.table(), words.choose({"ALL", "INSERT", "UPDATE", "DELETE"})};
  words.accept("WHERE");
  std::vector<std::string> parts = {words.raw("the condition")};
  while (!words.done()) parts.push_back(words.raw("the condition"));
  rule.condition = join(parts, " ");
  // No condition is a text alone, so that can only be the whole of it in quotes.
  if (const Tokens tokens(rule.condition);
      tokens.next().sort == Token::Sort::Text && tokens.next(1).sort == Token::Sort::End) {
    rule.condition = std::string(tokens.next().text);
  }
  if (rule.condition == "-")
    rule.condition.clear();
  else
    parse_filter(rule.operation, rule.condition);
  return rule;
}

HandlerRule parse_handler_rule(Words& words) {
  HandlerRule rule;
  words.choose({"FOR"});
  if (!words.accept("DEFAULT")) rule.subject = words.subject(false);
  words.choose({"FOR"});
  rule.operation = words.choose({"INSERT", "UPDATE", "DELETE", "TRANSACTION"});
  const bool is_of_rows = rule.operation != "TRANSACTION";
  std::vector<std::string> kinds = {"ERROR"};
  if (is_of_rows) kinds.emplace_back("DATA");
  if (is_of_rows && rule.operation != "DELETE") kinds.emplace_back("DUPLICATE");
  if (is_of_rows && rule.operation != "INSERT")
    kinds.insert(kinds.end(), {"NO_DATA", "MISSING", "CHANGED", "TOO_MANY"});
  words.choose({"ON"});
  rule.kind = words.choose(kinds);
  std::vector<std::string> actions = {"RETRY", "PAUSE", "ABORT"};
  if (is_of_rows) actions.insert(actions.end(), {"DISCARD", "FORCE"});
  // The handler for errors is also that for duplicates, unless those have their own.
  if (rule.kind != "ERROR" || rule.operation == "INSERT" || rule.operation == "UPDATE")
    actions.insert(actions.end(), {"OVERWRITE", "NEWER", "OLDER"});
  words.choose({"TO"});
  rule.handler.action = words.choose(actions);
  if (rule.handler.action == "NEWER" || rule.handler.action == "OLDER")
    rule.handler.column = words.names(wanted::column, 1).front().text;
  words.finish();
  return rule;
}

std::string text_of(const Directive& directive) {
  if (const auto* rule = std::get_if<HandlerRule>(&directive)) {
    const std::string& column = rule->handler.column;
    const bool is_bare =
        column.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_") ==
        std::string::npos;
    return fmt::format("SET_CONFLICT_HANDLERS FOR {} FOR {} ON {} TO {}{}",
                       rule->subject == Subject{} ? "DEFAULT" : subject_text(rule->subject), rule->operation,
                       rule->kind, rule->handler.action,
                       column.empty() ? "" : " " + spelled({column, !is_bare}));
  }
  if (const auto* publication = std::get_if<Publication>(&directive))
    return publication->command(typed_value(publication->url_text));
  if (const auto* rule = std::get_if<ExclusionRule>(&directive)) {
    return fmt::format("{} {} {}{}", rule->exclude ? "EXCLUDE" : "INCLUDE",
                       rule->column.empty() ? "TABLE" : "COLUMN", rule->subject.text(),
                       rule->column.empty() ? "" : "." + spelled(rule->column));
  }
  if (const auto* rule = std::get_if<FilterRule>(&directive)) {
    return fmt::format("FILTER TABLE {} {} {}", rule->subject.text(), rule->operation,
                       rule->condition.empty() ? "-" : rule->condition);
  }
  if (const auto* assignment = std::get_if<Assignment>(&directive))
    return fmt::format("SET {} {}", assignment->key, typed_value(assignment->value));
  if (const auto* rule = std::get_if<AuditRule>(&directive)) {
    return fmt::format("CDCAUDIT {} {} {}", subject_text(rule->subject), rule->keyword,
                       rule->value.empty() ? "-" : typed_value(rule->value));
  }
  const auto* selection = std::get_if<Selection>(&directive);
  if (selection == nullptr) return "";
  return fmt::format("{} {}{}{}{}", selection->prepare ? "PREPARE" : "UNPREPARE",
                     subject_text(selection->subject),
                     selection->rename.schema.empty() ? "" : " RENAME TO " + typed(selection->rename),
                     selection->load ? " LOAD" : "", selection->no_ddl ? " NODDL" : "") +
         (selection->as_of ? fmt::format(" AS OF {}", *selection->as_of) : "") +
         mirror_option_text(selection->mirror_on);
}

}  // namespace adit
