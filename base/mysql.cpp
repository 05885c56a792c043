#include "base/mysql.hpp"

#include <errmsg.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <mysqld_error.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>

#include "base/mysql_url.hpp"

namespace adit::mysql {
namespace {

/// MariaDB takes a comment that begins with M! as code, and MySQL one with a version from 5.7 on.
constexpr const char* session_variables =
    "SET NAMES utf8mb4 COLLATE utf8mb4_bin, time_zone = '+00:00', autocommit = 1, completion_type = 0,"
    " sql_mode = 'ANSI_QUOTES,PIPES_AS_CONCAT,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION,"
    "NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES', sql_safe_updates = 0, sql_auto_is_null = 0, sql_notes = 1,"
    " sql_select_limit = 18446744073709551615, sql_big_selects = 1, wait_timeout = 31536000,"
    " net_read_timeout = 31536000, net_write_timeout = 31536000"
    " /*M! , max_statement_time = 0, idle_transaction_timeout = 0 */ /*!50708 , max_execution_time = 0 */";

/// MySQL's own numbers, which MariaDB's header lacks or uses for something else.
constexpr unsigned client_was_idle = 4031;
constexpr unsigned check_was_broken = 3819;

bool is_among(unsigned number, std::initializer_list<unsigned> numbers) {
  return std::ranges::find(numbers, number) != numbers.end();
}

std::string without_value(unsigned number, std::string_view message) {
  const size_t open = message.find('\'');
  if (open == std::string_view::npos ||
      !is_among(number, {ER_DUP_ENTRY, ER_DUP_ENTRY_WITH_KEY_NAME, ER_TRUNCATED_WRONG_VALUE,
                         ER_TRUNCATED_WRONG_VALUE_FOR_FIELD, ER_ILLEGAL_VALUE_FOR_TYPE, ER_WRONG_VALUE,
                         ER_WRONG_VALUE_FOR_TYPE, ER_INVALID_CHARACTER_STRING}))
    return std::string(message);
  const size_t close = message.rfind("' for ");
  return fmt::format("{}'...{}", message.substr(0, open),
                     close == std::string_view::npos ? "'" : message.substr(close));
}

Error login_error(const DatabaseUrl& url, unsigned number, std::string_view message) {
  const std::string cause = fmt::format("cannot connect to {}: {}", url.shown, message);
  if (number == ER_BAD_DB_ERROR)
    return {Fault::NeedsAdministrator, cause, "correct the URL, or run CREATE DATABASE there"};
  if (is_among(number, {ER_ACCESS_DENIED_ERROR, ER_ACCESS_DENIED_NO_PASSWORD_ERROR, ER_DBACCESS_DENIED_ERROR,
                        ER_HOST_NOT_PRIVILEGED})) {
    return {Fault::NeedsAdministrator, cause,
            "check the URL's user and password, and that this user has rights on the database from here"};
  }
  if (number == CR_SSL_CONNECTION_ERROR)
    return {Fault::Unreachable, cause, "check the server's certificate, and the URL's ssl-mode and ssl-ca"};
  if (number == CR_PLUGIN_NOT_ALLOWED)
    return {Fault::BadUrl, cause, "that sends the password as it is, so add ssl-mode=verify_identity"};
  return {Fault::Unreachable, cause, "check that the server is running, and the URL's host and port"};
}

const char* null_if_empty(const std::string& text) {
  return text.empty() ? nullptr : text.c_str();
}

void set_options(MYSQL* handle, const Login& login) {
  const auto timeout = static_cast<unsigned>(login.connect_timeout);
  // Left to itself, the library takes `localhost` for a socket, and ignores the port.
  const unsigned protocol = login.socket.empty() ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_SOCKET;
  const unsigned no_files = 0;
  const my_bool verify = login.tls == Login::Tls::VerifyIdentity ? 1 : 0;
  mysql_options(handle, MYSQL_OPT_CONNECT_TIMEOUT, &timeout);
  mysql_options(handle, MYSQL_OPT_PROTOCOL, &protocol);
  mysql_options(handle, MYSQL_OPT_LOCAL_INFILE, &no_files);
  mysql_options(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  mysql_options4(handle, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "adit");
  mysql_options(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verify);
  if (login.tls != Login::Tls::Disabled) {
    mysql_ssl_set(handle, null_if_empty(login.key), null_if_empty(login.certificate), null_if_empty(login.ca),
                  nullptr, nullptr);
  }
  // Only a server that is known to be the right one may ask for the password itself.
  if (verify == 0 && login.socket.empty()) {
    mysql_options(handle, MARIADB_OPT_RESTRICTED_AUTH,
                  "mysql_native_password,caching_sha2_password,sha256_password,client_ed25519");
  }
}

/// Statements have no time limit, so it is the kernel that notices a server which has vanished.
void keep_alive(int socket) {
  const int on = 1;
  ::setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
  for (const auto& [option, value] :
       {std::pair(TCP_KEEPIDLE, 30), std::pair(TCP_KEEPINTVL, 10), std::pair(TCP_KEEPCNT, 3)})
    ::setsockopt(socket, IPPROTO_TCP, option, &value, sizeof value);
}

}  // namespace

const char* const instance_query =
    "SELECT CONCAT_WS(' ', @@hostname, @@port, @@socket, @@datadir, @@server_id /*!50708 , @@server_uuid */)";

Error statement_error(const DatabaseUrl& url, unsigned number, std::string_view message) {
  const std::string cause = fmt::format("{}: {}", url.shown, without_value(number, message));
  if (is_among(number, {ER_NET_PACKET_TOO_LARGE, CR_NET_PACKET_TOO_LARGE}))
    return {Fault::Limit, cause, "raise the server's max_allowed_packet and start again; nothing is lost"};
  if (is_among(number, {CR_SERVER_GONE_ERROR, CR_SERVER_LOST, CR_SERVER_LOST_EXTENDED, CR_CONNECTION_ERROR,
                        CR_SSL_CONNECTION_ERROR, CR_ERR_NET_READ, CR_ERR_NET_WRITE, ER_SERVER_SHUTDOWN,
                        ER_CONNECTION_KILLED, ER_NET_READ_ERROR, ER_NET_READ_INTERRUPTED,
                        ER_NET_ERROR_ON_WRITE, ER_NET_WRITE_INTERRUPTED}) ||
      (number == client_was_idle && message.find("inactivity") != std::string_view::npos)) {
    return {Fault::Unreachable, "lost the connection to " + cause, "check that the server is running"};
  }
  if (is_among(number, {ER_LOCK_WAIT_TIMEOUT, ER_LOCK_DEADLOCK, ER_QUERY_INTERRUPTED, ER_TABLE_DEF_CHANGED,
                        ER_CHECKREAD, ER_NEED_REPREPARE}))
    return {Fault::Busy, cause, "try again when the other session has finished"};
  if (is_among(number, {ER_DBACCESS_DENIED_ERROR, ER_ACCESS_DENIED_ERROR, ER_TABLEACCESS_DENIED_ERROR,
                        ER_COLUMNACCESS_DENIED_ERROR, ER_SPECIFIC_ACCESS_DENIED_ERROR}))
    return {Fault::NeedsAdministrator, cause, "have an administrator grant that right to the URL's user"};
  const char* const mend = "mend that on the server and start again; nothing is lost";
  // Bad data, a broken constraint, a limit of the server, a trigger's signal.
  if (is_among(number,
               {ER_DUP_ENTRY, ER_DUP_ENTRY_WITH_KEY_NAME, ER_BAD_NULL_ERROR, ER_NO_DEFAULT_FOR_FIELD,
                ER_DATA_TOO_LONG, ER_WARN_DATA_OUT_OF_RANGE, WARN_DATA_TRUNCATED, ER_TRUNCATED_WRONG_VALUE,
                ER_TRUNCATED_WRONG_VALUE_FOR_FIELD, ER_ILLEGAL_VALUE_FOR_TYPE, ER_INVALID_CHARACTER_STRING,
                ER_NO_REFERENCED_ROW_2, ER_ROW_IS_REFERENCED_2, ER_CONSTRAINT_FAILED, check_was_broken,
                ER_SIGNAL_EXCEPTION, ER_TOO_BIG_ROWSIZE, ER_NO_PARTITION_FOR_GIVEN_VALUE}))
    return {Fault::Refused, cause, mend};
  return {Fault::Statement, fmt::format("{} (error {})", cause, number), mend};
}

Connection::Connection(DatabaseUrl url) : url_(std::move(url)), handle_(mysql_init(nullptr)) {
  if (!handle_) throw std::bad_alloc();
  const Login login = Login::parse(url_.address);
  set_options(handle(), login);
  if (mysql_real_connect(handle(), login.socket.empty() ? login.host.c_str() : "localhost",
                         null_if_empty(login.user), null_if_empty(login.password), login.database.c_str(),
                         login.port, null_if_empty(login.socket), CLIENT_FOUND_ROWS) == nullptr)
    throw login_error(url_, mysql_errno(handle()), mysql_error(handle()));
  if (login.tls >= Login::Tls::Required && mysql_get_ssl_cipher(handle()) == nullptr)
    throw login_error(url_, CR_SSL_CONNECTION_ERROR, "TLS is required, but the server does not offer it");
  ::fcntl(mysql_get_socket(handle()), F_SETFD, FD_CLOEXEC);
  if (login.socket.empty()) keep_alive(mysql_get_socket(handle()));
  execute(session_variables);
}

int64_t Connection::execute(std::string_view sql) {
  return stream(sql, [](std::span<const std::string_view>) {});
}

Connection::Rows Connection::query(std::string_view sql) {
  Rows rows;
  stream(sql, [&](std::span<const std::string_view> row) { rows.emplace_back(row.begin(), row.end()); });
  return rows;
}

std::string Connection::value(std::string_view sql) {
  const Rows rows = query(sql);
  return rows.empty() ? "" : rows.front().front();
}

int64_t Connection::stream(std::string_view sql, const RowReader& on_row,
                           const std::function<void(std::span<const MYSQL_FIELD>)>& on_columns) {
  if (mysql_real_query(handle(), sql.data(), sql.size()) != 0) fail();
  if (mysql_field_count(handle()) == 0) return static_cast<int64_t>(mysql_affected_rows(handle()));
  const Result result(mysql_use_result(handle()));
  if (!result) fail();
  std::vector<std::string_view> views(mysql_num_fields(result.get()));
  if (on_columns) on_columns({mysql_fetch_fields(result.get()), views.size()});
  int64_t count = 0;
  for (char** row = nullptr; (row = mysql_fetch_row(result.get())) != nullptr; ++count) {
    const unsigned long* sizes = mysql_fetch_lengths(result.get());
    for (size_t index = 0; index < views.size(); ++index) views[index] = {row[index], sizes[index]};
    on_row(views);
  }
  if (mysql_errno(handle()) != 0) fail();
  return count;
}

void Connection::fail() const {
  throw statement_error(url_, mysql_errno(handle()), mysql_error(handle()));
}

void Connection::fail(MYSQL_STMT* statement) const {
  throw statement_error(url_, mysql_stmt_errno(statement), mysql_stmt_error(statement));
}

}  // namespace adit::mysql
