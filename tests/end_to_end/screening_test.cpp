// FILTER, EXCLUDE and INCLUDE.
#include "tests/end_to_end/loads.hpp"
#include "tests/end_to_end/schema_changes.hpp"
#include "tests/support/workload.hpp"

namespace adit::test {
namespace {

constexpr const char* create_person = "CREATE TABLE person (id integer PRIMARY KEY, secret text, name text)";

// The files of DATA_DIR and CSV_DIR, and an SQLite target's, that hold the word `hush`.
Lines files_with_secret(const Pipeline& pipeline) {
  Lines found;
  for (const auto& file : std::filesystem::recursive_directory_iterator(pipeline.path(""))) {
    if (file.is_regular_file() && !file.path().filename().string().starts_with("source.db") &&
        read_file(file.path()) == Containing{"hush"}) {
      found.push_back(file.path());
    }
  }
  return found;
}

// Keeps every trail file, for a reader that never comes.
void keep_trail(const Pipeline& pipeline) {
  std::filesystem::create_directories(pipeline.data_dir() / "trail/t_status/ABSENT");
}

TEST_CASE("under an ALL filter and a running writer, the stage rows add up to the rows that meet it") {
  Pipeline pipeline(each_source());
  const ReplayFromEmpty replay(pipeline);
  const std::string condition = "(stock BETWEEN 2 AND 6 OR name LIKE 'k%') AND NOT id IN (3, 5)";
  pipeline.source().execute(create_item);
  Workload workload({"INSERT INTO item VALUES ($serial, 'lamp', nullif($pick % 10, 4))",
                     "UPDATE item SET stock = nullif($pick % 10, 4) WHERE id % 5 = $pick % 5",
                     "UPDATE item SET name = CASE name WHEN 'lamp' THEN 'kite' END WHERE id % 7 = $pick % 7",
                     "DELETE FROM item WHERE id % 23 = $pick % 23"},
                    5, 1);
  workload.run(pipeline.source(), 40);
  Writer writer(pipeline.source(), workload);
  pipeline.adit("FILTER TABLE item ALL " + condition + "\nPREPARE TABLE item LOAD\nSYNC");
  writer.let_run(40);
  writer.stop();
  pipeline.adit("SYNC");
  CHECK(prepare_line(pipeline, "item") != Containing{"RELOAD"});

  const std::int64_t staged = pipeline.stage_count("item");
  const std::int64_t all = pipeline.source().number("SELECT count(*) FROM item");
  pipeline.source().execute("DELETE FROM item WHERE (" + condition + ") IS NOT TRUE");
  pipeline.adit("SYNC");
  CHECK(pipeline.source().number("SELECT count(*) FROM item") < all);
  CHECK(pipeline.stage_count("item") == staged);
  CHECK(replay.faults() == no_faults);
}

TEST_CASE("each operation has a filter of its own, which sees what the ALL filter has left") {
  Pipeline pipeline(each_source());
  pipeline.source().execute(create_item);
  write_file(pipeline.ddc_file(), read_file(pipeline.ddc_file()) +
                                      "filter table ITEM all  Stock > 0 ; # in stock\r\n"
                                      "prepare table item\r\n"
                                      "FILTER TABLE item INSERT name <> 'a # b'\r\n"
                                      "FILTER TABLE item UPDATE 'OLD.stock <> NEW.stock'\r\n"
                                      "FILTER TABLE item DELETE WHERE id = 1\r\n");
  pipeline.adit("SYNC");
  pipeline.source().execute(R"(
    INSERT INTO item VALUES (1, 'lamp', 5), (2, 'a # b', 5), (3, 'desk', 0), (4, 'bed', NULL);
    UPDATE item SET name = 'light' WHERE id = 1;
    UPDATE item SET stock = 4 WHERE id = 1;
    UPDATE item SET stock = 9 WHERE id = 3;
    UPDATE item SET stock = NULL WHERE id = 1;
    DELETE FROM item)");
  pipeline.adit("SYNC");
  const Lines expected{"I|NULL|5", "U|5|4", "I|NULL|9", "D|4|NULL"};
  CHECK(pipeline.stage_rows("item", "operation, old_stock, new_stock") == expected);
  CHECK(pipeline.csv_rows("item", {"operation", "old_stock", "new_stock"}) == expected);

  const std::string saved = read_file(pipeline.ddc_file());
  pipeline.adit("FILTER TABLE $schema.item ALL stock>0\nSYNC");
  CHECK(read_file(pipeline.ddc_file()) == saved);
  CHECK(prepare_line(pipeline, "item") == Containing{"FILTER ALL stock > 0"});
  CHECK(prepare_line(pipeline, "item") != Containing{"RELOAD"});
}

TEST_CASE("a rule that does not suit its table is refused, typed or written, and changes nothing") {
  Pipeline pipeline(each_source());
  pipeline.source().execute(std::string(create_item) + "; CREATE TABLE one (n integer)");
  for (const char* state : {"SHOW ALL", "PREPARE SCHEMA $schema"}) {
    pipeline.adit(state);
    check_refused(pipeline, "FILTER TABLE item ALL stok > 1", {1, {"did you mean stock"}});
    check_refused(pipeline, "FILTER TABLE item ALL stock > 'few'", {1, {"number"}});
    check_refused(pipeline, "FILTER TABLE item ALL stock >", {2, {"found the end"}});
    check_refused(pipeline, "FILTER TABLE itme ALL stock > 1", {1, {"did you mean item"}});
    check_refused(pipeline, "EXCLUDE COLUMN item.nmae", {1, {"no such column"}});
    check_refused(pipeline, "INCLUDE COLUMN item.nmae", {1, {"no such column"}});
    check_refused(pipeline, "EXCLUDE COLUMN one.n", {1, {"EXCLUDE TABLE"}});
    check_refused(pipeline, "EXCLUDE TABLE nowhere.item", {1, {"nowhere"}});
  }
  write_file(pipeline.ddc_file(), read_file(pipeline.ddc_file()) + "EXCLUDE COLUMN item.nmae\n");
  check_refused(pipeline, "SYNC", {1, {"nmae"}});
}

TEST_CASE("a new filter reaches a running mine, and a table that has had rows then needs a reload") {
  Pipeline pipeline(each_source());
  capture_item(pipeline);
  pipeline.adit("SET CSV_FILE_AGE 10ms");
  const auto mine = pipeline.start("MINE");
  CHECK(pipeline.try_adit("SYNC\nFILTER TABLE item ALL id > 1").err == "");
  for (const int id : {1, 2}) insert_item(pipeline, id);
  pipeline.adit("SYNC");
  CHECK(prepare_line(pipeline, "item") != Containing{"RELOAD"});

  CHECK(pipeline.try_adit("FILTER TABLE item ALL id <> 2\nSYNC").err == Containing{"RELOAD TABLE"});
  CHECK(prepare_line(pipeline, "item") == Containing{"needs RELOAD"});
  CHECK(recorded_ddl(pipeline, "needs_reload = 1") == "filters changed\n");
  pipeline.adit("RELOAD TABLE item\nSYNC");
  CHECK(pipeline.stage_rows("item", "operation, new_id") == Lines{"I|2", "T|NULL", "L|1"});
  CHECK(prepare_line(pipeline, "item") != Containing{"RELOAD"});
  CHECK(mine->stop() == Success{});
}

TEST_CASE("a filter follows its column through a rename, also into a new capture") {
  Pipeline pipeline(each_source());
  pipeline.source().execute(create_item);
  pipeline.adit("PREPARE TABLE item\nFILTER TABLE item ALL stock > 3");
  pipeline.source().execute(R"(
    ALTER TABLE item RENAME stock TO x; ALTER TABLE item RENAME id TO stock;
    INSERT INTO item VALUES (1, 'lamp', 5), (9, 'desk', 1))");
  pipeline.adit("SYNC\nRELOAD ALL\nSYNC");
  CHECK(pipeline.stage_rows("item", "operation, new_name") == Lines{"I|lamp", "T|NULL", "L|lamp"});
}

TEST_CASE("a filter whose column is dropped lets no row through, and stops no other table") {
  Pipeline pipeline({Engine::postgres, Engine::sqlite});
  pipeline.source().execute(std::string(create_item) + ";" + create_person);
  pipeline.adit("PREPARE SCHEMA public\nFILTER TABLE item ALL stock > 3\nSYNC");
  pipeline.source().execute(
      "ALTER TABLE item DROP stock; INSERT INTO item VALUES (1); INSERT INTO person VALUES (1)");
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_count("item") == 0);
  CHECK(pipeline.stage_count("person") == 1);
  CHECK(recorded_ddl(pipeline, "needs_reload = 1") == Containing{"does not have its column stock"});
  check_refused(pipeline, "RELOAD TABLE item", {1, {"stock", "change the filter"}});
  pipeline.adit("FILTER TABLE item ALL -\nRELOAD TABLE item\nSYNC");
  CHECK(pipeline.stage_rows("item", "operation, new_id") == Lines{"T|NULL", "L|1"});
  CHECK(prepare_line(pipeline, "item") != Containing{"RELOAD"});
}

TEST_CASE("a change that lacks a value which its filter needs is left out, and flagged") {
  Pipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  pipeline.source().execute(
      "ALTER TABLE item ADD zone text; INSERT INTO item VALUES (1, 'lamp', 5, 'EU'), (2, 'desk', 0, 'EU')");
  pipeline.adit("FILTER TABLE item ALL stock = 0 OR zone = 'EU'\nSYNC");
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"2"});
  CHECK(recorded_ddl(pipeline, "needs_reload = 1") == Containing{"lacks a value"});
}

