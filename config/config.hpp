#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "config/handler_rule.hpp"
#include "config/name.hpp"
#include "config/publication.hpp"
#include "config/settings.hpp"

namespace adit {

/// A PREPARE or UNPREPARE line. Of those that take in a table, the last decides.
struct Selection {
  Subject subject;
  bool prepare = true;
  /// From RENAME TO; a part is empty if it was not given.
  TableName rename;
  bool load = false;
  bool no_ddl = false;
  /// From AS MIRROR, as in the stage rules.
  std::set<std::string> mirror_on;
  /// From AS OF.
  std::optional<int64_t> as_of;

  bool operator==(const Selection&) const = default;
};

/// A CDCAUDIT line. One for a table wins over one for its schema, whatever their order.
struct AuditRule {
  Subject subject;
  /// In upper case, as are the values YES, NO, OLD and NEW.
  std::string keyword;
  /// Empty for `-`.
  std::string value;

  bool operator==(const AuditRule&) const = default;
};

/// An EXCLUDE or INCLUDE line. Of those about one table or column, the last decides.
struct ExclusionRule {
  Subject subject;
  /// Empty if it is about the whole table.
  Name column;
  bool exclude = true;

  bool operator==(const ExclusionRule&) const = default;
};

/// A FILTER line. Of those for one table and operation, the last decides.
struct FilterRule {
  Subject subject;
  /// ALL, INSERT, UPDATE or DELETE.
  std::string operation;
  /// As typed; empty for `-`.
  std::string condition;

  bool operator==(const FilterRule&) const = default;
};

/// The outcome of one table's EXCLUDE COLUMN, INCLUDE COLUMN and FILTER lines.
struct ScreenLines {
  std::vector<Name> excluded;
  /// Conditions by operation.
  std::map<std::string, std::string> filters;

  bool empty() const { return excluded.empty() && filters.empty(); }
  /// Takes in the lines under another name of the same table. Its own filters win.
  void add(const ScreenLines& others);
};

/// Every keyword of CDCAUDIT.
std::vector<std::string> audit_keywords();

/// Throws if the keyword does not take that value.
void apply_rule(const AuditRule& rule, StageRules& rules);

/// What a DDC file says.
struct Config {
  explicit Config(Path ddc_file) : settings(std::move(ddc_file)) {}

  Settings settings;
  std::vector<Selection> selections;
  std::vector<AuditRule> audit_rules;
  std::vector<ExclusionRule> exclusions;
  std::vector<FilterRule> filters;
  std::vector<Publication> publications;
  std::vector<HandlerRule> handler_rules;

  /// An empty index that knows this source's aliases.
  NameIndex name_index() const;
};

/// A configuration's table rules, tied to actual names. Lines about unknown names have no effect.
class Rules {
 public:
  Rules(const Config& config, const NameIndex& names);

  bool prepares(const TableName& table) const;
  /// Whether EXCLUDE TABLE keeps it out, which it does whatever prepares it.
  bool excludes(const TableName& table) const { return excluded_.contains(table); }
  /// Whether it is prepared with LOAD.
  bool loads(const TableName& table) const;
  /// The SCN in its own PREPARE line, or else in its schema's.
  std::optional<int64_t> as_of(const TableName& table) const;
  /// The schemas and tables that the lines name, each with whether it is prepared.
  std::map<TableName, bool> scope() const;
  /// Throws if the table's rules contradict each other.
  StageRules stage_rules(const TableName& table) const;
  ScreenLines screen_lines(const TableName& table) const;
  /// The schemas and tables that have an audit column, and with false, the tables of such a schema that
  /// have none.
  std::map<TableName, bool> audited() const;

 private:
  void take(const ExclusionRule& rule, const NameIndex& names);
  StageRules unchecked_rules(const TableName& table) const;

  /// By what their subject means. The number is the line's place among the selections.
  std::multimap<TableName, std::pair<size_t, Selection>> selections_;
  std::multimap<TableName, AuditRule> audit_rules_;
  std::multimap<TableName, HandlerRule> handler_rules_;
  std::set<TableName> excluded_;
  std::map<TableName, ScreenLines> screen_lines_;
};

/// Throws if the rules contradict each other. `table` names their owner in the message.
void check_stage_rules(const StageRules& rules, const std::string& table);

}  // namespace adit
