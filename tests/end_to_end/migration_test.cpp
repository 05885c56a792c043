// Migrations and restores that move a table's identity never put a row in the wrong place.
#include <doctest/doctest.h>

#include "tests/support/outcome_checks.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/postgres_server.hpp"

namespace adit::test {
namespace {

TEST_CASE("RELOAD ALL onto a restored dump goes by names, although other tables now have the old ids") {
  PostgresServer original;
  PostgresServer restored;
  Pipeline pipeline({original, Engine::sqlite});
  Pipeline replacement({restored, Engine::sqlite});
  pipeline.source().execute("CREATE TABLE orders (n int); CREATE TABLE customers (n int)");
  replacement.source().execute("CREATE TABLE customers (n int); CREATE TABLE orders (n int)");
  REQUIRE(pipeline.source().line("SELECT 'orders'::regclass::oid") ==
          replacement.source().line("SELECT 'customers'::regclass::oid"));
  replacement.source().execute("INSERT INTO orders VALUES (1); INSERT INTO customers VALUES (2)");
  pipeline.adit("PREPARE SCHEMA public\nSYNC");

  pipeline.adit("SET MINE_DATABASE " + replacement.source().url());
  CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"RELOAD ALL"}});
  pipeline.adit("RELOAD ALL\nSYNC");
  CHECK(pipeline.target().lines("SELECT new_n FROM public_orders WHERE operation = 'L'") == Lines{"1"});
  CHECK(pipeline.target().lines("SELECT new_n FROM public_customers WHERE operation = 'L'") == Lines{"2"});
}

TEST_CASE("an SQLite table rebuilt with its triggers, and its columns in another order, is a gap") {
  Pipeline pipeline({Engine::sqlite, Engine::sqlite});
  pipeline.source().execute("CREATE TABLE t (id integer PRIMARY KEY, price int, qty int)");
  pipeline.adit("PREPARE TABLE t\nSYNC");
  const Lines triggers = pipeline.source().lines("SELECT sql FROM sqlite_schema WHERE type = 'trigger'");
  pipeline.source().execute("DROP TABLE t; CREATE TABLE t (id integer PRIMARY KEY, qty int, price int)");
  for (const std::string& trigger : triggers) pipeline.source().execute(trigger);
  pipeline.source().execute("INSERT INTO t (id, price, qty) VALUES (1, 200, 3)");

  CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"RELOAD TABLE"}});
  pipeline.adit("RELOAD TABLE t\nSYNC");
  CHECK(pipeline.stage_rows("t", "operation, new_price, new_qty").back() == "L|200|3");
}

TEST_CASE("an SQLite table that was renamed and then rebuilt is reloaded into its stage table") {
  Pipeline pipeline({Engine::sqlite, Engine::sqlite});
  pipeline.source().execute("CREATE TABLE t (n int)");
  pipeline.adit("PREPARE TABLE t");
  pipeline.source().execute("ALTER TABLE t RENAME TO u");
  pipeline.adit("SYNC");
  pipeline.source().execute("DROP TABLE u; CREATE TABLE u (n int); INSERT INTO u VALUES (7)");
  CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"RELOAD TABLE"}});
  pipeline.adit("RELOAD TABLE t\nSYNC");
  CHECK(pipeline.target().lines("SELECT new_n FROM t WHERE operation = 'L'") == Lines{"7"});
}

TEST_CASE("rows that change unseen are flagged, also when a function or the event trigger hides the cause") {
  Pipeline pipeline({Engine::postgres, Engine::sqlite});
  pipeline.source().execute("CREATE TABLE t (n int); INSERT INTO t VALUES (1)");
  pipeline.adit("PREPARE TABLE t\nSYNC");
  SUBCASE("a rewrite within a function") {
    pipeline.source().execute(
        "CREATE FUNCTION migrate() RETURNS void LANGUAGE plpgsql AS "
        "'BEGIN ALTER TABLE t ALTER n TYPE int USING n * 100; END'");
    pipeline.source().execute("SELECT migrate()");
  }
  SUBCASE("a stretch outside the publication, which the next ALTER TABLE ends") {
    const std::string publication = pipeline.source().line("SELECT pubname FROM pg_publication");
    pipeline.source().execute("ALTER PUBLICATION " + publication + " DROP TABLE t");
    pipeline.source().execute("INSERT INTO t VALUES (2)");
    pipeline.source().execute("ALTER TABLE t ADD x int");
  }
  pipeline.adit("SYNC");
  CHECK(pipeline.target().number("SELECT count(*) FROM adit_ddl WHERE needs_reload = 1") > 0);
}

TEST_CASE("a generated column never makes the application's updates fail") {
  Pipeline pipeline({Engine::postgres, Engine::sqlite});
  // From version 18 a generated column is virtual unless it says otherwise.
  const bool has_virtual = std::stoi(pipeline.source().line("SHOW server_version_num")) >= 180000;
  pipeline.source().execute("CREATE TABLE t (n int); INSERT INTO t VALUES (1)");
  pipeline.adit("PREPARE TABLE t");
  pipeline.source().execute(std::string("ALTER TABLE t ADD twice int GENERATED ALWAYS AS (n * 2)") +
                            (has_virtual ? "" : " STORED"));
  pipeline.source().execute("UPDATE t SET n = 2");
  CHECK(pipeline.source().line("SELECT twice FROM t") == "4");
  if (has_virtual) {
    CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"virtual generated column"}});
  } else {
    pipeline.adit("SYNC");
    CHECK(pipeline.stage_rows("t", "old_n, new_n") == Lines{"1|2"});
  }
}

}  // namespace
}  // namespace adit::test
