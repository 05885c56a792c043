#include "screen/binding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/log.hpp"
#include "base/text.hpp"
#include "screen/screen.hpp"

namespace adit {
namespace {

const Exclusion* exclusion_for(const Screening& screening, const Name& name) {
  const auto found = std::ranges::find_if(screening.exclusions, [&](const Exclusion& rule) {
    return spelled_alike({rule.name, rule.quoted}, name);
  });
  return found == screening.exclusions.end() ? nullptr : &*found;
}

const Filter* filter_for(const Screening& screening, const std::string& operation,
                         const Condition& condition) {
  const auto found = std::ranges::find_if(screening.filters, [&](const Filter& filter) {
    return filter.operation == operation && filter.condition == condition.spelling;
  });
  return found == screening.filters.end() ? nullptr : &*found;
}

class Binder {
 public:
  Binder(const Table& table, const Precedent& precedent, Strictness strictness)
      : table_(table), precedent_(precedent), strictness_(strictness) {}

  Exclusion exclusion(const Name& name) const {
    const Exclusion* earlier = exclusion_for(precedent_.screening, name);
    Exclusion rule{name.text, name.quoted};
    const bool tries_again = earlier != nullptr && is_adrift(*earlier) && strictness_ == Strictness::AllLines;
    if (earlier != nullptr && precedent_.same_ids && !tries_again) return *earlier;
    bool all_dropped = earlier != nullptr;
    for (const RuledColumn& ruled : earlier != nullptr ? earlier->columns : std::vector<RuledColumn>()) {
      if (const Column* column = successor(ruled)) rule.columns.push_back({column->id, column->name});
      all_dropped = all_dropped && ruled.name.empty();
    }
    if (const Column* column = find_named_column(table_, name))
      rule.columns.push_back({column->id, column->name});
    // It may be a slip, or the column may have been renamed unseen. Either would let its values out.
    if (rule.columns.empty() && !all_dropped) {
      refuse(unknown_column(
          table_, name, "EXCLUDE COLUMN",
          earlier == nullptr
              ? "name the column as it is called now"
              : fmt::format("exclude it by its present name, and remove the line with INCLUDE COLUMN {}.{}",
                            typed(table_.prepared_as), spelled(name))));
      rule.columns.push_back({0, name.text});
    }
    return rule;
  }

  Filter filter(const std::string& operation, const std::string& text) const {
    const Condition condition = parse_condition(text);
    const Filter* earlier = filter_for(precedent_.screening, operation, condition);
    if (earlier != nullptr && precedent_.same_ids && strictness_ != Strictness::AllLines) return *earlier;
    Filter rule{operation, condition.spelling};
    try {
      for (const Name& name : condition.columns) {
        const Column* column =
            earlier != nullptr ? successor(earlier->columns.at(rule.columns.size())) : nullptr;
        if (column == nullptr) column = find_named_column(table_, name);
        if (column == nullptr)
          throw unknown_column(table_, name, "the filter",
                               "put a text in single quotes, or change the filter");
        rule.columns.push_back({column->id, column->name});
      }
      const RowFilter checked(rule, table_);
    } catch (const Error& error) {
      rule.columns.resize(condition.columns.size());
      refuse(error.within(fmt::format("FILTER TABLE {} {}", typed(table_.prepared_as), operation)));
    }
    return rule;
  }

 private:
  const Column* successor(const RuledColumn& ruled) const {
    if (precedent_.same_ids) return table_.column(ruled.id);
    return find_named_column(table_, {ruled.name, true});
  }

  void refuse(const Error& error) const {
    if (strictness_ != Strictness::Lenient) throw Error(error);
    log::warn(error.cause() + "; " + error.cure());
  }

