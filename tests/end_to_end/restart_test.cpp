#include <array>

#include "tests/end_to_end/items.hpp"
#include "tests/support/postgres_server.hpp"
#include "tests/support/wait.hpp"
#include "tests/support/workload.hpp"

namespace adit::test {
namespace {

// Every statement is one change to each of two tables, so the stage tables' sizes are known exactly, and are
// equal whenever only whole transactions are visible.
Workload bookkeeping(unsigned seed) {
  return {{"INSERT INTO entry VALUES ($serial, '" + std::string(300, 'e') +
           "'); UPDATE account SET balance = balance + $pick WHERE id = $pick % 3"},
          seed};
}

void capture_books(Pipeline& pipeline) {
  pipeline.source().execute(R"(
    CREATE TABLE account (id integer PRIMARY KEY, balance bigint);
    CREATE TABLE entry (id integer PRIMARY KEY, note text);
    INSERT INTO account VALUES (0, 0), (1, 0), (2, 0))");
  pipeline.adit("SET TRAIL_FILE_SIZE 64KB\nSET CSV_FILE_AGE 1s");
  pipeline.capture();
}

void check_whole_transactions_visible(Pipeline& pipeline) {
  CHECK(pipeline.target().number("SELECT (SELECT count(*) FROM " + pipeline.stage_table("entry") +
                                 ") - (SELECT count(*) FROM " + pipeline.stage_table("account") + ")") == 0);
}

void check_all_arrived_once(Pipeline& pipeline, std::int64_t statements) {
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_count("entry") == statements);
  CHECK(pipeline.stage_count("account") == statements);
  CHECK(pipeline.replay() == no_faults);
}

void wait_for_progress(Pipeline& pipeline) {
  pipeline.wait_for_stage_rows("entry", pipeline.stage_count("entry") + 1);
}

TEST_CASE("mine and apply go on where they were after a stop or a kill, under a running writer") {
  Pipeline pipeline(each_route());
  capture_books(pipeline);
  Writer writer(pipeline.source(), bookkeeping(1));
  const std::array<const char*, 2> names{"MINE", "APPLY"};
  std::array processes{pipeline.start(names[0]), pipeline.start(names[1])};
  for (int round = 0; round < 8; ++round) {
    wait_for_progress(pipeline);
    writer.let_run(3 * round);
    auto& process = processes[round % 2];
    if (round < 2) {
      CHECK(process->stop(SIGTERM) == Success{});
    } else {
      const Outcome outcome = process->stop(SIGKILL);
      INFO(outcome);
      CHECK(outcome.status == 128 + SIGKILL);
    }
    check_whole_transactions_visible(pipeline);
    writer.let_run(10);
    process = pipeline.start(names[round % 2]);
  }
  const std::int64_t statements = writer.stop();
  for (auto& process : processes) process->stop(SIGKILL);
  check_all_arrived_once(pipeline, statements);
}

TEST_CASE("nothing is lost or repeated by a kill at any durability boundary") {
  const std::vector<std::string> failpoints = {
      "trail_written",    "trail_synced", "trail_file_made", "source_confirmed", "csv_synced",
      "csv_checkpointed", "csv_renamed",  "csv_renamed:2",   "apply_written",    "apply_committed"};
  Pipeline pipeline(each_route());
  capture_books(pipeline);
  Workload workload = bookkeeping(2);
  for (const auto& failpoint : failpoints) {
    CAPTURE(failpoint);
    workload.run(pipeline.source(), 80);
    Command sync = pipeline.command({"SYNC"});
    sync.environment = {"ADIT_FAILPOINT=" + failpoint};
    CHECK(run(sync) == Refusal{1, {"was killed"}});
    check_all_arrived_once(pipeline, workload.committed());
  }
}

TEST_CASE("mine and apply connect again after the server crashes") {
  PostgresServer server;
  Pipeline pipeline({server, server});
  capture_books(pipeline);
  Workload workload = bookkeeping(3);
  const auto mine = pipeline.start("MINE");
  const auto apply = pipeline.start("APPLY");
  for (int round = 0; round < 2; ++round) {
    workload.run(pipeline.source(), 20);
    pipeline.wait_for_stage_rows("entry", workload.committed());
    workload.run(pipeline.source(), 20);
    server.crash();
    server.start();
  }
  workload.run(pipeline.source(), 20);
  pipeline.wait_for_stage_rows("entry", workload.committed());
  CHECK(mine->stop() == Success{});
  CHECK(apply->stop() == Success{});
  check_all_arrived_once(pipeline, workload.committed());
}

TEST_CASE("a second mine or apply is refused, and the first goes on") {
  Pipeline pipeline(each_route());
  capture_item(pipeline);
  const auto mine = pipeline.start("MINE");
  const auto apply = pipeline.start("APPLY");
  CHECK(pipeline.try_adit("START MINE") == Refusal{1, {"mine", "running"}});
  CHECK(pipeline.try_adit("START APPLY") == Refusal{1, {"apply", "running"}});
  insert_item(pipeline, 1);
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"1"});
  CHECK(pipeline.csv_rows("item", {"new_id"}) == Lines{"1"});
  CHECK(mine->stop() == Success{});
  CHECK(apply->stop(SIGINT) == Success{});
}

