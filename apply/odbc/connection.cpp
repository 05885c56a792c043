#include "apply/odbc/connection.hpp"

#include <fmt/core.h>
#include <soci/connection-parameters.h>
#include <soci/odbc/soci-odbc.h>
#include <soci/session.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "ddlgen/target_dialect.hpp"

namespace adit::odbc {
namespace {

/// SOCI has room for 1,024 bytes of the string as the driver completes it, and reads past that.
constexpr size_t longest_connection_string = 900;

struct Diagnosis {
  std::string state;
  SQLINTEGER number = 0;
  std::string message;
};

/// Without a state past the last one.
Diagnosis diagnosis_of(SQLSMALLINT type, SQLHANDLE handle, SQLSMALLINT record, bool wide) {
  constexpr SQLSMALLINT room = 2000;
  std::u16string state(SQL_SQLSTATE_SIZE + 1, 0);
  std::u16string message(room + 1, 0);
  Diagnosis found;
  SQLSMALLINT size = 0;
  const auto read = [&]<typename Letter>(auto function, Letter* /*type*/) {
    return function(type, handle, record, reinterpret_cast<Letter*>(state.data()), &found.number,
                    reinterpret_cast<Letter*>(message.data()), room, &size);
  };
  const SQLRETURN code = wide ? read(SQLGetDiagRecW, static_cast<SQLWCHAR*>(nullptr))
                              : read(SQLGetDiagRec, static_cast<SQLCHAR*>(nullptr));
  if (!SQL_SUCCEEDED(code)) return {};
  const auto text_of = [&](std::u16string_view units) {
    const auto* bytes = reinterpret_cast<const char*>(units.data());
    if (!wide) return std::string(bytes);
    units = units.substr(0, units.find(u'\0'));
    if (!units.empty() && (units.back() & 0xfc00) == 0xd800) units.remove_suffix(1);  // Cut within a pair.
    return from_wide({bytes, 2 * units.size()});
  };
  found.state = text_of(state);
  found.message = text_of(message);
  return found;
}

/// The line that says what failed, without the labels of those who passed it on. Later lines quote rows.
std::string gist_of(std::string_view message) {
  while (message.starts_with('[') && message.find(']') != std::string_view::npos)
    message.remove_prefix(message.find(']') + 1);
  message = trim(message.substr(0, message.find('\n')));
  if (message.starts_with("ERROR: ")) message.remove_prefix(7);
  if (message.ends_with(';')) message.remove_suffix(1);
  while (!message.empty() && !is_clean_text(message)) message.remove_suffix(1);
  return std::string(message);
}

/// Truncated text, an error in one row of several, a truncated fraction, or any data exception.
bool is_loss(const std::string& state) {
  return state == "01004" || state == "01S01" || state == "01S07" || state.starts_with("22");
}

Fault fault_of_state(const std::string& state) {
  const auto is_any = [&](std::initializer_list<const char*> starts) {
    return std::ranges::any_of(starts, [&](const char* start) { return state.starts_with(start); });
  };
  if (is_any({"08", "57P", "HYT01"})) return Fault::Unreachable;
  if (is_any({"40", "55P03", "55006", "57014", "HYT00"})) return Fault::Busy;
  if (is_loss(state) || is_any({"23", "44", "54", "P0"})) return Fault::Refused;
  return state == "42501" ? Fault::NeedsAdministrator : Fault::Statement;
}

}  // namespace

Connection::Connection(const DatabaseUrl& url)
    : url_(url), dialect_(dialect_of(url)), profile_(Profile::of(dialect_)), attributes_(url.address) {
  connect();
  require_product();
}

Connection::~Connection() {
  // SOCI's destructor throws if the driver will not disconnect, as within a transaction that cannot be ended.
  SQLUINTEGER commits_itself = SQL_AUTOCOMMIT_ON;
  SQLGetConnectAttr(handle(), SQL_ATTR_AUTOCOMMIT, &commits_itself, 0, nullptr);
  if (commits_itself == SQL_AUTOCOMMIT_OFF &&
      !SQL_SUCCEEDED(SQLEndTran(SQL_HANDLE_DBC, handle(), SQL_ROLLBACK))) {
    SQLDisconnect(handle());
    std::ignore = session_.release();
  }
}

void Connection::connect() {
  const std::string text = attributes_.with(profile_.keywords);
  if (text.size() > longest_connection_string) {
    throw Error(Fault::BadUrl,
                fmt::format("with Adit's own keywords, the ODBC connection string is longer than {} bytes",
                            longest_connection_string),
                "put its attributes into a data source in odbc.ini, and write odbc:DSN=NAME");
  }
  try {
    soci::connection_parameters parameters(soci::odbc, text);
    parameters.set_option(soci::odbc_option_driver_complete, std::to_string(SQL_DRIVER_NOPROMPT));
    session_ = std::make_unique<soci::session>(parameters);
  } catch (const soci::soci_error& error) {
    const std::string message = attributes_.scrub(error.get_error_message());
    // SOCI begins with what it was doing. Only the driver manager speaks before a driver is loaded.
    const std::string cause =
        fmt::format("cannot connect to {}: {}", url_.shown, gist_of(message.substr(message.find(": ") + 2)));
    if (message.find("[Driver Manager]") != std::string::npos) {
      throw Error(Fault::BadUrl, cause,
                  "name a Driver from odbcinst.ini or a DSN from odbc.ini; odbcinst -q -d lists the drivers");
    }
    throw Error(
        Fault::Unreachable, cause,
        "check that the server is running, and the connection string's server, database, user and password");
  }
}

void Connection::require_product() const {
  const std::string product = info(SQL_DBMS_NAME);
  const auto names_it = [&](const std::string& start) { return lower(product).starts_with(lower(start)); };
  if (std::ranges::any_of(profile_.products, names_it)) return;
  throw Error(
      Fault::BadSetting,
      fmt::format("APPLY_DIALECT is {}, but {} leads to {}", upper(dialect_.name), url_.shown, product),
      "correct APPLY_DIALECT or APPLY_DATABASE");
}

SQLHDBC Connection::handle() const {
  return static_cast<soci::odbc_session_backend*>(session_->get_backend())->hdbc_;
}

std::string Connection::info(SQLUSMALLINT which) const {
  std::array<char, 512> text{};
  SQLSMALLINT size = 0;
  check(SQLGetInfo(handle(), which, text.data(), text.size() - 2, &size), SQL_HANDLE_DBC, handle());
  return text.data();
}

void Connection::begin() {
  check(SQLSetConnectAttr(handle(), SQL_ATTR_AUTOCOMMIT, as_attribute(SQL_AUTOCOMMIT_OFF), 0), SQL_HANDLE_DBC,
        handle());
}

void Connection::end(bool commits) {
  check(SQLEndTran(SQL_HANDLE_DBC, handle(), commits ? SQL_COMMIT : SQL_ROLLBACK), SQL_HANDLE_DBC, handle());
  check(SQLSetConnectAttr(handle(), SQL_ATTR_AUTOCOMMIT, as_attribute(SQL_AUTOCOMMIT_ON), 0), SQL_HANDLE_DBC,
        handle());
}

void Connection::check(SQLRETURN code, SQLSMALLINT handle_type, SQLHANDLE handle) const {
  if (code == SQL_SUCCESS || code == SQL_NO_DATA) return;
  for (SQLSMALLINT record = 1;; ++record) {
    const Diagnosis found = diagnosis_of(handle_type, handle, record, is_wide_);
    if (found.state.empty()) break;
    const bool is_remark =
        (found.state.starts_with("00") || found.state.starts_with("01")) && !is_loss(found.state);
    if (!is_remark) throw error_for(found.state, found.number, found.message);
  }
  if (code != SQL_SUCCESS_WITH_INFO) throw error_for("HY000", 0, "the driver failed without saying why");
}

Error Connection::error_for(const std::string& state, int number, const std::string& message) const {
  const auto known = profile_.faults.find(number);
  Fault fault = known != profile_.faults.end() ? known->second : fault_of_state(state);
  SQLUINTEGER dead = SQL_CD_FALSE;
  SQLGetConnectAttr(handle(), SQL_ATTR_CONNECTION_DEAD, &dead, 0, nullptr);
  if (dead == SQL_CD_TRUE) fault = Fault::Unreachable;
  const std::string cause = fmt::format("{}: {}", url_.shown, gist_of(attributes_.scrub(message)));
  const std::string mend = "mend that in the database and start again; nothing is lost";
  switch (fault) {
    case Fault::Unreachable:
      return {fault, "lost the connection to " + cause, "check that the server is running"};
    case Fault::Busy: return {fault, cause, "try again when the other session has finished"};
    case Fault::NeedsAdministrator:
      return {fault, cause, "have an administrator grant that right to the user"};
    case Fault::Refused: return {fault, cause, mend};
    default: return {fault, fmt::format("{} (SQLSTATE {})", cause, state), mend};
  }
}

}  // namespace adit::odbc