TEST_CASE("an excluded column's values reach no file, through renames, loads and a new capture") {
  Pipeline pipeline(each_source());
  Database& source = pipeline.source();
  source.execute(std::string(create_person) + "; INSERT INTO person VALUES (1, 'hush', 'Ann')");
  pipeline.adit(
      "EXCLUDE COLUMN PERSON.SECRET\nCDCAUDIT TABLE person CHANGED changed\nPREPARE TABLE person LOAD NODDL");
  CHECK(pipeline.adit("DDL CREATE PRINT person") != Containing{"secret"});
  keep_trail(pipeline);
  pipeline.adit("SYNC");
  source.execute(
      "ALTER TABLE person RENAME secret TO code; UPDATE person SET code = 'hush 2', name = 'Anne'");
  source.execute(
      "ALTER TABLE person ADD secret text DEFAULT 'hush 3'; INSERT INTO person VALUES (2, 'hush', 'Bo', "
      "'hush')");
  pipeline.adit("SYNC");
  source.execute("ALTER TABLE person RENAME secret TO pin; DELETE FROM person WHERE id = 2");
  pipeline.adit("SYNC\nRELOAD TABLE person\nSYNC");
  CHECK(files_with_secret(pipeline) == Lines{});
  pipeline.adit("RELOAD ALL");
  keep_trail(pipeline);
  pipeline.adit("SYNC");
  CHECK(files_with_secret(pipeline) == Lines{});
  CHECK(pipeline.stage_rows("person", "operation, new_name, changed") ==
        Lines{"L|Ann|NULL", "U|Anne|name", "I|Bo|NULL", "D|NULL|NULL", "T|NULL|NULL", "L|Anne|NULL",
              "T|NULL|NULL", "L|Anne|NULL"});
  CHECK(pipeline.target().lines("SELECT source_column FROM adit_columns ORDER BY ordinal") ==
        Lines{"id", "name"});
  CHECK(pipeline.target().column_names(pipeline.stage_table("person")).ends_with("new_id|old_name|new_name"));
}

