#include <fmt/core.h>

#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"
#include "console/commands.hpp"
#include "console/session.hpp"
#include "console/source_view.hpp"
#include "screen/binding.hpp"
#include "screen/screen.hpp"
#include "trail/recovery.hpp"

namespace adit {
namespace {

/// Nothing, with a warning, if the source cannot be asked and no captured table is at stake.
std::optional<SourceView> view_for(const Config& config, const Subject& subject) {
  try {
    return std::optional<SourceView>(std::in_place, config);
  } catch (const Error& error) {
    const Registry registry = RegistryFile(config.settings).load();
    const bool absent = error.fault() == Fault::Unreachable || error.fault() == Fault::NotConfigured;
    if (!absent || !registry.is_empty()) throw;
    log::warn(fmt::format("the rule for {} is checked only when that is prepared: {}", subject.text(),
                          error.cause()));
    return std::nullopt;
  }
}

template <typename Rule>
void save_unchecked(Session& session, const Rule& rule) {
  DdcFile ddc = session.ddc();
  ddc.put(rule, ddc.config().name_index());
  ddc.save();
}

/// A change to one table's EXCLUDE COLUMN and FILTER lines, which is checked against the table as it is now.
class ScreenEdit {
 public:
  ScreenEdit(Session& session, SourceView& view, Subject& subject)
      : view_(view),
        name_(view.resolve(subject)),
        lock_(view.registry_file.exists() ? std::optional(view.registry_file.lock()) : std::nullopt),
        ddc_(session.ddc()) {
    if (lock_) view.registry = view.registry_file.load();
    const SourceTable* found = view.find(name_);
    if (found != nullptr && !found->obstacle.empty() && found->cure.empty()) throw refusal_of(*found);
    const CapturedTable* entry = view.registry.latest(name_);
    if (entry != nullptr && entry->active()) entry_ = entry;
    if (found == nullptr && entry == nullptr)
      throw Error(Fault::UnknownTable, name_.text() + " is not in the source",
                  "check the name and MINE_DATABASE");
    before_ = found != nullptr ? view.source->describe(*found, false) : entry->table;
    before_.prepared_as = name_;
    if (found != nullptr) before_.object = found->object;
    if (entry_ != nullptr) set_screening(before_, entry_->table.screening);
  }

  const Table& before() const { return before_; }

  template <typename Rule>
  void put(const Rule& rule) {
    ddc_.put(rule, view_.names);
  }

  /// The table under the lines as they now stand. Throws if a new one does not suit it.
  Table after() const {
    Table table = before_;
    screen_newcomer(table, view_.registry, table.object, Rules(ddc_.config(), view_.names),
                    Strictness::NewLines);
    return table;
  }

  void save() {
    const Table changed = after();
    const Config config = ddc_.config();
    if (entry_ != nullptr) before_.state.fed = is_fed(config.settings);
    if (entry_ != nullptr)
      reconcile(config, *view_.source, view_.registry_file, {.scope = name_, .rules_only = true});
    ddc_.save();
    if (std::ranges::none_of(screening_events(before_, changed), &TableEvent::needs_reload)) return;
    log::warn(
        fmt::format("the rows that {} has staged so far do not follow this rule, so it needs RELOAD TABLE {}",
                    name_.text(), typed(name_)));
  }

 private:
  bool is_fed(const Settings& settings) const {
    const trail::Tail tail = trail::find_tail({settings.data_dir(), view_.registry.pipeline});
    const auto defined = tail.tables.find(entry_->table.id);
    return defined != tail.tables.end() && defined->second.state.fed;
  }

