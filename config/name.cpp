#include "config/name.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "base/error.hpp"
#include "base/text.hpp"

namespace adit {
namespace {

Name exact(const std::string& text) {
  return {text, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos};
}

void prefer_exact(std::vector<TableName>& found, std::string TableName::*part, const Name& name) {
  const auto exact_match = [&](const TableName& candidate) { return candidate.*part == name.text; };
  if (std::ranges::any_of(found, exact_match)) std::erase_if(found, std::not_fn(exact_match));
}

}  // namespace

bool Name::matches(const std::string& actual) const {
  return quoted ? text == actual : same_ignoring_case(text, actual);
}

std::string spelled(const Name& name) {
  return name.quoted ? enquote(name.text, '"') : name.text;
}

bool spelled_alike(const Name& a, const Name& b) {
  return a.quoted || b.quoted ? a.text == b.text : same_ignoring_case(a.text, b.text);
}

std::string Subject::text() const {
  return spelled(schema) + (schema.empty() || table.empty() ? "" : ".") + spelled(table);
}

std::string typed(const TableName& name) {
  return Subject{exact(name.schema), exact(name.table)}.text();
}

void NameIndex::add(const TableName& name) {
  const auto [first, last] = names_.equal_range(lower(name.table));
  if (std::any_of(first, last, [&](const auto& entry) { return entry.second == name; })) return;
  names_.emplace(lower(name.table), name);
  add_schema(name.schema);
}

void NameIndex::add_schema(const std::string& schema) {
  add({schema, ""});
}

std::optional<TableName> NameIndex::find(const Subject& subject) const {
  if (subject == Subject{}) return TableName{};
  std::vector<TableName> found;
  const auto [first, last] = names_.equal_range(lower(subject.table.text));
  for (auto entry = first; entry != last; ++entry) {
    const TableName& name = entry->second;
    const bool in_schema = subject.schema.empty() || subject.schema.matches(name.schema) ||
                           (name.schema == "main" && subject.schema.matches(main_alias_));
    if (in_schema && subject.table.matches(name.table)) found.push_back(name);
  }
  prefer_exact(found, &TableName::table, subject.table);
  prefer_exact(found, &TableName::schema, subject.schema);
  if (found.empty()) return std::nullopt;
  if (found.size() == 1) return found.front();
  throw Error(Fault::AmbiguousName,
              fmt::format("{} could mean {} or {}", subject.text(), typed(found[0]), typed(found[1])),
              "write the whole name, in double quotes where letter case matters");
}

TableName NameIndex::require(const Subject& subject, const std::string& where) const {
  if (std::optional<TableName> found = find(subject)) return *found;
  std::vector<std::string> choices;
  for (const auto& [key, name] : names_) {
    if (key.empty() != subject.is_schema()) continue;
    choices.push_back(key.empty() ? name.schema : subject.schema.empty() ? name.table : name.text());
  }
  throw Error(
      Fault::UnknownTable,
      fmt::format("there is no {} {} {}", subject.is_table() ? "table" : "schema", subject.text(), where),
      suggestion(subject.text(), choices) + "check the name and MINE_DATABASE");
}

bool NameIndex::same(const Subject& a, const Subject& b) const {
  if (a == b) return true;
  const std::optional<TableName> meant_by_a = find(a);
  const std::optional<TableName> meant_by_b = find(b);
  if (meant_by_a || meant_by_b) return meant_by_a == meant_by_b;
  return spelled_alike(a.schema, b.schema) && spelled_alike(a.table, b.table);
}

bool NameIndex::covers(const Subject& outer, const Subject& inner) const {
  if (outer == Subject{} || same(outer, inner)) return true;
  if (!outer.is_schema() || !inner.is_table()) return false;
  const std::optional<TableName> table = find(inner);
  return same(outer, {table ? Name{table->schema, true} : inner.schema, {}});
}

}  // namespace adit
