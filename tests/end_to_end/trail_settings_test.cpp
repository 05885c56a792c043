#include <fmt/core.h>

#include "tests/end_to_end/items.hpp"
#include "tests/support/wait.hpp"
#include "tests/support/workload.hpp"

namespace adit::test {
namespace {

TEST_CASE("tables that are loaded side by side share one snapshot, which joins the stream exactly") {
  Pipeline pipeline(postgres_to_sqlite);
  std::vector<std::string> statements;
  for (const char* table : {"a", "b", "c", "d"}) {
    pipeline.source().execute(fmt::format("CREATE TABLE {} (id integer PRIMARY KEY, n integer)", table));
    statements.push_back(fmt::format("INSERT INTO {} VALUES ($serial, $pick)", table));
  }
  pipeline.capture();
  for (const char* table : {"a", "b", "c", "d"})
    pipeline.source().execute(
        fmt::format("INSERT INTO {} SELECT i, i FROM generate_series(1, 500) i", table));
  pipeline.adit("SET LOAD_STREAMS 3\nSYNC\nRELOAD SCHEMA $schema");

  const auto mine = pipeline.start("MINE");
  Writer writer(pipeline.source(), Workload(statements, 3));
  writer.let_run(20);
  pipeline.adit("RELOAD SCHEMA $schema");
  writer.let_run(20);
  pipeline.adit("SYNC MINE");
  writer.stop();
  CHECK(mine->stop() == Success{});
  pipeline.adit("SYNC");
  CHECK(pipeline.replay() == no_faults);
  CHECK(read_file(pipeline.data_dir() / "log/mine.log") == Containing{"loading 4 tables in 3 streams"});
}

TEST_CASE("further loads wait while the load streams are over the cap") {
  Pipeline pipeline(sqlite_to_sqlite);
  for (const char* table : {"a", "b", "c"})
    pipeline.source().execute(fmt::format("CREATE TABLE {} (id integer PRIMARY KEY, data blob)", table));
  pipeline.capture();
  for (const char* table : {"a", "b", "c"})
    pipeline.source().execute(fmt::format("INSERT INTO {} VALUES (1, randomblob(100000))", table));
  pipeline.adit("SYNC");
  // A new trail file, so that the large one can go.
  pipeline.source().execute("INSERT INTO b VALUES (2, NULL)");
  pipeline.adit("SYNC\nSET TRAIL_MAX_SIZE 64KB\nSET CSV_FILE_AGE 20ms\nRELOAD SCHEMA $schema");
  const auto mine = pipeline.start("MINE");
  wait_until("the loads wait", [&] { return mine->output() == Containing{"further loads wait"}; });
  CHECK(mine->output() == Containing{"a: loaded 1 rows"});
  CHECK(mine->output() != Containing{"b: loaded"});
  CHECK(mine->stop() == Success{});
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("c", "operation") == Lines{"I", "T", "L"});
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("a file ends at its age, and stays for TRAIL_KEEP after it is read") {
  Pipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  pipeline.adit("SET TRAIL_FILE_AGE 1ms\nSET TRAIL_KEEP 1d\nSET CSV_DIR ''");
  const auto mine = pipeline.start("MINE");
  for (int id = 1; id <= 4; ++id) deliver_item(pipeline, id);
  CHECK(mine->stop() == Success{});
  pipeline.adit("SYNC");
  CHECK(pipeline.trail_files().size() >= 3);
  CHECK(pipeline.trail_files().front().filename() == "00000001.fcd");
  pipeline.adit("SET TRAIL_KEEP ''\nSYNC");
  CHECK(pipeline.trail_files().size() == 1);
}

}  // namespace
}  // namespace adit::test
