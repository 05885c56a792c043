#include "mine/postgresql/event_trigger.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/log.hpp"
#include "base/text.hpp"
#include "mine/postgresql/shape.hpp"
#include "schemas/embedded.hpp"

namespace adit::postgresql {
namespace {

bool installed(Catalog& catalog, const std::string& name) {
  return catalog.holds("SELECT true FROM pg_namespace WHERE nspname = $1", {name});
}

std::string scope_literal(const Registry& registry, const std::vector<TableId>& leaving) {
  nlohmann::json scope = {{"roots", nlohmann::json::array()}, {"names", nlohmann::json::object()}};
  for (const CapturedTable& entry : registry.tables) {
    if (entry.active() && std::ranges::count(leaving, entry.table.id) == 0)
      scope["roots"].push_back(entry.table.object);
  }
  for (const auto& [name, prepared] : registry.scope) scope["names"][name.schema][name.table] = prepared;
  return enquote(scope.dump(), '\'');
}

/// The scope is a constant in the function, and the token a sequence: a table of Adit's would be taken
/// in by other people's FOR ALL TABLES publications, and break their subscribers.
std::string function_statement(const std::string& name, const std::string& scope) {
  std::string body = replace_all(embedded_files().at("source/postgresql_follow.sql"), "{name}", name);
  body = replace_all(replace_all(body, "{shape}", shape_expression("root.oid")), "{scope}", scope);
  return fmt::format(
      "CREATE OR REPLACE FUNCTION {}.follow() RETURNS event_trigger LANGUAGE plpgsql SECURITY DEFINER "
      "SET search_path = pg_catalog, pg_temp SET lock_timeout = '100ms' SET standard_conforming_strings = on "
      "SET DateStyle = 'ISO, YMD' SET IntervalStyle = 'postgres' SET TimeZone = 'UTC' SET extra_float_digits "
      "= 3 "
      "SET bytea_output = 'hex' SET lc_monetary = 'C' SET jit = off AS {}",
      name, enquote(body, '\''));
}

}  // namespace

bool install_event_triggers(Catalog& catalog, const Registry& registry, const std::vector<TableId>& leaving) {
  const std::string name = object_name(registry.pipeline);
  const std::string function = function_statement(name, scope_literal(registry, leaving));
  if (installed(catalog, name)) {
    catalog.query(function);
    return true;
  }
  std::string sql =
      fmt::format("CREATE SCHEMA {0}; CREATE SEQUENCE {0}.token; SELECT setval('{0}.token', {1}); {2};", name,
                  registry.token, function);
  for (const char* event : {"ddl_command_end", "sql_drop", "table_rewrite"}) {
    sql += fmt::format(
        "CREATE EVENT TRIGGER {0}_{1} ON {1} EXECUTE FUNCTION {0}.follow(); ALTER EVENT TRIGGER {0}_{1} "
        "ENABLE ALWAYS;",
        name, event);
  }
  try {
    catalog.query(sql);
  } catch (const Error& error) {
    if (error.fault() != Fault::NeedsAdministrator) throw;
    return false;
  }
  log::info(fmt::format("Created the schema {} with event triggers that follow schema changes.", name));
  return true;
}

bool remove_event_triggers(Catalog& catalog, const std::string& name) {
  if (!installed(catalog, name)) return false;
  catalog.query(fmt::format("DROP SCHEMA {} CASCADE", name));
  return true;
}

}  // namespace adit::postgresql