  const Table& table_;
  const Precedent& precedent_;
  Strictness strictness_;
};

}  // namespace

bool has_lines(const Screening& screening, const ScreenLines& lines) {
  const auto has_exclusion = [&](const Name& name) { return exclusion_for(screening, name) != nullptr; };
  const auto has_filter = [&](const auto& line) {
    return filter_for(screening, line.first, parse_condition(line.second)) != nullptr;
  };
  return screening.exclusions.size() == lines.excluded.size() &&
         screening.filters.size() == lines.filters.size() &&
         std::ranges::all_of(lines.excluded, has_exclusion) && std::ranges::all_of(lines.filters, has_filter);
}

void bind_screening(Table& table, const ScreenLines& lines, const Precedent& precedent,
                    Strictness strictness) {
  const Binder binder(table, precedent, strictness);
  Screening screening{.former_names = table.screening.former_names};
  for (const Name& name : lines.excluded) screening.exclusions.push_back(binder.exclusion(name));
  for (const auto& [operation, text] : lines.filters)
    screening.filters.push_back(binder.filter(operation, text));
  set_screening(table, std::move(screening));
  if (strictness == Strictness::Lenient || table.columns.empty() ||
      !std::ranges::all_of(table.columns, &Column::excluded)) {
    return;
  }
  throw Error(Fault::BadRule, fmt::format("every column of {} would be excluded", table.name.text()),
              "keep one, or use EXCLUDE TABLE");
}

ScreenLines screen_lines_of(const Table& table, const TableName& present_name, const Rules& rules) {
  ScreenLines lines = rules.screen_lines(table.prepared_as);
  if (present_name != table.prepared_as) lines.add(rules.screen_lines(present_name));
  for (const auto& [schema, name] : table.screening.former_names)
    lines.add(rules.screen_lines({schema, name}));
  return lines;
}

void screen_newcomer(Table& table, const Registry& registry, uint64_t object, const Rules& rules,
                     Strictness strictness) {
  const auto itself =
      std::find_if(registry.tables.rbegin(), registry.tables.rend(),
                   [&](const CapturedTable& entry) { return object != 0 && entry.table.object == object; });
  const bool same_ids = itself != registry.tables.rend();
  // A partition that has been detached holds rows which its table's rules were about. SQLite's parts are no
  // tables.
  const auto whole =
      std::find_if(registry.tables.rbegin(), registry.tables.rend(), [&](const CapturedTable& entry) {
        return object != 0 && table.engine != "sqlite" && entry.table.object != object &&
               !entry.table.screening.empty() &&
               std::ranges::find_first_of(entry.table.parts, table.parts) != entry.table.parts.end();
      });
  const CapturedTable* parent = whole != registry.tables.rend() ? &*whole : nullptr;
  const CapturedTable* earlier = same_ids            ? &*itself
                                 : parent != nullptr ? parent
                                                     : registry.latest(table.prepared_as);
  const Precedent precedent{earlier != nullptr ? earlier->table.screening : Screening(), same_ids};
  std::set<std::pair<std::string, std::string>> former_names;
  for (const CapturedTable* entry : {earlier, parent}) {
    if (entry == nullptr) continue;
    const Table& former = entry->table;
    former_names.insert(former.screening.former_names.begin(), former.screening.former_names.end());
    if (former.prepared_as != table.prepared_as && !former.screening.empty())
      former_names.emplace(former.prepared_as.schema, former.prepared_as.table);
  }
  table.screening.former_names.assign(former_names.begin(), former_names.end());
  bind_screening(table, screen_lines_of(table, table.name, rules), precedent, strictness);
}

Error unknown_column(const Table& table, const Name& name, const char* owner, const std::string& cure) {
  std::vector<std::string> names;
  names.reserve(table.columns.size());
  for (const Column& column : table.columns) names.push_back(column.name);
  return {Fault::UnknownTable,
          fmt::format("{} names {}, and {} has no such column", owner, spelled(name), table.name.text()),
          suggestion(name.text, names) + cure};
}

const Column* find_named_column(const Table& table, const Name& name) {
  std::vector<const Column*> found;
  for (const Column& column : table.columns) {
    if (column.name == name.text) return &column;
    if (name.matches(column.name)) found.push_back(&column);
  }
  if (found.size() < 2) return found.empty() ? nullptr : found.front();
  throw Error(Fault::AmbiguousName,
              fmt::format("{} could mean the column {} or {}", name.text, enquote(found[0]->name, '"'),
                          enquote(found[1]->name, '"')),
              "write its name in double quotes");
}

}  // namespace adit
