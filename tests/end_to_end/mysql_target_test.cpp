// MariaDB, or the server in ADIT_TEST_MYSQL_BIN, as a target.
#include <fmt/core.h>

#include "tests/end_to_end/etl.hpp"
#include "tests/support/mysql_server.hpp"
#include "tests/support/wait.hpp"

namespace adit::test {
namespace {

// Its defaults would each change a value without a word.
MysqlServer& careless_server() {
  static MysqlServer server({"sql-mode=", "default-time-zone=+05:00", "character-set-server=latin1",
                             "local-infile=0", "default-storage-engine=MyISAM", "max-allowed-packet=1M"});
  return server;
}

std::string mysql_type_of(Pipeline& pipeline, const std::string& table, const std::string& column) {
  return pipeline.target().line(fmt::format(
      "SELECT data_type FROM information_schema.columns WHERE table_name = '{}' AND column_name = '{}'",
      table, column));
}

TEST_CASE("a column becomes text when it meets a value that MySQL lacks, and its older values follow") {
  Pipeline pipeline({Engine::postgres, careless_server()});
  pipeline.source().execute(
      "CREATE TABLE t (d float8, f real, n numeric(5,2), day date, at timestamp, tz timestamptz, b boolean, "
      "x bytea)");
  pipeline.capture();
  pipeline.source().execute(R"(
    INSERT INTO t SELECT v, v::float8::numeric % 1e9, 1.5, '0001-01-01', '2024-03-31 02:30:00', '9999-12-31 23:59:59.12+00', true, '\x00ff'
    FROM unnest('{0, 0.1, -1e15, 1e-5, 123456789.125, 1.5e100, -1.2345678901234567e-14, -0.00012345678901234567, 1e10}'::float8[]) v;
    INSERT INTO t (d, f) VALUES (5e-324, 1e-45), (1.7976931348623157e308, 3.4028235e38))");
  CHECK(pipeline.try_adit("COMPARE ALL\nETL HISTORY RUN ALL") == Success{});
  CHECK(pipeline.replay() == no_faults);
  CHECK(mysql_type_of(pipeline, "t", "new_d") == "double");
  CHECK(mysql_type_of(pipeline, "t", "new_tz") == "datetime");

  pipeline.source().execute(R"(
    UPDATE t SET b = false WHERE d = 0.1;
    INSERT INTO t (d, n, day) VALUES ('-0', 'NaN', 'infinity');
    INSERT INTO t (f, at, tz) VALUES ('NaN', '0044-03-15 BC', '10000-01-01');
    DELETE FROM t WHERE d < 0)");
  CHECK(pipeline.try_adit("COMPARE ALL\nETL HISTORY RUN ALL") == Success{});
  CHECK(pipeline.replay() == no_faults);
  CHECK(mysql_type_of(pipeline, "t", "old_d") == "longtext");
  CHECK(pipeline.target().number("SELECT count(*) FROM public.t_history WHERE to_scn IS NULL") == 10);
}

TEST_CASE("apply writes exact text into a column that it has filled with numbers before") {
  Pipeline pipeline({Engine::postgres, careless_server()});
  pipeline.source().execute("CREATE TABLE t (d float8, n numeric(3,1), day date)");
  pipeline.capture();
  pipeline.source().execute(R"(
    BEGIN; INSERT INTO t VALUES (-1.2345678901234567e-100, 1.5, '2020-01-02'); COMMIT;
    BEGIN; INSERT INTO t VALUES ('-0', 'NaN', 'infinity'); COMMIT;
    BEGIN; INSERT INTO t VALUES (-1.2345678901234567e-100, 1.5, '2020-01-02'); COMMIT)");
  pipeline.adit("SYNC MINE\nSYNC");
  CHECK(pipeline.stage_rows("t", "new_d, new_n, new_day") ==
        Lines{"-1.2345678901234567e-100|1.5|2020-01-02", "-0|NaN|infinity",
              "-1.2345678901234567e-100|1.5|2020-01-02"});
}

// MySQL prints a computed double in 22 characters, which is too few for some, and a stored one in full.
TEST_CASE("doubles that differ in their last digit stay apart in the ETL kit, in a mirror and as text") {
  Pipeline pipeline({Engine::postgres, careless_server()});
  pipeline.source().execute("CREATE TABLE t (d float8); CREATE TABLE copy (d float8)");
  pipeline.capture();
  pipeline.adit("PREPARE TABLE copy AS MIRROR");
  const auto on_both = [&](const std::string& statement) {
    for (const char* table : {"t", "copy"})
      pipeline.source().execute(replace_all(statement, "$table", table));
    CHECK(pipeline.try_adit("COMPARE ALL\nETL HISTORY RUN t") == Success{});
    CHECK(pipeline.target().number("SELECT count(*) FROM public.t_history WHERE to_scn IS NULL") ==
          pipeline.source().number("SELECT count(*) FROM t"));
  };
  on_both(R"(
    SELECT setseed(0.5);
    WITH some_values AS MATERIALIZED (
      SELECT (random() - 0.5) * 10::float8 ^ power AS d
      FROM (SELECT generate_series(-300, 300, 4) UNION ALL SELECT generate_series(-20, 20)) powers (power))
    INSERT INTO $table SELECT d FROM some_values UNION ALL SELECT d * 1.0000000000000002 FROM some_values)");
  on_both("UPDATE $table SET d = d * 1.0000000000000002");
  on_both("DELETE FROM $table WHERE get_byte(float8send(d), 7) % 2 = 0");
  on_both("INSERT INTO $table VALUES ('NaN')");
  const Lines spelt = in_order(pipeline.source().lines("SELECT d::text FROM t"));
  CHECK(in_order(pipeline.target().lines("SELECT d FROM public.t_history WHERE to_scn IS NULL")) == spelt);
  CHECK(in_order(pipeline.target().lines("SELECT d FROM public.copy")) == spelt);
}

TEST_CASE("a kill at any point of a schema change resumes exactly, and shows no part of its commit") {
  Pipeline pipeline({Engine::postgres, careless_server()});
  pipeline.source().execute(
      "CREATE TABLE t (id integer PRIMARY KEY, a integer, b integer, gone text, at timestamp)");
  pipeline.adit("SET CSV_DIR ''\nPREPARE SCHEMA public\nSYNC");
  pipeline.source().execute(R"(
    INSERT INTO t VALUES (1, 10, 20, 'x', '2024-01-01');
    ALTER TABLE t RENAME a TO c; ALTER TABLE t RENAME b TO a; ALTER TABLE t RENAME c TO b;
    INSERT INTO t (id, b, a) VALUES (2, 11, 21);
    ALTER TABLE t DROP gone, ALTER id TYPE bigint; ALTER TABLE t ADD more integer DEFAULT 7;
    INSERT INTO t (id, b, a, at) VALUES (5000000000, 12, 22, 'infinity'))");
  pipeline.adit("SYNC MINE");
  int kills = 0;
  for (;; ++kills) {
    // Each run gets one statement further.
    Command apply = pipeline.command({"START", "APPLY"});
    apply.environment = {kills % 3 == 1 ? "ADIT_FAILPOINT=ddl_planned:2" : "ADIT_FAILPOINT=ddl_run:2"};
    Process process(apply);
    wait_until("apply has died or delivered", [&] {
      return !process.running() ||
             applied_scn(pipeline) == pipeline.target().line("SELECT max(commit_scn) FROM public.t");
    });
    if (process.running()) break;
    REQUIRE(process.wait().status == 128 + SIGKILL);
    REQUIRE(pipeline.stage_count("t") == 0);
  }
  CHECK(kills > 10);
  CHECK(pipeline.stage_rows("t", "new_id, new_b, new_a, new_gone, new_more, new_at") ==
        Lines{"1|10|20|x|NULL|2024-01-01 00:00:00", "2|11|21|NULL|NULL|NULL",
              "5000000000|12|22|NULL|7|infinity"});
  CHECK(pipeline.target().number("SELECT count(*) FROM adit_pending") == 0);
  CHECK(pipeline.try_adit("COMPARE ALL") == Success{});

  // The same holds for a kept table, and for a move to another database.
  pipeline.source().execute(
      "ALTER TABLE t RENAME a TO c; ALTER TABLE t RENAME b TO a; UPDATE t SET more = 8 WHERE id = 2");
  pipeline.adit("PREPARE TABLE public.t RENAME TO moved.u\nSYNC");
  Command keep = pipeline.command({"ETL", "CURRENT", "RUN", "ALL"});
  keep.environment = {"ADIT_FAILPOINT=ddl_run:3"};
  for (kills = 0; run(keep).status == 128 + SIGKILL;) ++kills;
  CHECK(kills > 2);
  CHECK(pipeline.target().lines("SELECT id, a, c, more FROM moved.u_current ORDER BY id") ==
        Lines{"1|10|20|7", "2|11|21|8", "5000000000|12|22|7"});
}

TEST_CASE("a row may pass max_allowed_packet, a value may not, and what MySQL refuses is a conflict") {
  Pipeline pipeline({Engine::sqlite, careless_server()});
  pipeline.source().execute("CREATE TABLE t (id integer PRIMARY KEY, a text, b blob)");
  pipeline.capture();
  pipeline.source().execute(
      "INSERT INTO t VALUES (1, printf('%.150000c', 'x') || replace(hex(zeroblob(100000)), '00', '😀'), "
      "randomblob(400000)); UPDATE t SET id = 2");
  pipeline.adit("SYNC");
  CHECK(pipeline.replay() == no_faults);

  pipeline.target().execute("ALTER TABLE t ADD UNIQUE (new_id)");
  pipeline.source().execute(
      "INSERT INTO t (id) VALUES (3); DELETE FROM t WHERE id = 3; INSERT INTO t (id) VALUES (3), (4)");
  CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"conflict 1", "Duplicate entry"}});
  CHECK(pipeline.stage_count("t") == 2);
  pipeline.adit("RESOLVE CONFLICT 1 AS DISCARD\nSYNC");
  CHECK(pipeline.stage_rows("t", "new_id") == Lines{"1", "2", "3", "NULL", "4"});

  pipeline.source().execute("INSERT INTO t (id, b) VALUES (5, zeroblob(1100000))");
  CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"max_allowed_packet", "1100000"}});
  pipeline.target().execute("ALTER TABLE t MODIFY new_a longtext CHARACTER SET utf16");
  CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"new_a", "utf16"}});
}