  SourceView& view_;
  TableName name_;
  std::optional<FileLock> lock_;
  DdcFile ddc_;
  /// Null unless it is captured.
  const CapturedTable* entry_ = nullptr;
  Table before_;
};

void set_filter(Session& session, FilterRule rule) {
  std::optional<SourceView> view = view_for(session.config(), rule.subject);
  if (!view) return save_unchecked(session, rule);
  ScreenEdit edit(session, *view, rule.subject);
  edit.put(rule);
  edit.save();
  if (!rule.condition.empty() && parse_condition(rule.condition).compares_with_null)
    log::warn("a comparison with NULL is never true; IS NULL and IS NOT NULL test for it");
}

void exclude_column(ScreenEdit& edit, const ExclusionRule& rule) {
  edit.put(rule);
  const Column* column = find_named_column(edit.before(), rule.column);
  edit.save();
  if (column != nullptr && column->key) {
    log::warn(fmt::format(
        "{} is part of the primary key, without which stage rows may not show which row they are about",
        column->name));
  }
}

/// A column that was renamed may be named as it is now, or as in its line.
void include_column(ScreenEdit& edit, const ExclusionRule& rule, const Config& config) {
  const Column* column = find_named_column(edit.before(), rule.column);
  const auto is_its_line = [&](const ExclusionRule& line) { return spelled_alike(line.column, rule.column); };
  if (column == nullptr && std::ranges::none_of(config.exclusions, is_its_line))
    throw unknown_column(edit.before(), rule.column, "INCLUDE COLUMN", "LIST PREPARE shows what is excluded");
  edit.put(rule);
  for (const Exclusion& exclusion : edit.before().screening.exclusions) {
    if (column != nullptr && exclusion.covers(*column))
      edit.put(ExclusionRule{rule.subject, {exclusion.name, exclusion.quoted}, false});
  }
  if (column != nullptr && edit.after().column(column->id)->excluded) {
    throw Error(Fault::BadRule,
                fmt::format("{} is excluded by a line under another name of its table", column->name),
                "remove that line from the DDC file");
  }
  edit.save();
}

void choose_column(Session& session, ExclusionRule rule) {
  const Config config = session.config();
  std::optional<SourceView> view = view_for(config, rule.subject);
  if (!view) return save_unchecked(session, rule);
  ScreenEdit edit(session, *view, rule.subject);
  rule.exclude ? exclude_column(edit, rule) : include_column(edit, rule, config);
}

/// The table that is meant, which need not exist yet if its schema is given and does.
TableName table_for(const SourceView& view, ExclusionRule& rule) {
  if (view.names.find(rule.subject) || rule.subject.schema.empty()) return view.resolve(rule.subject);
  const TableName schema = view.names.require({rule.subject.schema, {}}, "in the source");
  try {
    return view.resolve(rule.subject);
  } catch (const Error& error) {
    if (rule.exclude) log::warn(error.cause() + " yet; it will be left out if it is made");
  }
  const Name& table = rule.subject.table;
  return {schema.schema, table.quoted ? table.text : lower(table.text)};
}

void choose_table(Session& session, ExclusionRule rule) {
  std::optional<SourceView> view = view_for(session.config(), rule.subject);
  if (!view) return save_unchecked(session, rule);
  const TableName name = table_for(*view, rule);
  const std::optional<FileLock> lock =
      view->registry_file.exists() ? std::optional(view->registry_file.lock()) : std::nullopt;
  DdcFile ddc = session.ddc();
  std::vector<TableName> names = {name};
  // Under its new name, a renamed table would be taken in again.
  if (const SourceTable* table = view->find(name); table != nullptr && table->name != name) {
    ddc.put(ExclusionRule{{{table->name.schema, true}, {table->name.table, true}}, {}, rule.exclude},
            view->names);
    names.insert(names.begin(), table->name);
  }
  ddc.put(rule, view->names);
  Registry registry = view->registry;
  for (const TableName& scope : names) {
    if (!registry.source.empty())
      registry = reconcile(ddc.config(), *view->source, view->registry_file, {.scope = scope});
  }
  ddc.save();

  const CapturedTable* entry = registry.latest(name);
  if (entry == nullptr || !entry->active() || view->registry.find(entry->table.id) != nullptr) return;
  log::info(fmt::format("{} is prepared; changes flow from SCN {}{}.", name.text(), entry->from,
                        entry->load_requests > 0 ? ", and mine will load its rows" : ""));
  if (entry->load_requests == 0 && registry.continues_another(entry->table.id)) {
    log::warn(fmt::format(
        "its changes while it was excluded are not captured; RELOAD TABLE {} brings its rows", typed(name)));
  }
}

Action exclusion_action(const ExclusionRule& rule) {
  return {[rule](Session& session) {
            rule.column.empty() ? choose_table(session, rule) : choose_column(session, rule);
          },
          rule};
}

}  // namespace

std::vector<Command> rule_commands() {
  return {
      {"FILTER", "TABLE s.t {ALL | INSERT | UPDATE | DELETE} {condition | -}",
       "Captures only the rows for which a condition is true. `-` removes the filter. The condition is "
       "written as "
       "in SQL, with comparisons, `IN`, `BETWEEN`, `LIKE`, `IS NULL`, `AND`, `OR`, `NOT` and parentheses.\n\n"
       "- `ALL` chooses rows, also for loads. An update that moves a row in becomes an insert, and one that "
       "moves "
       "it out a delete.\n"
       "- The others choose among the changes of one kind. For `UPDATE`, `OLD.column` and `NEW.column` name "
       "the two "
       "rows, and a column alone is the new one.\n\n"
       "A table whose filters change after it has had rows needs `RELOAD TABLE`.",
       [](Words& words) -> Action {
         const FilterRule rule = parse_filter_rule(words);
         return {[rule](Session& session) { set_filter(session, rule); }, rule};
       }},
      {"EXCLUDE", "{COLUMN s.t.c | TABLE s.t}",
       "Leaves a column or a table out. From then on the column's values reach no trail, target, file or "
       "log, "
       "also after it is renamed. A table stays out whatever prepares it, and need not exist yet.",
       [](Words& words) { return exclusion_action(parse_exclusion(words, true)); }},
      {"INCLUDE", "{COLUMN s.t.c | TABLE s.t}",
       "Undoes EXCLUDE. A table that has had rows without the column then needs `RELOAD TABLE`.",
       [](Words& words) { return exclusion_action(parse_exclusion(words, false)); }}};
}

}  // namespace adit
