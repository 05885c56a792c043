#include "mine/mysql/local.hpp"

#include "base/mysql.hpp"
#include "mine/mysql/lexer.hpp"

namespace adit::mysql {

int64_t execute_local(const DatabaseUrl& url, const std::string& sql) {
  // Mine learns of a schema change only from the log.
  if (!binlog::Lexer(sql, 0).peek().is_any({"INSERT", "UPDATE", "DELETE", "REPLACE", "WITH"})) {
    throw Error(Fault::UnsupportedTable,
                "on MariaDB and MySQL, EXECUTE LOCAL takes one INSERT, UPDATE, DELETE or REPLACE",
                "run any other statement with the database's own client");
  }
  Connection session(url);
  // The statement is read as it would be from any other client.
  session.execute("SET SESSION sql_mode = DEFAULT, time_zone = DEFAULT");
  session.execute("SET SESSION sql_log_bin = 0");
  return session.execute(sql);
}

}  // namespace adit::mysql
