// Tables and partitions that come and go in a prepared PostgreSQL schema.
#include "tests/end_to_end/loads.hpp"
#include "tests/end_to_end/schema_changes.hpp"
#include "tests/support/wait.hpp"

namespace adit::test {
namespace {

// `parcel` has no key, and a row in each of two partitions.
void capture_parcel(Pipeline& pipeline) {
  pipeline.source().execute(R"(
    CREATE TABLE parcel (id integer, note text) PARTITION BY RANGE (id);
    CREATE TABLE parcel_0 PARTITION OF parcel FOR VALUES FROM (0) TO (10);
    CREATE TABLE parcel_1 PARTITION OF parcel FOR VALUES FROM (10) TO (20))");
  pipeline.capture();
  pipeline.source().execute("INSERT INTO parcel VALUES (1, 'a'), (11, 'b')");
}

const Lines new_keyless_tables = {
    "CREATE TABLE tally (n integer, note text); INSERT INTO tally VALUES (1, 'a'), (2, 'b')",
    "UPDATE tally SET n = 3 WHERE n = 1; DELETE FROM tally WHERE n = 2",
    "CREATE TABLE parcel_2 PARTITION OF parcel FOR VALUES FROM (20) TO (30);"
    "INSERT INTO parcel VALUES (21, 'c'), (22, 'd')",
    "UPDATE parcel SET note = 'e' WHERE id = 21; DELETE FROM parcel WHERE id = 22"};

TEST_CASE("event triggers capture a new table or partition from its first row") {
  Pipeline pipeline(postgres_to_sqlite);
  Pace pace = Pace::lagging;
  SUBCASE("lagging") {}
  SUBCASE("running") {
    pace = Pace::running;
  }
  capture_parcel(pipeline);
  take_steps(pipeline, pace, new_keyless_tables);
  CHECK(pipeline.stage_rows("tally", "operation") == Lines{"I", "I", "U", "D"});
  CHECK(pipeline.stage_rows("parcel", "operation") == Lines{"I", "I", "I", "I", "U", "D"});
  CHECK(recorded_ddl(pipeline, "needs_reload = 1").empty());
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("without event triggers, mine finds new tables and partitions, and loads them") {
  Pipeline pipeline(postgres_to_sqlite);
  act_as(pipeline, Role::owner);
  capture_parcel(pipeline);
  SUBCASE("at its start") {
    take_steps(pipeline, Pace::lagging, new_keyless_tables);
  }
  SUBCASE("while it runs") {
    const auto mine = pipeline.start("MINE");
    const auto apply = pipeline.start("APPLY");
    pipeline.wait_for_stage_rows("parcel", 2);
    for (const auto& step : new_keyless_tables) pipeline.source().execute(step);
    pipeline.wait_for_stage_rows("tally", 1);
    pipeline.adit("SYNC");
  }
  take_steps(pipeline, Pace::lagging, {"UPDATE tally SET n = 4; UPDATE parcel SET note = 'f'"});
  CHECK(phases_of(pipeline, "tally") == "Lc");
  CHECK(phases_of(pipeline, "parcel") == "cTLc");
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("a table that enters the schema with rows is loaded") {
  Pipeline pipeline(postgres_to_sqlite);
  act_as(pipeline, each_role());
  capture_item(pipeline);
  take_steps(pipeline, Pace::lagging,
             {"CREATE TABLE copied AS SELECT generate_series(1, 5) n; UPDATE copied SET n = 0 WHERE n = 1",
              "SELECT 1 AS n INTO selected", "CREATE SCHEMA other; CREATE TABLE other.moved AS SELECT 1 AS n",
              "ALTER TABLE other.moved SET SCHEMA public", "CREATE UNLOGGED TABLE logged AS SELECT 1 AS n",
              "ALTER TABLE logged SET LOGGED"});
  for (const std::string table : {"copied", "selected", "moved", "logged"}) {
    pipeline.source().execute("UPDATE " + table + " SET n = n + 1");
  }
  pipeline.adit("SYNC");
  for (const std::string table : {"copied", "selected", "moved", "logged"}) {
    CAPTURE(table);
    CHECK(phases_of(pipeline, table) == "Lc");
  }
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("the event triggers serve an application's own role, and never fail its statements") {
  Pipeline pipeline(postgres_to_sqlite);
  capture_item(pipeline);
  const std::string role = "application_of_" + pipeline.source().line("SELECT current_database()");
  const auto application = pipeline.source().connect();
  application->execute("CREATE ROLE " + role + "; GRANT CREATE ON SCHEMA public TO " + role + "; SET ROLE " +
                       role);
  for (const std::string kind : {"TEMPORARY", "UNLOGGED", ""}) {
    application->execute(
        replace_all("CREATE $k TABLE \"t $k\" (n integer PRIMARY KEY DEFERRABLE);"
                    "INSERT INTO \"t $k\" VALUES (1); UPDATE \"t $k\" SET n = 2; DELETE FROM \"t $k\"",
                    "$k", kind));
  }
  application->execute("CREATE VIEW v AS SELECT 1; CREATE MATERIALIZED VIEW m AS SELECT 1; DROP VIEW v");
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("t ", "operation") == Lines{"I", "U", "D"});
  CHECK(pipeline.adit("LIST PREPARE") == Containing{"2 tables prepared"});
}

TEST_CASE("when a table takes the name of a dropped one, adit_columns leads to a stage table that adds up") {
  Pipeline pipeline(postgres_to_sqlite);
  const Role role = each_role();
  act_as(pipeline, role);
  const ReplayCheck replay(pipeline.source(), "public");
  capture_item(pipeline);
  insert_item(pipeline, 1);
  take_steps(pipeline, Pace::lagging,
             {"CREATE TABLE fresh (LIKE item); INSERT INTO fresh VALUES (2, 'desk', 1);"
              "DROP TABLE item; ALTER TABLE fresh RENAME TO item"});
  take_steps(pipeline, Pace::lagging, {"UPDATE item SET stock = 0"});
  // An event trigger takes the table in under its first name; polling sees only its last.
  CHECK(pipeline.stage_table("item") == Containing{role == Role::superuser ? "fresh" : "item"});
  CHECK(replay.check_stage_tables(pipeline.target()) == no_faults);
}

TEST_CASE("a table that is renamed to make way for a new one is loaded under its new name") {
  Pipeline pipeline(postgres_to_sqlite);
  act_as(pipeline, each_role());
  capture_item(pipeline);
  insert_item(pipeline, 1);
  take_steps(pipeline, Pace::lagging,
             {"ALTER TABLE item RENAME TO archive; CREATE TABLE item (LIKE archive)",
              "INSERT INTO item VALUES (2); INSERT INTO archive VALUES (3)"});
  take_steps(pipeline, Pace::lagging, {"UPDATE item SET stock = 0; UPDATE archive SET stock = 0"});
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("rows that come or go with one partition give no T row, and the table needs a reload") {
  const Lines statements = {"TRUNCATE parcel_0", "ALTER TABLE parcel DETACH PARTITION parcel_0",
                            "DROP TABLE parcel_0",
                            "ALTER TABLE parcel ATTACH PARTITION other.late FOR VALUES FROM (20) TO (30)"};
  Role role = Role::superuser;
  std::string chosen;
  for (const auto& statement : statements) {
    SUBCASE(statement.c_str()) {
      chosen = statement;
      role = each_role();
    }
  }
  Pipeline pipeline(postgres_to_sqlite);
  act_as(pipeline, role);
  pipeline.source().execute("CREATE SCHEMA other; CREATE TABLE other.late AS SELECT 'c' AS note, 21 AS id");
  capture_parcel(pipeline);
  take_steps(pipeline, Pace::lagging, {chosen});
  // Polling cannot tell an attached partition from one that was made and filled, and reloads for either.
  if (role == Role::superuser || chosen != Containing{"ATTACH"}) {
    CHECK(phases_of(pipeline, "parcel") == "c");
    CHECK(recorded_ddl(pipeline, "needs_reload = 1") == Containing{"partition"});
    CHECK(prepare_line(pipeline, "parcel") == Containing{"needs RELOAD"});
    pipeline.adit("RELOAD TABLE parcel\nSYNC");
  }
  take_steps(pipeline, Pace::lagging, {"UPDATE parcel SET note = 'z'"});
  CHECK(phases_of(pipeline, "parcel") == "cTLc");
  CHECK(prepare_line(pipeline, "parcel") != Containing{"RELOAD"});
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("a partitioned table follows a change of its columns, and its truncation is one T row") {
  Pipeline pipeline(postgres_to_sqlite);
  const Role role = each_role();
  act_as(pipeline, role);
  capture_parcel(pipeline);
  take_steps(pipeline, Pace::lagging,
             {"ALTER TABLE parcel ADD weight integer DEFAULT 3",
              "UPDATE parcel SET weight = id WHERE id = 11", "ALTER TABLE parcel RENAME note TO label",
              "UPDATE parcel SET label = 'z' WHERE id = 1", "TRUNCATE parcel"});
  CHECK(pipeline.stage_rows("parcel", "operation, new_label, old_weight, new_weight") ==
        Lines{"I|a|NULL|NULL", "I|b|NULL|NULL", "U|b|3|11", "U|z|3|3", "T|NULL|NULL|NULL"});
  // To a poll, a change of columns and a truncation look like one rewrite.
  CHECK(recorded_ddl(pipeline, "needs_reload = 1").empty() == (role == Role::superuser));
}

}  // namespace
}  // namespace adit::test
