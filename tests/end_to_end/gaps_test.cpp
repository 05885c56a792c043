// Changes that can no longer be delivered stop the pipeline, every time it is started, and nothing after the
// gap arrives.
#include "tests/end_to_end/items.hpp"
#include "tests/support/postgres_server.hpp"
#include "tests/support/sqlite_client.hpp"

namespace adit::test {
namespace {

void check_stopped_for_good(Pipeline& pipeline, const std::vector<std::string>& words) {
  CHECK(pipeline.try_adit("SYNC") == Refusal{1, words});
  CHECK(pipeline.try_adit("SYNC") == Refusal{1, words});
}

// Mines, without applying, ten transactions that together fill several trail files. Ids go up from 100.
void mine_several_files(Pipeline& pipeline) {
  pipeline.adit("SET TRAIL_FILE_SIZE 64KB");
  for (int id = 100; id < 110; ++id) {
    pipeline.source().execute("INSERT INTO item VALUES (" + std::to_string(id) +
                              ", hex(randomblob(20000)), 0)");
    pipeline.adit("SYNC MINE");
  }
  REQUIRE(pipeline.trail_files().size() >= 4);
}

// Checks that the stage table holds the first few of those, and not all.
void check_only_a_prefix_arrived(Pipeline& pipeline) {
  const std::int64_t count = pipeline.stage_count("item");
  CHECK(count < 10);
  if (count > 0) CHECK(pipeline.target().number("SELECT max(new_id) FROM item") == 99 + count);
}

TEST_CASE("a dropped slot is a gap, which PREPARE does not paper over") {
  Pipeline pipeline({Engine::postgres, Engine::sqlite});
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  insert_item(pipeline, 2);
  pipeline.source().execute(R"(
    SELECT pg_terminate_backend(active_pid, 60000) FROM pg_replication_slots WHERE database = current_database();
    SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database = current_database())");
  check_stopped_for_good(pipeline, {"slot"});
  pipeline.try_adit("PREPARE SCHEMA public");
  insert_item(pipeline, 3);
  check_stopped_for_good(pipeline, {"slot"});
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"1"});

  pipeline.adit("UNPREPARE ALL\nPREPARE SCHEMA public");
  deliver_item(pipeline, 4);
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"1", "4"});
}

TEST_CASE("a slot whose WAL the server has given up is a gap") {
  PostgresServer server({"max_slot_wal_keep_size=1MB", "max_wal_size=2MB", "min_wal_size=2MB"});
  Pipeline pipeline({server, Engine::sqlite});
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  pipeline.source().execute(
      "INSERT INTO item SELECT n, repeat('x', 500), 0 FROM generate_series(2, 10000) n");
  pipeline.source().execute("CHECKPOINT");
  REQUIRE(pipeline.source().line("SELECT wal_status FROM pg_replication_slots") == "lost");
  check_stopped_for_good(pipeline, {"slot"});
  CHECK(pipeline.stage_count("item") == 1);
}

TEST_CASE("a missing trail file is a gap") {
  Pipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  mine_several_files(pipeline);
  std::filesystem::path missing;
  SUBCASE("the first") {
    missing = pipeline.trail_files().front();
  }
  SUBCASE("one in the middle") {
    missing = pipeline.trail_files()[2];
  }
  std::filesystem::rename(missing, pipeline.path("put aside"));
  check_stopped_for_good(pipeline, {missing.filename()});
  check_only_a_prefix_arrived(pipeline);

  std::filesystem::rename(pipeline.path("put aside"), missing);
  pipeline.adit("SYNC");
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("a damaged trail file stops the pipeline and is named") {
  Pipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  mine_several_files(pipeline);
  const auto file = pipeline.trail_files()[1];
  std::string bytes = read_file(file);
  SUBCASE("one bit is flipped") {
    bytes[bytes.size() / 2] ^= 1;
  }
  SUBCASE("it is cut short") {
    bytes.resize(bytes.size() / 2);
  }
  SUBCASE("it is empty") {
    bytes.clear();
  }
  write_file(file, bytes);
  check_stopped_for_good(pipeline, {file.filename()});
  check_only_a_prefix_arrived(pipeline);
}

TEST_CASE("damage to changes that were confirmed to the source is not cut off as a torn tail") {
  Pipeline pipeline(each_source());
  capture_item(pipeline);
  pipeline.source().execute("INSERT INTO item VALUES (1, 'findable', 0)");
  pipeline.adit("SYNC MINE");
  const auto file = pipeline.trail_files().back();
  const std::string bytes = read_file(file);
  REQUIRE(bytes == Containing{"findable"});
  write_file(file, replace_all(bytes, "findable", "findab1e"));
  insert_item(pipeline, 2);
  check_stopped_for_good(pipeline, {file.filename()});
  CHECK(pipeline.stage_count("item") == 0);
}

TEST_CASE("a torn tail that was never confirmed is cut off") {
  Pipeline pipeline(each_source());
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  const auto file = pipeline.trail_files().back();
  write_file(file, read_file(file) + "half a record");
  deliver_item(pipeline, 2);
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"1", "2"});
}

