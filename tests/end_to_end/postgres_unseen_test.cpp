// Statements that alter a PostgreSQL table's rows, or hide its changes, and leave nothing in the log.
#include "tests/end_to_end/loads.hpp"
#include "tests/end_to_end/schema_changes.hpp"

namespace adit::test {
namespace {

void check_marked_until_reload(Pipeline& pipeline, const std::string& statement, const std::string& word) {
  CAPTURE(statement);
  take_steps(pipeline, Pace::lagging, {statement});
  CHECK(recorded_ddl(pipeline, "needs_reload = 1") == Containing{word});
  CHECK(prepare_line(pipeline, "item") == Containing{"needs RELOAD"});
  pipeline.target().execute("DELETE FROM adit_ddl");
  pipeline.adit("RELOAD TABLE item\nSYNC");
  CHECK(prepare_line(pipeline, "item") != Containing{"RELOAD"});
}

TEST_CASE("without event triggers, a rewrite or a replaced column marks the table, and upkeep does not") {
  Pipeline pipeline({Engine::postgres, Engine::sqlite});
  act_as(pipeline, Role::owner);
  capture_item(pipeline);
  insert_item(pipeline, 1);
  for (const char* harmless :
       {"VACUUM FULL item", "TRUNCATE item; INSERT INTO item VALUES (1, 'lamp', 5)",
        "ALTER TABLE item ALTER stock SET DEFAULT 1", "CLUSTER item USING item_pkey"}) {
    take_steps(pipeline, Pace::lagging, {harmless});
  }
  CHECK(recorded_ddl(pipeline).empty());

  check_marked_until_reload(pipeline, "ALTER TABLE item ALTER stock TYPE integer USING stock * 2",
                            "rewritten");
  CHECK(pipeline.replay() == no_faults);
  check_marked_until_reload(
      pipeline,
      "ALTER TABLE item DROP stock; ALTER TABLE item ADD stock integer; UPDATE item SET name = 'desk'",
      "replaced");
  check_marked_until_reload(pipeline, "ALTER TABLE item ADD number serial", "rewritten");
  CHECK(pipeline.stage_rows("item", "operation, new_stock, new_number").back() == "L|NULL|1");
}

TEST_CASE("a reload that follows a rewrite at once is not undone by the poll that finds the rewrite") {
  Pipeline pipeline({Engine::postgres, Engine::sqlite});
  act_as(pipeline, Role::owner);
  capture_item(pipeline);
  insert_item(pipeline, 1);
  pipeline.adit("SET CSV_FILE_AGE 10ms");
  const auto mine = pipeline.start("MINE");
  pipeline.adit("SYNC");
  pipeline.source().execute("ALTER TABLE item ALTER stock TYPE integer USING stock * 2");
  pipeline.adit("RELOAD TABLE item\nSYNC\nSHUTDOWN ALL\nSYNC");
  CHECK(prepare_line(pipeline, "item") != Containing{"RELOAD"});
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("altering a type at any depth marks the tables whose rows then read differently") {
  Pipeline pipeline({Engine::postgres, Engine::sqlite});
  act_as(pipeline, each_role());
  pipeline.source().execute(R"(
    CREATE TYPE mood AS ENUM ('sad', 'glad');
    CREATE DOMAIN moods AS mood[];
    CREATE TYPE diary AS (day integer, felt moods);
    CREATE TABLE item (id integer, entry diary);
    CREATE TABLE part (id integer))");
  pipeline.capture();
  take_steps(pipeline, Pace::lagging,
             {"INSERT INTO item VALUES (1, (2, '{sad}'))", "ALTER TYPE mood ADD VALUE 'calm' BEFORE 'glad'",
              "ALTER TYPE diary RENAME ATTRIBUTE day TO night"});
  CHECK(recorded_ddl(pipeline).empty());
  check_marked_until_reload(pipeline, "ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'",
                            "'sad' renamed to 'blue'");
  check_marked_until_reload(pipeline, "ALTER TYPE diary ADD ATTRIBUTE weather text", "composite");
  CHECK(prepare_line(pipeline, "part") != Containing{"RELOAD"});
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("changes that were kept out of the publication for a while mark the table") {
  Pipeline pipeline({Engine::postgres, Engine::sqlite});
  act_as(pipeline, each_role());
  capture_item(pipeline);
  const std::string alter =
      "ALTER PUBLICATION " + pipeline.source().line("SELECT pubname FROM pg_publication");
  pipeline.source().execute(alter + " DROP TABLE item");
  insert_item(pipeline, 1);
  check_marked_until_reload(pipeline, alter + " ADD TABLE item", "put back");
  pipeline.source().execute(alter + " SET TABLE item WHERE (id > 5)");
  insert_item(pipeline, 2);
  check_marked_until_reload(pipeline, alter + " SET TABLE item", "put back");
  CHECK(pipeline.replay() == no_faults);

  pipeline.source().execute(alter + " SET TABLE item WHERE (id > 5)");
  insert_item(pipeline, 3);
  CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"row filter", "RELOAD TABLE"}});
  pipeline.adit("RELOAD TABLE item\nSYNC");
  insert_item(pipeline, 4);
  pipeline.adit("SYNC");
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("rows keep their pair though their domain or enum is dropped before mine reads them") {
  Pipeline pipeline({Engine::postgres, Engine::postgres});
  act_as(pipeline, each_role());
  pipeline.source().execute(R"(
    CREATE TYPE mood AS ENUM ('sad');
    CREATE DOMAIN price AS numeric(6, 2);
    CREATE TABLE item (id integer, felt mood, cost price))");
  pipeline.adit("PREPARE TABLE item\nSYNC");
  const std::string columns = pipeline.target().column_names("item");
  take_steps(
      pipeline, Pace::lagging,
      {"INSERT INTO item VALUES (1, 'sad', 1.5)", "DROP TYPE mood CASCADE; DROP DOMAIN price CASCADE"});
  CHECK(pipeline.stage_rows("item", "new_felt, new_cost") == Lines{"sad|1.50"});
  CHECK(pipeline.target().column_names("item") == columns);
  CHECK(recorded_ddl(pipeline, "needs_reload = 1").empty());
}

TEST_CASE("a column that stops being generated takes no other column's pair") {
  Pipeline pipeline({Engine::postgres, Engine::sqlite});
  act_as(pipeline, each_role());
  pipeline.source().execute(
      "CREATE TABLE item (id integer, twice integer GENERATED ALWAYS AS (id * 2) STORED, stock integer)");
  pipeline.adit("PREPARE TABLE item");
  const bool sent = pipeline.source().number("SHOW server_version_num") >= 180000;
  take_steps(pipeline, Pace::lagging,
             {"INSERT INTO item (id, stock) VALUES (1, 5)", "ALTER TABLE item ALTER twice DROP EXPRESSION",
              "UPDATE item SET stock = 6"});
  CHECK(pipeline.stage_rows("item", "new_twice, new_stock") == Lines{sent ? "2|5" : "NULL|5", "2|6"});
  CHECK(recorded_ddl(pipeline, "needs_reload = 1").empty() == sent);

  take_steps(pipeline, Pace::lagging,
             {"ALTER TABLE item ADD half integer GENERATED ALWAYS AS (id / 2) STORED"});
  CHECK(recorded_ddl(pipeline) == Containing{sent ? "half added" : "goes without half"});
}

TEST_CASE("a load that row security would cut short is refused, with the SQL that allows it") {
  Pipeline pipeline({Engine::postgres, Engine::sqlite});
  act_as(pipeline, Role::owner);
  pipeline.source().execute(create_item);
  insert_item(pipeline, 1);
  pipeline.source().execute("ALTER TABLE item ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY");
  check_refused(pipeline, "PREPARE TABLE item LOAD", {1, {"row security", "BYPASSRLS"}});
  const std::string owner = pipeline.source().line("SELECT current_user");
  pipeline.source().execute("RESET ROLE; ALTER ROLE " + owner + " BYPASSRLS");
  pipeline.adit("PREPARE TABLE item LOAD\nSYNC");
  CHECK(pipeline.stage_rows("item", "operation, new_id") == Lines{"L|1"});
}

}  // namespace
}  // namespace adit::test
