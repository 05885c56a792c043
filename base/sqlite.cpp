#include "base/sqlite.hpp"

#include <fmt/core.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

namespace adit::sqlite {
namespace {

constexpr int busy_timeout_ms = 2000;
constexpr int brief_timeout_ms = 100;

void check_code(sqlite3* database, int code) {
  if (code != SQLITE_OK)
    throw error_for(sqlite3_db_filename(database, "main"), code, sqlite3_errmsg(database));
}

}  // namespace

void Release::operator()(sqlite3* database) const {
  sqlite3_close_v2(database);
}

void Release::operator()(sqlite3_stmt* statement) const {
  sqlite3_finalize(statement);
}

Error error_for(const std::string& path, int code, std::string_view message) {
  const std::string cause = fmt::format("sqlite:{}: {}", path, message);
  switch (code & 0xff) {
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
      return {Fault::Busy, cause, "try again when the other program's transaction has ended"};
    case SQLITE_CANTOPEN:
      return {Fault::Unreachable, cause, "check the path, which counts from the DDC file's folder"};
    case SQLITE_CONSTRAINT:
    case SQLITE_MISMATCH:
    case SQLITE_TOOBIG:
      return {Fault::Refused, cause, "mend that in the database and start again; nothing is lost"};
    case SQLITE_NOTADB: return {Fault::BadUrl, cause, "name an SQLite database file"};
    case SQLITE_READONLY:
    case SQLITE_PERM:
      return {Fault::NeedsAdministrator, cause,
              "give Adit's user the right to write the file and its folder"};
    default: return {Fault::Statement, cause, "mend that in the database and start again; nothing is lost"};
  }
}

std::string instance_of(const DatabaseUrl& url) {
  struct stat facts {};
  if (::stat(url.address.c_str(), &facts) != 0) return url.address;
  return fmt::format("{}:{}", facts.st_dev, facts.st_ino);
}

void require_writable(const Path& file) {
  if (::access(file.c_str(), R_OK | W_OK) != 0 && errno != ENOENT) throw_file_error("write", file);
  if (::access(std::filesystem::weakly_canonical(file).parent_path().c_str(), W_OK) != 0)
    throw_file_error("write in the folder of", file);
}

Statement::Statement(sqlite3* database, const std::string& sql) : database_(database) {
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(database, sql.c_str(), -1, &statement, nullptr));
  statement_.reset(statement);
}

Statement& Statement::bind(int parameter, int64_t value) {
  check(sqlite3_bind_int64(handle(), parameter, value));
  return *this;
}

Statement& Statement::bind(int parameter, std::string_view value) {
  const char* bytes = value.empty() ? "" : value.data();  // A null pointer would bind NULL.
  check(sqlite3_bind_text64(handle(), parameter, bytes, value.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
  return *this;
}

bool Statement::step() {
  if (sqlite3_step(handle()) == SQLITE_ROW) return true;
  check(sqlite3_reset(handle()));
  return false;
}

int64_t Statement::integer(int column) const {
  return sqlite3_column_int64(handle(), column);
}

std::string_view Statement::text(int column) const {
  const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(handle(), column));
  return {bytes, static_cast<size_t>(sqlite3_column_bytes(handle(), column))};
}

void Statement::check(int code) const {
  check_code(database_, code);
}

Database::Database(const DatabaseUrl& url) {
  sqlite3* database = nullptr;
  const int code =
      sqlite3_open_v2(url.address.c_str(), &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  database_.reset(database);
  if (code != SQLITE_OK) throw error_for(url.address, code, sqlite3_errstr(code));
  sqlite3_busy_timeout(database, busy_timeout_ms);
}

void Database::execute(const std::string& statements) {
  check_code(handle(), sqlite3_exec(handle(), statements.c_str(), nullptr, nullptr, nullptr));
}

void Database::execute_briefly(const std::string& statements) {
  sqlite3_busy_timeout(handle(), brief_timeout_ms);
  const int code = sqlite3_exec(handle(), statements.c_str(), nullptr, nullptr, nullptr);
  sqlite3_busy_timeout(handle(), busy_timeout_ms);
  check_code(handle(), code);
}

std::vector<std::vector<std::string>> Database::query(const std::string& sql,
                                                      const std::vector<std::string>& values) {
  Statement statement = prepare(sql);
  int parameter = 0;
  for (const std::string& value : values) statement.bind(++parameter, value);
  std::vector<std::vector<std::string>> rows;
  while (statement.step()) {
    std::vector<std::string>& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(statement.handle()); ++column) {
      row.emplace_back(statement.text(column));
    }
  }
  return rows;
}

}  // namespace adit::sqlite
