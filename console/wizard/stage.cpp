#include <fmt/core.h>

#include "base/text.hpp"
#include "console/wizard/steps.hpp"

namespace adit::wizard {
namespace {

enum class Group { Key, Basic, Transactional, Changed, Origin, Auditing };

Group group_of(const MetadataColumn& column) {
  switch (column.metadata) {
    case Metadata::Operation:
    case Metadata::Scn:
    case Metadata::ChangeTime: return Group::Basic;
    case Metadata::TransactionId:
    case Metadata::CommitTime: return Group::Transactional;
    case Metadata::Changed: return Group::Changed;
    case Metadata::Origin: return Group::Origin;
    default: return is_audit(column.metadata) ? Group::Auditing : Group::Key;
  }
}

/// Unquoted, CURRENT_USER would give whoever reads the stage table their own name.
std::string proposed_name(const MetadataColumn& column) {
  return column.default_name == "CURRENT_USER" ? "EFFECTIVE_USER" : std::string(column.default_name);
}

class StageStep {
 public:
  StageStep(Interview& interview, Draft& draft, const TableName& subject, const NameIndex& names)
      : interview_(interview), draft_(draft), subject_(subject), names_(names) {}

  void run() {
    interview_.say(
        fmt::format("\nThe stage {} of {}", subject_.table.empty() ? "tables" : "table", typed(subject_)));
    ask_operations();
    ask_prefixes();
    ask_columns();
  }

 private:
  StageRules rules_of(const Draft& draft) const {
    return Rules(draft.config(), names_).stage_rules(subject_);
  }

  /// Adds the line unless it changes nothing. An empty value removes.
  void put(const std::string& keyword, const std::string& value) {
    Draft trial = draft_;
    trial.stage_rules.push_back(fmt::format("CDCAUDIT {} {} {}", subject_words(subject_), keyword,
                                            value.empty() ? "-" : typed_value(value)));
    if (rules_of(trial) != rules_of(draft_)) draft_ = std::move(trial);
  }

  void ask_operations() {
    const auto ask = [&](const char* keyword, const char* question) {
      put(keyword, interview_.confirm(question, true) ? "YES" : "NO");
    };
    ask("INSERT", "A row for each insert?");
    const std::string images =
        interview_.choose("For each update, which values?", {"both", "old", "new", "none"});
    put("UPDATE", images == "both" ? "YES" : images == "none" ? "NO" : upper(images));
    ask("DELETE", "A row for each delete?");
    ask("TRUNCATE", "A row for each truncation?");
  }

  void ask_name(const std::string& question, const std::string& keyword, const std::string& fallback,
                const std::string& present) {
    interview_.ask(question, fallback.empty() ? "-" : fallback, [&](const std::string& answer) {
      Words words(answer);
      const std::string name = answer == "-" ? "" : words.value("a name");
      if (answer != "-") words.finish();
      if (name != present) put(keyword, name);
    });
  }

  void ask_prefixes() {
    const StageRules rules = rules_of(draft_);
    ask_name("Prefix of old values, or -", "OLDCOL_PREFIX", rules.old_prefix, rules.old_prefix);
    ask_name("Prefix of new values, or -", "NEWCOL_PREFIX", rules.new_prefix, rules.new_prefix);
  }

  void ask_columns() {
    std::set<Group> groups = {Group::Key};
    const auto ask = [&](Group group, const char* question, bool fallback) {
      if (interview_.confirm(question, fallback)) groups.insert(group);
    };
    ask(Group::Basic, "Basic columns: operation, SCN and time of the change?", true);
    ask(Group::Transactional, "Transactional columns: transaction id and time of the commit?", true);
    ask(Group::Auditing, "Auditing columns: who made the change and from where, as far as the source knows?",
        false);
    ask(Group::Changed, "A column with the names of the columns that an update changed?", false);
    const bool one_by_one = interview_.confirm("Rename or remove single columns?", false);
    if (one_by_one) interview_.say("Type a column's name, or - to remove it.");

    for (const MetadataColumn& column : metadata_columns) {
      const std::string keyword(column.keyword);
      const std::string present = rules_of(draft_).name_of(column, true);
      const std::string name = !groups.contains(group_of(column)) ? ""
                               : present.empty()                  ? proposed_name(column)
                                                                  : present;
      if (one_by_one && !name.empty()) {
        ask_name("Column for " + keyword, keyword, name, present);
      } else if (name != present) {
        put(keyword, name);
      }
    }
  }

  Interview& interview_;
  Draft& draft_;
  const TableName& subject_;
  const NameIndex& names_;
};

}  // namespace

void ask_stage_table(Interview& interview, Draft& draft, const TableName& subject, const NameIndex& names) {
  StageStep(interview, draft, subject, names).run();
}

}  // namespace adit::wizard
