// Schema changes in an SQLite source.
#include "tests/end_to_end/loads.hpp"
#include "tests/end_to_end/schema_changes.hpp"

namespace adit::test {
namespace {

// Runs the calling test case at each pace; the two targets take turns.
std::pair<Pace, Engine> each_pace_and_target() {
  std::pair setting{Pace::lagging, Engine::postgres};
  SUBCASE("lagging") {}
  SUBCASE("running") {
    setting = {Pace::running, Engine::sqlite};
  }
  return setting;
}

// A pipeline that captures `item`.
struct AlteredSqlite : Pipeline {
  explicit AlteredSqlite(std::pair<Pace, Engine> setting = each_pace_and_target())
      : Pipeline({Engine::sqlite, setting.second}), pace(setting.first) {
    capture_item(*this);
    insert_item(*this, 1);
  }

  Pace pace;
};

TEST_CASE("an added SQLite column is named as missing until mine has rebuilt the triggers") {
  AlteredSqlite pipeline;
  take_steps(pipeline, pipeline.pace,
             {"SELECT 1",
              "BEGIN IMMEDIATE; ALTER TABLE item ADD colour text DEFAULT 'mauve';"
              "INSERT INTO item VALUES (2, 'desk', 1, 'red'); COMMIT"});
  take_steps(pipeline, pipeline.pace, {"UPDATE item SET stock = 0"});
  const Lines rows = pipeline.stage_rows("item", "operation, old_colour, new_colour, missing_columns");
  REQUIRE(rows.size() == 4);
  CHECK(rows[1] == "I|NULL|NULL|colour");
  CHECK(rows[2] == "U|mauve|mauve|NULL");
  CHECK(rows[3] == "U|red|red|NULL");
  CHECK(recorded_ddl(pipeline, "description LIKE '%colour%'") == Containing{"mauve"});
}

TEST_CASE(
    "an SQLite pair follows its column through a rename and a swap, and a table keeps its stage table") {
  AlteredSqlite pipeline;
  take_steps(pipeline, pipeline.pace,
             {"ALTER TABLE item RENAME name TO title; INSERT INTO item VALUES (2, 'desk', 1)",
              "ALTER TABLE item RENAME id TO x; ALTER TABLE item RENAME stock TO id;"
              "ALTER TABLE item RENAME x TO stock; INSERT INTO item VALUES (3, 'sofa', 7)",
              "ALTER TABLE item RENAME TO article; INSERT INTO article VALUES (4, 'bed', 8)"});
  take_steps(pipeline, pipeline.pace, {"INSERT INTO article VALUES (5, 'rug', 9)"});
  CHECK(pipeline.target().lines(
            "SELECT new_stock, new_title, new_id FROM item ORDER BY commit_scn, change_seq") ==
        Lines{"1|lamp|5", "2|desk|1", "3|sofa|7", "4|bed|8", "5|rug|9"});
  CHECK(recorded_ddl(pipeline) == Containing{"article"});
  CHECK(pipeline.adit("LIST PREPARE") == Containing{"1 table prepared"});
}

TEST_CASE("a new SQLite table is loaded, also one wider than the journal") {
  AlteredSqlite pipeline;
  take_steps(pipeline, pipeline.pace,
             {"BEGIN IMMEDIATE; CREATE TABLE wide (a, b, c, d, e, f);"
              "INSERT INTO wide VALUES (1, 2, 3, 4, 5, 6); COMMIT",
              "CREATE TABLE copied AS SELECT * FROM item"});
  take_steps(pipeline, pipeline.pace,
             {"UPDATE wide SET f = 7; UPDATE copied SET stock = 1; UPDATE item SET stock = 2"});
  CHECK(phases_of(pipeline, "wide") == "Lc");
  CHECK(phases_of(pipeline, "copied") == "Lc");
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("a dropped SQLite table delivers its last changes, and its name can be used again") {
  AlteredSqlite pipeline;
  take_steps(pipeline, pipeline.pace, {"UPDATE item SET stock = 4; DROP TABLE item"});
  CHECK(pipeline.target().lines("SELECT operation FROM item ORDER BY commit_scn, change_seq") ==
        Lines{"I", "U"});
  CHECK(recorded_ddl(pipeline) == Containing{"dropped"});

  take_steps(
      pipeline, pipeline.pace,
      {"BEGIN IMMEDIATE;" + std::string(create_item) + "; INSERT INTO item VALUES (2, 'desk', 1); COMMIT"});
  CHECK(phases_of(pipeline, "item") == "cTL");
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("an SQLite column can be dropped between UNPREPARE and PREPARE with LOAD") {
  Pipeline pipeline({Engine::sqlite, Engine::sqlite});
  capture_item(pipeline);
  insert_item(pipeline, 1);
  pipeline.adit("UNPREPARE TABLE item");
  pipeline.source().execute("ALTER TABLE item DROP name");
  pipeline.adit("PREPARE TABLE item LOAD\nSYNC");
  CHECK(pipeline.stage_rows("item", "operation, new_name, new_stock") ==
        Lines{"I|lamp|5", "T|NULL|NULL", "L|NULL|5"});
}

TEST_CASE("with NODDL a changed SQLite table stops, the others go on, and RELOAD TABLE resumes it") {
  const auto setting = each_pace_and_target();
  Pipeline pipeline({Engine::sqlite, setting.second});
  pipeline.source().execute(std::string(create_item) + "; CREATE TABLE part (id integer)");
  pipeline.adit("PREPARE TABLE item NODDL\nPREPARE TABLE part");
  take_steps(pipeline, setting.first, {"INSERT INTO item (id) VALUES (1)"});
  take_steps(
      pipeline, setting.first,
      {"ALTER TABLE item ADD colour text; INSERT INTO item (id) VALUES (2); INSERT INTO part VALUES (1)"});
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"1"});
  CHECK(pipeline.stage_rows("part", "new_id") == Lines{"1"});
  CHECK(prepare_line(pipeline, "item") == Containing{"needs RELOAD"});

  pipeline.adit("RELOAD TABLE item\nSYNC");
  take_steps(pipeline, setting.first, {"UPDATE item SET colour = 'red' WHERE id = 2"});
  CHECK(phases_of(pipeline, "item") == "cTLc");
  CHECK(pipeline.stage_rows("item", "new_id, new_colour").back() == "2|red");
}

}  // namespace
}  // namespace adit::test
