#pragma once

#include "mine/mysql/catalog.hpp"

namespace adit::mysql {

/// Judges which tables a statement may have written, where the log has it in place of its rows. A view,
/// trigger or stored function is taken to write every table of its own schema, and of each that it names.
class StatementReach {
 public:
  /// Reads the catalogue as it is now.
  explicit StatementReach(Catalog& catalog);

  /// What the statement does to that table, as the end of "a statement that …"; empty if nothing.
  std::string_view effect(const binlog::Statement& statement, const TableName& table) const;

 private:
  bool leads_to(const TableName& writer, const std::string& schema) const;

  /// Views, tables with triggers, and routines, each with its SQL as far as the user may see that. The SQL
  /// and a routine's name are in lower case.
  std::map<TableName, std::string> writers_;
  /// Where the user would see a trigger: schemas, tables, or everywhere if both parts are empty.
  std::set<TableName> sees_triggers_;
};

}  // namespace adit::mysql
