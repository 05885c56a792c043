#include "apply/postgresql/health.hpp"

#include <fmt/core.h>

#include <set>

#include "base/text.hpp"
#include "schemas/embedded.hpp"

namespace adit::postgresql {
namespace {

/// Works out the grants that the role lacks, in a number of queries that does not grow with the tables.
class TargetRights {
 public:
  TargetRights(Target& target, std::string role) : target_(target), role_(std::move(role)) {
    for (auto& row : target.query("SELECT nspname, has_schema_privilege(oid, 'USAGE'), "
                                  "has_schema_privilege(oid, 'CREATE') FROM pg_namespace",
                                  3))
      schemas_[row[0]] = {row[1] == "t", row[2] == "t"};
    for (auto& row : target.query(
             "SELECT nspname, relname, has_table_privilege(c.oid, 'SELECT') AND has_table_privilege(c.oid, "
             "'INSERT'), has_table_privilege(c.oid, 'UPDATE') AND has_table_privilege(c.oid, 'DELETE') "
             "FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind IN ('r', 'p')",
             4))
      tables_[{row[0], row[1]}] = {row[2] == "t", row[3] == "t"};
    may_create_schemas_ =
        target.query("SELECT has_database_privilege(current_database(), 'CREATE')", 1).at(0).at(0) == "t";
  }

  /// Adit's own tables are `rewritten`; stage tables only take inserts.
  void need(TableName name, bool rewritten) {
    if (name.schema.empty()) name.schema = target_.default_schema();
    const std::string schema = enquote(name.schema, '"');
    const auto rights = schemas_.find(name.schema);
    const auto table = tables_.find(name);
    if (rights == schemas_.end()) {
      if (!may_create_schemas_) add(fmt::format("CREATE SCHEMA {} AUTHORIZATION {}", schema, role_));
      return;
    }
    if (!rights->second.use) add(fmt::format("GRANT USAGE ON SCHEMA {} TO {}", schema, role_));
    if (table == tables_.end()) {
      if (!rights->second.change) add(fmt::format("GRANT CREATE ON SCHEMA {} TO {}", schema, role_));
    } else if (!table->second.use || (rewritten && !table->second.change)) {
      add(fmt::format("GRANT SELECT, INSERT{} ON {}.{} TO {}", rewritten ? ", UPDATE, DELETE" : "", schema,
                      enquote(name.table, '"'), role_));
    }
  }

  const std::vector<std::string>& statements() const { return statements_; }

 private:
  struct Rights {
    bool use = false;
    bool change = false;
  };

  void add(const std::string& statement) {
    if (asked_.insert(statement).second) statements_.push_back(statement);
  }

  Target& target_;
  std::string role_;
  std::map<std::string, Rights> schemas_;
  std::map<TableName, Rights> tables_;
  bool may_create_schemas_ = false;
  std::set<std::string> asked_;
  std::vector<std::string> statements_;
};

}  // namespace

std::unique_ptr<Target> check_target(const DatabaseUrl& url, const TargetCheckup& checkup,
                                     Findings& findings) {
  std::unique_ptr<Target> target = open_target(url);
  check_server(*target, url, checkup, findings);
  return target;
}

void check_server(Target& target, const DatabaseUrl& url, const TargetCheckup& checkup, Findings& findings) {
  const std::vector<std::string> facts = target
                                             .query(R"(
    SELECT split_part(current_setting('server_version'), ' ', 1), quote_ident(current_user), quote_ident(current_database()),
           pg_is_in_recovery(), current_setting('transaction_read_only'), current_setting('server_encoding'))",
                                                    6)
                                             .at(0);
  const std::string& role = facts[1];
  const std::string request = "have an administrator run this in the database " + facts[2];
  findings.ok(checkup.label, fmt::format("{}, PostgreSQL {}", url.shown, facts[0]));

  const std::string settings = checkup.label + " settings";
  if (facts[3] == "t") {
    findings.fault(settings, "it is a standby", "set APPLY_DATABASE to the primary");
  } else if (facts[4] == "on") {
    findings.fault(
        settings, fmt::format("the transactions of {} are read-only", role),
        run_sql(request, {fmt::format("ALTER ROLE {} IN DATABASE {} SET default_transaction_read_only = off",
                                      role, facts[2])}));
  }
  if (facts[5] != "UTF8" && facts[5] != "SQL_ASCII") {
    findings.warn(settings,
                  fmt::format("its encoding is {}, so a character outside that stops apply", facts[5]),
                  "use a database whose encoding is UTF8");
  }

  TargetRights rights(target, role);
  for (const auto& file : embedded_files()) {
    if (file.first.starts_with("target/")) rights.need({"", Path(file.first).stem()}, true);
  }
  for (const TableName& name : checkup.stage_tables) rights.need(name, false);
  if (rights.statements().empty()) {
    findings.ok(checkup.label + " rights", role + " may make and fill the stage tables");
  } else {
    findings.fault(checkup.label + " rights", role + " may not make or fill every table that apply needs",
                   run_sql(request, rights.statements()));
  }
}

}  // namespace adit::postgresql
