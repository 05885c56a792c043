// The console as people and programs meet it: the prompt, READ, and the forms of output.
#include "tests/end_to_end/items.hpp"
#include "tests/end_to_end/results.hpp"
#include "tests/support/terminal.hpp"
#include "tests/support/wait.hpp"

namespace adit::test {
namespace {

// A console on a terminal that can move its cursor.
Command at_a_terminal(const Pipeline& pipeline) {
  Command command = pipeline.command();
  command.environment = {"TERM=xterm"};
  return command;
}

TEST_CASE("Tab completes commands, settings and the source's names") {
  Pipeline pipeline(each_source());
  pipeline.source().execute(std::string(create_item) + "; CREATE TABLE \"Größe 1\" (id integer PRIMARY KEY)");
  Terminal terminal(pipeline.command());
  terminal.read_through("adit> ");
  terminal.type("prep\tta\tit\tlo\t\n");
  terminal.read_through(pipeline.schema() + ".item is prepared");
  terminal.type("prepare table grö\t\n");
  terminal.read_through("Größe 1 is prepared");
  terminal.type("set lock\t9s\nlist p\t\t");
  CHECK(terminal.read_through("PROGRESS") == Containing{"PREPARE  "});
  terminal.type("\x15lsit status\n");
  terminal.read_through("did you mean LIST?");
  terminal.type("exit\n");
  CHECK(terminal.wait() == 0);
  CHECK(read_file(pipeline.ddc_file()) == Containing{"PREPARE TABLE item LOAD\n"});
  CHECK(read_file(pipeline.ddc_file()) == Containing{"SET LOCK_WAIT 9s\n"});
}

TEST_CASE("the history outlives the console, and has no password") {
  const Pipeline pipeline(sqlite_to_sqlite);
  Terminal first(pipeline.command());
  first.read_through("adit> ");
  first.type(
      "show lock_wait\nmemory_set MINE_DATABASE 'postgresql://me:open%20sesame@source.invalid/db'\nexit\n");
  CHECK(first.wait() == 0);
  const std::filesystem::path history = pipeline.path("adit/history");
  CHECK(read_file(history) != Containing{"sesame"});
  CHECK(permissions_of(history) == std::filesystem::perms(0600));

  Terminal second(pipeline.command());
  second.read_through("adit> ");
  second.type("\033[A\033[A\033[A\n");
  second.read_through("LOCK_WAIT = 30s");
  second.type("\x12memory\n");
  second.read_through("type the password itself");
}

TEST_CASE("the status bar follows the processes by itself, and keeps what is being typed") {
  Pipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  Terminal terminal(at_a_terminal(pipeline));
  CHECK(terminal.read_through("adit> ") == Containing{"MINE IS stopped"});
  terminal.type("start all\nshow lock");
  terminal.read_through("APPLY IS running");
  pipeline.source().execute(insert_update_delete);
  terminal.read_through("Applied:3/3");
  pipeline.adit("PAUSE APPLY");
  terminal.read_through("APPLY IS paused");
  terminal.type("_wait\n");
  terminal.read_through("LOCK_WAIT = 30s");
}

TEST_CASE("Ctrl-C drops a line, or ends a command, and the prompt goes on") {
  Pipeline pipeline(sqlite_to_sqlite);
  pipeline.adit("SET CSV_FILE_AGE 1h");
  capture_item(pipeline);
  Terminal terminal(pipeline.command());
  terminal.read_through("adit> ");
  terminal.type("unprepare all");
  terminal.read_through("unprepare all");
  terminal.type("\x03");
  terminal.read_through("adit> ");
  terminal.type("start all\n");
  terminal.read_through("APPLY is running");
  terminal.read_through("adit> ");
  insert_item(pipeline, 1);
  pipeline.wait_for_stage_rows("item", 1);
  write_file(pipeline.path("script"), "SHOW LOCK_WAIT\nWAIT\n");
  terminal.type("read script\n");
  terminal.read_through("LOCK_WAIT = 30s");
  terminal.type("\x03");
  CHECK(terminal.read_through("adit> ") == Containing{"ERR-4003"});
  terminal.type("\x04");
  CHECK(terminal.wait() == 0);
  CHECK(pipeline.is_running("MINE"));
}

TEST_CASE("with --json each command gives one document on a line, also when it fails") {
  Pipeline pipeline(sqlite_to_sqlite);
  pipeline.source().execute(create_item);
  const Lines commands = {"PREPARE TABLE item",
                          "SET LOCK_WAIT 5s",
                          "SHOW lock",
                          "SYNC",
                          "LIST PREPARE",
                          "LIST STATUS",
                          "LIST PROGRESS",
                          "LIST TRANSACTIONS",
                          "LIST CONFLICT",
                          "DDL CREATE PRINT item",
                          "HELP",
                          "RELOAD ALL",
                          "SHUTDOWN ALL",
                          "UNPREPARE ALL",
                          "PREPARE TABLE absent"};
  Command script = pipeline.command({"--json"});
  for (const std::string& command : commands) script.input += command + "\n\n# A comment gives none.\n";
  const Outcome outcome = run(script);
  CHECK(outcome == Refusal{1, {"absent"}});
  std::vector<nlohmann::json> results;
  for (const std::string& line : split_lines(outcome.out)) results.push_back(nlohmann::json::parse(line));
  REQUIRE(results.size() == commands.size());
  for (size_t index = 0; index < commands.size(); ++index) {
    CHECK(commands[index].starts_with(results[index].at("command").get<std::string>()));
    CHECK(results[index].at("ok") == (index + 1 < commands.size()));
  }
  CHECK(results[0]["tables"][0]["table"] == "item");
  CHECK(results[2]["settings"]["LOCK_WAIT"] == "5s");
  CHECK(results[9]["sql"].get<std::string>().starts_with("CREATE TABLE"));
  CHECK(results.back()["error"]["number"] == 1005);
  CHECK(nlohmann::json::parse(run(pipeline.command({"--json", "--ddcfil"})).out)["error"]["number"] == 1001);
}

TEST_CASE("--silent leaves results and errors") {
  Pipeline pipeline(sqlite_to_sqlite);
  pipeline.source().execute(create_item);
  Command script = pipeline.command({"--silent"});
  script.input = "PREPARE TABLE item\nSYNC\nSHOW LOCK_WAIT\nSYNK\n";
  const Outcome outcome = run(script);
  CHECK(outcome.out == "LOCK_WAIT = 30s\n");
  CHECK(outcome == Refusal{2, {"SYNK"}});
}

TEST_CASE("READ runs a file as people type it, and files within it, up to a limit") {
  Pipeline pipeline(sqlite_to_sqlite);
  write_file(pipeline.path("my scripts/outer"),
             "\xEF\xBB\xBF  memory_set lock_wait 7s ;\r\n\r\n\tRead inner \r\nshow LOCK");
  write_file(pipeline.path("my scripts/inner"), "show lock_wait\rexit\rSYNK\r");
  CHECK(pipeline.adit("READ 'my scripts/outer'\nSHOW LOCK") ==
        "LOCK_WAIT = 7s\nLOCK_WAIT = 7s\nLOCK_WAIT = 7s\n");

  CHECK(run_or_throw(pipeline.command({"read", "my scripts/inner"})) == "LOCK_WAIT = 30s\n");

  write_file(pipeline.path("my scripts/inner"), "\r\n\r\nSYNK\r\n");
  CHECK(pipeline.try_adit("READ 'my scripts/outer'") ==
        Refusal{2, {"outer, line 3: inner, line 3", "SYNC?"}});
  write_file(pipeline.path("loop"), "READ ./loop");
  CHECK(pipeline.try_adit("READ loop") == Refusal{1, {"reads itself"}});
  for (int depth = 1; depth <= 17; ++depth)
    write_file(pipeline.path(std::to_string(depth)), depth == 17 ? "" : "READ " + std::to_string(depth + 1));
  CHECK(pipeline.try_adit("READ 2") == Success{});
  CHECK(pipeline.try_adit("READ 1") == Refusal{1, {"16 deep"}});
  CHECK(pipeline.try_adit("READ absent") == Refusal{1, {"absent"}});
  CHECK(pipeline.try_adit("READ 'my scripts'") == Refusal{1, {"my scripts"}});
  write_file(pipeline.path("long"), std::string(1 << 20, 'x'));
  CHECK(pipeline.try_adit("READ long") == Refusal{2, {"64 KB"}});
}

TEST_CASE("a password is in no process list, and a file that holds one becomes private") {
  Pipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  const std::string line =
      "MEMORY_SET APPLY2.APPLY_DATABASE postgresql://etl:open-sesame@warehouse.invalid/db\n";
  for (const auto& file : {pipeline.path("script"), pipeline.ddc_file()}) {
    write_file(file, file == pipeline.ddc_file() ? read_file(file) + "# " + line : line);
    std::filesystem::permissions(file, std::filesystem::perms(0644));
    const Outcome outcome = pipeline.try_adit("READ script\nSHOW ALL");
    CHECK(outcome.err == Containing{"now private"});
    CHECK(outcome.describe() != Containing{"sesame"});
    CHECK(permissions_of(file) == std::filesystem::perms(0600));
  }

  Process commented(
      pipeline.command({"START", "APPLY", "# was", "postgresql://etl:open-sesame@warehouse.invalid/db"}));
  wait_until("apply is running", [&] { return pipeline.is_running("APPLY"); });
  const std::string shown =
      read_file("/proc/" + result_of(pipeline, "LIST STATUS")["processes"][1]["pid"].dump() + "/cmdline");
  CHECK(shown == Containing{"etl:***@warehouse"});
  CHECK(shown != Containing{"sesame"});
}

}  // namespace
}  // namespace adit::test