TEST_CASE("wide tables are made to fit MySQL's rows, or refused at PREPARE") {
  Pipeline pipeline({Engine::postgres, careless_server()});
  const auto create = [&](const char* name, int count, const char* type) {
    std::string columns = R"("É" integer, "é" integer)";
    for (int index = 0; index < count; ++index) columns += fmt::format(", c{} {}", index, type);
    pipeline.source().execute(
        fmt::format("CREATE TABLE {} ({}); INSERT INTO {} DEFAULT VALUES", name, columns, name));
  };
  create("long_ones", 20, "varchar(1000) DEFAULT repeat('😀', 1000)");
  create("short_ones", 80, "varchar(60) DEFAULT repeat('😀', 60)");
  pipeline.capture();
  pipeline.source().execute("UPDATE long_ones SET c0 = 'a '; UPDATE short_ones SET c0 = ''");
  pipeline.adit("SYNC");
  CHECK(pipeline.replay() == no_faults);
  CHECK(mysql_type_of(pipeline, "long_ones", "new_c19") == "varchar");
  pipeline.source().execute("CREATE SCHEMA other");
  create("other.too_wide", 300, "text");
  CHECK(pipeline.try_adit("PREPARE TABLE other.too_wide") == Refusal{1, {"8125", "EXCLUDE COLUMN"}});
}

