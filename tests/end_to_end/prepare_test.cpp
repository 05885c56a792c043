#include "tests/end_to_end/items.hpp"

namespace adit::test {
namespace {

constexpr const char* create_a_and_b = "CREATE TABLE a (n integer); CREATE TABLE b (n integer)";

Lines listed_tables(Pipeline& pipeline) {
  return pipeline.target().lines("SELECT DISTINCT source_table FROM adit_columns ORDER BY 1");
}

TEST_CASE("PREPARE TABLE reports an SCN, and captures that table alone from then on") {
  Pipeline pipeline(each_source());
  pipeline.source().execute(create_a_and_b);
  pipeline.source().execute("INSERT INTO a VALUES (1)");
  CHECK(pipeline.adit("PREPARE TABLE $schema.a") == Containing{"SCN"});
  pipeline.source().execute("INSERT INTO a VALUES (2); INSERT INTO b VALUES (3)");
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("a", "new_n") == Lines{"2"});
  CHECK(listed_tables(pipeline) == Lines{"a"});
}

TEST_CASE("a table prepared later joins at its own PREPARE, however far behind mine is") {
  Pipeline pipeline(each_source());
  pipeline.source().execute(create_a_and_b);
  pipeline.adit("PREPARE TABLE $schema.a");
  pipeline.source().execute("INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)");
  pipeline.adit("PREPARE TABLE $schema.b");
  pipeline.source().execute("INSERT INTO a VALUES (2); INSERT INTO b VALUES (2)");
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("a", "new_n") == Lines{"1", "2"});
  CHECK(pipeline.stage_rows("b", "new_n") == Lines{"2"});
}

TEST_CASE("a table can be prepared while mine and apply run") {
  Pipeline pipeline(each_source());
  pipeline.source().execute(create_a_and_b);
  pipeline.adit("PREPARE TABLE $schema.a");
  const auto mine = pipeline.start("MINE");
  const auto apply = pipeline.start("APPLY");
  pipeline.source().execute("INSERT INTO a VALUES (1)");
  pipeline.wait_for_stage_rows("a", 1);
  pipeline.adit("PREPARE TABLE $schema.b");
  pipeline.source().execute("INSERT INTO b VALUES (2)");
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("b", "new_n") == Lines{"2"});
}

TEST_CASE("PREPARE SCHEMA takes the schema's tables, but no view and nothing of Adit's") {
  Pipeline pipeline(each_source());
  pipeline.source().execute(create_a_and_b);
  pipeline.source().execute("CREATE VIEW v AS SELECT * FROM a");
  pipeline.capture();
  pipeline.adit("PREPARE SCHEMA $schema");
  pipeline.source().execute("INSERT INTO a VALUES (1); INSERT INTO b VALUES (2)");
  pipeline.adit("SYNC");
  CHECK(listed_tables(pipeline) == Lines{"a", "b"});
  CHECK(pipeline.stage_rows("a", "operation, new_n") == Lines{"I|1"});
  CHECK(pipeline.stage_rows("b", "operation, new_n") == Lines{"I|2"});
}

TEST_CASE("a prepared schema never takes in the stage tables that lie in it") {
  Pipeline pipeline(each_source());
  pipeline.source().execute(create_item);
  pipeline.adit("SET APPLY_DATABASE " + quote_text(pipeline.source().url()));
  pipeline.adit("PREPARE TABLE $schema.item RENAME TO $schema.changes\nPREPARE SCHEMA $schema");
  for (int id = 1; id <= 2; ++id) {
    insert_item(pipeline, id);
    pipeline.adit("SYNC\nPREPARE SCHEMA $schema\nSYNC");
  }
  Database& both = pipeline.source();
  CHECK(both.lines("SELECT DISTINCT source_table FROM adit_columns") == Lines{"item"});
  CHECK(both.number("SELECT count(*) FROM " + find_stage_table(both, {pipeline.schema(), "item"})) == 2);
}

TEST_CASE("RENAME TO names the stage table or its schema") {
  Pipeline pipeline(each_target(Engine::postgres));
  pipeline.source().execute(create_a_and_b);
  pipeline.source().execute("CREATE SCHEMA shop; CREATE TABLE shop.c (n integer)");
  pipeline.adit(R"(
    PREPARE TABLE public.a RENAME TO stage.a_changes
    PREPARE TABLE public.b RENAME TO stage
    PREPARE SCHEMA shop RENAME TO landing)");
  pipeline.source().execute(
      "INSERT INTO a VALUES (1); INSERT INTO b VALUES (2); INSERT INTO shop.c VALUES (3)");
  pipeline.adit("SYNC");
  const char* joint = pipeline.target().engine() == Engine::sqlite ? "_" : ".";
  CHECK(pipeline.target().line(replace_all(
            "SELECT a.new_n, b.new_n, c.new_n FROM stage~a_changes a, stage~b b, landing~c c", "~", joint)) ==
        "1|2|3");
}

