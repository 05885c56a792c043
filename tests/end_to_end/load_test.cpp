// Loads join the stream exactly, whatever is written meanwhile and wherever they are killed.
#include <fmt/core.h>

#include "tests/end_to_end/items.hpp"
#include "tests/end_to_end/loads.hpp"
#include "tests/support/terminal.hpp"
#include "tests/support/wait.hpp"
#include "tests/support/workload.hpp"

namespace adit::test {
namespace {

constexpr int first_rows = 600;

void create_filled(Pipeline& pipeline, const std::string& table, int rows = first_rows) {
  pipeline.source().execute(fmt::format(R"(
    CREATE TABLE {0} (id integer PRIMARY KEY, name text, stock integer);
    WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < {1})
    INSERT INTO {0} SELECT id, 'lamp ' || id, nullif(id % 7, 0) FROM n)",
                                        table, rows));
}

Workload churn(const std::vector<std::string>& tables, unsigned seed) {
  std::vector<std::string> statements;
  for (const auto& table : tables) {
    statements.push_back("INSERT INTO " + table + " VALUES ($serial, 'new', $pick)");
    statements.push_back("UPDATE " + table + " SET stock = $pick WHERE id = $pick % 600");
    statements.push_back("DELETE FROM " + table + " WHERE id = $pick % 600");
  }
  return {statements, seed};
}

// Leaves a change after whatever went before, so that the phases do not depend on the writer's luck.
void change_and_sync(Pipeline& pipeline, const std::string& table) {
  pipeline.source().execute("INSERT INTO " + table + " SELECT min(id) - 1000, 'marker', 0 FROM " + table);
  pipeline.adit("SYNC");
}

void sync_until_killed_at(Pipeline& pipeline, const std::string& failpoint) {
  Command sync = pipeline.command({"SYNC"});
  sync.environment = {"ADIT_FAILPOINT=" + failpoint};
  CHECK(run(sync) == Refusal{1, {"was killed"}});
}

TEST_CASE("a load and a reload join the stream exactly under a running writer") {
  Pipeline pipeline(each_route());
  const ReplayFromEmpty replay(pipeline);
  create_filled(pipeline, "item");
  create_filled(pipeline, "part");
  Writer writer(pipeline.source(), churn({"item", "part"}, 1));
  pipeline.adit("PREPARE SCHEMA $schema LOAD");
  writer.let_run(10);
  pipeline.adit("SYNC");
  change_and_sync(pipeline, "item");
  pipeline.adit("RELOAD TABLE item\nSYNC");
  writer.let_run(10);
  writer.stop();
  change_and_sync(pipeline, "part");
  change_and_sync(pipeline, "item");

  CHECK(replay.faults() == no_faults);
  CHECK(phases_of(pipeline, "item") == "LcTLc");
  CHECK(phases_of(pipeline, "part") == "Lc");
}

TEST_CASE("a table is added with LOAD to a running pipeline, and reloaded there") {
  Pipeline pipeline(each_route());
  const ReplayFromEmpty replay(pipeline);
  pipeline.source().execute(create_item);
  create_filled(pipeline, "part");
  pipeline.adit("SET CSV_FILE_AGE 50ms\nPREPARE TABLE item");
  const auto mine = pipeline.start("MINE");
  const auto apply = pipeline.start("APPLY");
  Writer writer(pipeline.source(), churn({"item", "part"}, 2));
  writer.let_run(10);
  pipeline.adit("PREPARE TABLE part LOAD\nSYNC");
  change_and_sync(pipeline, "part");
  pipeline.adit("RELOAD TABLE part\nSYNC");
  writer.stop();
  change_and_sync(pipeline, "part");

  CHECK(replay.faults() == no_faults);
  CHECK(phases_of(pipeline, "item") == "c");
  CHECK(phases_of(pipeline, "part") == "LcTLc");
  CHECK(mine->stop() == Success{});
  CHECK(apply->stop() == Success{});
}

TEST_CASE("a load has one commit SCN of its own, and happens once however often it is prepared") {
  Pipeline pipeline(each_source());
  create_filled(pipeline, "item");
  create_filled(pipeline, "part");
  pipeline.adit("PREPARE SCHEMA $schema LOAD");
  CHECK(prepare_line(pipeline, "item") == Containing{"waiting for its load"});
  pipeline.adit("SYNC\nPREPARE SCHEMA $schema LOAD\nSYNC");
  CHECK(prepare_line(pipeline, "item") != Containing{"load"});
  CHECK(pipeline.target().line(fmt::format(
            "SELECT count(*), count(DISTINCT commit_scn) FROM (SELECT * FROM {} UNION ALL SELECT * FROM {})",
            pipeline.stage_table("item"), pipeline.stage_table("part"))) == "1200|2");
}

TEST_CASE("reloading a table that has become empty gives a T row alone") {
  Pipeline pipeline(each_source());
  pipeline.source().execute(create_item);
  pipeline.adit("PREPARE TABLE item LOAD\nSYNC");
  CHECK(pipeline.stage_rows("item", "operation") == Lines{});
  pipeline.adit("RELOAD TABLE item\nSYNC");
  CHECK(pipeline.stage_rows("item", "operation") == Lines{"T"});
}

