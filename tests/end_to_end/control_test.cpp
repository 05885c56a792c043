// Watching and steering processes that are running.
#include <fmt/core.h>

#include "tests/end_to_end/items.hpp"
#include "tests/end_to_end/results.hpp"
#include "tests/support/wait.hpp"
#include "tests/support/workload.hpp"

namespace adit::test {
namespace {

void start_daemons(const Pipeline& pipeline) {
  pipeline.adit("SET CSV_FILE_AGE 10ms");
  run_or_throw(pipeline.command({"--daemon", "START ALL"}));
}

// One field of each process, such as "running|paused".
std::string of_processes(const Pipeline& pipeline, const char* field) {
  std::string text;
  const nlohmann::json status = result_of(pipeline, "LIST STATUS");
  for (const nlohmann::json& process : status.at("processes"))
    text += (text.empty() ? "" : "|") + replace_all(process.at(field).dump(), "\"", "");
  return text;
}

// The changes of the first table that are mined, applied and in conflict, such as "3|2|0".
std::string counts_of_item(const Pipeline& pipeline, const char* span = "total") {
  const nlohmann::json table = result_of(pipeline, "LIST PROGRESS").at("tables").at(0);
  return fmt::format("{}|{}|{}", table.at("mined").at(span).dump(), table.at("applied").at(span).dump(),
                     table.at("conflicts").at(span).dump());
}

TEST_CASE("pauses and changes of settings under a running writer lose and repeat nothing") {
  Pipeline pipeline(each_source(Engine::postgres));
  capture_item(pipeline);
  start_daemons(pipeline);
  const std::string pids = of_processes(pipeline, "pid");
  Writer writer(pipeline.source(), Workload({"INSERT INTO item VALUES ($serial, 'lamp', $pick)"}, 1));
  for (const char* command : {"PAUSE MINE", "PAUSE APPLY", "RESUME MINE", "SET TRAIL_FILE_SIZE 64KB",
                              "RESUME APPLY", "MEMORY_SET CSV_FILE_SIZE 1MB", "PAUSE ALL\nRESUME ALL"}) {
    writer.let_run(5);
    pipeline.adit(command);
  }
  const std::int64_t rows = writer.stop();
  pipeline.adit("WAIT");
  CHECK(pipeline.stage_count("item") == rows);
  CHECK(pipeline.replay() == no_faults);
  CHECK(counts_of_item(pipeline, "this_run") == fmt::format("{0}|{0}|0", rows));
  CHECK(of_processes(pipeline, "pid") == pids);
}

TEST_CASE("a paused process holds no connection, and SYNC and WAIT name it rather than hang") {
  Pipeline pipeline({Engine::postgres, Engine::postgres});
  capture_item(pipeline);
  CHECK(pipeline.try_adit("PAUSE MINE") == Refusal{1, {"MINE is not running"}});
  CHECK(pipeline.try_adit("WAIT") == Refusal{1, {"MINE is not running"}});
  start_daemons(pipeline);
  for (const std::string process : {"MINE", "APPLY"}) {
    CHECK(pipeline.adit(fmt::format("PAUSE {0}\nPAUSE {0}", process)) == Containing{"already paused"});
    CHECK(of_processes(pipeline, "state") == (process == "MINE" ? "paused|running" : "running|paused"));
    Database& database = process == "MINE" ? pipeline.source() : pipeline.target();
    CHECK(eventually([&] {
      return database.number(
                 "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND "
                 "backend_type IN ('client backend', 'walsender')") == 1;
    }));
    insert_item(pipeline, static_cast<int>(process.size()));
    for (const char* command : {"SYNC", "WAIT", "WAIT 600"})
      CHECK(pipeline.try_adit(command) == Refusal{1, {process + " is paused", "RESUME " + process}});
    pipeline.adit("RESUME " + process + "\nWAIT");
  }
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"4", "5"});
  pipeline.adit("PAUSE ALL\nSHUTDOWN ALL");
  CHECK(of_processes(pipeline, "state") == "stopped|stopped");
}