TEST_CASE(
    "a column stays excluded when it is renamed and dropped before mine reads on, or its table is rotated") {
  Pipeline pipeline({Engine::postgres, Engine::sqlite});
  act_as(pipeline, each_role());
  Database& source = pipeline.source();
  source.execute("CREATE TABLE note (id integer, secret text);" + std::string(create_person));
  pipeline.adit("PREPARE SCHEMA public\nEXCLUDE COLUMN note.secret\nEXCLUDE COLUMN person.secret\nSYNC");
  keep_trail(pipeline);
  source.execute(
      "ALTER TABLE note RENAME secret TO x; INSERT INTO note VALUES (1, 'hush'); ALTER TABLE note DROP x");
  source.execute("INSERT INTO person VALUES (1, 'hush', 'Ann'); ALTER TABLE person RENAME TO former;" +
                 std::string(create_person));
  source.execute("INSERT INTO person VALUES (2, 'hush', 'Bo')");
  pipeline.adit("SYNC\nSYNC\nRELOAD SCHEMA public\nSYNC");
  CHECK(pipeline.stage_rows("former", "new_name").back() == "Ann");
  CHECK(pipeline.stage_rows("person", "new_name").back() == "Bo");
  CHECK(files_with_secret(pipeline) == Lines{});
}

