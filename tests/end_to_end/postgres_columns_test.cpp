// Changes of a PostgreSQL table's columns and name, with and without event triggers.
#include "tests/end_to_end/loads.hpp"
#include "tests/end_to_end/schema_changes.hpp"

namespace adit::test {
namespace {

struct Setting {
  const char* name;
  Role role;
  Pace pace;
  Engine target;
};

// Runs the calling test case for each role at each pace; the two targets take turns.
Setting each_setting() {
  Setting chosen{};
  for (const Setting& setting :
       {Setting{"superuser, lagging", Role::superuser, Pace::lagging, Engine::postgres},
        Setting{"superuser, running", Role::superuser, Pace::running, Engine::sqlite},
        Setting{"owner, lagging", Role::owner, Pace::lagging, Engine::sqlite},
        Setting{"owner, running", Role::owner, Pace::running, Engine::postgres}}) {
    SUBCASE(setting.name) {
      chosen = setting;
    }
  }
  return chosen;
}

// A pipeline that captures `item`.
struct Altered : Pipeline {
  explicit Altered(const Setting& setting = each_setting())
      : Pipeline({Engine::postgres, setting.target}), pace(setting.pace), role(setting.role) {
    act_as(*this, setting.role);
    capture_item(*this);
    insert_item(*this, 1);
  }

  Pace pace;
  Role role;
};

TEST_CASE("an added column adds a pair and records its default, and a dropped one leaves its pair NULL") {
  Altered pipeline;
  take_steps(pipeline, pipeline.pace,
             {"ALTER TABLE item ADD colour text DEFAULT 'mauve'; UPDATE item SET stock = 4",
              "INSERT INTO item VALUES (2, 'desk', 1, 'red'); ALTER TABLE item DROP name;"
              "DELETE FROM item WHERE id = 2"});
  CHECK(pipeline.stage_rows("item", "operation, old_name, new_name, new_stock, old_colour, new_colour") ==
        Lines{"I|NULL|lamp|5|NULL|NULL", "U|lamp|lamp|4|mauve|mauve", "I|NULL|desk|1|NULL|red",
              "D|NULL|NULL|NULL|red|NULL"});
  CHECK(recorded_ddl(pipeline, "description LIKE '%colour%'") == Containing{"mauve"});
  CHECK(recorded_ddl(pipeline, "description LIKE '%name%'") == Containing{"dropped"});
  CHECK(recorded_ddl(pipeline, "needs_reload = 1").empty());
}

TEST_CASE(
    "a pair follows its column through a rename and a swap of names, and a table keeps its stage table") {
  Altered pipeline;
  take_steps(pipeline, pipeline.pace,
             {"ALTER TABLE item RENAME name TO title; INSERT INTO item VALUES (2, 'desk', 1)",
              "ALTER TABLE item RENAME id TO x; ALTER TABLE item RENAME stock TO id;"
              "ALTER TABLE item RENAME x TO stock; INSERT INTO item VALUES (3, 'sofa', 7)",
              "ALTER TABLE item RENAME TO article; INSERT INTO article VALUES (4, 'bed', 8)"});
  const std::string stage = pipeline.target().engine() == Engine::sqlite ? "public_item" : "item";
  CHECK(
      pipeline.target().lines("SELECT new_stock, new_title, new_id FROM " + stage + " ORDER BY commit_scn") ==
      Lines{"1|lamp|5", "2|desk|1", "3|sofa|7", "4|bed|8"});
  CHECK(recorded_ddl(pipeline) == Containing{"article"});
  CHECK(recorded_ddl(pipeline, "needs_reload = 1").empty());
}

TEST_CASE("a column that is dropped and added again under its name does not continue the old pair") {
  Altered pipeline;
  take_steps(
      pipeline, pipeline.pace,
      {"ALTER TABLE item DROP name; ALTER TABLE item ADD name text; INSERT INTO item VALUES (2, 1, 'desk')"});
  CHECK(pipeline.stage_rows("item", "new_id, new_stock, new_name") == Lines{"1|5|NULL", "2|1|desk"});
  CHECK(pipeline.stage_rows("item", "*").at(0) == Containing{"|lamp|"});
}

TEST_CASE("a wider type widens the pair, and a type that converts values asks for a reload") {
  Altered pipeline;
  take_steps(pipeline, pipeline.pace,
             {"ALTER TABLE item ALTER stock TYPE bigint; UPDATE item SET stock = 5e12"});
  CHECK(pipeline.stage_rows("item", "old_stock, new_stock") == Lines{"NULL|5", "5|5000000000000"});
  if (pipeline.role == Role::superuser) CHECK(recorded_ddl(pipeline, "needs_reload = 1").empty());

  take_steps(
      pipeline, pipeline.pace,
      {"ALTER TABLE item ALTER name TYPE integer[] USING ARRAY[length(name)]; UPDATE item SET stock = 1"});
  CHECK(pipeline.stage_rows("item", "old_name, new_name").at(2) == "{4}|{4}");
  CHECK(pipeline.stage_rows("item", "*").at(0) == Containing{"|lamp|"});
  CHECK(prepare_line(pipeline, "item") == Containing{"needs RELOAD"});
}

TEST_CASE("with NODDL a changed table stops, the others go on, and RELOAD TABLE resumes it") {
  const Setting setting = each_setting();
  Pipeline pipeline({Engine::postgres, setting.target});
  act_as(pipeline, setting.role);
  pipeline.source().execute(std::string(create_item) + "; CREATE TABLE part (id integer)");
  pipeline.adit("PREPARE TABLE item NODDL\nPREPARE TABLE part");
  take_steps(pipeline, setting.pace,
             {"INSERT INTO item VALUES (1); CREATE INDEX ON item (name); INSERT INTO item VALUES (2)",
              "ALTER TABLE item ADD colour text; INSERT INTO item VALUES (3); INSERT INTO part VALUES (1)"});
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"1", "2"});
  CHECK(pipeline.stage_rows("part", "new_id") == Lines{"1"});
  CHECK(pipeline.target().column_names(pipeline.stage_table("item")) != Containing{"colour"});
  CHECK(prepare_line(pipeline, "item") == Containing{"needs RELOAD"});

