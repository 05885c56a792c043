// Mirrors that nobody else writes to.

#include <fmt/core.h>

#include "tests/end_to_end/mirrors.hpp"
#include "tests/support/files.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/wait.hpp"
#include "tests/support/workload.hpp"

namespace adit::test {
namespace {

constexpr const char* mirror_everything = "SET CSV_DIR ''\nPREPARE SCHEMA $schema LOAD AS MIRROR\nSYNC";

TEST_CASE("a mirror follows key changes, duplicate rows, truncation and schema changes") {
  Pipeline pipeline(each_route());
  const bool from_postgres = pipeline.source().engine() == Engine::postgres;
  pipeline.source().execute(R"(
    CREATE TABLE item (id integer PRIMARY KEY, name text, price double precision);
    CREATE TABLE bag (a integer, b text);
    INSERT INTO item VALUES (1, 'one', 0.1), (2, 'two', NULL), (3, '', 1e300);
    INSERT INTO bag VALUES (1, 'x'), (1, 'x'), (1, 'x'), (NULL, NULL), (NULL, NULL))");
  pipeline.adit(mirror_everything);
  pipeline.source().execute(fmt::format(R"(
    UPDATE item SET id = -1 WHERE id = 1; UPDATE item SET id = 1 WHERE id = 2; UPDATE item SET id = 2 WHERE id = -1;
    INSERT INTO item VALUES (4, 'gone', 4), (5, 'five', 5); DELETE FROM item WHERE id IN (3, 4);
    UPDATE item SET price = price;
    DELETE FROM bag WHERE {0} IN (SELECT {0} FROM bag WHERE a = 1 LIMIT 2);
    UPDATE bag SET b = 'y' WHERE {0} = (SELECT {0} FROM bag WHERE a IS NULL LIMIT 1);
    ALTER TABLE item ADD COLUMN stock integer DEFAULT 7; ALTER TABLE item RENAME COLUMN name TO title)",
                                        from_postgres ? "ctid" : "rowid"));
  pipeline.adit("SYNC");
  CHECK(mirror_rows(pipeline, "SELECT id, title, stock FROM $titem ORDER BY id") ==
        Lines{"1|two|7", "2|one|7", "5|five|7"});
  CHECK(mirror_rows(pipeline, "SELECT a, b FROM $tbag ORDER BY coalesce(b, '')") ==
        Lines{"NULL|NULL", "1|x", "NULL|y"});
  CHECK_THROWS(change_mirrors(pipeline, "INSERT INTO $titem (id) VALUES (1)"));

  pipeline.source().execute(from_postgres ? R"(
    UPDATE item SET stock = id; ALTER TABLE item DROP COLUMN price, ALTER COLUMN stock TYPE bigint;
    ALTER TABLE item DROP CONSTRAINT item_pkey, ADD PRIMARY KEY (id, title);
    INSERT INTO item VALUES (1, 'again', 5000000000); TRUNCATE bag; INSERT INTO bag VALUES (9, 'z'))"
                                          : "UPDATE item SET stock = 'many' WHERE id = 1; DELETE FROM bag");
  check_mirrors_equal(pipeline);
  CHECK(conflict_outcomes(pipeline).empty());
  change_mirrors(pipeline, "UPDATE $titem SET stock = NULL WHERE id = 5");
  CHECK(pipeline.try_adit("COMPARE TABLE item") == Refusal{3, {"differ"}});
  pipeline.adit("RELOAD TABLE item");
  check_mirrors_equal(pipeline);
}

TEST_CASE("older rows get a new column's default, also if the same statement rewrites them") {
  Pipeline pipeline(Route{Engine::postgres, Engine::postgres});
  pipeline.source().execute(R"(
    CREATE TABLE item (id integer PRIMARY KEY, size integer);
    CREATE TABLE sale (id integer PRIMARY KEY, size integer) PARTITION BY LIST (id);
    CREATE TABLE sale_1 PARTITION OF sale FOR VALUES IN (1); CREATE TABLE sale_2 PARTITION OF sale DEFAULT)");
  const Outcome first = pipeline.try_adit("PREPARE SCHEMA public AS MIRROR\nSYNC");
  CHECK(first.err == Containing{"public.item begins empty"});
  for (const char* table : {"item", "sale"}) {
    pipeline.source().execute(fmt::format(R"(
      INSERT INTO {0} VALUES (1, 1), (2, 2);
      ALTER TABLE {0} ADD stock integer DEFAULT 7, ADD tags text[] DEFAULT ARRAY['a', 'b c'], ALTER size TYPE bigint;
      UPDATE {0} SET size = 3 WHERE id = 2)",
                                          table));
  }
  check_mirrors_equal(pipeline);
  CHECK(conflict_outcomes(pipeline).empty());
}

