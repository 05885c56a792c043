#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/database_url.hpp"
#include "base/error.hpp"

struct sqlite3;
struct sqlite3_stmt;

/// What the SQLite source and target share.
namespace adit::sqlite {

struct Release {
  void operator()(sqlite3* database) const;
  void operator()(sqlite3_stmt* statement) const;
};

/// Sorts a result code into busy, unreachable or refused.
Error error_for(const std::string& path, int code, std::string_view message);

/// Equal for two paths only if they are the same file.
std::string instance_of(const DatabaseUrl& url);

/// Throws unless this user may write the file, if it exists, and its folder, where SQLite keeps its journal.
void require_writable(const Path& file);

/// A prepared statement. It must not outlive its connection.
class Statement {
 public:
  Statement(sqlite3* database, const std::string& sql);

  /// Parameters count from 1. Text is copied.
  Statement& bind(int parameter, int64_t value);
  Statement& bind(int parameter, std::string_view value);

  /// True if there is a row. After the last one, or a failure, the statement is ready to run again.
  bool step();

  /// Columns count from 0. A view lives until the next step; NULL reads as 0 or as empty.
  int64_t integer(int column) const;
  std::string_view text(int column) const;

  /// Throws unless `code` is SQLITE_OK.
  void check(int code) const;
  sqlite3_stmt* handle() const { return statement_.get(); }

 private:
  sqlite3* database_;
  std::unique_ptr<sqlite3_stmt, Release> statement_;
};

/// A connection to a database that exists.
class Database {
 public:
  explicit Database(const DatabaseUrl& url);

  void execute(const std::string& statements);
  /// The same, waiting only a moment for a lock: without WAL, a writer that waits keeps new readers out.
  void execute_briefly(const std::string& statements);
  Statement prepare(const std::string& sql) { return {handle(), sql}; }
  /// Every row as text, with NULL as empty.
  std::vector<std::vector<std::string>> query(const std::string& sql,
                                              const std::vector<std::string>& values = {});

  sqlite3* handle() const { return database_.get(); }

 private:
  std::unique_ptr<sqlite3, Release> database_;
};

}  // namespace adit::sqlite
