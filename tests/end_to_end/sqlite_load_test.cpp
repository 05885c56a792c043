// Loads of an SQLite source that is not in WAL mode, and migrations that its triggers must not hide.
#include <fmt/core.h>

#include "tests/end_to_end/items.hpp"
#include "tests/end_to_end/loads.hpp"
#include "tests/support/wait.hpp"
#include "tests/support/workload.hpp"

namespace adit::test {
namespace {

// Rows so long that a load takes many steps, and writes its draft often.
void fill_long_rows(Pipeline& pipeline, const std::string& table, int rows) {
  pipeline.source().execute(fmt::format(R"(
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {1})
    INSERT INTO {0} SELECT i, 'k' || (i % 7), i % 3, printf('%.300c', 'p') FROM n)",
                                        table, rows));
}

// Whether a load has written some of its rows, and not all.
bool load_is_under_way(const Pipeline& pipeline) {
  std::error_code absent;
  for (const auto& stream :
       std::filesystem::directory_iterator(pipeline.data_dir() / "trail/streams", absent)) {
    if (std::filesystem::file_size(stream.path() / ".draft", absent) > 1000 && !absent) return true;
  }
  return false;
}

// Reloads until `statements` have run from start to end within a load; a load that held a lock would never
// let them.
void run_within_a_load(Pipeline& pipeline, const std::function<void()>& statements) {
  wait_until("statements have run within a load", [&] {
    pipeline.adit("RELOAD TABLE t");
    Process sync(pipeline.command({"SYNC", "MINE"}));
    bool within = false;
    while (!within && sync.running()) {
      if (!load_is_under_way(pipeline)) continue;
      statements();
      within = load_is_under_way(pipeline);
    }
    CHECK(sync.wait() == Success{});
    return within;
  });
}

TEST_CASE("without WAL a load lets writers in, and is still the table as of one position") {
  for (const char* definition :
       {"(id INTEGER PRIMARY KEY, k text, n real, pad)", "(id int UNIQUE, k text, n real, pad)",
        "(id int, k text, n real, pad)",
        "(id int, k text, n real, pad, PRIMARY KEY (k COLLATE NOCASE DESC, id)) WITHOUT ROWID"}) {
    const std::string table = definition;
    CAPTURE(table);
    Pipeline pipeline(sqlite_to_sqlite);
    const ReplayFromEmpty replay(pipeline);
    pipeline.source().execute("CREATE TABLE t " + table);
    fill_long_rows(pipeline, "t", 6000);
    pipeline.adit("PREPARE TABLE t LOAD");
    // The ranges are wide, so that rows on both sides of the load's place are written, and move across it.
    Workload workload(
        {"UPDATE t SET n = $pick WHERE id BETWEEN $pick % 6000 AND $pick % 6000 + 20",
         "UPDATE OR REPLACE t SET id = 6000 - id, k = upper(k) WHERE id BETWEEN $pick % 6000 AND $pick % "
         "6000 + 9",
         "REPLACE INTO t VALUES ($pick % 6000, 'k3', 1, 'twin'), ($pick % 6000, 'k3', 1, 'twin')",
         "DELETE FROM t WHERE id BETWEEN $pick % 6000 AND $pick % 6000 + 9"},
        7);
    run_within_a_load(pipeline, [&] { workload.run(pipeline.source(), 4); });
    pipeline.adit("SYNC");
    CHECK(replay.faults() == no_faults);
    CHECK(pipeline.source().line("PRAGMA journal_mode") == "delete");
  }
}

TEST_CASE("a VACUUM or a schema change within a load leaves it exact") {
  for (const char* statement :
       {"DELETE FROM t WHERE rowid % 50 = 1; VACUUM",
        "ALTER TABLE t RENAME TO u; UPDATE u SET n = 9 WHERE id % 100 = 0; ALTER TABLE u RENAME TO t"}) {
    const std::string change = statement;
    CAPTURE(change);
    Pipeline pipeline(sqlite_to_sqlite);
    const ReplayFromEmpty replay(pipeline);
    pipeline.source().execute("CREATE TABLE t (id int, k text, n real, pad)");
    fill_long_rows(pipeline, "t", 6000);
    pipeline.adit("PREPARE TABLE t LOAD\nSYNC\nRELOAD TABLE t");
    Process sync(pipeline.command({"SYNC"}));
    while (sync.running() && !load_is_under_way(pipeline)) std::this_thread::yield();
    pipeline.source().execute(change);
    CHECK(sync.wait() == Success{});
    pipeline.adit("SYNC");
    CHECK(replay.faults() == no_faults);
  }
}

TEST_CASE("a table rebuilt with the same columns and Adit's triggers is a gap, and harmless DDL is none") {
  Pipeline pipeline(sqlite_to_sqlite);
  Database& source = pipeline.source();
  source.execute(std::string(create_item) + "; CREATE TABLE other (n); CREATE TABLE later (n)");
  insert_item(pipeline, 1);
  pipeline.adit("PREPARE TABLE item LOAD\nPREPARE TABLE other\nSYNC");
  source.execute(R"(
    CREATE INDEX by_name ON item (name); CREATE VIEW v AS SELECT 1; ANALYZE; REINDEX; VACUUM;
    ALTER TABLE item RENAME stock TO qty; ALTER TABLE item RENAME qty TO stock; DROP VIEW v; VACUUM)");
  CHECK(pipeline.try_adit("SYNC") == Success{});
  CHECK(prepare_line(pipeline, "item") != Containing{"RELOAD"});

  const Lines triggers =
      source.lines("SELECT sql FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = 'item'");
  source.execute(R"(
    CREATE TABLE copy (id integer PRIMARY KEY, name text, stock integer);
    INSERT INTO copy SELECT id, name, stock * 100 FROM item; DROP TABLE item; ALTER TABLE copy RENAME TO item)");
  for (const std::string& trigger : triggers) source.execute(trigger);
  SUBCASE("found at once") {}
  SUBCASE("after a VACUUM and another PREPARE") {
    source.execute("VACUUM");
    pipeline.adit("PREPARE TABLE later");
  }
  CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"rebuilt", "RELOAD TABLE main.item"}});
  pipeline.adit("RELOAD TABLE item\nSYNC");
  CHECK(pipeline.stage_rows("item", "operation, new_stock") == Lines{"L|5", "T|NULL", "L|500"});
}

TEST_CASE("tables dropped in quick succession do not stop a running mine") {
  constexpr int tables = 25;
  Pipeline pipeline(sqlite_to_sqlite);
  for (int table = 0; table < tables; ++table)
    pipeline.source().execute(fmt::format("CREATE TABLE t{} (n)", table));
  capture_item(pipeline);
  pipeline.adit("SET CSV_FILE_AGE 10ms\nSYNC");
  const auto mine = pipeline.start("MINE");
  for (int table = 0; table < tables; ++table) {
    pipeline.source().execute(fmt::format("INSERT INTO t{0} VALUES (1); DROP TABLE t{0}", table));
    // Pauses of many lengths, so that drops fall into each part of mine's look.
    std::this_thread::sleep_for(std::chrono::milliseconds(table));
  }
  insert_item(pipeline, 1);
  pipeline.adit("SYNC");
  CHECK(mine->running());
  CHECK(mine->stop() == Success{});
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"1"});
  CHECK(pipeline.target().number("SELECT count(*) FROM adit_ddl WHERE description = 'table dropped'") ==
        tables);
  for (int table = 0; table < tables; ++table) CHECK(pipeline.stage_count(fmt::format("t{}", table)) == 1);
}

}  // namespace
}  // namespace adit::test