TEST_CASE("WAIT exits 3 when its time is up, and LIST shows what is held up") {
  Pipeline pipeline({Engine::postgres, Engine::postgres});
  capture_item(pipeline);
  start_daemons(pipeline);
  pipeline.adit("WAIT");
  pipeline.target().execute("BEGIN; LOCK TABLE " + pipeline.stage_table("item"));
  pipeline.source().execute(std::string("BEGIN;") + insert_update_delete);
  const std::string xid = pipeline.source().line("SELECT pg_current_xact_id()");
  CHECK(pipeline.adit("LIST TRANSACTIONS") == Containing{xid + " is open on the source"});
  pipeline.source().execute("COMMIT");
  pipeline.adit("SYNC MINE");
  CHECK(pipeline.try_adit("WAIT 1") == Refusal{3, {"ERR-5002", "APPLY"}});
  CHECK(pipeline.adit("LIST TRANSACTIONS") == Containing{xid + " waits for APPLY"});
  CHECK(result_of(pipeline, "LIST TRANSACTIONS")["waiting"][0]["tables"][0]["changes"] == 3);
  CHECK(result_of(pipeline, "LIST STATUS")["processes"][1]["lag_seconds"] >= 1);
  CHECK(counts_of_item(pipeline) == "3|0|0");

  pipeline.target().execute("COMMIT");
  pipeline.adit("WAIT 600");
  CHECK(result_of(pipeline, "LIST TRANSACTIONS")["waiting"].empty());
  CHECK(result_of(pipeline, "LIST STATUS")["processes"][1]["lag_seconds"] == 0);
  CHECK(pipeline.adit("LIST PROGRESS") == Containing{"public.item:  100%  Mine:3/3"});
  for (const char* wrong : {"WAIT soon", "WAIT -1", "WAIT 1.5", "WAIT 99999999999"})
    CHECK(pipeline.try_adit(wrong) == Refusal{2, {"seconds"}});
}

TEST_CASE("the counts are exact right after a kill at any durability boundary") {
  Pipeline pipeline(each_source());
  capture_item(pipeline);
  pipeline.adit("SYNC");
  int rows = 0;
  for (const std::string failpoint : {"trail_written", "trail_synced", "apply_written", "apply_committed"}) {
    CAPTURE(failpoint);
    const bool mines = failpoint.starts_with("trail");
    // Past the commits that a process makes as it starts.
    const auto process = pipeline.start(mines ? "MINE" : "APPLY", {"ADIT_FAILPOINT=" + failpoint + ":3"});
    while (process->running()) {
      insert_item(pipeline, ++rows);
      if (!mines) pipeline.adit("SYNC MINE");
    }
    const std::string counted = counts_of_item(pipeline);
    if (mines) {
      // This mine shows apply what the trail has, and dies before it adds to that.
      insert_item(pipeline, ++rows);
      pipeline.start("MINE", {"ADIT_FAILPOINT=trail_file_made"})->wait();
      pipeline.adit("SYNC APPLY");
      CHECK(counted.starts_with(fmt::format("{}|", pipeline.stage_count("item"))));
    } else {
      CHECK(counted == fmt::format("{}|{}|0", rows, pipeline.stage_count("item")));
    }
    pipeline.adit("SYNC");
    CHECK(counts_of_item(pipeline) == fmt::format("{0}|{0}|0", rows));
  }
  insert_item(pipeline, ++rows);
  pipeline.adit("SYNC");
  CHECK(counts_of_item(pipeline, "this_run") == "1|1|0");
}

