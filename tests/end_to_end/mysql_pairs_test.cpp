// The five pairs of source and target that have MariaDB or MySQL at an end. The other four are in
// sample_databases_test.cpp and scenarios_test.cpp; mysql_source_test.cpp has more awkward values.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include "tests/support/files.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/outcome_checks.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/sqlite_client.hpp"
#include "tests/support/workload.hpp"

namespace adit::test {
namespace {

Route each_route_with_mysql() {
  Route route = sqlite_to_sqlite;
  SUBCASE("from MySQL") {
    route = each_of({Engine::mysql}, {Engine::sqlite, Engine::postgres, Engine::mysql});
  }
  SUBCASE("to MySQL") {
    route = each_source(Engine::mysql);
  }
  return route;
}

// Statements that make SQLite's Chinook, without its foreign keys, in any engine.
struct PortableChinook {
  explicit PortableChinook(const std::filesystem::path& script) {
    const auto original = open_sqlite(":memory:");
    original->run_file(script);
    for (const TableName& table : original->tables("main")) {
      const auto list = [&](const char* term, const char* separator, const char* condition) {
        return original->line(fmt::format("SELECT group_concat({}, {}) FROM pragma_table_info('{}') WHERE {}",
                                          term, quote_text(separator), table.name, condition));
      };
      tables += fmt::format("CREATE TABLE {} ({}, PRIMARY KEY ({}));", lower_case(table.name),
                            list("name || ' ' || replace(type, 'NVAR', 'VAR')", ", ", "1"),
                            list("name", ", ", "pk"));
      const std::string row = list("'quote(' || name || ')'", " || ',' || ", "1");
      rows += fmt::format(
          "INSERT INTO {} VALUES {};", lower_case(table.name),
          original->line(fmt::format("SELECT group_concat('(' || {} || ')') FROM {}", row, table.name)));
    }
  }

  std::string tables;
  std::string rows;
};

TEST_CASE("Chinook replays exactly with MySQL at either end") {
  const auto data = sample_data_folder();
  if (!data) return;
  static const PortableChinook chinook(*data / "chinook/Chinook_Sqlite.sql");
  Pipeline pipeline(each_route_with_mysql());
  Database& source = pipeline.source();
  source.execute(source.engine() == Engine::postgres ? replace_all(chinook.tables, "DATETIME", "timestamp")
                                                     : chinook.tables);
  pipeline.capture();
  source.execute(chinook.rows);
  Workload({R"(INSERT INTO artist VALUES ($serial, 'Ensemble "$pick", Köln'), (-$serial, NULL))",
            R"(UPDATE track SET UnitPrice = UnitPrice * 1.1, Composer = nullif(Composer, Name)
               WHERE AlbumId = $pick % 347 + 1)",
            R"(UPDATE customer SET Company = CASE WHEN Company IS NULL THEN '' END
               WHERE CustomerId % 20 = $pick % 20)",
            "UPDATE employee SET HireDate = BirthDate, Fax = Fax || '+' WHERE EmployeeId = $pick % 8 + 1",
            "UPDATE invoiceline SET InvoiceLineId = $serial WHERE InvoiceLineId = $pick % 2240 + 1",
            "DELETE FROM invoice WHERE InvoiceId = $pick % 412 + 1"},
           1)
      .run(source, 30);
  pipeline.adit("SYNC");
  CHECK(pipeline.replay() == no_faults);
  CHECK(pipeline.stage_count("playlisttrack") == 8715);
  CHECK(pipeline.stage_count("track") > 3503);
}

TEST_CASE("MySQL's awkward values replay exactly in MySQL, where zero dates stay dates") {
  Pipeline pipeline({Engine::mysql, Engine::mysql});
  const auto scenario = source_folder() / "tests/scenarios/mysql_values";
  pipeline.source().connect()->run_file(scenario / "setup.sql");
  pipeline.capture();
  pipeline.source().connect()->run_file(scenario / "changes.sql");
  CHECK(pipeline.try_adit("RELOAD TABLE $schema.numbers\nCOMPARE ALL") == Success{});
  CHECK(pipeline.replay() == no_faults);
  CHECK(pipeline.stage_rows("odd_times", "new_d, new_t3, new_ts0 + 0").at(2) ==
        "0000-00-00|-01:02:03.5|0.000000");
}

