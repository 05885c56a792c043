#include "tests/end_to_end/items.hpp"

namespace adit::test {
namespace {

constexpr const char* create_tables = R"(
  CREATE TABLE item (id integer PRIMARY KEY, name varchar(20), price numeric(8,2), weight real, sold date);
  CREATE TABLE "Odd One" ("select" text, "Größe" bigint))";

// The columns, types and keys of the target's tables, other than Adit's own.
Lines stage_definitions(Database& target) {
  if (target.engine() == Engine::sqlite) {
    return target.lines("SELECT sql FROM sqlite_schema WHERE tbl_name NOT GLOB 'adit_*' ORDER BY name");
  }
  return target.lines(R"(
    SELECT format('%s %s %s %s %s', relname, attnum, attname, format_type(atttypid, atttypmod), attnotnull)
      FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
      WHERE relnamespace = 'public'::regnamespace AND relname !~ '^adit_' AND attnum > 0
    UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname = 'public' AND tablename !~ '^adit_'
    ORDER BY 1)");
}

void prepare_and_change(Pipeline& pipeline) {
  pipeline.source().execute(create_tables);
  pipeline.capture();
  pipeline.source().execute(R"(
    INSERT INTO item VALUES (1, 'lamp', 9.75, 0.5, '2001-02-03');
    INSERT INTO "Odd One" VALUES ('a', 1))");
}

TEST_CASE("DDL CREATE PRINT prints what apply runs, and touches nothing") {
  const Route route = each_route();
  Pipeline pipeline(route);
  prepare_and_change(pipeline);
  const Lines before = state_of(pipeline);
  const std::string printed = pipeline.adit("DDL CREATE PRINT ALL");
  CHECK(state_of(pipeline) == before);

  Pipeline by_hand(route);
  by_hand.target().execute(printed);
  pipeline.adit("SYNC");
  REQUIRE(stage_definitions(pipeline.target()) != Lines{});
  CHECK(stage_definitions(by_hand.target()) == stage_definitions(pipeline.target()));
}

TEST_CASE("apply uses stage tables that were made beforehand") {
  Pipeline pipeline(each_target(Engine::postgres));
  prepare_and_change(pipeline);
  pipeline.target().execute(pipeline.adit("DDL CREATE PRINT public.item"));
  pipeline.adit(R"(DDL CREATE RUN public."Odd One")");
  const Lines made = stage_definitions(pipeline.target());
  pipeline.adit("SYNC");
  CHECK(stage_definitions(pipeline.target()) == made);
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("DDL CREATE FILE writes what PRINT prints") {
  Pipeline pipeline({Engine::sqlite, Engine::postgres});
  prepare_and_change(pipeline);
  pipeline.adit("DDL CREATE FILE 'stage tables.sql' ALL");
  CHECK(read_file(pipeline.path("stage tables.sql")) == pipeline.adit("DDL CREATE PRINT ALL"));
}

TEST_CASE("DDL CREATE for one table leaves out the others") {
  Pipeline pipeline({Engine::sqlite, Engine::sqlite});
  prepare_and_change(pipeline);
  const std::string printed = pipeline.adit("DDL CREATE PRINT main.item");
  CHECK(printed == Containing{"new_price"});
  CHECK(printed != Containing{"new_select"});
}

TEST_CASE("FOR prints the DDL of another dialect than the target's") {
  Pipeline to_sqlite({Engine::sqlite, Engine::sqlite});
  Pipeline to_postgres({Engine::sqlite, Engine::postgres});
  prepare_and_change(to_sqlite);
  prepare_and_change(to_postgres);
  CHECK(to_sqlite.adit("DDL CREATE PRINT ALL FOR postgresql") == to_postgres.adit("DDL CREATE PRINT ALL"));
  CHECK(to_postgres.adit("DDL CREATE PRINT ALL FOR sqlite") == to_sqlite.adit("DDL CREATE PRINT ALL"));
}

TEST_CASE("DDL CREATE RUN can be repeated, and DDL DROP RUN undoes it") {
  Pipeline pipeline(each_target());
  prepare_and_change(pipeline);
  pipeline.adit("DDL CREATE RUN ALL");
  const Lines made = stage_definitions(pipeline.target());
  REQUIRE(made != Lines{});
  pipeline.adit("DDL CREATE RUN ALL");
  CHECK(pipeline.adit("DDL DROP PRINT ALL") == Containing{"DROP TABLE"});
  CHECK(stage_definitions(pipeline.target()) == made);
  pipeline.adit("DDL DROP RUN ALL");
  CHECK(stage_definitions(pipeline.target()) == Lines{});
}

TEST_CASE("apply makes a stage table again after a user has dropped it") {
  Pipeline pipeline(each_target());
  capture_item(pipeline);
  insert_item(pipeline, 1);
  pipeline.adit("SYNC");
  pipeline.target().execute("DROP TABLE item");
  insert_item(pipeline, 2);
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"2"});
}

}  // namespace
}  // namespace adit::test
