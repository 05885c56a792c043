#include "tests/end_to_end/items.hpp"

namespace adit::test {
namespace {

// Prepares `item` under the rules, each being what follows the table's name in a CDCAUDIT command, and
// delivers one change of each kind.
void deliver_under(Pipeline& pipeline, const std::vector<std::string>& rules) {
  pipeline.source().execute(create_item);
  std::string script = "PREPARE TABLE $schema.item\n";
  for (const auto& rule : rules) script += "CDCAUDIT TABLE $schema.item " + rule + "\n";
  pipeline.adit(script);
  pipeline.source().execute(insert_update_delete);
  pipeline.adit("SYNC");
}

TEST_CASE("the AVI.SALES script runs unchanged") {
  Pipeline pipeline(each_route());
  const bool from_sqlite = pipeline.source().engine() == Engine::sqlite;
  if (from_sqlite) {
    pipeline.source().execute("ATTACH " + quote_text(pipeline.path("avi.db")) + " AS avi");
    pipeline.adit("SET MINE_DATABASE sqlite:avi.db");
  } else {
    pipeline.source().execute("CREATE SCHEMA avi");
  }
  pipeline.source().execute(
      "CREATE TABLE avi.sales (prod_id integer PRIMARY KEY, amount_sold numeric(10,2))");

  const std::string printed = pipeline.adit(R"(
    PREPARE TABLE AVI.SALES
    CDCAUDIT TABLE AVI.SALES INSERT YES
    CDCAUDIT TABLE AVI.SALES DELETE YES
    CDCAUDIT TABLE AVI.SALES UPDATE YES
    CDCAUDIT TABLE AVI.SALES OLDCOL_PREFIX OLD_
    CDCAUDIT TABLE AVI.SALES NEWCOL_PREFIX NEW_
    CDCAUDIT TABLE AVI.SALES OPCOL OPERATION
    CDCAUDIT TABLE AVI.SALES SCN SCN
    CDCAUDIT TABLE AVI.SALES TIMESTAMP_CHANGE DATE_CHANGE
    CDCAUDIT TABLE AVI.SALES XIDCOL TRANSACTION_ID
    CDCAUDIT TABLE AVI.SALES TIMESTAMP_COMMIT DATE_COMMIT
    DDL CREATE PRINT AVI.SALES)");
  CHECK(printed == Containing{"CREATE TABLE"});
  CHECK(printed == Containing{"old_amount_sold"});

  pipeline.source().execute(R"(
    INSERT INTO avi.sales VALUES (1, 9.75);
    UPDATE avi.sales SET amount_sold = 12.25;
    DELETE FROM avi.sales)");
  pipeline.adit("SYNC");
  const bool to_sqlite = pipeline.target().engine() == Engine::sqlite;
  const std::string stage = from_sqlite ? "SALES" : to_sqlite ? "AVI_SALES" : "AVI.SALES";
  CHECK(pipeline.target().lines("SELECT OPERATION, OLD_AMOUNT_SOLD, NEW_AMOUNT_SOLD FROM " + stage +
                                " WHERE SCN IS NOT NULL AND DATE_CHANGE <= DATE_COMMIT ORDER BY COMMIT_SCN, "
                                "CHANGE_SEQ") == Lines{"I|NULL|9.75", "U|9.75|12.25", "D|12.25|NULL"});
}

TEST_CASE("an operation that is turned off leaves no row") {
  const std::vector<std::pair<std::string, Lines>> cases = {
      {"INSERT NO", {"U", "D"}}, {"UPDATE NO", {"I", "D"}}, {"DELETE NO", {"I", "U"}}};
  const Route route = each_source();
  for (const auto& one : cases) {
    INFO(one.first);
    Pipeline pipeline(route);
    deliver_under(pipeline, {one.first});
    CHECK(pipeline.stage_rows("item", "operation") == one.second);
    CHECK(pipeline.csv_rows("item", {"operation"}) == one.second);
  }
}

TEST_CASE("TRUNCATE gives a T row without values, unless it is turned off") {
  Pipeline pipeline({Engine::postgres, Engine::postgres});
  pipeline.source().execute("CREATE TABLE loud (n int); CREATE TABLE quiet (n int)");
  pipeline.adit("PREPARE SCHEMA public\nCDCAUDIT TABLE public.quiet TRUNCATE NO");
  pipeline.source().execute(
      "INSERT INTO loud VALUES (1); INSERT INTO quiet VALUES (1); TRUNCATE loud, quiet");
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("loud", "operation, old_n, new_n") == Lines{"I|NULL|1", "T|NULL|NULL"});
  CHECK(pipeline.stage_rows("quiet", "operation") == Lines{"I"});
}

TEST_CASE("UPDATE OLD keeps only the old image of an update") {
  Pipeline pipeline(each_target());
  deliver_under(pipeline, {"UPDATE OLD"});
  CHECK(pipeline.stage_rows("item", "operation, old_stock, new_stock") ==
        Lines{"I|NULL|5", "U|5|NULL", "D|4|NULL"});
}

TEST_CASE("UPDATE NEW keeps only the new image of an update") {
  Pipeline pipeline(each_target());
  deliver_under(pipeline, {"UPDATE NEW"});
  CHECK(pipeline.stage_rows("item", "operation, old_stock, new_stock") ==
        Lines{"I|NULL|5", "U|NULL|4", "D|4|NULL"});
}

TEST_CASE("the prefixes can be chosen, and one may be empty") {
  Pipeline pipeline(each_target());
  deliver_under(pipeline, {"OLDCOL_PREFIX Was_", "NEWCOL_PREFIX -"});
  const Lines expected{"NULL|5", "5|4", "4|NULL"};
  CHECK(pipeline.stage_rows("item", "was_stock, stock") == expected);
  CHECK(pipeline.csv_rows("item", {"was_stock", "stock"}) == expected);
  CHECK(pipeline.target().line(
            "SELECT old_column, new_column FROM adit_columns WHERE source_column = 'id'") == "was_id|id");
}

TEST_CASE("equal prefixes give one column for each source column") {
  Pipeline pipeline(each_target());
  deliver_under(pipeline, {"UPDATE NEW", "OLDCOL_PREFIX ''", "NEWCOL_PREFIX ''"});
  CHECK(pipeline.target().column_names("item").ends_with("missing_columns|id|name|stock"));
  CHECK(pipeline.stage_rows("item", "operation, id, stock") == Lines{"I|1|5", "U|1|4", "D|1|4"});
}

TEST_CASE("every metadata column can be renamed") {
  Pipeline pipeline(each_target());
  deliver_under(pipeline,
                {"OPCOL What", "SCN place", "COMMIT_SCN batch", "CHANGE_SEQ step", "XIDCOL xid",
                 "TIMESTAMP_CHANGE changed_at", "TIMESTAMP_COMMIT committed_at", "MISSING unknowns"});
  CHECK(pipeline.target().column_names("item") ==
        Containing{"what|place|batch|step|xid|changed_at|committed_at|unknowns|old_id"});
  CHECK(pipeline.target().lines("SELECT what FROM item ORDER BY batch, step") == Lines{"I", "U", "D"});
  CHECK(pipeline.csv_rows("item", {"what", "step"}) == Lines{"I|1", "U|2", "D|3"});
}

TEST_CASE("every metadata column but the key can be removed") {
  Pipeline pipeline(each_target());
  deliver_under(pipeline,
                {"OPCOL -", "SCN -", "XIDCOL -", "TIMESTAMP_CHANGE -", "TIMESTAMP_COMMIT -", "MISSING -"});
  CHECK(pipeline.target().column_names("item") ==
        "commit_scn|change_seq|old_id|new_id|old_name|new_name|old_stock|new_stock");
  CHECK(pipeline.stage_rows("item", "old_stock, new_stock") == Lines{"NULL|5", "5|4", "4|NULL"});
  check_refused(pipeline, "CDCAUDIT TABLE item COMMIT_SCN -", {1, {"COMMIT_SCN"}});
  check_refused(pipeline, "CDCAUDIT TABLE item CHANGE_SEQ -", {1, {"CHANGE_SEQ"}});
}

TEST_CASE("a schema's rule holds for its tables, and a table's own rule goes before it") {
  Pipeline pipeline(each_source());
  pipeline.source().execute("CREATE TABLE a (n integer); CREATE TABLE b (n integer)");
  pipeline.adit(R"(
    CDCAUDIT TABLE $schema.b OPCOL own
    PREPARE SCHEMA $schema
    CDCAUDIT SCHEMA $schema OPCOL common
    CDCAUDIT SCHEMA $schema NEWCOL_PREFIX after_)");
  pipeline.source().execute("INSERT INTO a VALUES (1); INSERT INTO b VALUES (2)");
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("a", "common, after_n") == Lines{"I|1"});
  CHECK(pipeline.stage_rows("b", "own, after_n") == Lines{"I|2"});
}

}  // namespace
}  // namespace adit::test
