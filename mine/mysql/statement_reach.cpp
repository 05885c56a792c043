#include "mine/mysql/statement_reach.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace adit::mysql {
namespace {

constexpr const char* indirect_writers_query = R"(
  SELECT table_schema, table_name, view_definition FROM information_schema.views UNION ALL
  SELECT event_object_schema, event_object_table, action_statement FROM information_schema.triggers)";

constexpr const char* trigger_rights_query = R"(
  SELECT grantee, '', '' FROM information_schema.user_privileges WHERE privilege_type = 'TRIGGER' UNION ALL
  SELECT grantee, table_schema, '' FROM information_schema.schema_privileges WHERE privilege_type = 'TRIGGER' UNION ALL
  SELECT grantee, table_schema, table_name FROM information_schema.table_privileges WHERE privilege_type = 'TRIGGER')";

}  // namespace

StatementReach::StatementReach(Catalog& catalog) {
  for (const auto& row : catalog.query(indirect_writers_query))
    writers_[{catalog.folded(row[0]), catalog.folded(row[1])}] += lower(row[2]);
  for (const auto& row : catalog.query(
           "SELECT routine_schema, routine_name, routine_definition FROM information_schema.routines"))
    writers_[{catalog.folded(row[0]), lower(row[1])}] += lower(row[2]);
  const std::string user = catalog.value("SELECT CURRENT_USER()");
  for (const auto& row : catalog.query(trigger_rights_query)) {
    // A grant may spell a schema as a pattern, with `\_` for `_`.
    if (replace_all(row[0], "'", "") == user)
      sees_triggers_.insert({catalog.folded(replace_all(row[1], "\\", "")), catalog.folded(row[2])});
  }
}

bool StatementReach::leads_to(const TableName& writer, const std::string& schema) const {
  const auto found = writers_.find(writer);
  return found != writers_.end() &&
         (writer.schema == schema || found->second.find(lower(schema)) != std::string::npos);
}

std::string_view StatementReach::effect(const binlog::Statement& statement, const TableName& table) const {
  if (std::ranges::count(statement.tables, table) > 0) return "changes it";
  const auto leads_here = [&](const TableName& name) { return leads_to(name, table.schema); };
  const auto is_beside = [&](const TableName& name) { return name.schema == table.schema; };
  // A statement that names no table to write is in the log only because a function has written one.
  if (std::ranges::any_of(statement.tables, leads_here) || std::ranges::any_of(statement.calls, leads_here) ||
      (statement.tables.empty() && std::ranges::any_of(statement.calls, is_beside)))
    return "may change it through a trigger, view or function";
  const auto hides_triggers = [&](const TableName& name) {
    return is_beside(name) && !sees_triggers_.contains({"", ""}) &&
           !sees_triggers_.contains({name.schema, ""}) && !sees_triggers_.contains(name);
  };
  return std::ranges::any_of(statement.tables, hides_triggers)
             ? "writes its schema, whose triggers Adit's user cannot see without the TRIGGER right"
             : "";
}

}  // namespace adit::mysql