TEST_CASE("the counts take in loads, also killed ones, and each conflict once") {
  Pipeline pipeline(each_source());
  pipeline.source().execute(create_item);
  pipeline.source().execute("INSERT INTO item VALUES (1, 'a', 0), (2, 'b', 0)");
  pipeline.adit("PREPARE TABLE item LOAD");
  for (const std::string failpoint : {"load_written", "load_closed"})
    pipeline.start("MINE", {"ADIT_FAILPOINT=" + failpoint})->wait();
  pipeline.adit("SYNC\nRELOAD TABLE item\nSYNC");
  CHECK(counts_of_item(pipeline) == fmt::format("{0}|{0}|0", pipeline.stage_count("item")));

  const std::int64_t staged = pipeline.stage_count("item");
  pipeline.target().execute("CREATE TRIGGER never BEFORE INSERT ON " + pipeline.stage_table("item") +
                            " BEGIN SELECT RAISE(ABORT, 'never'); END");
  insert_item(pipeline, 3);
  for (int round = 0; round < 2; ++round) CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"ERR-2008"}});
  CHECK(counts_of_item(pipeline) == fmt::format("{}|{}|1", staged + 1, staged));
  CHECK(pipeline.adit("LIST STATUS") == Containing{"It ended with ERR-2008"});
}

TEST_CASE("a target and a CSV folder are added, moved and removed while the pipeline runs") {
  Pipeline pipeline(sqlite_to_sqlite);
  Pipeline second({Engine::sqlite, Engine::postgres});
  pipeline.adit("SET CSV_DIR ''\nSET CSV_FILE_AGE 10ms");
  capture_item(pipeline);
  std::optional<Process> foreground;
  SUBCASE("in the background") {
    start_daemons(pipeline);
  }
  SUBCASE("in the foreground") {
    foreground.emplace(pipeline.command({"START ALL"}));
  }
  insert_item(pipeline, 1);
  pipeline.wait_for_stage_rows("item", 1);
  const std::string pids = of_processes(pipeline, "pid");

  check_refused(pipeline, "SET APPLY2.APPLY_DATABASE sqlite:no/such/folder.db", {1, {"stays as it was"}});
  pipeline.adit("SET APPLY2.APPLY_DATABASE " + quote_text(second.target().url()) + "\nSET CSV_DIR csv\nWAIT");
  CHECK(of_processes(pipeline, "state") == "running|running|running");
  CHECK(second.target().line("SELECT new_id FROM item") == "1");
  CHECK(pipeline.csv_rows("item", {"new_id"}) == Lines{"1"});

  pipeline.adit("PAUSE APPLY2\nSET CSV_DIR moved\nSET APPLY_DATABASE sqlite:moved.db");
  CHECK(of_processes(pipeline, "state") == "running|running|paused");
  insert_item(pipeline, 2);
  CHECK(pipeline.try_adit("WAIT") == Refusal{1, {"APPLY2 is paused"}});
  CHECK(pipeline.try_adit("SET APPLY2.APPLY_DATABASE ''\nWAIT").err == Containing{"kept for APPLY2"});
  CHECK(std::filesystem::exists(pipeline.path("moved/main.item/00000002.csv")));
  CHECK(pipeline.stage_count("item") == 1);
  CHECK(pipeline.adit("LIST STATUS") != Containing{"APPLY2"});
  CHECK(pipeline.try_adit("PAUSE APPLY2") == Refusal{1, {"no process APPLY2"}});
  CHECK(of_processes(pipeline, "pid") == pids);
}

TEST_CASE("a value that a running process cannot work with is taken back") {
  Pipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  start_daemons(pipeline);
  const std::string pids = of_processes(pipeline, "pid");
  check_refused(pipeline, "SET CSV_DIR source.db/csv", {1, {"MINE", "stays as it was"}});
  check_refused(pipeline, "SET MINE_DATABASE sqlite:target.db", {1, {"stays as it was"}});
  check_refused(pipeline, "SET APPLY_DATABASE sqlite:no/such/folder.db", {1, {"APPLY", "stays as it was"}});
  check_refused(pipeline, "SET DATA_DIR elsewhere", {1, {"SHUTDOWN ALL"}});
  Command with_variable = pipeline.command({"SET CSV_DIR ${ADIT_TEST_FOLDER}"});
  with_variable.environment = {"ADIT_TEST_FOLDER=other"};
  CHECK(run(with_variable) == Refusal{1, {"ADIT_TEST_FOLDER", "stays as it was"}});
  // A DDC file that shares DATA_DIR by mistake has no say over the processes there.
  write_file(pipeline.path("other.ddc"), read_file(pipeline.ddc_file()) + "SET DATA_DIR adit.adit\n");
  run_or_throw(pipeline.command({"--ddcfile", "other.ddc", "SET APPLY_DATABASE ''"}));
  insert_item(pipeline, 1);
  pipeline.adit("WAIT");
  CHECK(pipeline.replay() == no_faults);
  CHECK(of_processes(pipeline, "pid") == pids);
}