TEST_CASE("a detached partition keeps its table's exclusions and filters") {
  Pipeline pipeline(postgres_to_sqlite);
  act_as(pipeline, each_role());
  Database& source = pipeline.source();
  source.execute(R"(
    CREATE TABLE pay (id int, card text) PARTITION BY RANGE (id);
    CREATE TABLE early PARTITION OF pay FOR VALUES FROM (0) TO (10))");
  pipeline.adit("EXCLUDE COLUMN pay.card\nFILTER TABLE pay ALL id NOT IN (2, 12)\nPREPARE SCHEMA public");
  keep_trail(pipeline);
  source.execute(R"(
    CREATE TABLE late PARTITION OF pay FOR VALUES FROM (10) TO (20);
    INSERT INTO pay VALUES (1, 'hush'), (2, 'hush'), (11, 'hush'), (12, 'hush'))");
  pipeline.adit("SYNC");
  source.execute("ALTER TABLE pay DETACH PARTITION early; ALTER TABLE pay DETACH PARTITION late");
  pipeline.adit("SYNC\nSYNC\nRELOAD TABLE late\nSYNC");
  CHECK(pipeline.stage_rows("early", "new_id") == Lines{"1"});
  CHECK(pipeline.stage_rows("late", "new_id") == Lines{"11", "NULL", "11"});
  CHECK(files_with_secret(pipeline) == Lines{});
}

TEST_CASE("a table that mine takes in without its excluded column gives no row until that is settled") {
  Pipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  keep_trail(pipeline);
  pipeline.source().execute(std::string(create_person) + "; INSERT INTO person VALUES (1, 'hush', 'Ann')");
  pipeline.adit("EXCLUDE COLUMN person.secret");
  pipeline.source().execute("ALTER TABLE person RENAME secret TO code");
  pipeline.adit("SYNC");
  CHECK(prepare_line(pipeline, "person") == Containing{"needs RELOAD"});
  check_refused(pipeline, "RELOAD TABLE person", {1, {"INCLUDE COLUMN main.person.secret"}});
  pipeline.adit("EXCLUDE COLUMN person.code\nINCLUDE COLUMN person.secret\nRELOAD TABLE person\nSYNC");
  CHECK(pipeline.stage_rows("person", "new_name").back() == "Ann");
  CHECK(prepare_line(pipeline, "person") != Containing{"RELOAD"});
  CHECK(files_with_secret(pipeline) == Lines{});
}

TEST_CASE("EXCLUDE and INCLUDE reach a running mine, and a filter may use an excluded column") {
  Pipeline pipeline(each_route());
  Database& source = pipeline.source();
  source.execute(create_person);
  pipeline.adit("SET CSV_FILE_AGE 10ms\nPREPARE TABLE person\nFILTER TABLE person ALL secret NOT LIKE '%!'");
  run_or_throw(pipeline.command({"--daemon", "START", "ALL"}));
  source.execute("INSERT INTO person VALUES (1, 'open', 'Ann')");
  pipeline.adit("SYNC\nEXCLUDE COLUMN $schema.person.secret");
  source.execute(
      "INSERT INTO person VALUES (2, 'hush', 'Bo'), (3, 'hush!', 'Cy'); ALTER TABLE person RENAME secret TO "
      "code");
  pipeline.adit("SYNC");
  CHECK(files_with_secret(pipeline) == Lines{});
  CHECK(prepare_line(pipeline, "person") != Containing{"RELOAD"});
  pipeline.adit("INCLUDE COLUMN person.code");
  source.execute("INSERT INTO person VALUES (4, 'plain', 'Di')");
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("person", "new_id, new_code") == Lines{"1|open", "2|NULL", "4|plain"});
  CHECK(prepare_line(pipeline, "person") == Containing{"needs RELOAD"});
  CHECK(read_file(pipeline.ddc_file()) != Containing{"CLUDE"});
}