TEST_CASE("an unquoted name matches in any case, the exact one first, and a quoted name only exactly") {
  Pipeline pipeline({Engine::postgres, Engine::sqlite});
  pipeline.source().execute(R"(
    CREATE TABLE "Mixed" (n int); CREATE TABLE "Twin" (n int); CREATE TABLE "TWIN" (n int))");
  check_refused(pipeline, "PREPARE TABLE public.twin", {1, {"Twin"}});
  check_refused(pipeline, R"(PREPARE TABLE public."mixed")", {1, {"mixed"}});
  pipeline.adit("PREPARE TABLE PUBLIC.MIXED\nPREPARE TABLE public.Twin");
  pipeline.source().execute(R"(
    INSERT INTO "Mixed" VALUES (1); INSERT INTO "Twin" VALUES (2); INSERT INTO "TWIN" VALUES (3))");
  pipeline.adit("SYNC");
  CHECK(listed_tables(pipeline) == Lines{"Mixed", "Twin"});
}

TEST_CASE("an SQLite table is named bare, under main, or under its file's name") {
  Pipeline pipeline({Engine::sqlite, Engine::sqlite});
  pipeline.source().execute(create_a_and_b);
  pipeline.source().execute("CREATE TABLE c (n integer)");
  pipeline.adit("PREPARE TABLE a\nPREPARE TABLE main.b\nPREPARE TABLE source.c");
  pipeline.source().execute("INSERT INTO a VALUES (1); INSERT INTO b VALUES (2); INSERT INTO c VALUES (3)");
  pipeline.adit("SYNC");
  CHECK(pipeline.target().line("SELECT a.new_n, b.new_n, c.new_n FROM a, b, c") == "1|2|3");
}

TEST_CASE("PREPARE OFFLINE leaves the source alone until mine starts") {
  Pipeline pipeline(each_source());
  pipeline.source().execute(create_item);
  const Lines before = pipeline.source().catalogue();
  pipeline.adit("PREPARE OFFLINE TABLE $schema.item");
  CHECK(pipeline.source().catalogue() == before);
  insert_item(pipeline, 1);
  pipeline.adit("SYNC");
  insert_item(pipeline, 2);
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"2"});
}

TEST_CASE("LIST PREPARE shows what is prepared") {
  Pipeline pipeline(each_source());
  pipeline.source().execute("CREATE TABLE kept (n integer); CREATE TABLE gone (n integer)");
  pipeline.adit("PREPARE TABLE $schema.kept\nPREPARE TABLE $schema.gone");
  CHECK(pipeline.adit("LIST PREPARE") == Containing{"gone"});
  pipeline.adit("UNPREPARE TABLE $schema.gone");
  CHECK(pipeline.adit("LIST PREPARE") == Containing{"kept"});
  CHECK(pipeline.adit("LIST PREPARE") != Containing{"gone"});
}

TEST_CASE("UNPREPARE TABLE ends that table's capture, and keeps its stage rows") {
  Pipeline pipeline(each_source());
  pipeline.source().execute(create_a_and_b);
  pipeline.adit("PREPARE TABLE $schema.a\nPREPARE TABLE $schema.b");
  pipeline.source().execute("INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)");
  pipeline.adit("SYNC");
  const std::string stage_of_b = pipeline.stage_table("b");
  pipeline.adit("UNPREPARE TABLE $schema.b");
  pipeline.source().execute("UPDATE a SET n = 2; UPDATE b SET n = 2");
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("a", "new_n") == Lines{"1", "2"});
  CHECK(pipeline.target().lines("SELECT new_n FROM " + stage_of_b) == Lines{"1"});
}

TEST_CASE("UNPREPARE SCHEMA ends the capture of that schema alone") {
  Pipeline pipeline({Engine::postgres, Engine::sqlite});
  pipeline.source().execute("CREATE TABLE a (n int); CREATE SCHEMA shop; CREATE TABLE shop.b (n int)");
  pipeline.adit("PREPARE SCHEMA public\nPREPARE SCHEMA shop\nUNPREPARE SCHEMA shop");
  pipeline.source().execute("INSERT INTO a VALUES (1); INSERT INTO shop.b VALUES (1)");
  pipeline.adit("SYNC");
  CHECK(listed_tables(pipeline) == Lines{"a"});
  CHECK(pipeline.source().line("SELECT relreplident FROM pg_class WHERE relname = 'b'") == "d");
}

TEST_CASE("UNPREPARE ALL leaves the source as it was, and the pipeline can begin again") {
  Pipeline pipeline(each_source());
  pipeline.source().execute(create_item);
  const Lines before = pipeline.source().catalogue();
  pipeline.capture();
  insert_item(pipeline, 1);
  pipeline.adit("SYNC\nUNPREPARE ALL");
  CHECK(pipeline.source().catalogue() == before);
  pipeline.adit("UNPREPARE ALL");

  insert_item(pipeline, 2);
  pipeline.adit("PREPARE TABLE $schema.item");
  insert_item(pipeline, 3);
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"1", "3"});
}

}  // namespace
}  // namespace adit::test