TEST_CASE("settings edited by hand reach the processes, and a faulty file harms none") {
  Pipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  start_daemons(pipeline);
  const std::string sound = read_file(pipeline.ddc_file());
  const auto mine_log = [&] { return read_file(pipeline.data_dir() / "log/mine.log"); };

  write_file(pipeline.ddc_file(), sound + "SET CSV_DI\n");
  CHECK(eventually([&] { return mine_log() == Containing{"keeping the earlier settings"}; }));
  insert_item(pipeline, 1);
  pipeline.wait_for_stage_rows("item", 1);

  write_file(pipeline.ddc_file(), sound + "SET CSV_DIR source.db/csv\n");
  CHECK(eventually([&] { return of_processes(pipeline, "state") == "stalled|running"; }));
  insert_item(pipeline, 2);
  CHECK(pipeline.try_adit("WAIT") == Refusal{1, {"MINE cannot work", "source.db"}});
  write_file(pipeline.ddc_file(), sound);
  pipeline.adit("WAIT");
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("the log's level changes live, for one process or all, and its files rotate") {
  Pipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  start_daemons(pipeline);
  const std::filesystem::path logs = pipeline.data_dir() / "log";
  const std::string saved = read_file(pipeline.ddc_file());
  pipeline.adit("MEMORY_SET MINE.LOG_LEVEL debug\nMEMORY_SET APPLY.LOG_LEVEL error\nPAUSE ALL\nRESUME ALL");
  CHECK(eventually([&] { return read_file(logs / "mine.log") == Containing{"debug: at commit SCN"}; }));
  CHECK(read_file(logs / "apply.log") != Containing{"paused"});
  CHECK(read_file(pipeline.ddc_file()) == saved);
  CHECK(pipeline.adit("SHOW LOG_LEVEL") == "LOG_LEVEL = INFO\n");

  pipeline.adit("SET APPLY.LOG_LEVEL ''\nSET LOG_FILE_SIZE 1KB\nSET LOG_FILE_COUNT 2");
  for (int round = 0; round < 16; ++round) pipeline.adit("PAUSE APPLY\nRESUME APPLY");
  CHECK(read_file(logs / "apply.1.log") == Containing{"paused"});
  CHECK(std::filesystem::file_size(logs / "apply.log") <= 1024);
  CHECK_FALSE(std::filesystem::exists(logs / "apply.2.log"));
}

TEST_CASE("the control socket is its owner's alone, and works in a deep DATA_DIR and after a kill") {
  Pipeline pipeline(sqlite_to_sqlite);
  const std::string deep = std::string(100, 'd') + "/" + std::string(100, 'e');
  pipeline.adit("SET DATA_DIR " + deep);
  capture_item(pipeline);
  pipeline.start("MINE")->stop(SIGKILL);
  const auto mine = pipeline.start("MINE");
  pipeline.adit("PAUSE MINE");
  CHECK(of_processes(pipeline, "state") == "paused|stopped");
  const std::filesystem::path socket = pipeline.path(deep) / "run/MINE.sock";
  CHECK(std::filesystem::is_socket(socket));
  CHECK(permissions_of(socket) == std::filesystem::perms(0600));
  CHECK(mine->stop() == Success{});
  CHECK_FALSE(std::filesystem::exists(socket));
}

}  // namespace
}  // namespace adit::test