TEST_CASE("an excluded SQLite column can be dropped, with changes from before and after waiting") {
  Pipeline pipeline(sqlite_to_sqlite);
  Database& source = pipeline.source();
  source.execute(
      "CREATE TABLE t (secret text, name text, \"la\"\"st\" text); CREATE UNIQUE INDEX by_name ON t "
      "(lower(name))");
  pipeline.adit("PREPARE TABLE t");
  source.execute("INSERT INTO t VALUES ('hush', 'Ann', 'hush')");
  pipeline.adit("EXCLUDE COLUMN t.secret\nEXCLUDE COLUMN t.\"la\"\"st\"");
  source.execute(R"(
    ALTER TABLE t DROP secret; ALTER TABLE t DROP "la""st"; ALTER TABLE t ADD age int;
    REPLACE INTO t VALUES ('ANN', 30))");
  pipeline.adit("SYNC");
  source.execute("UPDATE t SET age = 31");
  pipeline.adit("SYNC\nRELOAD ALL\nSYNC");
  CHECK(pipeline.stage_rows("t", "operation, old_name, new_name, new_age, missing_columns") ==
        Lines{"I|NULL|Ann|NULL|age", "D|Ann|NULL|NULL|age", "I|NULL|ANN|NULL|age", "U|ANN|ANN|31|NULL",
              "T|NULL|NULL|NULL|NULL", "L|NULL|ANN|31|NULL"});
  CHECK(files_with_secret(pipeline) == Lines{});
}

TEST_CASE("an excluded PostgreSQL column may be of a type that has no binary form") {
  Pipeline pipeline({Engine::postgres, Engine::postgres});
  pipeline.source().execute(
      "CREATE TABLE t (n int, one aclitem, some_more aclitem[], span interval); INSERT INTO t VALUES (1, "
      "'postgres=r/postgres', '{postgres=r/postgres}', '1 day')");
  pipeline.adit("EXCLUDE COLUMN t.one\nEXCLUDE COLUMN t.span\nPREPARE TABLE t LOAD");
  SUBCASE("alone") {
    pipeline.source().execute("ALTER TABLE t DROP some_more");
  }
  SUBCASE("or an array of one") {
    pipeline.adit("EXCLUDE COLUMN t.some_more");
  }
  pipeline.adit("SYNC");
  pipeline.source().execute("UPDATE t SET n = 2");
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("t", "operation, old_n, new_n") == Lines{"L|NULL|1", "U|1|2"});
  CHECK(pipeline.target().column_names("t") != Containing{"span"});
}

TEST_CASE("an excluded table stays out of its schema, also one made later, until it is included") {
  Pipeline pipeline(each_source());
  Database& source = pipeline.source();
  source.execute(std::string(create_item) +
                 "; CREATE TABLE scratch (n integer); CREATE TABLE audit (n integer)");
  pipeline.adit(
      "EXCLUDE TABLE scratch\nPREPARE SCHEMA $schema\nEXCLUDE TABLE audit\nEXCLUDE TABLE "
      "$schema.LATER\nPREPARE SCHEMA $schema");
  check_refused(pipeline, "PREPARE TABLE scratch", {1, {"INCLUDE TABLE"}});
  source.execute(
      "CREATE TABLE later (n integer); INSERT INTO later VALUES (1); INSERT INTO scratch VALUES (1); INSERT "
      "INTO audit VALUES (1)");
  pipeline.adit("SYNC");
  CHECK(pipeline.target().lines("SELECT DISTINCT source_table FROM adit_columns") == Lines{"item"});
  pipeline.adit("INCLUDE TABLE later");
  source.execute("INSERT INTO later VALUES (2)");
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("later", "new_n") == Lines{"2"});
}

}  // namespace
}  // namespace adit::test