TEST_CASE("a mirror follows a table that is made again with none of its columns") {
  Pipeline pipeline(each_of({Engine::postgres}, {Engine::sqlite, Engine::mysql}));
  pipeline.source().execute(
      "CREATE TABLE item (id integer PRIMARY KEY); CREATE TABLE bag (a integer); INSERT INTO item VALUES "
      "(1); INSERT INTO bag VALUES (1)");
  pipeline.adit(fmt::format("PREPARE SCHEMA public RENAME TO {} LOAD AS MIRROR\nSYNC",
                            pipeline.target().default_schema()));
  pipeline.source().execute(R"(
    DROP TABLE item, bag; CREATE TABLE item (code integer PRIMARY KEY); CREATE TABLE bag (b text);
    INSERT INTO item VALUES (2); INSERT INTO bag VALUES ('two'))");
  check_mirrors_equal(pipeline);
}

TEST_CASE("the scenarios' values and names arrive in mirrors, and match as old rows") {
  Pipeline pipeline(each_target(Engine::postgres));
  const auto run_scripts = [&](const char* script) {
    for (const char* scenario :
         {"every_type", "awkward_identifiers", "awkward_text", "numeric_extremes", "keyless_duplicates",
          "toast_unchanged", "generated_columns", "partition_moves"}) {
      const std::string text = read_file(source_folder() / "tests/scenarios" / scenario / script);
      write_file(pipeline.path(script),
                 replace_all(text, "CREATE SCHEMA app", "CREATE SCHEMA IF NOT EXISTS app"));
      pipeline.source().run_file(pipeline.path(script));
    }
  };
  run_scripts("setup.sql");
  pipeline.adit("SET CSV_DIR ''\nEXCLUDE TABLE app.no_columns\nPREPARE SCHEMA app LOAD AS MIRROR\nSYNC");
  run_scripts("changes.sql");
  check_mirrors_equal(pipeline);
  // The rows that were netted away above are now compared in the target.
  for (const TableName& table : pipeline.source().tables("app"))
    pipeline.source().execute("DELETE FROM " + table.quoted());
  check_mirrors_equal(pipeline);
  CHECK(conflict_outcomes(pipeline).empty());
}

TEST_CASE("rows trade keys and unique values under deferrable constraints") {
  Pipeline pipeline(each_target(Engine::postgres));
  pipeline.source().execute(R"(
    CREATE TABLE seat (id integer PRIMARY KEY DEFERRABLE, guest text UNIQUE DEFERRABLE);
    INSERT INTO seat SELECT id, 'g' || id FROM generate_series(1, 20) id)");
  pipeline.adit(mirror_everything);
  change_mirrors(pipeline, "CREATE UNIQUE INDEX one_seat ON $tseat (guest)");
  const auto shuffle = [&] {
    pipeline.source().execute("UPDATE seat SET id = id + 1");
    pipeline.source().execute("UPDATE seat SET id = 30 - id");
  };
  shuffle();
  pipeline.source().execute(
      "UPDATE seat SET guest = CASE guest WHEN 'g1' THEN 'g2' ELSE 'g1' END WHERE guest IN ('g1', 'g2')");
  check_mirrors_equal(pipeline);

  change_mirrors(pipeline, "ALTER TABLE $tseat ADD COLUMN own text; UPDATE $tseat SET own = guest");
  pipeline.source().execute("UPDATE seat SET id = id + 1");
  check_mirrors_equal(pipeline);
  CHECK(mirror_rows(pipeline, "SELECT count(*) FROM $tseat WHERE own = guest") == Lines{"20"});
  CHECK(conflict_outcomes(pipeline).empty());
}

TEST_CASE("the target's cascades and triggers do not act a second time, and capture there sees each change") {
  Pipeline pipeline(each_of({Engine::sqlite, Engine::postgres}, {Engine::sqlite, Engine::postgres}, true));
  const bool on_postgres = pipeline.source().engine() == Engine::postgres;
  const std::string schema = R"(
    CREATE TABLE parent (id integer PRIMARY KEY, name text);
    CREATE TABLE child (id integer PRIMARY KEY, parent integer REFERENCES parent ON DELETE CASCADE ON UPDATE CASCADE);
    CREATE TABLE diary (id integer);)" +
                             std::string(on_postgres ? R"(
    CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO diary VALUES (NEW.id); RETURN NULL; END $$;
    CREATE TRIGGER note AFTER INSERT ON parent FOR EACH ROW EXECUTE FUNCTION note())"
                                                     : R"(
    CREATE TRIGGER note AFTER INSERT ON parent BEGIN INSERT INTO diary VALUES (NEW.id); END; PRAGMA foreign_keys = ON)");
  pipeline.source().execute(schema);
  pipeline.target().execute(schema);
  write_file(pipeline.path("onward.ddc"),
             fmt::format("SET MINE_DATABASE {}\nSET APPLY_DATABASE sqlite:onward.db\nPREPARE SCHEMA {}\n",
                         pipeline.target().url(), pipeline.schema()));
  const auto onward = [&](const std::string& command) {
    return run_or_throw(pipeline.command({"--ddcfile", "onward.ddc", command}));
  };
  onward("SYNC");
  pipeline.adit(mirror_everything);
  pipeline.source().execute(R"(
    INSERT INTO parent VALUES (1, 'a'), (2, 'b'); INSERT INTO child VALUES (10, 1), (20, 2);
    UPDATE parent SET id = 3 WHERE id = 1; DELETE FROM parent WHERE id = 2)");
  check_mirrors_equal(pipeline);
  CHECK(conflict_outcomes(pipeline).empty());
  onward("COMPARE ALL");
  CHECK(onward("LIST PROGRESS") == Containing{"Applied:4/"});
  onward("UNPREPARE ALL");
}