TEST_CASE("a DATA_DIR restored from a backup never leads to a lost change") {
  Pipeline pipeline(each_source());
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  replace_with_copy(pipeline.data_dir(), pipeline.path("backup"));
  insert_item(pipeline, 2);
  pipeline.adit("SYNC MINE");
  replace_with_copy(pipeline.path("backup"), pipeline.data_dir());
  insert_item(pipeline, 3);

  // The source may still hold the second change, and then there is no gap.
  const Outcome outcome = pipeline.try_adit("SYNC");
  if (outcome.status != 0) CHECK(outcome == Refusal{1, {}});
  CHECK(pipeline.stage_rows("item", "new_id") == (outcome.status == 0 ? Lines{"1", "2", "3"} : Lines{"1"}));
}

TEST_CASE(
    "an SQLite source restored from a backup is a gap, even once it has been written past the old end") {
  Pipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  copy_sqlite(pipeline.path("source.db"), pipeline.path("backup.db"));
  deliver_item(pipeline, 2);
  copy_sqlite(pipeline.path("backup.db"), pipeline.path("source.db"));
  SUBCASE("as restored") {}
  SUBCASE("written to") {
    for (int id = 3; id < 9; ++id) insert_item(pipeline, id);
  }
  check_stopped_for_good(pipeline, {"restored"});
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"1", "2"});
}

TEST_CASE(
    "a PostgreSQL source restored from a backup is a gap, even once it has been written past the old end") {
  PostgresServer server;
  Pipeline pipeline({server, Engine::sqlite});
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  server.back_up();
  pipeline.source().execute("CREATE TABLE ballast AS SELECT generate_series(1, 1000)");
  deliver_item(pipeline, 2);
  server.restore();
  SUBCASE("as restored") {}
  SUBCASE("written to") {
    insert_item(pipeline, 3);
    pipeline.source().execute("CREATE TABLE ballast AS SELECT generate_series(1, 50000)");
    insert_item(pipeline, 4);
  }
  check_stopped_for_good(pipeline, {"restored"});
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"1", "2"});
}

TEST_CASE("a target restored from a backup catches up while the trail has what it lacks") {
  Pipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  copy_sqlite(pipeline.path("target.db"), pipeline.path("backup.db"));
  deliver_item(pipeline, 2);
  copy_sqlite(pipeline.path("backup.db"), pipeline.path("target.db"));
  deliver_item(pipeline, 3);
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"1", "2", "3"});
}

TEST_CASE("a target restored from a backup older than the trail is a gap") {
  Pipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  copy_sqlite(pipeline.path("target.db"), pipeline.path("backup.db"));
  mine_several_files(pipeline);
  const auto oldest = pipeline.trail_files().front();
  pipeline.adit("SYNC\nSYNC");
  REQUIRE_FALSE(std::filesystem::exists(oldest));
  copy_sqlite(pipeline.path("backup.db"), pipeline.path("target.db"));
  insert_item(pipeline, 2);
  check_stopped_for_good(pipeline, {"restored"});
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"1"});
}

TEST_CASE("an SQLite table that was rebuilt without its triggers is a gap") {
  Pipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  pipeline.source().execute(R"(
    BEGIN;
    CREATE TABLE rebuilt (id integer PRIMARY KEY, name text, stock integer);
    INSERT INTO rebuilt SELECT * FROM item;
    DROP TABLE item;
    ALTER TABLE rebuilt RENAME TO item;
    COMMIT)");
  insert_item(pipeline, 2);
  check_stopped_for_good(pipeline, {"item", "trigger"});

  pipeline.adit("UNPREPARE ALL\nPREPARE TABLE item");
  deliver_item(pipeline, 3);
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"1", "3"});
}

}  // namespace
}  // namespace adit::test
