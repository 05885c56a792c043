#include "apply/odbc/target.hpp"

#include <fmt/core.h>
#include <sqlext.h>

#include "apply/lock_key.hpp"
#include "apply/odbc/inserter.hpp"
#include "apply/odbc/reading.hpp"
#include "apply/odbc/statement.hpp"
#include "apply/odbc/trial.hpp"
#include "apply/postgresql/health.hpp"
#include "base/postgresql.hpp"
#include "base/sqlite.hpp"
#include "base/text.hpp"
#include "ddlgen/target_dialect.hpp"

namespace adit::odbc {
namespace {

/// The file that the connection string names, for an engine whose databases are files; otherwise empty.
Path file_named_in(const DatabaseUrl& url) {
  if (!Profile::of(dialect_of(url)).statements.contains("file")) return {};
  const Attributes attributes(url.address);
  Path file = attributes.find("Database");
  if (file.is_absolute() || (file.empty() && !attributes.find("DSN").empty())) return file;
  // The driver would count a relative path from wherever adit runs, and make up a name for a missing one.
  throw Error(Fault::BadUrl, url.shown + " does not give the whole path of an SQLite file",
              "write that after Database=, or correct APPLY_DIALECT");
}

class OdbcTarget : public Target {
 public:
  explicit OdbcTarget(const DatabaseUrl& url) : connection_(url), profile_(connection_.profile()) {
    if (dialect().name == "postgresql") execute(postgresql::session_settings);
    for (const std::string& statement : profile_.setup) {
      for (const auto& row : query_with(connection_, statement)) query_with(connection_, row[0]);
    }
    try_driver(connection_);
    if (profile_.statements.contains("file") && ask("file").empty()) {
      throw Error(Fault::BadUrl, url.shown + " names no file, so its rows would be gone with the connection",
                  "add Database= and the file's whole path");
    }
    default_schema_ = from_catalogue(ask("default_schema"));
    if (default_schema_.empty()) {
      throw Error(Fault::NeedsAdministrator, url.shown + " has no default schema for Adit's own tables",
                  "create one, and make it the user's default");
    }
    ask("keep_default_schema", {dialect().sql_name(default_schema_)});
  }

  const Connection& connection() const { return connection_; }
  const Dialect& dialect() const override { return connection_.dialect(); }
  const std::string& default_schema() const override { return default_schema_; }

  int64_t execute(const std::string& sql, const std::vector<std::string>& values = {}) override {
    if (sql != "COMMIT" || profile_.statements.contains("begin"))
      return execute_with(connection_, sql, values);
    connection_.end(true);
    return 0;
  }

  Rows query(const std::string& sql, size_t /*width*/, const std::vector<std::string>& values = {}) override {
    return query_with(connection_, sql, values);
  }

  int64_t run(const std::string& sql, const Reading& reading = {}) override {
    return run_reading(connection_, sql, reading);
  }

  void begin() override {
    if (!profile_.statements.contains("begin")) return connection_.begin();
    execute(profile_.statement("begin"));
  }

  void roll_back() override {
    if (!profile_.statements.contains("begin")) return connection_.end(false);
    try {
      Target::roll_back();
    } catch (const Error& error) {
      // The fault that called for it may have ended the transaction already.
      if (error.fault() != Fault::Statement) throw;
    }
  }

  void lock_schema() override { ask("lock", {std::to_string(lock_key("schema"))}); }

  void claim(const std::string& pipeline) override {
    if (ask("claim", {std::to_string(lock_key(pipeline))}) != "0") return;
    throw Error(Fault::Busy, "another apply of this pipeline is connected to " + connection_.url().shown,
                "stop it first, or give each apply its own target");
  }

  bool has_schema(const std::string& schema) override {
    if (!dialect().has_schemas || !ask("has_schema", {in_catalogue(schema)}).empty()) return true;
    if (!dialect().statements.at("create_schema").empty()) return false;
    throw Error(Fault::NeedsAdministrator,
                fmt::format("{} has no schema {}, and in {} that is a user", connection_.url().shown,
                            dialect().sql_name(schema), dialect().title),
                "have an administrator create it, or choose another with RENAME TO");
  }

  std::map<std::string, std::string> columns_of(const TableName& table) override {
    std::map<std::string, std::string> columns;
    for (const auto& row : query_with(connection_, profile_.statement("columns"),
                                      {in_catalogue(table.schema.empty() ? default_schema_ : table.schema),
                                       in_catalogue(table.table)}))
      columns[from_catalogue(row[0])] = row[1];
    return columns;
  }

  std::unique_ptr<Inserter> inserter(const Layout& layout) override {
    return make_inserter(connection_, layout);
  }
  void await_rows() override {}

 private:
  /// The first value that one of the profile's statements gives; empty if it has no such statement.
  std::string ask(const std::string& statement, const std::vector<std::string>& values = {}) {
    const std::string sql = profile_.statement(statement);
    return sql.empty() ? "" : value_of(connection_, sql, values);
  }

  std::string in_catalogue(const std::string& name) const {
    return dialect().folds_to_upper ? upper(name) : name;
  }
  std::string from_catalogue(const std::string& name) const {
    return dialect().folds_to_upper ? lower(name) : name;
  }

  Connection connection_;
  const Profile& profile_;
  std::string default_schema_;
};

}  // namespace

std::unique_ptr<Target> make_target(const DatabaseUrl& url) {
  file_named_in(url);
  return std::make_unique<OdbcTarget>(url);
}

std::unique_ptr<Target> check_target(const DatabaseUrl& url, const TargetCheckup& checkup,
                                     Findings& findings) {
  // Connecting would make the file.
  if (const Path file = file_named_in(url); !file.empty()) {
    sqlite::require_writable(file);
    if (!std::filesystem::exists(file)) {
      findings.ok(checkup.label, url.shown + ", which apply will create");
      return nullptr;
    }
  }
  auto target = std::make_unique<OdbcTarget>(url);
  const Connection& connection = target->connection();
  if (target->dialect().name == "postgresql") {
    postgresql::check_server(*target, url, checkup, findings);
  } else {
    findings.ok(checkup.label, fmt::format("{}, {} {}", url.shown, connection.info(SQL_DBMS_NAME),
                                           connection.info(SQL_DBMS_VER)));
  }
  const std::string driver =
      fmt::format("{} {} passes text, as {}, and bytes unchanged", connection.info(SQL_DRIVER_NAME),
                  connection.info(SQL_DRIVER_VER), connection.is_wide() ? "UTF-16" : "UTF-8");
  if (connection.profile().tested) {
    findings.ok(checkup.label + " driver", driver);
  } else {
    findings.warn(
        checkup.label + " driver",
        fmt::format("{}, but Adit has never been tested against {}", driver, target->dialect().title),
        "compare the stage rows with the CSV files before you rely on them");
  }
  return target;
}

}  // namespace adit::odbc
