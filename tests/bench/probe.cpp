// The measurements of scripts/bench that a shell is too slow for. Times are printed in microseconds.
//   watch SOURCE TARGET QUERY SECONDS   commits marker rows, and polls for the newest; the median and 99th
//   percentile insert-again STAGE.db NEW.db        inserts the stage rows into new tables, from memory; the
//   time and the rows repeat FILE COUNT STATEMENT ...     runs the prepared statements COUNT times, with ?1
//   counting from 0
#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <span>
#include <thread>

#include "base/postgresql.hpp"
#include "base/sqlite.hpp"

namespace adit {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;
using Arguments = std::span<const std::string>;

int64_t since(Clock::time_point start) {
  return std::chrono::duration_cast<microseconds>(Clock::now() - start).count();
}

class Prepared {
 public:
  Prepared(const std::string& url, const std::string& sql) : connection_(PQconnectdb(url.c_str())) {
    // A plan that is made while the table is empty would go on reading all of it.
    check(PQexec(connection_.get(), "SET enable_seqscan = off"), PGRES_COMMAND_OK);
    check(PQprepare(connection_.get(), "", sql.c_str(), 0, nullptr), PGRES_COMMAND_OK);
  }

  /// The first value; 0 if there is none.
  int64_t run() {
    const postgresql::Result result =
        check(PQexecPrepared(connection_.get(), "", 0, nullptr, nullptr, nullptr, 0), PGRES_TUPLES_OK);
    return PQntuples(result.get()) == 0 ? 0 : std::atoll(PQgetvalue(result.get(), 0, 0));
  }

 private:
  postgresql::Result check(PGresult* result, ExecStatusType expected) {
    return postgresql::expect({}, connection_.get(), result, expected);
  }

  postgresql::Connection connection_;
};

// Markers keep to their schedule whether or not the last has arrived, so a stall counts for as long as it
// lasts.
void watch(Arguments arguments) {
  constexpr microseconds between_markers{9'700};
  constexpr microseconds between_polls{100};
  constexpr size_t warm_up = 100;
  Prepared mark(arguments[0], "INSERT INTO bench.marker VALUES (nextval('bench.mark')) RETURNING id");
  Prepared newest(arguments[1], arguments[2]);
  const size_t wanted = std::chrono::seconds(std::stoi(arguments[3])) / between_markers;
  std::vector<Clock::time_point> committed;
  std::vector<int64_t> delays;
  for (Clock::time_point next = Clock::now(); delays.size() < wanted;) {
    if (committed.size() < wanted && Clock::now() >= next) {
      mark.run();
      committed.push_back(Clock::now());
      next += between_markers;
    }
    for (const auto seen = static_cast<size_t>(newest.run()); delays.size() < seen;)
      delays.push_back(since(committed.at(delays.size())));
    if (delays.size() < committed.size() && since(committed[delays.size()]) > 60'000'000)
      throw std::runtime_error("a marker has not arrived within a minute");
    std::this_thread::sleep_until(delays.size() < committed.size() ? Clock::now() + between_polls : next);
  }
  delays.erase(delays.begin(), delays.begin() + warm_up);
  std::ranges::sort(delays);
  fmt::print("{} {}\n", delays[delays.size() / 2], delays[delays.size() * 99 / 100]);
}

sqlite::Database open_file(const std::string& path) {
  std::ofstream(path, std::ios::app).close();
  DatabaseUrl url;
  url.address = path;
  return sqlite::Database(url);
}

struct StoredValue {
  int type;
  int64_t integer;
  double real;
  std::string text;
};

struct StoredTable {
  std::string insert;
  size_t width;
  std::vector<StoredValue> values;
};

StoredTable read_table(sqlite::Database& database, const std::string& name) {
  sqlite::Statement rows = database.prepare("SELECT * FROM " + name);
  const int width = sqlite3_column_count(rows.handle());
  StoredTable table{fmt::format("INSERT INTO {} VALUES (?", name), static_cast<size_t>(width), {}};
  for (int column = 1; column < width; ++column) table.insert += ", ?";
  table.insert += ")";
  while (rows.step()) {
    for (int column = 0; column < width; ++column) {
      const int type = sqlite3_column_type(rows.handle(), column);
      table.values.push_back({type, rows.integer(column), sqlite3_column_double(rows.handle(), column),
                              std::string(type == SQLITE_TEXT ? rows.text(column) : "")});
    }
  }
  return table;
}

void bind_value(sqlite3_stmt* insert, int place, const StoredValue& value) {
  switch (value.type) {
    case SQLITE_INTEGER: sqlite3_bind_int64(insert, place, value.integer); break;
    case SQLITE_FLOAT: sqlite3_bind_double(insert, place, value.real); break;
    case SQLITE_TEXT:
      sqlite3_bind_text(insert, place, value.text.data(), static_cast<int>(value.text.size()), SQLITE_STATIC);
      break;
    default: sqlite3_bind_null(insert, place);
  }
}

// With the same tables, page size and durability as apply, in one transaction.
void insert_again(Arguments arguments) {
  sqlite::Database stage = open_file(arguments[0]);
  std::vector<StoredTable> tables;
  size_t rows = 0;
  Clock::time_point start;
  {
    sqlite::Database copy = open_file(arguments[1]);
    copy.execute(fmt::format("PRAGMA page_size = {}; PRAGMA journal_mode = WAL; PRAGMA synchronous = EXTRA",
                             stage.query("PRAGMA page_size").at(0).at(0)));
    for (const auto& row :
         stage.query("SELECT name, sql FROM sqlite_schema JOIN adit_tables ON name = stage_table")) {
      copy.execute(row[1]);
      tables.push_back(read_table(stage, row[0]));
    }
    start = Clock::now();
    copy.execute("BEGIN");
    for (const StoredTable& table : tables) {
      sqlite::Statement insert = copy.prepare(table.insert);
      for (size_t first = 0; first < table.values.size(); first += table.width, ++rows) {
        for (size_t column = 0; column < table.width; ++column)
          bind_value(insert.handle(), static_cast<int>(column) + 1, table.values[first + column]);
        insert.step();
      }
    }
    copy.execute("COMMIT");
  }
  fmt::print("{} {}\n", since(start), rows);
}

void repeat(Arguments arguments) {
  sqlite::Database database = open_file(arguments[0]);
  std::vector<sqlite::Statement> statements;
  for (const std::string& sql : arguments.subspan(2)) statements.push_back(database.prepare(sql));
  const Clock::time_point start = Clock::now();
  for (int64_t turn = 0, count = std::stoll(arguments[1]); turn < count; ++turn) {
    for (sqlite::Statement& statement : statements) {
      if (sqlite3_bind_parameter_count(statement.handle()) > 0) statement.bind(1, turn);
      while (statement.step()) {
      }
    }
  }
  fmt::print("{}\n", since(start));
}

}  // namespace
}  // namespace adit

int main(int count, char** words) {
  try {
    const std::vector<std::string> all(words, words + count);
    const std::string& job = all.at(1);
    (job == "watch"    ? adit::watch
     : job == "repeat" ? adit::repeat
                       : adit::insert_again)(std::span(all).subspan(2));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
