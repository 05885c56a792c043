#include "tests/end_to_end/items.hpp"

namespace adit::test {
namespace {

TEST_CASE("each change becomes one stage row with the whole old and new row") {
  Pipeline pipeline(each_route());
  pipeline.source().execute(create_item);
  pipeline.source().execute("INSERT INTO item VALUES (7, 'there before', NULL)");
  pipeline.adit("PREPARE TABLE $schema.item");
  pipeline.source().execute(insert_update_delete);
  pipeline.source().execute("UPDATE item SET id = 8, name = ''");
  pipeline.adit("SYNC");

  const Lines expected{"I|NULL|1|NULL|lamp|NULL|5", "U|1|1|lamp|lamp|5|4", "D|1|NULL|lamp|NULL|4|NULL",
                       "U|7|8|there before||NULL|NULL"};
  CHECK(pipeline.stage_rows("item", "operation, old_id, new_id, old_name, new_name, old_stock, new_stock") ==
        expected);
  CHECK(pipeline.csv_rows("item", {"operation", "old_id", "new_id", "old_name", "new_name", "old_stock",
                                   "new_stock"}) == expected);
}

TEST_CASE("a stage table has the metadata columns, then a pair for each source column") {
  Pipeline pipeline(each_route());
  capture_item(pipeline);
  insert_item(pipeline, 1);
  pipeline.adit("SYNC");

  const bool from_sqlite = pipeline.source().engine() == Engine::sqlite;
  const bool to_sqlite = pipeline.target().engine() == Engine::sqlite;
  const std::string stage = to_sqlite && !from_sqlite ? "public_item" : "item";
  CHECK(pipeline.target().column_names(stage) ==
        std::string("operation|scn|commit_scn|change_seq|transaction_id|date_change|date_commit|") +
            (from_sqlite ? "missing_columns|" : "") + "old_id|new_id|old_name|new_name|old_stock|new_stock");

  const std::string tables = pipeline.schema() + "|item|" + pipeline.target().default_schema() + "|" + stage;
  CHECK(
      pipeline.target().lines("SELECT source_schema, source_table, stage_schema, stage_table, source_column, "
                              "old_column, new_column FROM adit_columns ORDER BY source_column") ==
      Lines{tables + "|id|old_id|new_id", tables + "|name|old_name|new_name",
            tables + "|stock|old_stock|new_stock"});
}

TEST_CASE("the key of a stage table is commit_scn and change_seq, and its values have no constraints") {
  Pipeline pipeline(each_target());
  pipeline.source().execute("CREATE TABLE t (a integer NOT NULL DEFAULT 1 UNIQUE CHECK (a > 0))");
  pipeline.capture();
  pipeline.source().execute("INSERT INTO t VALUES (1)");
  pipeline.adit("SYNC");

  Database& target = pipeline.target();
  const std::string copy =
      "INSERT INTO t (operation, scn, commit_scn, change_seq, new_a) SELECT operation, scn, ";
  CHECK_THROWS(target.execute(copy + "commit_scn, change_seq, 2 FROM t"));
  target.execute(copy + "commit_scn, change_seq + 1, -1 FROM t");
  target.execute(copy + "commit_scn + 1, change_seq, new_a FROM t");
  CHECK(pipeline.stage_rows("t", "old_a, new_a") == Lines{"NULL|1", "NULL|-1", "NULL|1", "NULL|-1"});
}

TEST_CASE("the changes of a transaction share a commit SCN and are numbered across tables") {
  Pipeline pipeline(each_route());
  pipeline.source().execute("CREATE TABLE a (n integer); CREATE TABLE b (n integer)");
  pipeline.capture();
  pipeline.source().execute(R"(
    BEGIN;
    INSERT INTO a VALUES (1);
    INSERT INTO b VALUES (2);
    INSERT INTO a VALUES (3);
    COMMIT)");
  pipeline.adit("SYNC");
  pipeline.source().execute("INSERT INTO b VALUES (4)");
  pipeline.adit("SYNC");

  const std::string both = "(SELECT * FROM " + pipeline.stage_table("a") + " UNION ALL SELECT * FROM " +
                           pipeline.stage_table("b") + ") s";
  Database& target = pipeline.target();
  CHECK(target.lines("SELECT new_n, dense_rank() OVER (ORDER BY commit_scn), change_seq FROM " + both +
                     " ORDER BY new_n") == Lines{"1|1|1", "2|1|2", "3|1|3", "4|2|1"});
  CHECK(target.line("SELECT count(scn), count(date_change), count(date_commit) FROM " + both) == "4|4|4");
  CHECK(target.number("SELECT applied_scn FROM adit_position") >=
        target.number("SELECT max(commit_scn) FROM " + both));
}

TEST_CASE("rolled-back work leaves no row") {
  Pipeline pipeline(each_source());
  capture_item(pipeline);
  pipeline.source().execute("BEGIN; INSERT INTO item VALUES (1, 'undone', 0); ROLLBACK");
  pipeline.source().execute(R"(
    BEGIN;
    INSERT INTO item VALUES (2, 'kept', 0);
    SAVEPOINT s;
    DELETE FROM item;
    ROLLBACK TO s;
    INSERT INTO item VALUES (3, 'kept', 0);
    COMMIT)");
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("item", "operation, change_seq, new_id") == Lines{"I|1|2", "I|2|3"});
}

TEST_CASE("PostgreSQL's changes arrive in commit order, with their transaction's id and time") {
  Pipeline pipeline({Engine::postgres, Engine::postgres});
  capture_item(pipeline);
  Database& fast = pipeline.source();
  const auto slow = fast.connect();
  const std::string began = fast.line("SELECT now()");
  const std::string slow_id = slow->line("BEGIN; INSERT INTO item VALUES (1, 'slow', 0) RETURNING xmin");
  const std::string fast_id = fast.line("INSERT INTO item VALUES (2, 'fast', 0) RETURNING xmin");
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("item", "new_name") == Lines{"fast"});