TEST_CASE("an apply started from a copy of DATA_DIR repeats nothing") {
  Pipeline pipeline(each_target());
  capture_item(pipeline);
  insert_item(pipeline, 1);
  pipeline.adit("SYNC");
  insert_item(pipeline, 2);
  pipeline.adit("SYNC MINE");
  replace_with_copy(pipeline.data_dir(), pipeline.path("copy.adit"));
  replace_with_copy(pipeline.ddc_file(), pipeline.path("copy.ddc"));

  Process original(pipeline.command({"SYNC", "APPLY"}));
  Process copy(pipeline.command({"--ddcfile", "copy.ddc", "SYNC", "APPLY"}));
  original.wait();
  copy.wait();
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"1", "2"});
}

TEST_CASE("--daemon returns once the processes are up, and SHUTDOWN once they are down") {
  Pipeline pipeline(each_source());
  capture_item(pipeline);
  CHECK(pipeline.adit("LIST STATUS") == Containing{"MINE IS stopped"});
  run_or_throw(pipeline.command({"--daemon", "START", "ALL"}));
  CHECK(pipeline.is_running("MINE"));
  CHECK(pipeline.is_running("APPLY"));
  insert_item(pipeline, 1);
  pipeline.wait_for_stage_rows("item", 1);

  pipeline.adit("SHUTDOWN APPLY");
  CHECK(pipeline.is_running("MINE"));
  CHECK(pipeline.adit("LIST STATUS") == Containing{"APPLY IS stopped"});
  pipeline.adit("SHUTDOWN ALL");
  CHECK(pipeline.adit("LIST STATUS") == Containing{"MINE IS stopped"});
}

TEST_CASE("--daemon reports a process that cannot start") {
  Pipeline pipeline({Engine::sqlite, Engine::sqlite});
  pipeline.adit("PREPARE OFFLINE TABLE absent");
  CHECK(run(pipeline.command({"--daemon", "START", "MINE"})) == Refusal{1, {"absent"}});
  CHECK_FALSE(pipeline.is_running("MINE"));
}

TEST_CASE("START ALL in the foreground runs both until it is signalled") {
  Pipeline pipeline({Engine::sqlite, Engine::sqlite});
  capture_item(pipeline);
  Process both(pipeline.command({"START", "ALL"}));
  insert_item(pipeline, 1);
  pipeline.wait_for_stage_rows("item", 1);
  CHECK(both.stop() == Success{});
  CHECK_FALSE(pipeline.is_running("MINE"));
  CHECK_FALSE(pipeline.is_running("APPLY"));
}

}  // namespace
}  // namespace adit::test
