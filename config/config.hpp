#pragma once

#include <map>
#include <string>
#include <vector>

#include "config/name.hpp"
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

  /// An empty index that knows this source's aliases.
  NameIndex name_index() const;
};

/// A configuration's table rules, tied to actual names. Lines about unknown names have no effect.
class Rules {
 public:
  Rules(const Config& config, const NameIndex& names);

  bool prepares(const TableName& table) const;
  /// Whether it is prepared with LOAD.
  bool loads(const TableName& table) const;
  /// The schemas and tables that the lines name, each with whether it is prepared.
  std::map<TableName, bool> scope() const;
  /// Throws if the table's rules contradict each other.
  StageRules stage_rules(const TableName& table) const;

 private:
  /// By what their subject means. The number is the line's place among the selections.
  std::multimap<TableName, std::pair<size_t, Selection>> selections_;
  std::multimap<TableName, AuditRule> audit_rules_;
};

/// Throws if the rules contradict each other. `table` names their owner in the message.
void check_stage_rules(const StageRules& rules, const std::string& table);

}  // namespace adit
