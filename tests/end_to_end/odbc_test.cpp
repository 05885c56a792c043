// The `odbc:` target, through Debian's drivers. The target is read back through its own client library.
#include <fmt/core.h>

#include "tests/end_to_end/items.hpp"
#include "tests/end_to_end/mirrors.hpp"
#include "tests/support/locations.hpp"

namespace adit::test {
namespace {

std::string odbc_url(Pipeline& pipeline, const std::string& driver = "PostgreSQL Unicode",
                     const std::string& login = "UID=postgres") {
  Database& target = pipeline.target();
  if (target.engine() == Engine::sqlite)
    return "odbc:Driver=SQLite3;Database=" + pipeline.path("target.db").string();
  return fmt::format("odbc:Driver={{{}}};Server=127.0.0.1;Port={};Database={};{}", driver,
                     target.line("SHOW port"), target.line("SELECT current_database()"), login);
}

// With settings that would alter values, or lose transactions, if Adit let them stand.
void use_odbc(Pipeline& pipeline, const std::string& driver = "PostgreSQL Unicode") {
  pipeline.adit(fmt::format("SET APPLY_DATABASE '{};LFConversion=1;NoTXN=1'\nSET APPLY_DIALECT {}",
                            odbc_url(pipeline, driver),
                            pipeline.target().engine() == Engine::sqlite ? "sqlite" : "PostgreSQL"));
}

void run_scenarios(Pipeline& pipeline, const std::vector<std::string>& scenarios, const char* script) {
  for (const std::string& scenario : scenarios) {
    write_file(pipeline.path(script),
               replace_all(read_file(source_folder() / "tests/scenarios" / scenario / script),
                           "CREATE SCHEMA app", "CREATE SCHEMA IF NOT EXISTS app"));
    pipeline.source().run_file(pipeline.path(script));
  }
}

TEST_CASE("awkward values and names pass through ODBC unchanged, and read back so") {
  Engine engine = Engine::postgres;
  std::string driver = "PostgreSQL Unicode";
  SUBCASE("the Unicode driver of PostgreSQL") {}
  SUBCASE("its ANSI driver") {
    driver = "PostgreSQL ANSI";
  }
  SUBCASE("SQLite") {
    engine = Engine::sqlite;
  }
  const std::vector<std::string> scenarios = {"awkward_identifiers", "awkward_text", "numeric_extremes",
                                              "every_type"};
  Pipeline pipeline({Engine::postgres, engine});
  for (const char* setting : {"TimeZone = 'Asia/Kolkata'", "DateStyle = 'SQL, DMY'",
                              "IntervalStyle = 'sql_standard'", "standard_conforming_strings = off"}) {
    if (engine == Engine::sqlite) break;
    pipeline.target().execute(fmt::format("ALTER DATABASE {} SET {}",
                                          pipeline.target().line("SELECT current_database()"), setting));
  }
  use_odbc(pipeline, driver);
  run_scenarios(pipeline, scenarios, "setup.sql");
  pipeline.capture("app");
  run_scenarios(pipeline, scenarios, "changes.sql");
  CHECK(pipeline.try_adit("SYNC\nRELOAD TABLE app.sample\nCOMPARE TABLE app.sample") == Success{});
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("mirrors through ODBC take awkward values, match them as old rows, and follow schema changes") {
  const std::vector<std::string> scenarios = {"awkward_identifiers", "awkward_text", "numeric_extremes",
                                              "every_type", "keyless_duplicates"};
  Pipeline pipeline(each_target(Engine::postgres));
  Database& source = pipeline.source();
  use_odbc(pipeline);
  run_scenarios(pipeline, scenarios, "setup.sql");
  source.execute(
      "CREATE TABLE t (id integer PRIMARY KEY, v text, gone real); INSERT INTO t VALUES (1, 'a', 1), (2, "
      "'b', 2)");
  pipeline.adit(
      "SET CSV_DIR ''\nEXCLUDE TABLE app.no_columns\nPREPARE SCHEMA app LOAD AS MIRROR\nPREPARE TABLE t LOAD "
      "AS MIRROR\nSYNC");
  run_scenarios(pipeline, scenarios, "changes.sql");
  source.execute(R"sql(
    UPDATE t SET id = 3 WHERE id = 1; ALTER TABLE t ADD more text DEFAULT 'it''s :1 ?', DROP gone;
    ALTER TABLE t ALTER id TYPE bigint; ALTER TABLE t RENAME v TO w; INSERT INTO t VALUES (5000000000, 'c', NULL))sql");
  check_mirrors_equal(pipeline);

  change_mirrors(pipeline, "UPDATE $tt SET w = 'mine' WHERE id = 2");
  for (const TableName& table : source.tables("app")) source.execute("DELETE FROM " + table.quoted());
  source.execute("UPDATE t SET w = w || '!'");
  CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"conflict 1"}});
  pipeline.adit("RESOLVE CONFLICT 1 AS OVERWRITE");
  check_mirrors_equal(pipeline);
  CHECK(conflict_outcomes(pipeline).size() == 1);
  CHECK(mirror_rows(pipeline, "SELECT id, w, more FROM $tt ORDER BY id") ==
        Lines{"2|b!|it's :1 ?", "3|a!|it's :1 ?", "5000000000|c!|NULL"});
}

