#include "tests/end_to_end/items.hpp"
#include "tests/support/postgres_server.hpp"
#include "tests/support/wait.hpp"

namespace adit::test {
namespace {

TEST_CASE("a slot whose tables are idle releases the WAL that others write") {
  Pipeline pipeline({Engine::postgres, Engine::sqlite});
  capture_item(pipeline);
  const auto mine = pipeline.start("MINE");
  const auto busy = PostgresServer::shared().create_database();
  busy->execute("CREATE TABLE ballast AS SELECT generate_series(1, 50000)");
  const std::string written = busy->line("SELECT pg_current_wal_lsn()");

  // restart_lsn moves only to a record of the running transactions, which a checkpoint writes.
  CHECK(eventually([&] {
    busy->execute("CHECKPOINT");
    return pipeline.source().line("SELECT restart_lsn >= " + quote_text(written) +
                                  " FROM pg_replication_slots WHERE database = current_database()") == "t";
  }));
  insert_item(pipeline, 1);
  CHECK(mine->stop() == Success{});
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_count("item") == 1);
}

TEST_CASE("trail files stay until every reader has passed them, and then go") {
  Pipeline pipeline({Engine::sqlite, Engine::sqlite});
  pipeline.adit("SET TRAIL_FILE_SIZE 64KB\nSET APPLY2.APPLY_DATABASE sqlite:second.db");
  capture_item(pipeline);
  for (int round = 0; round < 5; ++round) {
    pipeline.source().execute("INSERT INTO item (name) VALUES (hex(randomblob(40000)))");
    pipeline.adit("SYNC MINE");
  }
  const auto files = pipeline.trail_files();
  REQUIRE(files.size() >= 4);
  CHECK(files.front().filename() == "00000001.fcd");

  pipeline.adit("SYNC\nSYNC");
  CHECK(pipeline.trail_files().size() <= 2);
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("an apply that has never run holds the trail back") {
  Pipeline pipeline({Engine::sqlite, Engine::sqlite});
  Pipeline second({Engine::sqlite, Engine::sqlite});
  pipeline.adit("SET TRAIL_FILE_SIZE 64KB\nSET APPLY2.APPLY_DATABASE " + quote_text(second.target().url()));
  capture_item(pipeline);
  second.target().execute("BEGIN EXCLUSIVE");
  Process all(pipeline.command({"START", "ALL"}));
  for (int count = 1; count <= 5; ++count) {
    pipeline.source().execute("INSERT INTO item (name) VALUES (hex(randomblob(40000)))");
    pipeline.wait_for_stage_rows("item", count);
  }
  all.stop(SIGKILL);
  second.target().execute("ROLLBACK");
  pipeline.adit("SHUTDOWN ALL\nSYNC");
  CHECK(second.stage_count("item") == 5);
}

TEST_CASE("mine trims the journal that it keeps in an SQLite source") {
  Pipeline pipeline({Engine::sqlite, Engine::sqlite});
  capture_item(pipeline);
  pipeline.source().execute(R"(
    WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30000)
    INSERT INTO item SELECT i, 'lamp', i FROM n)");
  const auto rows_of_adit = [&] {
    std::int64_t rows = 0;
    for (const auto& table : pipeline.source().tables("main")) {
      if (table.name != "item") rows += pipeline.source().number("SELECT count(*) FROM " + table.quoted());
    }
    return rows;
  };
  REQUIRE(rows_of_adit() >= 30000);
  pipeline.adit("SYNC");
  CHECK(rows_of_adit() < 1000);
  insert_item(pipeline, 0);
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_count("item") == 30001);
}

}  // namespace
}  // namespace adit::test