TEST_CASE("a user with the rights that HEALTHCHECK asks for can apply in shares, read windows and purge") {
  Pipeline pipeline({Engine::postgres, careless_server()});
  Database& target = pipeline.target();
  const std::string database = target.default_schema();
  target.execute(fmt::format(
      "CREATE USER u@localhost IDENTIFIED BY 'p/w'; GRANT SELECT ON {}.* TO u@localhost", database));
  pipeline.source().execute(
      R"(CREATE TABLE a (id text PRIMARY KEY, "it\'s" bytea); CREATE TABLE b (id integer))");
  pipeline.adit(
      fmt::format("SET APPLY_DATABASE {0}\nSET APPLY2.APPLY_DATABASE {0}\nSET APPLY_SHARE 1/2\nSET "
                  "APPLY2.APPLY_SHARE 2/2",
                  careless_server().url(database, "u:p%2Fw")));
  pipeline.capture();
  std::string grants;
  for (const std::string& line : split_lines(pipeline.try_adit("HEALTHCHECK").out)) {
    if (line == Containing{"GRANT "}) grants += line.substr(line.find("GRANT "));
  }
  REQUIRE(grants == Containing{"`public`.*"});
  target.execute(grants);
  CHECK(pipeline.try_adit("HEALTHCHECK").out != Containing{"GRANT "});

  pipeline.source().execute(R"(
    INSERT INTO a VALUES ('k\', '\x01'), ('K\', NULL), ('k\ ', NULL), (repeat('x', 2000) || 1, NULL), (repeat('x', 2000) || 2, NULL);
    INSERT INTO b VALUES (1); UPDATE a SET "it\'s" = '\x02' WHERE id = 'k\'; DELETE FROM a WHERE id LIKE '%1')");
  pipeline.adit("SYNC\nCREATE CONSUMER job\nEXTEND WINDOW job\nCOMPARE ALL ON APPLY");
  CHECK(pipeline.replay() == no_faults);
  CHECK(etl_rows(pipeline, "CHANGES", "a job").size() == 7);
  CHECK(etl_rows(pipeline, "NET", "a job").size() == 4);
  const Lines audit = etl_rows(pipeline, "AUDIT", R"(a 'k\')");
  REQUIRE(audit.size() == 3);
  CHECK(audit.back().ends_with(R"(|it\'s|\x01|\x02)"));
  // Printed SQL needs no particular sql_mode.
  const std::string audit_sql = etl_sql(pipeline, "AUDIT", R"(a 'k\')");
  CHECK(target.connect()->lines("SET sql_mode = 'ONLY_FULL_GROUP_BY'; " + audit_sql).size() == 3);
  CHECK(etl_rows(pipeline, "ASOF", "b '2999-01-01'") == Lines{"1"});

  const std::string changes = etl_sql(pipeline, "CHANGES", "a job");
  pipeline.adit("PURGE WINDOW job\nPURGE STAGE\nDROP CONSUMER job");
  CHECK(pipeline.stage_count("a") == 0);
  CHECK(failure_of(target, changes) == Containing{"Adit: there is no consumer job"});
  CHECK(pipeline.try_adit("ETL HISTORY RUN a") == Refusal{1, {"behind the purge"}});
  CHECK(target.tables("public").size() == 4);
}

}  // namespace
}  // namespace adit::test