TEST_CASE("a table of the user's is adopted, with its own order, types and columns") {
  Pipeline pipeline(Route{Engine::postgres, Engine::postgres});
  const std::string types =
      "CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE DOMAIN count AS integer CHECK (VALUE >= 0);";
  pipeline.source().execute(types + R"(
    CREATE TABLE "Guest" (id integer PRIMARY KEY, "Name" varchar(10), mood mood, visits count, rate numeric(5,2));
    INSERT INTO "Guest" VALUES (1, 'same', 'sad', 1, 1.5), (2, 'new', 'sad', 2, NULL), (3, 'other', NULL, 3, 0))");
  pipeline.target().execute(types + R"(
    CREATE TABLE "Guest" (own text DEFAULT 'fresh', rate numeric(5,1), visits count, mood mood, "Name" text,
                          id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, twice integer GENERATED ALWAYS AS (2 * visits) STORED);
    INSERT INTO "Guest" (own, rate, visits, mood, "Name") VALUES ('kept', 1.5, 1, 'sad', 'same'), ('kept', 9, 9, 'glad', 'stale'))");
  CHECK(pipeline.try_adit(mirror_everything) == Refusal{1, {"rate", "numeric(5,2)"}});
  pipeline.target().execute(R"(ALTER TABLE "Guest" ALTER rate TYPE numeric(9,2))");
  pipeline.adit("SYNC");
  CHECK(conflict_outcomes(pipeline) == Lines{"LOAD|DUPLICATE|OVERWRITE"});
  pipeline.source().execute(
      R"(UPDATE "Guest" SET mood = 'glad', visits = visits + 1; UPDATE "Guest" SET id = 4 WHERE id = 3)");
  check_mirrors_equal(pipeline);
  CHECK(pipeline.target().lines(R"(SELECT id, own, twice FROM "Guest" ORDER BY id)") ==
        Lines{"1|kept|4", "2|kept|6", "4|fresh|8"});
  CHECK(pipeline.try_adit("DDL DROP RUN ALL") == Refusal{1, {"not made by Adit"}});
}

TEST_CASE("without the right to silence triggers, only a mirror that has none is written") {
  Pipeline pipeline(Route{Engine::sqlite, Engine::postgres});
  pipeline.source().execute("CREATE TABLE item (id integer PRIMARY KEY, parent integer)");
  pipeline.target().execute(
      "CREATE ROLE mirror_keeper LOGIN PASSWORD 'k'; GRANT ALL ON SCHEMA public TO mirror_keeper");
  const std::string url = pipeline.target().url();
  pipeline.adit(fmt::format("SET APPLY_DATABASE {}{}user=mirror_keeper&password=k\n{}", url,
                            url.find('?') == std::string::npos ? '?' : '&', mirror_everything));
  pipeline.source().execute("INSERT INTO item VALUES (1, NULL)");
  pipeline.adit("SYNC");
  pipeline.target().execute("ALTER TABLE item ADD FOREIGN KEY (parent) REFERENCES item");
  pipeline.source().execute("INSERT INTO item VALUES (2, 3), (3, 2)");
  CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"session_replication_role"}});
  CHECK(pipeline.try_adit("HEALTHCHECK").out == Containing{"session_replication_role"});
  pipeline.target().execute("GRANT SET ON PARAMETER session_replication_role TO mirror_keeper");
  check_mirrors_equal(pipeline);
}

