#include "tests/end_to_end/items.hpp"
#include "tests/support/postgres_server.hpp"

namespace adit::test {
namespace {

TEST_CASE("the first command that changes the configuration creates the DDC file") {
  Pipeline pipeline(sqlite_to_sqlite);
  std::filesystem::remove(pipeline.ddc_file());
  pipeline.adit("SHOW ALL\nHELP");
  CHECK_FALSE(std::filesystem::exists(pipeline.ddc_file()));
  pipeline.adit("SET CSV_DIR = 'my files'");
  CHECK(read_file(pipeline.ddc_file()) == Containing{"'my files'"});
  CHECK(pipeline.adit("SHOW CSV_DIR") == Containing{"my files"});
}

TEST_CASE("saving keeps comments and untouched lines, and replaces a setting in its place") {
  Pipeline pipeline(sqlite_to_sqlite);
  pipeline.source().execute(create_item);
  const std::string head =
      "# The shop.\nset   mine_database sqlite:source.db;  # not the replica\n\n# Files.\n";
  write_file(pipeline.ddc_file(), head + "SET CSV_DIR before # for the auditors\n# The end.\n");
  pipeline.adit("SET CSV_DIR after\nPREPARE TABLE item\nUNPREPARE TABLE item");

  const std::string saved = read_file(pipeline.ddc_file());
  CHECK(saved.substr(0, head.size()) == head);
  CHECK(saved == Containing{"# for the auditors"});
  CHECK(saved.find("after") < saved.find("# The end."));
  CHECK(saved != Containing{"before"});
  CHECK(saved != Containing{"item"});
}

TEST_CASE("repeating commands changes nothing, even in another spelling") {
  Pipeline pipeline(each_source());
  pipeline.source().execute(create_item);
  const std::string script = R"(
    SET CSV_DIR csv
    PREPARE TABLE $schema.item RENAME TO stage.item_changes
    CDCAUDIT TABLE $schema.item DELETE NO)";
  pipeline.adit(script);
  insert_item(pipeline, 1);
  const Lines before = state_of(pipeline);
  pipeline.adit(script);
  pipeline.adit(replace_all(lower_case(script), ".item ", ".ITEM "));
  CHECK(state_of(pipeline) == before);
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"1"});
}

TEST_CASE("a file written by hand works, with a byte-order mark, CRLF, any case and rules before PREPARE") {
  Pipeline pipeline(each_source());
  pipeline.source().execute(create_item);
  const std::string by_hand =
      replace_all("\xEF\xBB\xBFset mine_database = " + quote_text(pipeline.source().url()) +
                      ";\r\n"
                      "\t Set Apply_Database sqlite:target.db  # it's near\r\n"
                      "\r\n"
                      "cdcaudit table $schema.Item opcol Kind;\r\n"
                      "prepare table $schema.ITEM",
                  "$schema", pipeline.schema());
  write_file(pipeline.ddc_file(), by_hand);
  pipeline.adit("SYNC");
  insert_item(pipeline, 1);
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("item", "kind, new_id") == Lines{"I|1"});
  CHECK(read_file(pipeline.ddc_file()) == by_hand);

  pipeline.adit("SET CSV_DIR csv");
  const std::string saved = read_file(pipeline.ddc_file());
  CHECK(saved.starts_with(by_hand + "\r\n"));
  CHECK(replace_all(saved, "\r\n", "") != Containing{"\n"});
}

TEST_CASE("loading a DDC file touches no database") {
  PostgresServer down;
  down.stop();
  Pipeline pipeline(sqlite_to_sqlite);
  write_file(pipeline.ddc_file(), "SET MINE_DATABASE " + down.url("shop") +
                                      "\nSET APPLY_DATABASE sqlite:new.db\nPREPARE TABLE public.item\n");
  CHECK(pipeline.adit("SHOW ALL\nSET CSV_DIR csv") == Containing{"new.db"});
  CHECK_FALSE(std::filesystem::exists(pipeline.path("new.db")));
}

TEST_CASE("relative paths and the default DATA_DIR count from the DDC file's folder") {
  Pipeline pipeline(sqlite_to_sqlite);
  pipeline.source().execute(create_item);
  write_file(
      pipeline.path("conf/shop.ddc"),
      "SET MINE_DATABASE sqlite:../source.db\nSET APPLY_DATABASE sqlite:../target.db\nSET CSV_DIR out\n");
  run_or_throw(pipeline.command({"--ddcfile", "conf/shop.ddc", "PREPARE", "TABLE", "item"}));
  insert_item(pipeline, 1);
  run_or_throw(pipeline.command({"--ddcfile", "conf/shop.ddc", "SYNC"}));

  CHECK(pipeline.stage_count("item") == 1);
  CHECK(std::filesystem::exists(pipeline.path("conf/out/main.item/00000001.csv")));
  CHECK(std::filesystem::exists(pipeline.path("conf/shop.adit/trail")));
  CHECK(read_file(pipeline.ddc_file()) != Containing{"PREPARE"});
}

TEST_CASE("a variable in a value is read when it is used, and saved unexpanded") {
  Pipeline pipeline(sqlite_to_sqlite);
  pipeline.source().execute(create_item);
  Command command = pipeline.command();
  command.input = "SET MINE_DATABASE sqlite:${ADIT_TEST_STEM}.db\nPREPARE TABLE item\n";
  command.environment = {"ADIT_TEST_STEM=source"};
  CHECK(run(command) == Success{});
  CHECK(read_file(pipeline.ddc_file()) == Containing{"sqlite:${ADIT_TEST_STEM}.db"});
  CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"ADIT_TEST_STEM"}});
}

TEST_CASE("a fault in the DDC file is reported with its line, and the file is left alone") {
  Pipeline pipeline(sqlite_to_sqlite);
  const std::string faulty = "# One.\nSET CSV_DIR csv\nPREPAR TABLE item\n";
  write_file(pipeline.ddc_file(), faulty);
  const Outcome outcome = pipeline.try_adit("SET LOCK_WAIT 5s");
  CHECK(outcome == Refusal{2, {"adit.ddc", "3", "PREPAR"}});
  CHECK(read_file(pipeline.ddc_file()) == faulty);
}

}  // namespace
}  // namespace adit::test
