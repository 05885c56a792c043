#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "tests/support/text.hpp"
#include "tests/support/value.hpp"

namespace adit::test {

enum class Engine { sqlite, postgres, mysql };

struct TableName {
  std::string schema;
  std::string name;

  bool operator==(const TableName&) const = default;
  bool operator<(const TableName& other) const { return quoted() < other.quoted(); }

  // `"schema"."name"`, for SQL.
  std::string quoted() const;
};

// One connection, through the database's own client library. Any SQL error throws, quoting the statement.
class Database {
 public:
  virtual ~Database() = default;

  virtual Engine engine() const = 0;

  // What Adit takes as MINE_DATABASE or APPLY_DATABASE.
  virtual std::string url() const = 0;

  // Another connection to the same database, which must not outlive this one.
  virtual std::unique_ptr<Database> connect() const = 0;

  // Runs one statement or several, and returns the rows of the last. PostgreSQL makes one transaction of
  // them unless they say otherwise; SQLite and MySQL commit each.
  virtual Result query(const std::string& sql) = 0;

  // Runs a script as the database's own shell would, committing statement by statement.
  virtual void run_file(const std::filesystem::path& script) = 0;

  // The tables of a schema, sorted, without partitions and without SQLite's own.
  virtual std::vector<TableName> tables(const std::string& schema) = 0;

  // The names of the table's generated columns.
  virtual Lines generated_columns(const TableName& table) = 0;

  // All of a table, with the rows of its partitions but not those of tables that inherit from it.
  virtual Result read_table(const TableName& table) = 0;

  // A sorted line for each object and setting that capture could add or alter, to compare before and after.
  virtual Lines catalogue() = 0;

  // Where a table with an unqualified name goes.
  virtual std::string default_schema() const { return engine() == Engine::sqlite ? "main" : "public"; }

  void execute(const std::string& sql) { query(sql); }

  // Each row as `spell_row` writes it.
  Lines lines(const std::string& sql);

  // The only row of the result, as `spell_row` writes it.
  std::string line(const std::string& sql);

  // The only value of the result.
  std::int64_t number(const std::string& sql);

  // The names of the columns of a table, given as in SQL, joined by `|`.
  std::string column_names(const std::string& table);
};

std::string quote_name(const std::string& name);
std::string quote_text(const std::string& text);

}  // namespace adit::test
