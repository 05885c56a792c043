#include "apply/postgresql/target.hpp"

#include <fmt/core.h>
#include <soci/postgresql/soci-postgresql.h>
#include <soci/session.h>

#include "apply/lock_key.hpp"
#include "apply/postgresql/inserter.hpp"
#include "apply/postgresql/reading.hpp"
#include "apply/soci_target.hpp"
#include "base/postgresql.hpp"
#include "base/text.hpp"

namespace adit::postgresql {
namespace {

std::unique_ptr<soci::session> connect(const DatabaseUrl& url) {
  try {
    return std::make_unique<soci::session>(soci::postgresql, connection_string(url));
  } catch (const soci::soci_error& error) {
    const std::string message = error.get_error_message();
    throw connection_error(url, message.substr(message.find('\n') + 1));  // The first line is SOCI's.
  }
}

class PostgresqlTarget : public SociTarget {
 public:
  explicit PostgresqlTarget(const DatabaseUrl& url)
      : SociTarget(url, connect(url)),
        connection_(static_cast<soci::postgresql_session_backend*>(session().get_backend())->conn_),
        queue_(this->url(), connection_) {
    // Trail files are deleted on the strength of a commit, so it must not be one that a crash takes back.
    const Result result = expect(
        url, connection_,
        PQexec(connection_,
               fmt::format(
                   "{}; SELECT current_schema(), CASE WHEN current_setting('synchronous_commit') = 'off' "
                   "THEN set_config('synchronous_commit', 'local', false) END",
                   session_settings)
                   .c_str()),
        PGRES_TUPLES_OK);
    default_schema_ = PQgetvalue(result.get(), 0, 0);
    if (default_schema_.empty()) {
      throw Error(Fault::NeedsAdministrator, url.shown + " has no default schema for Adit's own tables",
                  "create one that is in the user's search_path");
    }
    // A schema named after the user, made for a stage table, would otherwise become the default.
    query("SELECT set_config('search_path', :1, false)", 1, {enquote(default_schema_, '"')});
  }

  const std::string& default_schema() const override { return default_schema_; }

  int64_t execute(const std::string& sql, const std::vector<std::string>& values = {}) override {
    queue_.finish();
    return SociTarget::execute(sql, values);
  }

  Rows query(const std::string& sql, size_t width, const std::vector<std::string>& values = {}) override {
    queue_.finish();
    return SociTarget::query(sql, width, values);
  }

  int64_t run(const std::string& sql, const Reading& reading = {}) override {
    queue_.finish();
    return run_reading(url(), connection_, sql, reading);
  }

  void begin() override { queue_.add("BEGIN"); }

  bool commit_with(const std::string& update, const std::vector<std::string>& values) override {
    Parameters parameters;
    for (const std::string& value : values) parameters.values.push_back(value.c_str());
    // A division by zero keeps the COMMIT behind it from running.
    const size_t guard =
        queue_.add(fmt::format("WITH changed AS ({} RETURNING 1) SELECT 1 / (count(*) = 1)::int FROM changed",
                               replace_all(update, ":", "$")),
                   parameters);
    queue_.add("COMMIT");
    return queue_.finish_unless_refused(guard);
  }

  void lock_schema() override {
    query(fmt::format("SELECT pg_advisory_xact_lock({})", lock_key("schema")), 1);
  }

  void claim(const std::string& pipeline) override {
    if (query(fmt::format("SELECT pg_try_advisory_lock({})", lock_key(pipeline)), 1).at(0).at(0) == "t")
      return;
    throw Error(Fault::Busy, "another apply of this pipeline is connected to " + url().shown,
                "stop it first, or give each apply its own target");
  }

  bool has_schema(const std::string& schema) override {
    return !query("SELECT 1 FROM pg_namespace WHERE nspname = :1", 1, {schema}).empty();
  }

  std::map<std::string, std::string> columns_of(const TableName& table) override {
    std::map<std::string, std::string> columns;
    for (const auto& row :
         query("SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute "
               "WHERE attrelid = to_regclass(:1) AND (attnum > 0 OR attname = 'ctid') AND NOT attisdropped",
               2,
               {enquote(table.schema.empty() ? default_schema_ : table.schema, '"') + "." +
                enquote(table.table, '"')})) {
      // A table without columns is there all the same.
      columns[row[0] == "ctid" ? "" : row[0]] = row[1];
    }
    return columns;
  }

  std::unique_ptr<Inserter> inserter(const Layout& layout) override {
    return make_inserter(url(), connection_, queue_, layout, dialect());
  }

  void await_rows() override { queue_.is_open() ? queue_.finish() : await_copy(url(), connection_); }

 private:
  Error translate(const soci::soci_error& error) override {
    const auto* refusal = dynamic_cast<const soci::postgresql_soci_error*>(&error);
    if (PQstatus(connection_) != CONNECTION_OK)
      return statement_error(url(), "", PQerrorMessage(connection_));
    return statement_error(url(), refusal != nullptr ? refusal->sqlstate() : "XX000",
                           error.get_error_message());
  }

  PGconn* connection_;
  Queue queue_;
  std::string default_schema_;
};

}  // namespace

std::unique_ptr<Target> make_target(const DatabaseUrl& url) {
  return std::make_unique<PostgresqlTarget>(url);
}

}  // namespace adit::postgresql
