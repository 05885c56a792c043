// A PostgreSQL backlog is read through SQL in batches, and joins the stream exactly.
#include <fmt/core.h>

#include "tests/end_to_end/loads.hpp"
#include "tests/end_to_end/schema_changes.hpp"
#include "tests/support/postgres_client.hpp"
#include "tests/support/postgres_server.hpp"

namespace adit::test {
namespace {

// Transactions of ten rows and about 5 KB of log each.
void write_backlog(Pipeline& pipeline, int first, int transactions) {
  pipeline.source().execute(fmt::format(R"(DO $$ BEGIN
    FOR batch IN {0} .. {0} + {1} - 1 LOOP
      INSERT INTO item SELECT id, repeat('n', 300), 0 FROM generate_series(batch * 10, batch * 10 + 9) id;
      COMMIT;
    END LOOP; END $$)",
                                        first, transactions));
}

int batches_read(Pipeline& pipeline) {
  int batches = 0;
  for (const auto& line : split_lines(read_file(pipeline.data_dir() / "log" / "mine.log")))
    batches += line == Containing{"reading a batch"} ? 1 : 0;
  return batches;
}

void capture_in_batches(Pipeline& pipeline, const std::string& size) {
  pipeline.adit("SET LOG_LEVEL DEBUG\nSET BACKLOG_BATCH_SIZE " + size);
  capture_item(pipeline);
}

TEST_CASE("batches bring each change once, across a schema change, a load and an open transaction") {
  PostgresServer server;  // Nobody else's log may come between.
  Pipeline pipeline({server, Engine::sqlite});
  capture_in_batches(pipeline, "1MB");
  const auto slow = pipeline.source().connect();
  slow->execute("BEGIN; INSERT INTO item VALUES (-1, 'first written, last committed', 0)");
  write_backlog(pipeline, 0, 100);
  pipeline.source().execute("CREATE TABLE part AS SELECT 1 AS id, ARRAY[2] AS sizes; UPDATE part SET id = 3");
  write_backlog(pipeline, 100, 100);
  slow->execute("COMMIT");
  const std::string end = pipeline.source().line("SELECT pg_current_wal_flush_lsn()");
  pipeline.adit("SYNC");

  CHECK(batches_read(pipeline) >= 3);
  CHECK(pipeline.stage_count("item") == 2001);
  CHECK(pipeline.stage_rows("item", "new_id").back() == "-1");
  CHECK(pipeline.replay() == no_faults);
  CHECK(pipeline.source().line("SELECT confirmed_flush_lsn >= '" + end + "' FROM pg_replication_slots") ==
        "t");

  // A crash sets the slot back, and a kill leaves a batch half read.
  write_backlog(pipeline, 200, 100);
  Command killed = pipeline.command({"SYNC", "MINE"});
  killed.environment = {"ADIT_FAILPOINT=trail_synced:2"};
  CHECK(run(killed) == Refusal{1, {"was killed"}});
  server.crash();
  server.start();
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_count("item") == 3001);
}

TEST_CASE("a stream that falls behind goes over to batches, and back") {
  PostgresServer server;
  Pipeline pipeline({server, Engine::sqlite});
  capture_in_batches(pipeline, "16MB");
  pipeline.adit("SET CSV_DIR ''\nSYNC");
  const auto mine = pipeline.start("MINE");
  pipeline.adit("SYNC MINE");
  const int before = batches_read(pipeline);
  mine->send(SIGSTOP);
  write_backlog(pipeline, 0, 4000);
  pipeline.source().execute("SELECT pg_sleep(2.1)");  // Then those commits count as a backlog.
  mine->send(SIGCONT);
  pipeline.adit("SYNC");
  CHECK(batches_read(pipeline) > before);
  insert_item(pipeline, -1);
  pipeline.adit("SYNC");
  CHECK(pipeline.source().line("SELECT active FROM pg_replication_slots") == "t");
  CHECK(pipeline.target().line("SELECT count(*), count(DISTINCT new_id) FROM public_item") == "40001|40001");
  CHECK(mine->stop() == Success{});
}

TEST_CASE("a backlog is streamed if batches are turned off, or the server refuses them") {
  Pipeline pipeline(postgres_to_sqlite);
  act_as(pipeline, Role::owner);
  capture_in_batches(pipeline, "0KB");
  write_backlog(pipeline, 0, 20);
  pipeline.adit("SYNC\nSET BACKLOG_BATCH_SIZE 2MB");
  CHECK(batches_read(pipeline) == 0);

  write_backlog(pipeline, 20, 100);
  pipeline.source().execute(
      "RESET ROLE; REVOKE ALL ON FUNCTION pg_logical_slot_peek_binary_changes FROM PUBLIC");
  const Outcome outcome = pipeline.try_adit("SYNC");
  CHECK(outcome == Success{});
  CHECK(outcome.err == Containing{"will be streamed"});
  CHECK(pipeline.stage_count("item") == 1200);
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("a backlog of compressed values is streamed after its first batch") {
  PostgresServer server;
  Pipeline pipeline({server, Engine::sqlite});
  capture_in_batches(pipeline, "1MB");
  for (int id = 0; id < 100; ++id)
    pipeline.source().execute(fmt::format("INSERT INTO item VALUES ({}, repeat('n', 100000), 0)", id));
  pipeline.adit("SYNC");
  CHECK(batches_read(pipeline) == 1);
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("text that the server cannot send as UTF-8 is a gap, whose way out works") {
  PostgresServer server;
  Pipeline pipeline({server, Engine::sqlite});
  pipeline.source().execute("CREATE DATABASE raw ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0");
  const auto raw = open_postgres(server.url("raw"));
  raw->execute(create_item);
  pipeline.adit("SET MINE_DATABASE " + server.url("raw") + "\nPREPARE TABLE item");
  raw->execute(R"(INSERT INTO item VALUES (1, 'lamp', 0); INSERT INTO item VALUES (2, E'caf\xe9', 0))");
  CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"0xe9", "RELOAD ALL"}});
  raw->execute(R"(UPDATE item SET name = E'caf\xc3\xa9' WHERE id = 2)");
  pipeline.adit("RELOAD ALL\nSYNC");
  CHECK(pipeline.stage_rows("item", "operation, new_name") == Lines{"T|NULL", "L|lamp", "L|café"});
}

}  // namespace
}  // namespace adit::test
