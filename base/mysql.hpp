#pragma once

#include <mysql.h>

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/database_url.hpp"
#include "base/error.hpp"

/// What the source and the target share, for MariaDB and MySQL alike.
namespace adit::mysql {

struct Release {
  void operator()(MYSQL* connection) const { mysql_close(connection); }
  void operator()(MYSQL_RES* result) const { mysql_free_result(result); }
  void operator()(MYSQL_STMT* statement) const { mysql_stmt_close(statement); }
};
using Result = std::unique_ptr<MYSQL_RES, Release>;
using Statement = std::unique_ptr<MYSQL_STMT, Release>;

/// Its one value is equal on two connections only if they reach the same server.
extern const char* const instance_query;

/// Sorts a failure, by the number that the server or the client library gave it, into lost connection, busy,
/// not allowed or refused. A value that the message quotes is left out.
Error statement_error(const DatabaseUrl& url, unsigned number, std::string_view message);

/// One session, whatever the server's defaults: in utf8mb4 and UTC, strict, committing each statement, and
/// without time limits. Its SQL is the standard's, so that `enquote` serves: "name", 'a \ is itself', ||.
/// It never connects again by itself, and gives the server no file. Failures throw.
class Connection {
 public:
  /// NULL is read as empty text.
  using Rows = std::vector<std::vector<std::string>>;
  /// NULL is a view whose data is null. The views last for the call.
  using RowReader = std::function<void(std::span<const std::string_view>)>;

  explicit Connection(DatabaseUrl url);

  MYSQL* handle() const { return handle_.get(); }
  const DatabaseUrl& url() const { return url_; }
  bool is_mariadb() const { return mariadb_connection(handle()) != 0; }
  /// 101119 for 10.11.19.
  unsigned long version() const { return mysql_get_server_version(handle()); }

  /// Runs one statement, and returns how many rows it matched.
  int64_t execute(std::string_view sql);
  Rows query(std::string_view sql);
  /// The first value of the first row; empty if there is none.
  std::string value(std::string_view sql);
  /// Holds one row at a time. `on_columns`, if set, is called first, and only for a statement with a result.
  /// Returns how many rows were read or matched.
  int64_t stream(std::string_view sql, const RowReader& on_row,
                 const std::function<void(std::span<const MYSQL_FIELD>)>& on_columns = {});

  /// Throws what the last call on the handle, or on that statement, failed with.
  [[noreturn]] void fail() const;
  [[noreturn]] void fail(MYSQL_STMT* statement) const;

 private:
  DatabaseUrl url_;
  std::unique_ptr<MYSQL, Release> handle_;
};

}  // namespace adit::mysql
