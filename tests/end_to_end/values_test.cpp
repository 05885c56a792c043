#include "tests/end_to_end/items.hpp"

namespace adit::test {
namespace {

Lines postgres_types_of_new_columns(Database& target, const std::string& table) {
  return target.lines("SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = " +
                      quote_text(table) + "::regclass AND attname ~ '^new_' ORDER BY attnum");
}

TEST_CASE("any SQLite value in any column arrives exactly") {
  Pipeline pipeline(each_target(Engine::sqlite));
  pipeline.source().execute("CREATE TABLE t (i INTEGER, r REAL, t TEXT, b BLOB, n NUMERIC, d DATETIME, u)");
  pipeline.capture();
  const Lines values{"NULL",
                     "0",
                     "-9223372036854775808",
                     "9223372036854775807",
                     "1.5",
                     "0.1 + 0.2",
                     "100000.0",
                     "-0.0",
                     "1e300",
                     "4.9e-324",
                     "9e999",
                     "-9e999",
                     "''",
                     "'007'",
                     "'it''s \"so\", \\N'",
                     "char(10, 13, 9, 129517)",
                     "x''",
                     "x'00ff'",
                     "CAST(x'610062' AS TEXT)",
                     "CAST(x'c328' AS TEXT)",
                     "zeroblob(100000)"};
  // Half of them are synced one by one, so that columns are widened with rows in them.
  for (size_t index = 0; index < values.size(); ++index) {
    pipeline.source().execute(replace_all("INSERT INTO t VALUES (~, ~, ~, ~, ~, ~, ~)", "~", values[index]));
    if (index % 2 == 0) pipeline.adit("SYNC");
  }
  pipeline.source().execute("UPDATE t SET u = u; DELETE FROM t WHERE rowid % 2");
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_count("t") == 21 + 21 + 11);
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("SQLite's declared types choose the PostgreSQL types") {
  Pipeline pipeline({Engine::sqlite, Engine::postgres});
  pipeline.source().execute(
      "CREATE TABLE t (a INT, b DOUBLE, c VARCHAR(2), d BLOB, e DECIMAL(4,1), f DATETIME, g)");
  pipeline.capture();
  pipeline.source().execute(
      "INSERT INTO t VALUES (1, 0.1, 'too long', x'00', 123456.789, '2001-02-03 04:05', 7)");
  pipeline.adit("SYNC");
  CHECK(postgres_types_of_new_columns(pipeline.target(), "t") ==
        Lines{"bigint", "double precision", "text", "bytea", "numeric", "text", "text"});
  CHECK(pipeline.stage_rows("t", "new_a, new_b, new_c, new_d, new_e, new_f, new_g") ==
        Lines{"1|0.1|too long|\\x00|123456.789|2001-02-03 04:05|7"});
}

TEST_CASE("a value that does not fit widens its PostgreSQL stage column, step by step") {
  Pipeline pipeline({Engine::sqlite, Engine::postgres});
  pipeline.source().execute("CREATE TABLE t (n INTEGER, other INTEGER)");
  pipeline.capture();
  const auto types_after = [&](const std::string& value) {
    pipeline.source().execute("INSERT INTO t VALUES (" + value + ", 1)");
    pipeline.adit("SYNC");
    return postgres_types_of_new_columns(pipeline.target(), "t");
  };
  CHECK(types_after("9007199254740993") == Lines{"bigint", "bigint"});
  CHECK(types_after("2.5") == Lines{"numeric", "bigint"});
  CHECK(types_after("'many'") == Lines{"text", "bigint"});
  CHECK(types_after("4") == Lines{"text", "bigint"});
  CHECK(pipeline.stage_rows("t", "new_n") == Lines{"9007199254740993", "2.5", "many", "4"});
}

TEST_CASE("STRICT tables and awkward SQLite names are captured") {
  Pipeline pipeline(each_target(Engine::sqlite));
  pipeline.source().execute(R"(
    CREATE TABLE strictly (id INT PRIMARY KEY, anything ANY) STRICT;
    CREATE TABLE "it's ""odd""" ("select" UNIQUE, "a b", "a_b", rowid, "größe", operation))");
  pipeline.capture();
  pipeline.source().execute(R"(
    INSERT INTO strictly VALUES (1, '007'), (2, 7), (3, 7.5);
    INSERT INTO "it's ""odd""" VALUES (1, 2, 3, 4, 5, 6), (2, 2, 3, 4, 5, 6);
    REPLACE INTO "it's ""odd""" VALUES (1, 7, 8, 4, 10, 11))");
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_count("it's \"odd\"") == 4);
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("capture does not disturb what an SQLite application reads back") {
  Pipeline pipeline({Engine::sqlite, Engine::sqlite});
  capture_item(pipeline);
  CHECK(pipeline.source().line("INSERT INTO item VALUES (41, 'a', 0), (42, 'b', 0); "
                               "SELECT last_insert_rowid(), changes()") == "42|2");
}

TEST_CASE("PostgreSQL values arrive exactly, whatever the databases' own settings") {
  Pipeline pipeline(each_target(Engine::postgres));
  for (Database* database : {&pipeline.source(), &pipeline.target()}) {
    if (database->engine() != Engine::postgres) continue;
    const std::string alter = "ALTER DATABASE " + database->line("SELECT current_database()") + " SET ";
    for (const char* setting :
         {"DateStyle = 'SQL, DMY'", "TimeZone = 'Asia/Kathmandu'", "extra_float_digits = 0",
          "IntervalStyle = sql_standard", "bytea_output = escape", "client_encoding = LATIN1"}) {
      database->execute(alter + setting);
    }
  }
  pipeline.source().execute(R"(
    CREATE TYPE mood AS ENUM ('calm', 'cross');
    CREATE DOMAIN positive AS int NOT NULL CHECK (VALUE > 0);
    CREATE TYPE pair AS (a int, b text);
    CREATE TABLE t (a boolean, b float8, c bytea, d date, e time, f timetz, g timestamp, h timestamptz,
                    i interval, j uuid, k json, l jsonb, m int[], n char(4), o varchar(4), p inet, q int4range,
                    r bit(3), s mood, t positive, u pair, v mood[]))");
  pipeline.capture();
  pipeline.source().execute(R"(
    INSERT INTO t VALUES
      (true, 0.1::float8 + 0.2, '\x00ff', '2001-02-03', '24:00', '04:05:06.7+05:45', '2001-02-03 04:05:06.000007',
       '2001-02-03 04:05:06+01', '-1 year 2 days -00:00:00.5', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11',
       '{ "a":1, "a":2 }', '{"b": [1.50, null]}', '[0:1]={1,NULL}', 'é', '漢字', '10.0.0.1/8', '[1,5)', '101',
       'calm', 1, '(1,"x y")', '{calm,cross}');
    INSERT INTO t (a, d, g, h, t) VALUES
      (false, '4713-01-01 BC', '0001-12-31 23:59:59.5 BC', '1883-11-18 12:00 America/New_York', 2),
      (NULL, '5874897-12-31', '294276-12-31 23:59:59.999999', '1999-12-31 23:59:59.999999+00', 3),
      (NULL, 'infinity', '-infinity', 'infinity', 4);
    UPDATE t SET t = t + 1;
    DELETE FROM t WHERE t = 3)");
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_count("t") == 9);
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("a PostgreSQL target keeps a PostgreSQL source's built-in types") {
  const Lines types{"smallint",
                    "numeric(12,2)",
                    "real",
                    "boolean",
                    "character varying(12)",
                    "bytea",
                    "date",
                    "timestamp with time zone",
                    "interval",
                    "uuid",
                    "jsonb",
                    "integer[]"};
  Pipeline pipeline({Engine::postgres, Engine::postgres});
  pipeline.source().execute("CREATE TABLE t ()");
  for (const auto& type : types)
    pipeline.source().execute("ALTER TABLE t ADD " + quote_name(type) + " " + type);
  pipeline.capture();
  pipeline.source().execute("INSERT INTO t DEFAULT VALUES");
  pipeline.adit("SYNC");
  CHECK(postgres_types_of_new_columns(pipeline.target(), "t") == types);
}

}  // namespace
}  // namespace adit::test
