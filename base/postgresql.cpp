#include "base/postgresql.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "base/text.hpp"

namespace adit::postgresql {
namespace {

/// The line that says what failed. Later lines quote statements and rows' values.
std::string first_line(std::string_view message) {
  message = trim(message.substr(0, message.find('\n')));
  if (const size_t label = message.find("ERROR:  "); label != std::string_view::npos) {
    message.remove_prefix(label + 8);
  }
  return std::string(message);
}

}  // namespace

const char* const session_settings =
    "SET client_encoding = 'UTF8'; SET DateStyle = 'ISO, YMD'; SET IntervalStyle = 'postgres';"
    "SET TimeZone = 'UTC'; SET extra_float_digits = 3; SET bytea_output = 'hex'; SET lc_monetary = 'C';"
    "SET xmloption = 'content'; SET array_nulls = on; SET standard_conforming_strings = on;"
    "SET client_min_messages = 'error'; SET default_transaction_isolation = 'read committed';"
    "SET statement_timeout = 0; SET lock_timeout = 0; SET idle_in_transaction_session_timeout = 0;"
    "SET idle_session_timeout = 0";

const char* const instance_query =
    "SELECT extract(epoch FROM pg_postmaster_start_time()) || ' ' || current_setting('port') || ' ' ||"
    " current_database()";

std::string connection_string(const DatabaseUrl& url) {
  // Of two values for one key, libpq takes the later.
  std::string text =
      "postgresql://"
      "?fallback_application_name=adit&keepalives_idle=30&keepalives_interval=10&keepalives_count=3";
  if (std::getenv("PGCONNECT_TIMEOUT") == nullptr) text += "&connect_timeout=10";
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(
      PQconninfoParse(url.address.c_str(), nullptr), &PQconninfoFree);
  for (const PQconninfoOption* option = options.get(); option != nullptr && option->keyword != nullptr;
       ++option) {
    if (option->val == nullptr) continue;
    text += fmt::format("&{}={}", option->keyword, percent_encoded(option->val));
  }
  return text;
}

Error connection_error(const DatabaseUrl& url, std::string_view message) {
  return {Fault::Unreachable, fmt::format("cannot connect to {}: {}", url.shown, first_line(message)),
          "check that the server is running, and the URL's host, port, database, user and password"};
}

Error statement_error(const DatabaseUrl& url, std::string_view sqlstate, std::string_view message) {
  const std::string cause = fmt::format("{}: {}", url.shown, first_line(message));
  if (sqlstate.empty() || sqlstate.starts_with("08") || sqlstate.starts_with("57P")) {
    return {Fault::Unreachable, "lost the connection to " + cause, "check that the server is running"};
  }
  // Lock not available, object in use, statement cancelled; deadlock and serialization failure.
  if (sqlstate == "55P03" || sqlstate == "55006" || sqlstate == "57014" || sqlstate.starts_with("40")) {
    return {Fault::Busy, cause, "try again when the other session has finished"};
  }
  // Bad data, a broken constraint, a limit of the server, a trigger's exception.
  if (sqlstate.starts_with("22") || sqlstate.starts_with("23") || sqlstate.starts_with("54") ||
      sqlstate.starts_with("P0")) {
    return {Fault::Refused, cause, "mend that on the server and start again; nothing is lost"};
  }
  if (sqlstate == "42501") {
    return {Fault::NeedsAdministrator, cause, "have an administrator grant that right to the URL's user"};
  }
  return {Fault::Statement, fmt::format("{} (SQLSTATE {})", cause, sqlstate),
          "mend that on the server and start again; nothing is lost"};
}

Result expect(const DatabaseUrl& url, PGconn* connection, PGresult* result, ExecStatusType expected) {
  Result owned(result);
  if (result != nullptr && PQresultStatus(result) == expected) return owned;
  const char* sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  const char* message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  throw statement_error(url, sqlstate != nullptr ? sqlstate : "",
                        message != nullptr ? message : PQerrorMessage(connection));
}

}  // namespace adit::postgresql
