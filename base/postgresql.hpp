#pragma once

#include <libpq-fe.h>

#include <memory>
#include <string>
#include <string_view>

#include "base/database_url.hpp"
#include "base/error.hpp"

/// What the PostgreSQL source and target share.
namespace adit::postgresql {

struct Release {
  void operator()(PGconn* connection) const { PQfinish(connection); }
  void operator()(PGresult* result) const { PQclear(result); }
  void operator()(char* memory) const { PQfreemem(memory); }
};
using Connection = std::unique_ptr<PGconn, Release>;
using Result = std::unique_ptr<PGresult, Release>;

/// Run on every connection: these settings shape the text of values, and a role's own timeouts would
/// cut Adit's long statements short.
extern const char* const session_settings;

/// Its one value is equal on two connections only if they reach the same database of one server.
extern const char* const instance_query;

/// The URL over Adit's defaults for timeouts and keepalives, with all of it as encoded parameters: SOCI
/// takes a connection string apart at spaces and quotes, and leaves only that form intact.
std::string connection_string(const DatabaseUrl& url);

Error connection_error(const DatabaseUrl& url, std::string_view message);

/// Sorts a failure into lost connection, busy or refused. `sqlstate` is empty if the server gave none.
Error statement_error(const DatabaseUrl& url, std::string_view sqlstate, std::string_view message);

/// Takes ownership of `result`, and throws unless it has the expected status.
Result expect(const DatabaseUrl& url, PGconn* connection, PGresult* result, ExecStatusType expected);

}  // namespace adit::postgresql