TEST_CASE("each of SQLite's storage classes passes through ODBC") {
  Pipeline pipeline(each_target());
  use_odbc(pipeline);
  pipeline.source().execute("CREATE TABLE t (id integer PRIMARY KEY, v, n numeric, r real, b blob)");
  pipeline.capture();
  pipeline.source().execute(R"(
    INSERT INTO t (v) VALUES (1), ('1'), (1.0), (x'31'), (''), (x''), (NULL), (-0.0), (9e999), (5e-324), (0.1 + 0.2),
      (-9223372036854775808), (CAST(x'610062' AS TEXT)), (CAST(x'ff' AS TEXT)), ('X''00'''), (zeroblob(300000));
    UPDATE t SET n = CASE id % 2 WHEN 0 THEN id ELSE id / 3.0 END, r = 1e308 / id, b = randomblob(id))");
  CHECK(pipeline.try_adit("COMPARE ALL") == Success{});
  CHECK(pipeline.stage_count("t") == 32);
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("through ODBC, a killed apply resumes exactly, also across schema changes") {
  Pipeline pipeline(each_target(Engine::postgres));
  use_odbc(pipeline);
  capture_item(pipeline);
  int next = 1;
  for (const char* failpoint : {"apply_written", "apply_committed"}) {
    pipeline.source().execute(fmt::format(R"(
      INSERT INTO item SELECT id, 'n', 0 FROM generate_series({0}, {0} + 1199) id;
      ALTER TABLE item ADD extra{0} varchar(3), ALTER stock TYPE {1};
      ALTER TABLE item RENAME extra{0} TO more{0};
      UPDATE item SET more{0} = 'x' WHERE id = 1)",
                                          next, next == 1 ? "bigint" : "numeric"));
    next += 1200;
    pipeline.adit("SYNC MINE");
    Command doomed = pipeline.command({"START", "APPLY"});
    doomed.environment = {fmt::format("ADIT_FAILPOINT={}", failpoint)};
    CHECK(run(doomed).status == 128 + SIGKILL);
    if (next == 1201) CHECK(pipeline.stage_count("item") == 0);
  }
  CHECK(pipeline.try_adit("SYNC") == Success{});
  CHECK(pipeline.stage_count("item") == 2402);
  CHECK(pipeline.stage_rows("item", "operation, old_more1, new_more1, new_more1201").back() == "U|x|x|x");
}

TEST_CASE("a row that the database refuses through ODBC is found among many, and the kit runs there") {
  Pipeline pipeline(each_target());
  use_odbc(pipeline);
  capture_item(pipeline);
  pipeline.adit("SYNC\nCREATE CONSUMER etl");
  pipeline.target().execute(pipeline.target().engine() == Engine::postgres
                                ? "ALTER TABLE item ADD CONSTRAINT in_stock CHECK (new_stock >= 0)"
                                : "CREATE TRIGGER in_stock BEFORE INSERT ON item WHEN NEW.new_stock < 0 "
                                  "BEGIN SELECT RAISE(ABORT, 'in_stock'); END");
  pipeline.source().execute(
      R"(WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < 300)
    INSERT INTO item SELECT id, 'é', -(id = 150) FROM n)");
  CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"ERR-2008", "change 150 ", "in_stock"}});
  CHECK(pipeline.stage_count("item") == 0);
  const Outcome health = pipeline.try_adit("HEALTHCHECK");
  CHECK(health.status == 3);
  CHECK(health.out == Containing{"and bytes unchanged"});
  CHECK(health.out == Containing{"in_stock"});

  pipeline.adit("RESOLVE CONFLICT 1 AS DISCARD\nSYNC");
  CHECK(pipeline.stage_count("item") == 299);
  pipeline.source().execute("DELETE FROM item WHERE id < 300");
  const std::string changes =
      pipeline.adit("RELOAD TABLE item\nSYNC\nEXTEND WINDOW etl\nETL NET RUN item etl");
  CHECK(changes == Containing{"old_id,new_id,old_name"});
  CHECK(changes == Containing{",300,,é,,0"});
  CHECK(pipeline.try_adit("PURGE WINDOW etl\nPURGE STAGE\nHEALTHCHECK") == Success{});
  CHECK(pipeline.stage_count("item") == 0);
}