TEST_CASE("zero dates and long times that only a load has brought compare equal, staged or mirrored") {
  Pipeline pipeline(each_of({Engine::mysql}, {Engine::sqlite, Engine::postgres, Engine::mysql}));
  Database& source = pipeline.source();
  source.execute(R"sql(
    CREATE TABLE t (id int PRIMARY KEY, d date, t time(1), dt datetime, ts timestamp NULL);
    INSERT INTO t VALUES (1, '2020-01-02', '01:02:03.5', '2020-01-02', '2020-01-02'), (2, 0, '-30:00:00', 0, 0);
    CREATE TABLE m LIKE t; INSERT INTO m SELECT * FROM t)sql");
  pipeline.adit("PREPARE TABLE $schema.t LOAD\nPREPARE TABLE $schema.m LOAD AS MIRROR\nSYNC");
  for (const int id : {1, 2}) {
    source.execute(
        fmt::format("UPDATE t SET id = -id WHERE id = {0}; UPDATE m SET id = -id WHERE id = {0}", id));
    CHECK(pipeline.try_adit("COMPARE ALL") == Success{});
  }
}

TEST_CASE("PostgreSQL's awkward values and names replay exactly in MySQL") {
  Pipeline pipeline({Engine::postgres, Engine::mysql});
  const auto run_scripts = [&](const char* script) {
    for (const char* scenario : {"awkward_identifiers", "awkward_text", "every_type", "numeric_extremes"}) {
      const std::string text = read_file(source_folder() / "tests/scenarios" / scenario / script);
      write_file(pipeline.path("script.sql"),
                 replace_all(text, "CREATE SCHEMA app", "CREATE SCHEMA IF NOT EXISTS app"));
      pipeline.source().run_file(pipeline.path("script.sql"));
    }
  };
  run_scripts("setup.sql");
  // With an array of every type, the stage table would pass MySQL's limit on a row.
  pipeline.source().execute("ALTER TABLE app.sample " + pipeline.source().line(R"sql(
    SELECT string_agg(format('DROP %I', attname), ', ') FROM pg_attribute
    WHERE attrelid = 'app.sample'::regclass AND attname LIKE '% array' AND attname !~ '^(text|bytea|app)')sql"));
  pipeline.capture("app");
  run_scripts("changes.sql");
  pipeline.adit("SYNC");
  CHECK(pipeline.replay() == no_faults);
  CHECK(pipeline.stage_count("phrase") == 40);
  CHECK(pipeline.stage_count("reading") == 15);
  CHECK(pipeline.try_adit("RELOAD ALL\nCOMPARE ALL") == Success{});
}

TEST_CASE("SQLite's values of any class in any column replay exactly in MySQL") {
  Pipeline pipeline({Engine::sqlite, Engine::mysql});
  pipeline.source().execute("CREATE TABLE t (i integer, r real, n numeric, s text, b blob, a)");
  pipeline.capture();
  pipeline.source().execute(
      R"(INSERT INTO t VALUES (-9223372036854775808, 1e-300, 1.5, '😀\ ', x'00ff', 1), (0, 0.1, 7, '', x'', 'x'))");
  CHECK(pipeline.try_adit("COMPARE ALL") == Success{});
  pipeline.source().execute(R"(
    INSERT INTO t VALUES (1.5, 9e999, 'n', 'a' || char(0) || 'b', 'text', x'01');
    INSERT INTO t VALUES ('i', 'r', x'02', CAST(x'ff' AS text), 3, -0.0);
    DELETE FROM t WHERE a = 1)");
  CHECK(pipeline.try_adit("COMPARE ALL") == Success{});
  CHECK(pipeline.replay() == no_faults);
  CHECK(pipeline.stage_count("t") == 5);
}

}  // namespace
}  // namespace adit::test
