#include "tests/end_to_end/items.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/postgres_server.hpp"

namespace adit::test {
namespace {

TEST_CASE("a typo is a syntax error that names the word") {
  Pipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  check_refused(pipeline, "PREPAER TABLE item", {2, {"PREPAER", "PREPARE"}});
  check_refused(pipeline, "PREPARE TABEL item", {2, {"TABEL"}});
  check_refused(pipeline, "PREPARE TABLE", {2, {}});
  check_refused(pipeline, "PREPARE TABLE item RENAME TO", {2, {}});
  check_refused(pipeline, "PREPARE TABLE item surplus", {2, {"surplus"}});
  check_refused(pipeline, "PREPARE TABLE \"item", {2, {"quote"}});
  check_refused(pipeline, "CDCAUDIT TABLE item INSERT MAYBE", {2, {"MAYBE", "YES"}});
  check_refused(pipeline, "CDCAUDIT TABLE item OPCOLL op", {2, {"OPCOLL"}});
  check_refused(pipeline, "DDL CREATE SHOW ALL", {2, {"SHOW", "PRINT"}});
  check_refused(pipeline, "SET MINE_DATABSE sqlite:other.db", {2, {"MINE_DATABSE", "MINE_DATABASE"}});
}

TEST_CASE("an unknown table or schema is refused") {
  Pipeline pipeline(each_source());
  pipeline.source().execute(create_item);
  pipeline.source().execute("CREATE VIEW shelf AS SELECT * FROM item");
  check_refused(pipeline, "PREPARE TABLE $schema.itme", {1, {"itme"}});
  check_refused(pipeline, "PREPARE TABLE nowhere.item", {1, {"nowhere"}});
  check_refused(pipeline, "PREPARE SCHEMA nowhere", {1, {"nowhere"}});
  check_refused(pipeline, "PREPARE TABLE $schema.shelf", {1, {"shelf"}});
  check_refused(pipeline, "DDL CREATE PRINT $schema.itme", {1, {"itme"}});
}

TEST_CASE("a bad URL or other bad value is refused") {
  Pipeline pipeline(sqlite_to_sqlite);
  check_refused(pipeline, "SET TRAIL_FILE_SIZE plenty", {1, {"plenty"}});
  check_refused(pipeline, "SET MINE_DATABASE source.db", {1, {"sqlite:"}});
  check_refused(pipeline, "SET MINE_DATABASE sqlite:", {1, {}});
  check_refused(pipeline, "SET APPLY_DATABASE postgress://127.0.0.1/shop", {1, {"postgresql://"}});
}

TEST_CASE("output that cannot be written is an error, and an error that cannot be written keeps its status") {
  Pipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  const auto in_shell = [&](const std::string& rest) {
    return run({.words = {"/bin/sh", "-c", "\"$0\" " + rest, adit_program()}, .folder = pipeline.path("")});
  };
  for (const char* command : {"DDL CREATE PRINT ALL", "--json LIST STATUS", "HELP MARKDOWN"})
    CHECK(in_shell(std::string(command) + " >/dev/full") == Refusal{1, {"standard output", "free space"}});
  CHECK(in_shell("PREPAER 2>/dev/full").status == 2);

  CHECK(in_shell("SET CSV_DIR 'my files'") == Success{});
  CHECK(read_file(pipeline.ddc_file()) == Containing{"SET CSV_DIR 'my files'"});
  CHECK(in_shell("SET CSV_DIR \"'our files'\"") == Success{});
  CHECK(read_file(pipeline.ddc_file()) == Containing{"SET CSV_DIR 'our files'"});
}

TEST_CASE("a source file that is missing or is no database is refused, and not created or overwritten") {
  Pipeline pipeline(sqlite_to_sqlite);
  pipeline.adit("SET MINE_DATABASE sqlite:other.db");
  check_refused(pipeline, "PREPARE TABLE item", {1, {"other.db"}});
  CHECK_FALSE(std::filesystem::exists(pipeline.path("other.db")));

  const std::string text(2000, 'x');
  write_file(pipeline.path("other.db"), text);
  check_refused(pipeline, "PREPARE TABLE item", {1, {"other.db"}});
  CHECK(read_file(pipeline.path("other.db")) == text);
}

TEST_CASE("without a source, commands that need one say how to set it") {
  Pipeline pipeline(sqlite_to_sqlite);
  write_file(pipeline.ddc_file(), "");
  for (const char* command : {"PREPARE TABLE item", "SYNC", "START MINE"}) {
    check_refused(pipeline, command, {1, {"MINE_DATABASE"}});
  }
}

TEST_CASE("a server that is down is an error that keeps the password to itself") {
  PostgresServer down;
  down.stop();
  const std::string url = down.url("shop", "someone:open-sesame");
  Pipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  insert_item(pipeline, 1);

  pipeline.adit("SYNC MINE\nSET APPLY_DATABASE " + url);
  for (const char* command : {"START APPLY", "SYNC", "DDL CREATE RUN ALL"}) {
    check_refused(pipeline, command, {1, {"127.0.0.1"}});
  }
  CHECK(pipeline.try_adit("SYNC").describe() != Containing{"open-sesame"});

  Pipeline other(sqlite_to_sqlite);
  other.adit("SET MINE_DATABASE " + url + "\nPREPARE OFFLINE TABLE public.item");
  for (const char* command : {"PREPARE TABLE public.other", "START MINE", "SYNC"}) {
    check_refused(other, command, {1, {"127.0.0.1"}});
  }
  CHECK(other.try_adit("SYNC").describe() != Containing{"open-sesame"});
}

TEST_CASE("a stage table that would be the source table itself is refused, however the URL is spelled") {
  Pipeline pipeline(each_source());
  pipeline.source().execute(create_item);
  const bool is_sqlite = pipeline.source().engine() == Engine::sqlite;
  pipeline.adit("SET APPLY_DATABASE " +
                (is_sqlite ? "sqlite:./source.db" : pipeline.source().url() + "?application_name=twin"));
  check_refused(pipeline, "PREPARE TABLE $schema.item", {1, {"item", "RENAME TO"}});
  check_refused(pipeline, "PREPARE SCHEMA $schema", {1, {"item", "RENAME TO"}});
}

TEST_CASE("apply never writes into a table that is not a stage table") {
  Pipeline pipeline(each_target());
  capture_item(pipeline);
  pipeline.target().execute(create_item);
  insert_item(pipeline, 1);
  CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"item"}});
  CHECK(pipeline.target().column_names("item") == "id|name|stock");
  CHECK(pipeline.target().number("SELECT count(*) FROM item") == 0);
}

TEST_CASE("both images without distinct prefixes are refused") {
  Pipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  check_refused(pipeline, "CDCAUDIT TABLE item OLDCOL_PREFIX new_", {1, {"prefix"}});
  pipeline.adit("CDCAUDIT TABLE item OLDCOL_PREFIX -");
  check_refused(pipeline, "CDCAUDIT TABLE item NEWCOL_PREFIX ''", {1, {"prefix"}});
  pipeline.adit("CDCAUDIT TABLE item UPDATE NEW\nCDCAUDIT TABLE item NEWCOL_PREFIX -");
  check_refused(pipeline, "CDCAUDIT TABLE item UPDATE YES", {1, {"prefix"}});
}

}  // namespace
}  // namespace adit::test
