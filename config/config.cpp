#include "config/config.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"

namespace adit {
namespace {

size_t choose(const AuditRule& rule, const std::vector<std::string>& words) {
  const auto found = std::ranges::find(words, rule.value);
  if (found != words.end()) return found - words.begin();
  throw Error(Fault::Syntax, fmt::format("{} cannot be '{}'", rule.keyword, rule.value),
              "write " + join(words, " or "));
}

/// PostgreSQL's SCNs count bytes of log, so a span may be written as a size.
int64_t partition_span_of(const std::string& value) {
  if (value.empty()) return 0;
  const size_t digits = std::min(value.find_first_not_of("0123456789"), value.size());
  const int64_t number = to_integer(value.substr(0, digits)).value_or(0);
  const std::map<std::string, int> shifts = {{"", 0}, {"KB", 10}, {"MB", 20}, {"GB", 30}};
  const auto unit = shifts.find(upper(trim(value.substr(digits))));
  if (unit != shifts.end() && number <= int64_t{1} << (50 - unit->second) && number << unit->second >= 1000)
    return number << unit->second;
  throw Error(Fault::Syntax, fmt::format("PARTITION cannot be '{}'", value),
              "write how many SCNs a partition covers, from 1000 up, such as 5000000 or 10GB");
}

/// From the widest scope that takes in a table to the narrowest.
std::array<TableName, 3> scopes_of(const TableName& table) {
  return {TableName{}, TableName{table.schema, ""}, table};
}

}  // namespace

std::vector<std::string> audit_keywords() {
  std::vector<std::string> keywords = {"INSERT",        "UPDATE",        "DELETE",   "TRUNCATE",
                                       "OLDCOL_PREFIX", "NEWCOL_PREFIX", "PARTITION"};
  for (const MetadataColumn& column : metadata_columns) keywords.emplace_back(column.keyword);
  return keywords;
}

void apply_rule(const AuditRule& rule, StageRules& rules) {
  const auto yes = [&] { return choose(rule, {"YES", "NO"}) == 0; };
  if (rule.keyword == "INSERT") {
    rules.inserts = yes();
  } else if (rule.keyword == "DELETE") {
    rules.deletes = yes();
  } else if (rule.keyword == "TRUNCATE") {
    rules.truncations = yes();
  } else if (rule.keyword == "UPDATE") {
    constexpr std::array images = {UpdateImages::Both, UpdateImages::None, UpdateImages::Old,
                                   UpdateImages::New};
    rules.updates = images.at(choose(rule, {"YES", "NO", "OLD", "NEW"}));
  } else if (rule.keyword == "OLDCOL_PREFIX") {
    rules.old_prefix = rule.value;
  } else if (rule.keyword == "NEWCOL_PREFIX") {
    rules.new_prefix = rule.value;
  } else if (rule.keyword == "PARTITION") {
    rules.partition_span = partition_span_of(rule.value);
  } else {
    const auto* column = std::ranges::find(metadata_columns, rule.keyword, &MetadataColumn::keyword);
    if (rule.value.empty() && column->presence == MetadataColumn::Presence::Always) {
      throw Error(Fault::BadRule, rule.keyword + " is part of the stage table's key and cannot be removed",
                  "give it a name instead of '-'");
    }
    rules.metadata_names[rule.keyword] = rule.value;
  }
}

void check_stage_rules(const StageRules& rules, const std::string& table) {
  if (rules.updates == UpdateImages::Both && same_ignoring_case(rules.old_prefix, rules.new_prefix)) {
    throw Error(Fault::BadRule,
                fmt::format("{} would keep both images of an update with {}, so their columns would collide",
                            table, rules.old_prefix.empty() ? "no prefix" : "the same prefix"),
                "give OLDCOL_PREFIX and NEWCOL_PREFIX different values, or first keep one image with "
                "CDCAUDIT … UPDATE NEW");
  }
  std::set<std::string> names;
  for (const MetadataColumn& column : metadata_columns) {
    const std::string name = upper(rules.name_of(column, true));
    if (name.empty() || names.insert(name).second) continue;
    throw Error(Fault::BadRule, fmt::format("{} would have two stage columns named {}", table, name),
                "choose another name, or first rename the other column");
  }
}

void ScreenLines::add(const ScreenLines& others) {
  for (const Name& name : others.excluded) {
    if (std::ranges::none_of(excluded, [&](const Name& own) { return spelled_alike(own, name); }))
      excluded.push_back(name);
  }
  filters.insert(others.filters.begin(), others.filters.end());
}

NameIndex Config::name_index() const {
  if (!settings.has("MINE_DATABASE")) return NameIndex();
  try {
    const DatabaseUrl source = settings.source();
    return NameIndex(source.engine == "sqlite" ? Path(source.address).stem() : "");
  } catch (const Error&) {
    return NameIndex();  // The URL needs an environment that only mine has; whoever connects reports it.
  }
}

Rules::Rules(const Config& config, const NameIndex& names) {
  for (size_t place = 0; place < config.selections.size(); ++place) {
    const Selection& selection = config.selections[place];
    if (const auto scope = names.find(selection.subject))
      selections_.emplace(*scope, std::pair(place, selection));
  }
  for (const AuditRule& rule : config.audit_rules) {
    if (const auto scope = names.find(rule.subject)) audit_rules_.emplace(*scope, rule);
  }
  for (const HandlerRule& rule : config.handler_rules) {
    if (const auto scope = names.find(rule.subject)) handler_rules_.emplace(*scope, rule);
  }
  for (const ExclusionRule& rule : config.exclusions) take(rule, names);
  for (const FilterRule& rule : config.filters) {
    const std::optional<TableName> table = names.find(rule.subject);
    if (!table) continue;
    screen_lines_[*table].filters.erase(rule.operation);
    if (!rule.condition.empty()) screen_lines_[*table].filters.emplace(rule.operation, rule.condition);
  }
}

void Rules::take(const ExclusionRule& rule, const NameIndex& names) {
  std::optional<TableName> table = names.find(rule.subject);
  if (!rule.column.empty()) {
    if (!table) return;
    std::vector<Name>& excluded = screen_lines_[*table].excluded;
    std::erase_if(excluded, [&](const Name& name) { return spelled_alike(name, rule.column); });
    if (rule.exclude) excluded.push_back(rule.column);
    return;
  }
  // A source that takes in new tables by itself must know of one that is yet to be made, by the name that it
  // will give it. In SQLite's `main` only mine takes them in, and it asks about each.
  const std::optional<TableName> schema = table ? std::nullopt : names.find({rule.subject.schema, {}});
  if (schema && !schema->schema.empty() && schema->schema != "main") {
    const Name& name = rule.subject.table;
    table = {schema->schema, name.quoted ? name.text : lower(name.text)};
  }
  if (!table) return;
  excluded_.erase(*table);
  if (rule.exclude) excluded_.insert(*table);
}

bool Rules::prepares(const TableName& table) const {
  const std::pair<size_t, Selection>* latest = nullptr;
  for (const TableName& scope : scopes_of(table)) {
    for (auto [line, end] = selections_.equal_range(scope); line != end; ++line) {
      if (latest == nullptr || line->second.first > latest->first) latest = &line->second;
    }
  }
  return latest != nullptr && latest->second.prepare && !excludes(table);
}

bool Rules::loads(const TableName& table) const {
  return std::ranges::any_of(scopes_of(table), [&](const TableName& scope) {
    const auto [first, last] = selections_.equal_range(scope);
    return std::any_of(first, last, [](const auto& line) { return line.second.second.load; });
  });
}

std::optional<int64_t> Rules::as_of(const TableName& table) const {
  std::optional<int64_t> scn;
  for (const TableName& scope : {TableName{table.schema, ""}, table}) {
    for (auto [line, end] = selections_.equal_range(scope); line != end; ++line) {
      if (line->second.second.as_of) scn = line->second.second.as_of;
    }
  }
  return scn;
}

std::map<TableName, bool> Rules::scope() const {
  std::map<TableName, bool> named;
  for (const auto& line : selections_) {
    if (!line.first.schema.empty()) named[line.first] = prepares(line.first);
  }
  for (const TableName& table : excluded_) named[table] = false;
  return named;
}

ScreenLines Rules::screen_lines(const TableName& table) const {
  const auto found = screen_lines_.find(table);
  return found == screen_lines_.end() ? ScreenLines() : found->second;
}

std::map<TableName, bool> Rules::audited() const {
  std::map<TableName, bool> named;
  // A schema comes before its tables.
  for (const auto& [name, rule] : audit_rules_) {
    const bool audits = unchecked_rules(name).has_audit_column();
    if (audits || named.contains({name.schema, ""})) named[name] = audits;
  }
  return named;
}

StageRules Rules::stage_rules(const TableName& table) const {
  StageRules rules = unchecked_rules(table);
  check_stage_rules(rules, table.text());
  return rules;
}

StageRules Rules::unchecked_rules(const TableName& table) const {
  StageRules rules;
  for (const TableName& scope : scopes_of(table)) {
    for (auto [line, end] = selections_.equal_range(scope); line != end; ++line) {
      const TableName& rename = line->second.second.rename;
      if (line->second.second.no_ddl) rules.follows_ddl = false;
      rules.mirror_on.insert(line->second.second.mirror_on.begin(), line->second.second.mirror_on.end());
      if (rename.schema.empty()) continue;
      rules.schema = rename.schema;
      rules.table = rename.table;
    }
    for (auto [line, end] = audit_rules_.equal_range(scope); line != end; ++line)
      apply_rule(line->second, rules);
    for (auto [line, end] = handler_rules_.equal_range(scope); line != end; ++line) {
      for (const std::string& key : line->second.cases()) rules.handlers[key] = line->second.handler;
    }
  }
  return rules;
}

}  // namespace adit