TEST_CASE("a running apply connects again through ODBC, and holds its claim") {
  Pipeline pipeline({Engine::sqlite, Engine::postgres});
  use_odbc(pipeline);
  capture_item(pipeline);
  const auto apply = pipeline.start("APPLY");
  deliver_item(pipeline, 1);
  CHECK(pipeline.target().number("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND database = "
                                 "(SELECT oid FROM pg_database WHERE datname = current_database())") == 1);
  pipeline.target().execute(
      "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> "
      "pg_backend_pid()");
  insert_item(pipeline, 2);
  pipeline.adit("SYNC MINE");
  pipeline.wait_for_stage_rows("item", 2);
  CHECK(apply->stop() == Success{});
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("a wrong dialect, driver or file is named with its cure") {
  Pipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  const auto try_with = [&](const std::string& url, const std::string& dialect) {
    return pipeline.try_adit(
        fmt::format("SET APPLY_DATABASE '{}'\nSET APPLY_DIALECT '{}'\nDDL CREATE RUN ALL", url, dialect));
  };
  const std::string url = odbc_url(pipeline);
  CHECK(try_with(url, "") == Refusal{1, {"APPLY_DIALECT is not set"}});
  CHECK(try_with(url, "access") == Refusal{1, {"SQLSERVER"}});
  CHECK(try_with(url, "oracle") == Refusal{1, {"APPLY_DIALECT is ORACLE", "leads to SQLite"}});
  CHECK(try_with(url, "duckdb") == Refusal{1, {"CSV_DIR"}});
  CHECK(try_with("odbc:Driver=Nothing", "oracle") == Refusal{1, {"ERR-1003", "odbcinst.ini"}});
  CHECK(try_with("odbc:Driver=SQLite3;Database=t.db", "sqlite") == Refusal{1, {"whole path"}});
  CHECK(try_with("odbc:Driver=SQLite3", "sqlite") == Refusal{1, {"whole path"}});
  CHECK(try_with(url + ";x=" + std::string(900, 'x'), "sqlite") == Refusal{1, {"900 bytes"}});
  CHECK(pipeline.target().tables("main").empty());
}

TEST_CASE("the password of a connection string is in no output or log") {
  Pipeline pipeline({Engine::sqlite, Engine::postgres});
  pipeline.target().execute("CREATE ROLE odbc_user LOGIN SUPERUSER PASSWORD 'hun;ter2'");
  capture_item(pipeline);
  insert_item(pipeline, 1);
  std::string seen;
  for (const std::string password : {"{hun;ter2}", "{hun;ter3}", "{hun;ter4"}) {
    pipeline.adit(fmt::format("SET APPLY_DIALECT POSTGRESQL\nSET APPLY_DATABASE '{}'",
                              odbc_url(pipeline, "PostgreSQL Unicode", "UID=odbc_user;PWD=" + password)));
    const bool is_right = password == "{hun;ter2}";
    for (const char* script :
         {is_right ? "SYNC" : "DDL CREATE RUN ALL", "SHOW ALL\nLIST STATUS\nHEALTHCHECK"}) {
      const Outcome outcome = pipeline.try_adit(script);
      CHECK((outcome.status == 0) == is_right);
      seen += outcome.describe();
    }
  }
  for (const auto& entry : std::filesystem::recursive_directory_iterator(pipeline.data_dir())) {
    if (entry.is_regular_file()) seen += read_file(entry.path());
  }
  CHECK(seen == Containing{"PWD=***"});
  for (const char* part : {"hun;", "ter2", "ter3", "ter4"}) CHECK(seen != Containing{part});
  CHECK(pipeline.stage_count("item") == 1);
}

TEST_CASE("a database that cannot hold all of Unicode is refused before any row") {
  Pipeline pipeline({Engine::sqlite, Engine::postgres});
  capture_item(pipeline);
  pipeline.target().execute("CREATE DATABASE odbc_latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0");
  const std::string url = replace_all(
      odbc_url(pipeline), pipeline.target().line("SELECT current_database()") + ";", "odbc_latin;");
  CHECK(pipeline.try_adit(
            fmt::format("SET APPLY_DATABASE '{}'\nSET APPLY_DIALECT POSTGRESQL\nDDL CREATE RUN ALL", url)) ==
        Refusal{1, {"would not keep values", "Unicode"}});
}

}  // namespace
}  // namespace adit::test
