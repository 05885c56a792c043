#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "console/source_view.hpp"
#include "console/wizard/steps.hpp"

namespace adit::wizard {
namespace {

constexpr size_t most_listed = 12;

class TableStep {
 public:
  TableStep(Interview& interview, Draft& draft)
      : interview_(interview), draft_(draft), view_(draft.config()) {
    for (const SourceTable& table : view_.listing.tables) {
      if (table.obstacle.empty()) tables_[table.name.schema].push_back(table.name.table);
    }
  }

  void run() {
    ask_choice();
    ask_exclusions();
    ask_renames();
    for (const TableName& table : ask_subjects("Tables whose rows to filter", false)) ask_filters(table);
    interview_.say(
        "A stage table has every operation, OLD_ and NEW_ values, and the change's place and time.");
    for (const TableName& subject :
         ask_subjects("Tables or schemas that need another kind of stage table", true))
      ask_stage_table(interview_, draft_, subject, view_.names);
    rehearse(draft_.config(), *view_.source, view_.registry, {});
  }

 private:
  /// A name of one part is a schema's before it is a table's.
  TableName find(const std::string& word, bool schema_allowed) const {
    const Subject subject = Words(word).table();
    const std::optional<TableName> schema =
        schema_allowed && subject.schema.empty() ? view_.names.find({subject.table, {}}) : std::nullopt;
    if (schema) return *schema;
    TableName name =
        view_.names.require(subject, schema_allowed ? "in the source, and no such schema" : "in the source");
    if (const SourceTable* table = view_.find(name); table != nullptr && !table->obstacle.empty())
      throw refusal_of(*table);
    return name;
  }

  TableName find_chosen(const std::string& word, bool schema_allowed) const {
    TableName name = find(word, schema_allowed);
    const bool chosen = draft_.chosen.contains(name) || draft_.chosen.contains({name.schema, ""});
    if (!chosen || left_out_.contains(name))
      throw refusal(name.text() + " is not among what is captured", "name another");
    return name;
  }

  /// Keeps what `change` does to the draft only if PREPARE would accept it for `scope`.
  void try_change(const TableName& scope, const std::function<void(Draft&)>& change) {
    Draft trial = draft_;
    change(trial);
    rehearse(trial.config(), *view_.source, view_.registry, scope);
    draft_ = std::move(trial);
  }

  /// `take` gets each name of the answer. If it refuses one, none counts.
  void ask_each(const std::string& question, const std::function<void(const std::string&)>& take) {
    const Draft before = draft_;
    const std::set<TableName> left_out = left_out_;
    interview_.ask(question, "none", [&](const std::string& answer) {
      draft_ = before;
      left_out_ = left_out;
      if (is_none(answer)) return;
      for (const std::string& word : split_names(answer)) take(word);
    });
  }

  std::vector<TableName> ask_subjects(const std::string& question, bool schema_allowed) {
    std::vector<TableName> subjects;
    interview_.ask(question, "none", [&](const std::string& answer) {
      subjects.clear();
      for (const std::string& word : split_names(is_none(answer) ? "" : answer)) {
        const TableName name = find_chosen(word, schema_allowed);
        if (std::ranges::count(subjects, name) == 0) subjects.push_back(name);
      }
    });
    return subjects;
  }

  void show_tables() const {
    size_t shown = 0;
    for (const auto& [schema, tables] : tables_) {
      if (++shown > most_listed)
        return interview_.say(fmt::format("  and {} more schemas", tables_.size() - most_listed));
      std::vector<std::string> names;
      for (size_t index = 0; index < std::min(tables.size(), most_listed); ++index)
        names.push_back(typed({tables[index], ""}));
      if (tables.size() > most_listed)
        names.push_back(fmt::format("and {} more", tables.size() - most_listed));
      interview_.say(fmt::format("  {}: {}", typed({schema, ""}), join(names, ", ")));
    }
  }

