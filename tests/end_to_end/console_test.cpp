#include "tests/end_to_end/items.hpp"
#include "tests/support/terminal.hpp"

namespace adit::test {
namespace {

TEST_CASE("--help and --version answer on standard output") {
  const Pipeline pipeline(sqlite_to_sqlite);
  CHECK(run_or_throw(pipeline.command({"--help"})) == Containing{"--ddcfile"});
  CHECK(lower_case(run_or_throw(pipeline.command({"--version"}))).starts_with("adit "));
}

TEST_CASE("an unknown option is a usage error") {
  const Pipeline pipeline(sqlite_to_sqlite);
  CHECK(run(pipeline.command({"--ddcfil", "other.ddc", "SYNC"})) == Refusal{2, {"--ddcfil"}});
}

TEST_CASE("HELP lists the commands, and explains each") {
  const Pipeline pipeline(sqlite_to_sqlite);
  const std::string overview = pipeline.adit("HELP");
  for (const std::string command :
       {"SET", "SHOW", "PREPARE", "UNPREPARE", "CDCAUDIT", "DDL", "START", "SHUTDOWN", "SYNC", "LIST"}) {
    CHECK(overview == Containing{command});
    CHECK(pipeline.adit("help " + lower_case(command)) == Containing{command});
  }
  CHECK(pipeline.adit("HELP CDCAUDIT") == Containing{"OLDCOL_PREFIX"});
}

TEST_CASE("SHOW prints all settings, or those that a word matches") {
  const Pipeline pipeline(sqlite_to_sqlite);
  const std::string all = pipeline.adit("SHOW ALL");
  for (const char* name : {"MINE_DATABASE", "APPLY_DATABASE", "DATA_DIR", "CSV_DIR", "TRAIL_FILE_SIZE"}) {
    CHECK(all == Containing{name});
  }
  const std::string some = pipeline.adit("SHOW database");
  CHECK(some == Containing{"source.db"});
  CHECK(some == Containing{"target.db"});
  CHECK(some != Containing{"CSV_DIR"});
}

TEST_CASE("trailing words are one command, whether the shell splits them or not") {
  const Pipeline pipeline(sqlite_to_sqlite);
  run_or_throw(pipeline.command({"set", "csv_dir", "split"}));
  CHECK(run_or_throw(pipeline.command({"SHOW CSV_DIR;"})) == Containing{"split"});
  run_or_throw(pipeline.command({"SET CSV_DIR 'in one # piece'"}));
  CHECK(run_or_throw(pipeline.command({"SHOW", "CSV_DIR"})) == Containing{"in one # piece"});
}

TEST_CASE("a script shows no prompt, and stops at its first error") {
  const Pipeline pipeline(sqlite_to_sqlite);
  const Outcome outcome = pipeline.try_adit("# Begin.\n\nSET CSV_DIR first;\nSYNK\nSET CSV_DIR second");
  CHECK(outcome == Refusal{2, {"SYNK"}});
  CHECK(outcome.out != Containing{"adit>"});
  CHECK(outcome.out != Containing{"ERR-"});
  CHECK(pipeline.adit("SHOW CSV_DIR") == Containing{"first"});
}

TEST_CASE("EXIT ends a script") {
  const Pipeline pipeline(sqlite_to_sqlite);
  CHECK(pipeline.try_adit("EXIT\nSYNK") == Success{});
}

TEST_CASE("the prompt runs commands, outlives an error, and ends at EXIT") {
  Pipeline pipeline(sqlite_to_sqlite);
  pipeline.source().execute(create_item);
  Terminal terminal(pipeline.command());
  terminal.read_through("adit> ");
  terminal.type("SYNK\n");
  CHECK(terminal.read_through("adit> ") == Containing{"ERR-"});
  terminal.type("prepare table item\n");
  CHECK(terminal.read_through("adit> ") == Containing{"SCN"});
  insert_item(pipeline, 1);
  terminal.type("sync\n");
  terminal.read_through("adit> ");
  CHECK(pipeline.stage_count("item") == 1);
  terminal.type("exit\n");
  CHECK(terminal.wait() == 0);
}

TEST_CASE("START at the prompt returns, and its processes outlive the console") {
  Pipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  Terminal terminal(pipeline.command());
  terminal.read_through("adit> ");
  terminal.type("START ALL\n");
  terminal.read_through("adit> ");
  terminal.type("\x04");
  CHECK(terminal.wait() == 0);

  insert_item(pipeline, 1);
  pipeline.wait_for_stage_rows("item", 1);
  CHECK(pipeline.is_running("MINE"));
  CHECK(pipeline.is_running("APPLY"));
}

}  // namespace
}  // namespace adit::test
