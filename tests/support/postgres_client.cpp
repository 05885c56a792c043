#include "tests/support/postgres_client.hpp"

#include <libpq-fe.h>
#include <poll.h>

#include <array>
#include <stdexcept>
#include <utility>

#include "tests/support/locations.hpp"
#include "tests/support/process.hpp"

namespace adit::test {

namespace {

using Connection = std::unique_ptr<PGconn, decltype(&PQfinish)>;
using Reply = std::unique_ptr<PGresult, decltype(&PQclear)>;

constexpr const char* pinned_settings =
    "-c DateStyle=ISO -c TimeZone=UTC -c IntervalStyle=postgres -c extra_float_digits=3 -c bytea_output=hex "
    "-c lc_monetary=C -c client_min_messages=error -c statement_timeout=60s";

constexpr const char* catalogue_query = R"(
  SELECT format('relation %s %s, identity %s', c.oid::regclass, relkind, relreplident)
    FROM pg_class c WHERE c.oid >= 16384 AND relnamespace <> 'pg_toast'::regnamespace
  UNION ALL SELECT 'identity index ' || indexrelid::regclass FROM pg_index WHERE indisreplident
  UNION ALL SELECT 'schema ' || nspname FROM pg_namespace WHERE oid >= 16384 AND nspname !~ '^pg_'
  UNION ALL SELECT 'function ' || oid::regprocedure FROM pg_proc WHERE oid >= 16384
  UNION ALL SELECT 'trigger ' || tgname FROM pg_trigger WHERE NOT tgisinternal
  UNION ALL SELECT 'event trigger ' || evtname FROM pg_event_trigger
  UNION ALL SELECT 'publication ' || pubname FROM pg_publication
  UNION ALL SELECT format('%s publishes %s.%s', pubname, schemaname, tablename) FROM pg_publication_tables
  UNION ALL SELECT 'slot ' || slot_name FROM pg_replication_slots WHERE database = current_database()
  UNION ALL SELECT 'comment ' || description FROM pg_description WHERE objoid >= 16384
  ORDER BY 1)";

// The numbers are fixed in pg_type. A domain is reported as its base type.
Kind kind_of(Oid type) {
  switch (type) {
    case 16: return Kind::boolean;
    case 17: return Kind::blob;
    case 20:
    case 21:
    case 23: return Kind::integer;
    case 700:
    case 701: return Kind::real;
    case 1700: return Kind::decimal;
    default: return Kind::text;
  }
}

// `database`, unless null, overrides the one in the URL.
Connection connect_to(const std::string& url, const char* database = nullptr) {
  const std::array<const char*, 5> keys{"dbname", "dbname", "options", "client_encoding", nullptr};
  const std::array<const char*, 5> values{url.c_str(), database, pinned_settings, "UTF8", nullptr};
  return {PQconnectdbParams(keys.data(), values.data(), 1), PQfinish};
}

Result read_rows(const PGresult* reply) {
  Result result;
  for (int column = 0; column < PQnfields(reply); ++column) {
    result.columns.push_back({PQfname(reply, column), kind_of(PQftype(reply, column))});
  }
  for (int index = 0; index < PQntuples(reply); ++index) {
    Row& row = result.rows.emplace_back(result.columns.size());
    for (int column = 0; column < PQnfields(reply); ++column) {
      if (PQgetisnull(reply, index, column) == 0) {
        row[column] = {result.columns[column].kind, PQgetvalue(reply, index, column)};
      }
    }
  }
  return result;
}

class PostgresClient final : public Database {
 public:
  PostgresClient(std::string url, AtTheEnd at_the_end)
      : url_(std::move(url)), at_the_end_(at_the_end), connection_(connect_to(url_)) {
    if (PQstatus(connection_.get()) != CONNECTION_OK) fail("connecting to " + url_);
  }

  // A failure to drop is no harm: the database goes with its server.
  ~PostgresClient() override {
    if (at_the_end_ == AtTheEnd::keep_database) return;
    const std::string drop = "DROP DATABASE " + quote_name(PQdb(connection_.get())) + " WITH (FORCE)";
    connection_ = connect_to(url_, "postgres");
    PQclear(PQexec(connection_.get(), drop.c_str()));
  }

  Engine engine() const override { return Engine::postgres; }
  std::string url() const override { return url_; }
  std::unique_ptr<Database> connect() const override { return open_postgres(url_); }
  Lines catalogue() override { return lines(catalogue_query); }

  Result query(const std::string& sql) override {
    if (was_disconnected()) PQreset(connection_.get());
    const Reply reply(PQexec(connection_.get(), sql.c_str()), PQclear);
    const ExecStatusType status = PQresultStatus(reply.get());
    if (status != PGRES_TUPLES_OK && status != PGRES_COMMAND_OK) fail(sql);
    return read_rows(reply.get());
  }

  void run_file(const std::filesystem::path& script) override {
    run_or_throw({.words = {postgres_program("psql"), "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1",
                            "--file=" + script.string(), url_},
                  .environment = {"PGCLIENTENCODING=UTF8"}});
  }

  std::vector<TableName> tables(const std::string& schema) override {
    std::vector<TableName> found;
    for (const auto& name : lines("SELECT relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace "
                                  "WHERE relkind IN ('r', 'p') AND NOT relispartition AND nspname = " +
                                  quote_text(schema) + " ORDER BY 1")) {
      found.push_back({schema, name});
    }
    return found;
  }

  Lines generated_columns(const TableName& table) override {
    return lines("SELECT attname FROM pg_attribute WHERE attgenerated <> '' AND attrelid = " + oid_of(table));
  }

  Result read_table(const TableName& table) override {
    const bool partitioned = line("SELECT relkind FROM pg_class WHERE oid = " + oid_of(table)) == "p";
    return query((partitioned ? "TABLE " : "TABLE ONLY ") + table.quoted());
  }

 private:
  static std::string oid_of(const TableName& table) { return quote_text(table.quoted()) + "::regclass"; }

  // Between transactions, a server speaks unasked only to say goodbye.
  bool was_disconnected() const {
    if (PQstatus(connection_.get()) != CONNECTION_OK) return true;
    pollfd socket{.fd = PQsocket(connection_.get()), .events = POLLIN};
    return PQtransactionStatus(connection_.get()) == PQTRANS_IDLE && poll(&socket, 1, 0) > 0;
  }

  [[noreturn]] void fail(const std::string& sql) const {
    throw std::runtime_error(PQerrorMessage(connection_.get()) + ("in: " + sql.substr(0, 500)));
  }

  std::string url_;
  AtTheEnd at_the_end_;
  Connection connection_;
};

}  // namespace

std::unique_ptr<Database> open_postgres(const std::string& url, AtTheEnd at_the_end) {
  return std::make_unique<PostgresClient>(url, at_the_end);
}

}  // namespace adit::test
