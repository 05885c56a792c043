#include "mine/postgresql/audit_triggers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/log.hpp"
#include "base/text.hpp"
#include "mine/postgresql/brief_lock.hpp"
#include "mine/postgresql/requirements.hpp"
#include "schemas/embedded.hpp"

namespace adit::postgresql {
namespace {

/// In microseconds since 1970. NULL for a role that may not see the status of the session's user.
constexpr const char* backend_start_query =
    "(SELECT (extract(epoch FROM backend_start) * 1000000)::pg_catalog.int8 FROM "
    "pg_catalog.pg_stat_get_activity(pg_catalog.pg_backend_pid()))";

std::set<Oid> audited_roots(const Registry& registry, const Relations& relations,
                            const std::vector<TableId>& leaving) {
  std::set<Oid> roots;
  if (registry.audited.empty()) return roots;
  // A new table counts before mine has taken it in.
  for (const Relation& relation : relations.all) {
    if (registry.in_scope(relation.name) && registry.is_audited(relation.name) &&
        assess(relation, relations).obstacle.empty()) {
      roots.insert(relation.oid);
    }
  }
  for (const CapturedTable& entry : registry.tables) {
    if (!entry.active()) continue;
    const auto root = static_cast<Oid>(entry.table.object);
    roots.erase(root);
    if (registry.is_audited(entry.table.prepared_as) && std::ranges::count(leaving, entry.table.id) == 0)
      roots.insert(root);
  }
  return roots;
}

}  // namespace

AuditTriggers::AuditTriggers(Catalog& catalog, const Registry& registry, const Relations& relations,
                             const std::vector<TableId>& leaving)
    : catalog_(catalog),
      registry_(registry),
      name_(audit_name(registry.pipeline)),
      installed_(catalog.holds("SELECT true FROM pg_namespace WHERE nspname = $1", {name_})) {
  const std::set<Oid> roots = audited_roots(registry, relations, leaving);
  wanted_ = !roots.empty() || std::ranges::any_of(registry.audited, [&](const auto& named) {
    return named.second && registry.in_scope(named.first);
  });
  if (!installed_ && !wanted_) return;
  std::set<Oid> present;
  for (const Row& row : catalog.query("SELECT tgrelid FROM pg_trigger WHERE tgname = $1", {name_}))
    present.insert(static_cast<Oid>(number(row[0])));
  for (const Relation& relation : relations.all) {
    const bool needs = roots.contains(relation.root) && (relation.kind == 'r' || relation.kind == 'p');
    if (needs && !present.contains(relation.oid)) missing_[relation.root].push_back(relation);
    if (!needs && present.contains(relation.oid)) surplus_.push_back(relation);
  }
}

std::vector<std::string> AuditTriggers::schema_statements() {
  const std::string emit = catalog_.value(
      "SELECT oid FROM pg_proc WHERE proname = 'pg_logical_emit_message' AND pronamespace = "
      "'pg_catalog'::regnamespace AND proargtypes[2] = 'bytea'::regtype");
  std::string body = replace_all(embedded_files().at("source/postgresql_author.sql"), "{name}", name_);
  body = replace_all(replace_all(body, "{emit}", emit), "{backend_start}", backend_start_query);
  return {"CREATE SCHEMA " + name_, fmt::format("GRANT USAGE ON SCHEMA {} TO PUBLIC", name_),
          fmt::format("CREATE FUNCTION {}.backend_start() RETURNS bigint LANGUAGE sql SECURITY DEFINER SET "
                      "search_path = pg_catalog, pg_temp AS 'SELECT {}'",
                      name_, backend_start_query),
          fmt::format("GRANT EXECUTE ON FUNCTION {}.backend_start() TO PUBLIC", name_),
          fmt::format("CREATE FUNCTION {}.author() RETURNS trigger LANGUAGE plpgsql AS $body$\n{}$body$",
                      name_, body)};
}

std::string AuditTriggers::create_statement(const std::string& table) const {
  return fmt::format(
      "CREATE TRIGGER {0} BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON {1} FOR EACH STATEMENT EXECUTE "
      "FUNCTION {0}.author(); ALTER TABLE ONLY {1} ENABLE ALWAYS TRIGGER {0}",
      name_, table);
}

void AuditTriggers::require_rights() {
  if (!wanted_) return;
  std::string cause;
  std::vector<std::string> statements = {"SET lock_timeout = '1s'"};
  if (!installed_) {
    if (!catalog_.holds("SELECT has_database_privilege(current_database(), 'CREATE')"))
      cause = "may not create a schema";
    for (std::string& statement : schema_statements()) statements.push_back(std::move(statement));
  }
  for (const auto& [root, tables] : missing_) {
    for (const Relation& table : tables) {
      if (!table.owned) cause = "does not own " + table.name.text();
      statements.push_back(create_statement(table.sql_name()));
    }
  }
  if (cause.empty()) return;
  throw Error(
      Fault::NeedsAdministrator,
      fmt::format("audit columns need a trigger, and {} {}", catalog_.value("SELECT current_user"), cause),
      fmt::format("have an administrator run this in the database {}, then try again:\n  {};",
                  catalog_.value("SELECT current_database()"), join(statements, ";\n  ")));
}

void AuditTriggers::add(Milliseconds lock_wait) {
  const bool makes_schema = wanted_ && !installed_;
  if (makes_schema) catalog_.query(join(schema_statements(), "; "));
  installed_ = installed_ || makes_schema;
  std::vector<Relation> added;
  try {
    for (const auto& [root, tables] : missing_) {
      std::vector<std::string> statements;
      statements.reserve(tables.size());
      for (const Relation& table : tables) statements.push_back(create_statement(table.sql_name()));
      run_locked(catalog_, tables, "SHARE ROW EXCLUSIVE", join(statements, "; "), lock_wait);
      added.insert(added.end(), tables.begin(), tables.end());
    }
  } catch (const Error& error) {
    if (error.fault() == Fault::Unreachable) throw;
    surplus_ = std::move(added);
    wanted_ = !makes_schema;
    if (const std::string left = remove(lock_wait); !left.empty()) log::warn(left);
    throw;
  }
  for (const Relation& table : added) log::info(table.name.text() + ": audit trigger created");
}

void AuditTriggers::serve_newcomers() {
  if (!wanted_) return;
  nlohmann::json audited = nlohmann::json::object();
  for (const auto& [name, audits] : registry_.audited) audited[name.schema][name.table] = audits;
  std::string body = replace_all(embedded_files().at("source/postgresql_author_spread.sql"), "{name}", name_);
  body = replace_all(body, "{publication}", object_name(registry_.pipeline));
  body = replace_all(body, "{create}", enquote(create_statement("{table}"), '\''));
  body = replace_all(body, "{audited}", enquote(audited.dump(), '\''));
  try {
    // Event triggers fire in the order of their names, and this must follow the one that publishes.
    catalog_.query(fmt::format(
        "DROP FUNCTION IF EXISTS {0}.spread() CASCADE; CREATE FUNCTION {0}.spread() RETURNS event_trigger "
        "LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '100ms' "
        "SET "
        "standard_conforming_strings = on SET jit = off AS {2}; CREATE EVENT TRIGGER {1}_spread ON "
        "ddl_command_end WHEN TAG IN ('CREATE TABLE', 'CREATE TABLE AS', 'SELECT INTO', 'ALTER TABLE', "
        "'CREATE "
        "SCHEMA') EXECUTE FUNCTION {0}.spread(); ALTER EVENT TRIGGER {1}_spread ENABLE ALWAYS",
        name_, object_name(registry_.pipeline), enquote(body, '\'')));
  } catch (const Error& error) {
    if (error.fault() != Fault::NeedsAdministrator) throw;
  }
}

std::string AuditTriggers::remove(Milliseconds lock_wait) {
  const bool drops_schema = installed_ && !wanted_;
  try {
    for (; !surplus_.empty(); surplus_.pop_back()) drop(surplus_.back(), lock_wait);
    if (drops_schema)
      catalog_.query(fmt::format("SET LOCAL lock_timeout = 100; DROP SCHEMA {} CASCADE", name_));
    return "";
  } catch (const Error& error) {
    if (error.fault() == Fault::Unreachable) throw;
    std::vector<std::string> statements;
    statements.reserve(surplus_.size() + 1);
    for (const Relation& table : surplus_)
      statements.push_back(fmt::format("DROP TRIGGER {} ON {}", name_, table.sql_name()));
    if (drops_schema) statements = {fmt::format("DROP SCHEMA {} CASCADE", name_)};
    return fmt::format("an audit trigger is left ({}); an administrator can remove it with: {};",
                       error.cause(), join(statements, "; "));
  }
}

void AuditTriggers::drop(const Relation& table, Milliseconds lock_wait) {
  run_locked(catalog_, {table}, "ACCESS EXCLUSIVE",
             fmt::format("DROP TRIGGER IF EXISTS {} ON {}", name_, table.sql_name()), lock_wait);
  log::info(table.name.text() + ": audit trigger dropped");
}

}  // namespace adit::postgresql
