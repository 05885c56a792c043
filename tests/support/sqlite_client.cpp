#include "tests/support/sqlite_client.hpp"

#include <sqlite3.h>

#include <stdexcept>
#include <utility>

#include "tests/support/files.hpp"
#include "tests/support/wait.hpp"

namespace adit::test {

namespace {

using SqliteHandle = std::unique_ptr<sqlite3, decltype(&sqlite3_close)>;
using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

SqliteHandle open_file(const std::filesystem::path& file) {
  sqlite3* handle = nullptr;
  const int status = sqlite3_open(file.c_str(), &handle);
  SqliteHandle connection(handle, sqlite3_close);
  if (status != SQLITE_OK) throw std::runtime_error(file.string() + ": " + sqlite3_errstr(status));
  sqlite3_busy_timeout(handle, static_cast<int>(std::chrono::milliseconds(patience).count()));
  return connection;
}

std::string read_bytes(sqlite3_stmt* statement, int column, const void* bytes) {
  const int size = sqlite3_column_bytes(statement, column);
  return size == 0 ? std::string() : std::string(static_cast<const char*>(bytes), size);
}

Value read_value(sqlite3_stmt* statement, int column) {
  switch (sqlite3_column_type(statement, column)) {
    case SQLITE_INTEGER: return {Kind::integer, std::to_string(sqlite3_column_int64(statement, column))};
    case SQLITE_FLOAT: return {Kind::real, spell_real(sqlite3_column_double(statement, column))};
    case SQLITE_TEXT:
      return {Kind::text, read_bytes(statement, column, sqlite3_column_text(statement, column))};
    case SQLITE_BLOB:
      return {Kind::blob, spell_blob(read_bytes(statement, column, sqlite3_column_blob(statement, column)))};
    default: return {};
  }
}

class SqliteClient final : public Database {
 public:
  explicit SqliteClient(std::filesystem::path file) : file_(std::move(file)), connection_(open_file(file_)) {}

  Engine engine() const override { return Engine::sqlite; }
  std::string url() const override { return "sqlite:" + file_.string(); }
  std::unique_ptr<Database> connect() const override { return open_sqlite(file_); }
  void run_file(const std::filesystem::path& script) override { execute(read_file(script)); }
  Result read_table(const TableName& table) override { return query("SELECT * FROM " + table.quoted()); }

  Result query(const std::string& sql) override {
    Result result;
    for (const char* rest = sql.c_str(); *rest != '\0';) {
      const char* start = rest;
      sqlite3_stmt* handle = nullptr;
      if (sqlite3_prepare_v2(connection_.get(), start, -1, &handle, &rest) != SQLITE_OK) fail(start);
      const Statement statement(handle, sqlite3_finalize);
      if (statement) result = read_rows(handle);
    }
    return result;
  }

  std::vector<TableName> tables(const std::string& schema) override {
    std::vector<TableName> found;
    for (const auto& name :
         lines("SELECT name FROM " + quote_name(schema) +
               ".sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY 1")) {
      found.push_back({schema, name});
    }
    return found;
  }

  Lines generated_columns(const TableName& table) override {
    return lines("SELECT name FROM pragma_table_xinfo(" + quote_text(table.name) +
                 ") WHERE hidden IN (2, 3)");
  }

  // sqlite_sequence is left out because it cannot be dropped once any table has used AUTOINCREMENT.
  Lines catalogue() override {
    return lines("SELECT type, name, sql FROM sqlite_schema WHERE name <> 'sqlite_sequence' ORDER BY 1, 2");
  }

 private:
  Result read_rows(sqlite3_stmt* statement) const {
    Result result;
    // The first step comes first: it prepares the statement again if another process has changed the schema.
    int status = sqlite3_step(statement);
    const int width = sqlite3_column_count(statement);
    for (int column = 0; column < width; ++column) {
      result.columns.push_back({sqlite3_column_name(statement, column)});
    }
    for (; status == SQLITE_ROW; status = sqlite3_step(statement)) {
      Row& row = result.rows.emplace_back();
      for (int column = 0; column < width; ++column) row.push_back(read_value(statement, column));
    }
    if (status != SQLITE_DONE) fail(sqlite3_sql(statement));
    return result;
  }

  [[noreturn]] void fail(const std::string& sql) const {
    throw std::runtime_error(std::string(sqlite3_errmsg(connection_.get())) + "\nin: " + sql.substr(0, 500));
  }

  std::filesystem::path file_;
  SqliteHandle connection_;
};

}  // namespace

std::unique_ptr<Database> open_sqlite(const std::filesystem::path& file) {
  auto database = std::make_unique<SqliteClient>(file);
  database->execute("PRAGMA foreign_keys = ON; PRAGMA synchronous = OFF");
  return database;
}

void copy_sqlite(const std::filesystem::path& from, const std::filesystem::path& to) {
  const SqliteHandle original = open_file(from);
  const SqliteHandle copy = open_file(to);
  sqlite3_backup* backup = sqlite3_backup_init(copy.get(), "main", original.get(), "main");
  const bool copied = backup != nullptr && sqlite3_backup_step(backup, -1) == SQLITE_DONE;
  sqlite3_backup_finish(backup);
  if (!copied) throw std::runtime_error("cannot copy " + from.string() + ": " + sqlite3_errmsg(copy.get()));
}

}  // namespace adit::test