  pipeline.adit("RELOAD TABLE item\nSYNC");
  take_steps(pipeline, setting.pace, {"UPDATE item SET colour = 'red' WHERE id = 3"});
  CHECK(phases_of(pipeline, "item") == "cTLc");
  CHECK(pipeline.stage_rows("item", "new_id, new_colour").back() == "3|red");
  CHECK(prepare_line(pipeline, "item") != Containing{"RELOAD"});
}

TEST_CASE("a rewrite with USING gives no T row, and the table needs a reload until it gets one") {
  Pipeline pipeline({Engine::postgres, Engine::sqlite});
  capture_item(pipeline);
  insert_item(pipeline, 1);
  take_steps(pipeline, Pace::lagging, {"VACUUM FULL item", "CLUSTER item USING item_pkey"});
  CHECK(recorded_ddl(pipeline, "needs_reload = 1").empty());

  take_steps(pipeline, Pace::lagging, {"ALTER TABLE item ALTER stock TYPE integer USING stock * 2"});
  CHECK(phases_of(pipeline, "item") == "c");
  CHECK(recorded_ddl(pipeline, "needs_reload = 1") == Containing{"rewritten"});
  CHECK(prepare_line(pipeline, "item") == Containing{"needs RELOAD"});
  pipeline.adit("RELOAD TABLE item\nSYNC");
  CHECK(prepare_line(pipeline, "item") != Containing{"RELOAD"});
  CHECK(pipeline.replay() == no_faults);
}

// The catalogue cannot tell any more what the column was, so only the announcement can.
TEST_CASE("an event trigger's word comes before the next row of its transaction") {
  Pipeline pipeline({Engine::postgres, Engine::sqlite});
  capture_item(pipeline);
  insert_item(pipeline, 1);
  take_steps(
      pipeline, Pace::lagging,
      {"ALTER TABLE item RENAME name TO title; UPDATE item SET stock = 4", "ALTER TABLE item DROP title"});
  CHECK(pipeline.stage_rows("item", "operation, new_title") == Lines{"I|lamp", "U|lamp"});
  CHECK(recorded_ddl(pipeline) != Containing{"added"});
}

TEST_CASE("a column that was renamed and then dropped while mine lagged does not shift its neighbour") {
  Pipeline pipeline({Engine::postgres, Engine::sqlite});
  act_as(pipeline, each_role());
  capture_item(pipeline);
  insert_item(pipeline, 1);
  take_steps(pipeline, Pace::lagging,
             {"ALTER TABLE item RENAME name TO title", "INSERT INTO item VALUES (2, 'desk', 6)",
              "ALTER TABLE item DROP title", "INSERT INTO item VALUES (3, 7)"});
  CHECK(pipeline.stage_rows("item", "new_id, new_stock") == Lines{"1|5", "2|6", "3|7"});
  CHECK(recorded_ddl(pipeline) != Containing{"stock"});
}

TEST_CASE("a change of columns that is rolled back leaves no trace") {
  Pipeline pipeline({Engine::postgres, Engine::sqlite});
  act_as(pipeline, each_role());
  capture_item(pipeline);
  take_steps(pipeline, Pace::lagging,
             {"BEGIN; INSERT INTO item VALUES (1); SAVEPOINT s; ALTER TABLE item DROP name, ADD never text;"
              "INSERT INTO item VALUES (2); ROLLBACK TO s; INSERT INTO item VALUES (3, 'desk', 1); COMMIT"});
  CHECK(recorded_ddl(pipeline).empty());
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("a table whose identity is lowered never gives a partial old row as a whole one") {
  Pipeline pipeline({Engine::postgres, Engine::sqlite});
  const Role role = each_role();
  act_as(pipeline, role);
  capture_item(pipeline);
  insert_item(pipeline, 1);
  take_steps(pipeline, Pace::lagging,
             {"ALTER TABLE item REPLICA IDENTITY DEFAULT", "UPDATE item SET stock = 4", "DELETE FROM item"});
  if (role == Role::superuser) {
    CHECK(pipeline.replay() == no_faults);
  } else {
    CHECK(pipeline.stage_rows("item", "missing_columns").back() == "name,stock");
  }
  CHECK(pipeline.source().line("SELECT relreplident FROM pg_class WHERE relname = 'item'") == "f");
}

TEST_CASE("a logical message that imitates Adit's changes nothing") {
  Pipeline pipeline({Engine::postgres, Engine::sqlite});
  act_as(pipeline, each_role());
  capture_item(pipeline);
  const std::string dropped = "json_build_array('item'::regclass::oid::bigint)";
  for (const std::string& content :
       Lines{"json_build_object('dropped', " + dropped + ")::text",
             "json_build_object('token', '', 'dropped', " + dropped + ")::text",
             "json_build_object('token', 7, 'dropped', " + dropped + ")::text", "'[1]'::text", "'{'::text",
             "'\\xff00'::bytea", "repeat('[', 100000)"}) {
    pipeline.source().execute("SELECT pg_logical_emit_message(whole, pubname::text, " + content +
                              ") FROM pg_publication, unnest(ARRAY[true, false]) whole");
  }
  insert_item(pipeline, 1);
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("item", "operation") == Lines{"I"});
  CHECK(recorded_ddl(pipeline).empty());
}

}  // namespace
}  // namespace adit::test
