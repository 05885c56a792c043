#include "apply/mysql/health.hpp"

#include <fmt/core.h>

#include <set>

#include "base/text.hpp"

namespace adit::mysql {
namespace {

/// Grants may come through roles and patterns, so the server is asked to prepare a statement that needs each
/// right. It checks rights before it looks for the table.
bool may_fill(Target& target, const std::string& schema) {
  const std::string table = target.dialect().sql_name(TableName{schema, "adit_position"});
  for (const char* pattern :
       {"CREATE TABLE {} (a int)", "ALTER TABLE {} ADD a int", "DROP TABLE {}", "SELECT 1 FROM {}",
        "INSERT INTO {} () VALUES ()", "UPDATE {} SET purged_scn = 0", "DELETE FROM {}"}) {
    try {
      target.execute("PREPARE adit_trial FROM " + enquote(fmt::format(fmt::runtime(pattern), table), '\''));
    } catch (const Error& error) {
      if (error.fault() == Fault::NeedsAdministrator) return false;
      if (error.passing()) throw;
    }
  }
  return true;
}

void check_target_settings(Target& target, const std::string& check, Findings& findings) {
  const std::vector<std::string> facts =
      target
          .query(
              "SELECT @@read_only, @@innodb_flush_log_at_trx_commit, @@log_bin AND @@binlog_format = "
              "'STATEMENT', @@innodb_page_size",
              4)
          .at(0);
  const std::string request = "have an administrator run this, and put it into the server's option file";
  if (facts[0] != "0" && facts[0] != "OFF")
    findings.fault(check, "it is read-only", "set APPLY_DATABASE to the primary");
  if (facts[1] != "1") {
    findings.warn(check, "a power loss can take back a commit, after Adit has deleted its trail file",
                  run_sql(request, {"SET GLOBAL innodb_flush_log_at_trx_commit = 1"}));
  }
  if (facts[2] == "1") {
    findings.fault(check, "its binlog has statements, which cannot record apply's transactions",
                   run_sql(request, {"SET GLOBAL binlog_format = 'ROW'"}));
  }
  if (to_integer(facts[3]).value_or(0) < 16'384)
    findings.warn(check, "its pages are small, so a wide stage table may not fit",
                  "use a server with 16 KB pages");
}

}  // namespace

std::unique_ptr<Target> check_target(const DatabaseUrl& url, const TargetCheckup& checkup,
                                     Findings& findings) {
  std::unique_ptr<Target> target = open_target(url);
  const std::vector<std::string> facts = target->query("SELECT VERSION(), CURRENT_USER()", 2).at(0);
  findings.ok(checkup.label, fmt::format("{}, {} {}", url.shown,
                                         facts[0].find("MariaDB") == std::string::npos ? "MySQL" : "MariaDB",
                                         facts[0].substr(0, facts[0].find('-'))));
  check_target_settings(*target, checkup.label + " settings", findings);

  const size_t at = facts[1].rfind('@');
  const std::string user = enquote(facts[1].substr(0, at), '`') + "@" + enquote(facts[1].substr(at + 1), '`');
  std::set<std::string> schemas = {target->default_schema()};
  for (const TableName& name : checkup.stage_tables) {
    if (!name.schema.empty()) schemas.insert(name.schema);
  }
  std::vector<std::string> grants;
  for (const std::string& schema : schemas) {
    if (may_fill(*target, schema)) continue;
    grants.push_back(
        fmt::format("GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP, INDEX, CREATE TEMPORARY "
                    "TABLES ON {}.* TO {}",
                    enquote(schema, '`'), user));
  }
  if (grants.empty()) {
    findings.ok(checkup.label + " rights", facts[1] + " may make and fill the stage tables");
  } else {
    findings.fault(checkup.label + " rights", facts[1] + " may not make or fill every table that apply needs",
                   run_sql("have an administrator run this", grants));
  }
  return target;
}

}  // namespace adit::mysql
