// Mirrors from and in MariaDB or MySQL.

#include <fmt/core.h>

#include "tests/end_to_end/mirrors.hpp"

namespace adit::test {
namespace {

// The server is shared, so the mirrors go into the target's own database.
void mirror_into_default_schema(Pipeline& pipeline) {
  pipeline.adit(fmt::format("SET CSV_DIR ''\nPREPARE SCHEMA $schema RENAME TO {} LOAD AS MIRROR\nSYNC",
                            pipeline.target().default_schema()));
}

TEST_CASE("a mirror from or in MySQL follows rows and schema changes, and finds a conflict") {
  Pipeline pipeline(each_of({Engine::mysql}, {Engine::mysql, Engine::postgres}));
  pipeline.source().execute(R"(
    CREATE TABLE item (code varchar(20) PRIMARY KEY, price decimal(6,2), weight float, seen datetime(3), data blob);
    CREATE TABLE bag (a integer, b text);
    INSERT INTO item VALUES ('a', 1.5, 0.1, '2026-01-02 03:04:05.6', X'00ff'), ('b', NULL, NULL, NULL, NULL);
    INSERT INTO bag VALUES (1, 'x'), (1, 'x'), (1, 'X'), (1, 'x '), (NULL, NULL))");
  mirror_into_default_schema(pipeline);
  pipeline.source().execute(R"(
    UPDATE item SET code = 'A', price = 2 WHERE code = 'a'; DELETE FROM bag WHERE BINARY b = 'x' LIMIT 1;
    UPDATE bag SET a = 2 WHERE b IS NULL OR BINARY b = 'X';
    ALTER TABLE item ADD stock integer DEFAULT 7, RENAME COLUMN price TO cost, DROP weight; UPDATE item SET stock = 8 WHERE code = 'b')");
  check_mirrors_equal(pipeline);
  pipeline.target().execute("UPDATE item SET stock = 0 WHERE code = 'b'");
  pipeline.source().execute("DELETE FROM item");
  CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"conflict 1", "differs in stock"}});
  pipeline.adit("RESOLVE CONFLICT 1 AS OVERWRITE");
  check_mirrors_equal(pipeline);
}

TEST_CASE("in MySQL a transaction's DDL runs ahead of its rows, also across kills") {
  Pipeline pipeline(Route{Engine::postgres, Engine::mysql});
  pipeline.source().execute(R"(
    CREATE TABLE item (code text PRIMARY KEY, a integer, b text, gone integer, ratio float8);
    INSERT INTO item VALUES ('a', 1, 'one', 0, 0.5), ('A', 2, 'two', 0, 1e-7), ('a ', 3, 'three', 0, NULL))");
  mirror_into_default_schema(pipeline);
  pipeline.source().execute(R"(
    UPDATE item SET a = a + 10, gone = 1; INSERT INTO item VALUES ('early', 4, 'four', 0, 0);
    ALTER TABLE item RENAME a TO x; ALTER TABLE item RENAME b TO a; ALTER TABLE item RENAME x TO b;
    ALTER TABLE item DROP gone, ADD stock integer DEFAULT 7, ALTER b TYPE bigint;
    UPDATE item SET stock = 8, ratio = 'NaN' WHERE code = 'early')");
  pipeline.adit("SYNC MINE");
  for (const char* point : {"ddl_run:1", "ddl_planned:3", "ddl_run:2", "apply_written"}) {
    CHECK(pipeline.start("APPLY", {fmt::format("ADIT_FAILPOINT={}", point)})->wait().status == 128 + SIGKILL);
  }
  check_mirrors_equal(pipeline);
  CHECK(pipeline.target().lines("SELECT a, b, stock FROM item ORDER BY b") ==
        Lines{"four|4|8", "one|11|7", "two|12|7", "three|13|7"});
  CHECK(conflict_outcomes(pipeline).empty());
}

TEST_CASE("in MySQL cascades do not act again, and a trigger must know of apply") {
  Pipeline pipeline(Route{Engine::sqlite, Engine::mysql});
  const std::string tables = R"(
    CREATE TABLE parent (id integer PRIMARY KEY);
    CREATE TABLE child (id integer PRIMARY KEY, parent integer, FOREIGN KEY (parent) REFERENCES parent (id) ON DELETE CASCADE))";
  pipeline.source().execute(tables +
                            "; PRAGMA foreign_keys = ON; INSERT INTO parent VALUES (1), (2); INSERT INTO "
                            "child VALUES (10, 1), (20, 2)");
  pipeline.target().execute(
      tables + "; CREATE TRIGGER moves BEFORE INSERT ON child FOR EACH ROW SET NEW.id = NEW.id + 1");
  CHECK(pipeline.try_adit("PREPARE SCHEMA $schema LOAD AS MIRROR\nSYNC") ==
        Refusal{1, {"moves", "@adit_apply"}});
  pipeline.target().execute(
      "DROP TRIGGER moves; CREATE TRIGGER moves BEFORE INSERT ON child FOR EACH ROW SET NEW.id = NEW.id + "
      "(@adit_apply IS NULL)");
  pipeline.source().execute("DELETE FROM parent WHERE id = 1");
  check_mirrors_equal(pipeline);
  pipeline.source().execute("DELETE FROM parent");
  check_mirrors_equal(pipeline);
  CHECK(conflict_outcomes(pipeline).empty());
}

}  // namespace
}  // namespace adit::test