TEST_CASE("a table is a mirror on one apply and a stage table on another, and a purge leaves mirrors alone") {
  Pipeline pipeline(sqlite_to_sqlite);
  pipeline.source().execute(R"(
    CREATE TABLE item (id integer PRIMARY KEY, stock integer, secret text); CREATE TABLE note (body text);
    INSERT INTO item VALUES (1, 0, 's'), (2, 5, 's'); INSERT INTO note VALUES ('n'))");
  const std::string printed = pipeline.adit(R"(SET APPLY2.APPLY_DATABASE sqlite:second.db
    EXCLUDE COLUMN item.secret
    FILTER TABLE item ALL stock > 0
    prepare table item as mirror on apply rename to main.copy load
    PREPARE TABLE note LOAD
    DDL CREATE PRINT item
    SYNC)");
  CHECK(printed ==
        Containing{"CREATE TABLE copy (\n  id INTEGER,\n  stock INTEGER,\n  PRIMARY KEY (id)\n);"});
  CHECK(read_file(pipeline.ddc_file()) ==
        Containing{"PREPARE TABLE item RENAME TO main.copy LOAD AS MIRROR ON APPLY\n"});
  pipeline.source().execute("UPDATE item SET stock = 5 - stock");
  CHECK(pipeline.adit("SYNC\nPURGE STAGE OLDER THAN 0s ON APPLY\nLIST PREPARE") ==
        Containing{"mirror on APPLY"});
  CHECK(pipeline.target().lines("SELECT * FROM copy") == Lines{"1|5"});
  CHECK(pipeline.stage_count("note") == 0);
  CHECK(pipeline.adit("ETL CURRENT RUN item ON APPLY2") == Containing{"copy_current"});
  CHECK(pipeline.try_adit("ETL CURRENT RUN item") == Refusal{1, {"item"}});
  CHECK(pipeline.try_adit("COMPARE TABLE item\nHEALTHCHECK") == Success{});
}

TEST_CASE("a mirror is kept through ODBC") {
  Pipeline pipeline(each_target(Engine::postgres));
  Database& target = pipeline.target();
  pipeline.adit(
      target.engine() == Engine::sqlite
          ? fmt::format("SET APPLY_DATABASE 'odbc:Driver=SQLite3;Database={}'\nSET APPLY_DIALECT SQLITE",
                        pipeline.path("target.db").string())
          : fmt::format(
                "SET APPLY_DATABASE 'odbc:Driver={{PostgreSQL "
                "Unicode}};Server=127.0.0.1;Port={};Database={};UID=postgres'\nSET APPLY_DIALECT POSTGRESQL",
                target.line("SHOW port"), target.line("SELECT current_database()")));
  pipeline.source().execute(R"(
    CREATE TABLE item (id integer PRIMARY KEY, ratio float8, data bytea); CREATE TABLE bag (a text);
    INSERT INTO item SELECT id, id / 7.0, '\x00ff' FROM generate_series(1, 20) id; INSERT INTO bag VALUES ('é'), ('é'))");
  pipeline.adit(std::string(mirror_everything) +
                "\nSET_CONFLICT_HANDLERS FOR DEFAULT FOR INSERT ON ERROR TO OVERWRITE");
  change_mirrors(pipeline, "INSERT INTO $titem (id) VALUES (21)");
  pipeline.source().execute(R"(
    UPDATE item SET ratio = -ratio; DELETE FROM item WHERE id < 5; INSERT INTO item VALUES (21, 0, ''), (22, 0, '');
    UPDATE bag SET a = NULL; ALTER TABLE item ADD stock integer DEFAULT 7)");
  check_mirrors_equal(pipeline);
  CHECK(conflict_outcomes(pipeline) == Lines{"INSERT|DUPLICATE|OVERWRITE"});
}

TEST_CASE("kills lose and repeat nothing, and COMPARE holds a mirror still under a writer") {
  Pipeline pipeline(each_of({Engine::sqlite, Engine::postgres}, {Engine::sqlite, Engine::postgres}, true));
  pipeline.source().execute(
      "CREATE TABLE item (id bigint PRIMARY KEY, stock bigint); CREATE TABLE bag (n bigint)");
  pipeline.adit(mirror_everything);
  Writer writer(pipeline.source(),
                Workload({"INSERT INTO item VALUES ($serial, 0)", "INSERT INTO bag VALUES ($pick % 3)",
                          "UPDATE item SET stock = stock + 1 WHERE id % 7 = $pick % 7",
                          "UPDATE item SET id = $serial WHERE id = (SELECT min(id) FROM item)",
                          "DELETE FROM item WHERE id % 5 = $pick % 9", "DELETE FROM bag WHERE n = $pick % 9"},
                         1));
  const auto mine = pipeline.start("MINE");
  for (const char* point : {"apply_written:2", "apply_committed:2"})
    CHECK(pipeline.start("APPLY", {fmt::format("ADIT_FAILPOINT={}", point)})->wait().status == 128 + SIGKILL);
  const auto apply = pipeline.start("APPLY");
  check_mirrors_equal(pipeline);
  writer.stop();
  check_mirrors_equal(pipeline);
  CHECK(conflict_outcomes(pipeline).empty());
}

}  // namespace
}  // namespace adit::test