TEST_CASE("a killed load is taken again") {
  Pipeline pipeline(each_source());
  const ReplayFromEmpty replay(pipeline);
  Workload workload = churn({"item"}, 3);
  pipeline.source().execute(create_item);
  pipeline.adit("PREPARE TABLE item");
  for (const std::string failpoint : {"load_begun", "load_written", "load_closed"}) {
    CAPTURE(failpoint);
    // Large enough to be written in several pieces.
    create_filled(pipeline, failpoint, 800);
    pipeline.source().execute("UPDATE " + failpoint + " SET name = '" + std::string(500, 'n') + "'");
    for (const auto& command : {"PREPARE TABLE " + failpoint + " LOAD", "RELOAD TABLE " + failpoint}) {
      CAPTURE(command);
      pipeline.adit(command);
      sync_until_killed_at(pipeline, failpoint);
      workload.run(pipeline.source(), 5);
      pipeline.source().execute("UPDATE " + failpoint + " SET stock = stock + 1 WHERE id < 9");
      pipeline.adit("SYNC");
      CHECK(prepare_line(pipeline, failpoint) != Containing{"its load"});
    }
    CHECK(pipeline.target().number("SELECT count(*) FROM " + pipeline.stage_table(failpoint) +
                                   " WHERE operation = 'L'") == 2 * 800);
  }
  CHECK(replay.faults() == no_faults);
}

TEST_CASE("a transaction that is open when a load is asked for arrives exactly once") {
  Pipeline pipeline({Engine::postgres, Engine::sqlite});
  const ReplayFromEmpty replay(pipeline);
  create_filled(pipeline, "item");
  pipeline.adit("PREPARE TABLE item LOAD");
  const auto application = pipeline.source().connect();
  application->execute("BEGIN; UPDATE item SET stock = 99 WHERE id = 1");
  Process sync(pipeline.command({"SYNC"}));
  wait_until("the snapshot waits for the transaction",
             [&] { return pipeline.source().number("SELECT count(*) FROM pg_locks WHERE NOT granted") > 0; });
  pipeline.source().execute("DELETE FROM item WHERE id = 2");
  application->execute("DELETE FROM item WHERE id = 3; COMMIT");
  CHECK(sync.wait() == Success{});
  change_and_sync(pipeline, "item");
  CHECK(replay.faults() == no_faults);
}

TEST_CASE("a load shows its progress on a terminal, and gives way to a statement that needs the table") {
  Pipeline pipeline(postgres_to_sqlite);
  // Small on disk, and 5 GB to read.
  pipeline.source().execute(std::string(create_item) + R"(;
    INSERT INTO item VALUES (0, repeat('n', 100000), 0);
    INSERT INTO item SELECT n, name, 0 FROM item, generate_series(1, 50000) n; ANALYZE item)");
  pipeline.adit("PREPARE TABLE item LOAD");
  Terminal terminal(pipeline.command({"SYNC"}));
  CHECK(terminal.read_through(" rows") == Containing{"Loading public.item (1 of 1) ["});
  wait_until("the load holds its lock", [&] {
    return pipeline.source().number("SELECT count(*) FROM pg_locks WHERE relation = 'item'::regclass") > 0;
  });
  pipeline.source().execute("TRUNCATE item; INSERT INTO item VALUES (1, 'lamp', 5)");
  terminal.read_through("gave way");
  terminal.read_through("In sync");
  CHECK(terminal.wait() == 0);
  CHECK(pipeline.stage_rows("item", "operation, new_name").back() == "L|lamp");
  CHECK(pipeline.target().number("SELECT count(*) FROM public_item WHERE operation = 'L'") == 1);
}

TEST_CASE("a load takes a table's partitions, but not the rows of its heirs") {
  Pipeline pipeline(each_target(Engine::postgres));
  const ReplayFromEmpty replay(pipeline);
  pipeline.source().execute(R"(
    CREATE TABLE parcel (id integer, gone text, zone text) PARTITION BY RANGE (id);
    ALTER TABLE parcel DROP gone;
    CREATE TABLE parcel_low PARTITION OF parcel FOR VALUES FROM (0) TO (10);
    CREATE TABLE parcel_high (zone text, id integer);
    ALTER TABLE parcel ATTACH PARTITION parcel_high DEFAULT;
    INSERT INTO parcel VALUES (1, 'north'), (11, 'south');
    CREATE TABLE vehicle (id integer);
    CREATE TABLE lorry (axles integer) INHERITS (vehicle);
    INSERT INTO vehicle VALUES (1);
    INSERT INTO lorry VALUES (2, 3))");
  pipeline.adit("PREPARE SCHEMA public LOAD\nSYNC");
  pipeline.source().execute("UPDATE parcel SET id = 12 - id; UPDATE vehicle SET id = -id");
  pipeline.adit("SYNC");
  CHECK(replay.faults() == no_faults);
  CHECK(pipeline.stage_rows("vehicle", "operation, new_id") == Lines{"L|1", "U|-1"});
}

}  // namespace
}  // namespace adit::test