  slow->execute("COMMIT");
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("item", "new_name, transaction_id, date_commit BETWEEN " + quote_text(began) +
                                        " AND now(), date_change = date_commit") ==
        Lines{"fast|" + fast_id + "|t|t", "slow|" + slow_id + "|t|t"});
  CHECK(pipeline.target().lines("SELECT new_name FROM item ORDER BY scn") == Lines{"slow", "fast"});
}

TEST_CASE("SYNC brings a commit that has not yet reached the server's disk") {
  Pipeline pipeline({Engine::postgres, Engine::sqlite});
  capture_item(pipeline);
  pipeline.source().execute("SET synchronous_commit = off");
  for (int id = 1; id <= 3; ++id) {
    insert_item(pipeline, id);
    pipeline.adit("SYNC");
    CHECK(pipeline.stage_count("item") == id);
  }
}

TEST_CASE("stage rows that a user deletes do not come back") {
  Pipeline pipeline(each_target());
  capture_item(pipeline);
  insert_item(pipeline, 1);
  pipeline.adit("SYNC");
  pipeline.target().execute("DELETE FROM item");
  pipeline.adit("SYNC");
  insert_item(pipeline, 2);
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"2"});
}

TEST_CASE("SYNC MINE fills the trail, from which SYNC APPLY alone fills the target") {
  Pipeline pipeline(each_source());
  capture_item(pipeline);
  insert_item(pipeline, 1);
  pipeline.adit("SYNC MINE");
  CHECK(pipeline.stage_count("item") == 0);
  insert_item(pipeline, 2);
  pipeline.adit("SYNC APPLY");
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"1"});
}

TEST_CASE("a second apply process fills a second target with the same rows") {
  Pipeline pipeline({Engine::sqlite, Engine::sqlite});
  Pipeline other({Engine::sqlite, Engine::postgres});
  pipeline.adit("SET APPLY2.APPLY_DATABASE " + quote_text(other.target().url()));
  capture_item(pipeline);
  pipeline.source().execute(insert_update_delete);
  pipeline.adit("SYNC");

  const std::string columns = "operation, commit_scn, change_seq, old_stock, new_stock";
  CHECK(pipeline.stage_count("item") == 3);
  CHECK(other.stage_rows("item", columns) == pipeline.stage_rows("item", columns));
}

TEST_CASE("two pipelines on one source each get every change") {
  Pipeline first(each_source());
  Pipeline second({first.source().engine(), Engine::sqlite});
  second.adit("SET MINE_DATABASE " + quote_text(first.source().url()));
  capture_item(first);
  second.adit("PREPARE TABLE $schema.item");
  insert_item(first, 1);
  first.adit("SYNC\nUNPREPARE ALL");
  first.source().execute("UPDATE item SET stock = 0");
  second.adit("SYNC");

  CHECK(first.stage_rows("item", "operation") == Lines{"I"});
  CHECK(second.stage_rows("item", "operation, old_stock, new_stock") == Lines{"I|NULL|5", "U|5|0"});
}

TEST_CASE("a large transaction arrives whole") {
  Pipeline pipeline(each_route());
  pipeline.adit("SET TRAIL_FILE_SIZE 64KB");
  capture_item(pipeline);
  pipeline.source().execute(R"(
    WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)
    INSERT INTO item SELECT i, 'one of a great many items, the one numbered ' || i, i FROM n)");
  pipeline.adit("SYNC");
  CHECK(pipeline.target().line("SELECT count(DISTINCT commit_scn), count(*), max(change_seq) FROM " +
                               pipeline.stage_table("item")) == "1|20000|20000");
  CHECK(pipeline.replay() == no_faults);
}

}  // namespace
}  // namespace adit::test