  void ask_choice() {
    interview_.say(tables_.empty() ? "The source has no table yet." : "The source has:");
    show_tables();
    interview_.say("Separate names with commas or spaces. A schema also takes in tables made later.");
    const std::vector<std::string>& schemas = view_.listing.schemas;
    const std::string fallback = tables_.contains("public") ? "public"
                                 : !tables_.empty()         ? typed({tables_.begin()->first, ""})
                                 : schemas.size() == 1      ? typed({schemas.front(), ""})
                                                            : "";
    interview_.ask("Tables and schemas to capture", fallback, [&](const std::string& answer) {
      draft_.chosen.clear();
      for (const std::string& word : split_names(answer)) draft_.chosen.try_emplace(find(word, true));
      if (draft_.chosen.empty()) throw refusal("nothing is named", "name a table or a schema");
    });

    const Settings settings = draft_.config().settings;
    if (std::ranges::none_of(settings.applies(), [&](const std::string& apply) {
          return settings.target(apply).engine == settings.source().engine &&
                 view_.source->is_same_database(settings.target(apply));
        }))
      return;
    interview_.say("A target is the source's own database, so the stage tables need a schema of their own.");
    interview_.ask("Schema for the stage tables", "stage", [&](const std::string& answer) {
      Words words(answer);
      const std::string schema = words.schema().schema.text;
      words.finish();
      if (std::ranges::any_of(draft_.chosen, [&](const auto& chosen) {
            return same_ignoring_case(chosen.first.schema, schema);
          }))
        throw refusal(schema + " holds tables that are captured", "name another schema");
      draft_.stage_schema = schema;
    });
  }

  void ask_exclusions() {
    if (std::ranges::any_of(draft_.chosen, [](const auto& chosen) { return chosen.first.table.empty(); })) {
      ask_each("Tables to leave out", [&](const std::string& word) {
        const TableName table = find_chosen(word, false);
        draft_.chosen.erase(table);
        if (draft_.chosen.contains({table.schema, ""}))
          draft_.exclusions.push_back("EXCLUDE TABLE " + typed(table));
        left_out_.insert(table);
      });
    }
    ask_each("Columns to leave out, as table.column", [&](const std::string& word) {
      std::vector<std::string> parts = split_names(word, ".");
      if (parts.size() < 2) throw refusal("a column needs its table's name before it", "write table.column");
      const std::string column = parts.back();
      parts.pop_back();
      const TableName table = find_chosen(join(parts, "."), false);
      try_change(table, [&](Draft& trial) {
        trial.exclusions.push_back(fmt::format("EXCLUDE COLUMN {}.{}", typed(table), column));
      });
    });
  }

  void ask_renames() {
    for (const TableName& subject :
         ask_subjects("Tables or schemas whose stage tables get another name", true)) {
      const bool is_schema = subject.table.empty();
      const std::string question =
          fmt::format("Stage {} for {}", is_schema ? "schema" : "table, as schema.table,", typed(subject));
      interview_.ask(question, "", [&](const std::string& answer) {
        Words words(answer);
        const Subject name = is_schema ? words.schema() : words.table();
        words.finish();
        const std::string schema = !name.schema.empty() ? name.schema.text : stage_schema_of(subject);
        try_change(subject, [&](Draft& trial) { trial.chosen[subject] = {schema, name.table.text}; });
      });
    }
  }

  std::string stage_schema_of(const TableName& table) const {
    const std::string schema = Rules(draft_.config(), view_.names).stage_rules(table).schema;
    return schema.empty() ? table.schema : schema;
  }

  void ask_filters(const TableName& table) {
    const std::string kind = interview_.choose(
        fmt::format("Filter {}: one condition for all operations, a custom one for each, or none?",
                    typed(table)),
        {"all", "custom", "none"});
    if (kind == "none") return;
    interview_.say(
        kind == "all"
            ? "A condition is like SQL's WHERE: region = 'EU' AND amount > 0"
            : "A condition is like SQL's WHERE, and may name OLD. and NEW. values: OLD.price <> NEW.price");
    for (const char* operation :
         kind == "all" ? std::vector{"ALL"} : std::vector{"INSERT", "UPDATE", "DELETE"}) {
      interview_.ask(fmt::format("Condition for {}", operation), "none", [&](const std::string& answer) {
        if (is_none(answer)) return;
        try_change(table, [&](Draft& trial) {
          trial.filters.push_back(fmt::format("FILTER TABLE {} {} {}", typed(table), operation, answer));
        });
      });
    }
  }

  Interview& interview_;
  Draft& draft_;
  SourceView view_;
  /// Those that can be captured, by schema.
  std::map<std::string, std::vector<std::string>> tables_;
  std::set<TableName> left_out_;
};

}  // namespace

void ask_tables(Interview& interview, Draft& draft) {
  const Draft before = draft;
  interview.insist([&] {
    draft = before;
    TableStep(interview, draft).run();
  });
}

}  // namespace adit::wizard
