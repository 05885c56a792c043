#include "mine/postgresql/catalog.hpp"

#include <fmt/core.h>

#include <pqxx/connection>
#include <pqxx/except>
#include <pqxx/nontransaction>
#include <pqxx/result>

#include "base/postgresql.hpp"
#include "base/text.hpp"
#include "base/wait.hpp"
#include "schemas/embedded.hpp"

namespace adit::postgresql {

struct Catalog::Session {
  explicit Session(const std::string& options) : connection(options), work(connection) {}

  pqxx::connection connection;
  /// Also keeps libpqxx from reconnecting behind our back, which would lose the session's settings.
  pqxx::nontransaction work;
};

std::string Relation::sql_name() const {
  return enquote(name.schema, '"') + "." + enquote(name.table, '"');
}

const Relation* Relations::find(uint64_t oid) const {
  const auto found = places.find(static_cast<Oid>(oid));
  return found == places.end() ? nullptr : &all[found->second];
}

const std::vector<Relation>& Relations::leaves_of(uint64_t root) const {
  static const std::vector<Relation> none;
  const auto found = leaves.find(static_cast<Oid>(root));
  return found == leaves.end() ? none : found->second;
}

Catalog::Catalog(DatabaseUrl url) : url_(std::move(url)) {
  try {
    session_ = std::make_unique<Session>(connection_string(url_));
  } catch (const pqxx::failure& failure) {
    throw connection_error(url_, failure.what());
  }
  if (version() < 150000) {
    throw Error(Fault::NeedsAdministrator, url_.shown + " is older than PostgreSQL 15", "upgrade the server");
  }
  // adit.busy keeps Adit's event trigger from reacting to Adit's own statements. A commit that waits
  // for a standby would hold its locks meanwhile.
  query(fmt::format(
      "{}; SET search_path = ''; SET adit.busy = on; SET synchronous_commit = local; SET jit = off",
      session_settings));
}

Catalog::~Catalog() = default;

std::vector<Row> Catalog::query(const std::string& sql, const std::vector<std::string>& values) {
  try {
    const pqxx::result result =
        values.empty() ? session_->work.exec(sql)
                       : session_->work.exec_params(sql, pqxx::prepare::make_dynamic_params(values));
    std::vector<Row> rows;
    for (const auto& fields : result) {
      Row& row = rows.emplace_back();
      for (const auto& field : fields) row.emplace_back(field.c_str());
    }
    return rows;
  } catch (const pqxx::insufficient_privilege& failure) {
    // libpqxx 6 drops the SQLSTATE of the errors that have a class of their own.
    throw statement_error(url_, "42501", failure.what());
  } catch (const pqxx::transaction_rollback& failure) {
    throw statement_error(url_, "40000", failure.what());
  } catch (const pqxx::sql_error& failure) {
    const bool unknown = failure.sqlstate().empty() && session_->connection.is_open();
    throw statement_error(url_, unknown ? "unknown" : failure.sqlstate(), failure.what());
  } catch (const pqxx::pqxx_exception& failure) {
    throw statement_error(url_, "", failure.base().what());
  }
}

std::string Catalog::value(const std::string& sql, const std::vector<std::string>& values) {
  const std::vector<Row> rows = query(sql, values);
  return rows.empty() ? "" : rows.front().at(0);
}

void Catalog::roll_back() noexcept {
  try {
    query("ROLLBACK");
  } catch (const std::exception&) {
    // The server rolls back by itself when the connection is gone.
  }
}

void Catalog::await_streamed() {
  Milliseconds delay(1);
  while (streamed_ != 0 &&
         holds("SELECT true FROM pg_locks WHERE transactionid = $1::xid AND mode = 'ExclusiveLock'",
               {std::to_string(streamed_)})) {
    pause_or_give_up(delay);
    delay = std::min(delay * 2, Milliseconds(500));
  }
  streamed_ = 0;
}

Relations Catalog::relations(const std::string& publication) {
  Relations relations;
  for (const Row& row :
       query(std::string(embedded_files().at("source/postgresql_relations.sql")), {publication})) {
    const Relation relation{.oid = static_cast<Oid>(number(row[0])),
                            .name = {row[1], row[2]},
                            .kind = row[3].at(0),
                            .persistence = row[4].at(0),
                            .identity = row[6].at(0),
                            .identity_index = static_cast<Oid>(number(row[7])),
                            .root = static_cast<Oid>(number(row[5])),
                            .published = row[8] == "t",
                            .owned = row[9] == "t",
                            .readable = row[10] == "t",
                            .made_by_adit = row[11] == "t",
                            .has_virtual_column = row[12] == "t",
                            .filtered = row[13] == "t",
                            .hides_rows = row[14] == "t",
                            .last_column = static_cast<uint32_t>(number(row[15]))};
    relations.places[relation.oid] = relations.all.size();
    relations.all.push_back(relation);
    if (relation.kind == 'r' || relation.kind == 'f') relations.leaves[relation.root].push_back(relation);
    // A captured table may have been attached to one that is not.
    if (relation.kind == 'r' && relation.root != relation.oid)
      relations.leaves[relation.oid].push_back(relation);
  }
  return relations;
}

int64_t Catalog::log_end() {
  return parse_lsn(value("SELECT pg_current_wal_insert_lsn()"));
}

int Catalog::version() const {
  return session_->connection.server_version();
}

int64_t number(std::string_view text) {
  return to_integer(text).value_or(0);
}

int64_t parse_lsn(std::string_view text) {
  const std::string lsn(text);
  const size_t slash = lsn.find('/');
  if (slash == std::string::npos) return 0;
  return static_cast<int64_t>(std::stoull(lsn.substr(0, slash), nullptr, 16) << 32 |
                              std::stoull(lsn.substr(slash + 1), nullptr, 16));
}

std::string format_lsn(int64_t position) {
  return fmt::format("{:X}/{:X}", position >> 32, position & 0xffffffff);
}

}  // namespace adit::postgresql
