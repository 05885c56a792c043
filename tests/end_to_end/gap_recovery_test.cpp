// The way out that each gap names does work: afterwards the stage tables and CSV files add up to the source.
#include "tests/end_to_end/items.hpp"
#include "tests/end_to_end/loads.hpp"
#include "tests/support/postgres_server.hpp"
#include "tests/support/sqlite_client.hpp"

namespace adit::test {
namespace {

// Mines, without applying, a trail file for each of the ids 10 to 13.
void mine_four_files(Pipeline& pipeline) {
  for (int id = 10; id < 14; ++id) {
    insert_item(pipeline, id);
    pipeline.adit("SYNC MINE");
  }
  REQUIRE(pipeline.trail_files().size() >= 4);
}

void check_way_out(Pipeline& pipeline, const std::string& way_out, const std::string& operand = "") {
  insert_item(pipeline, 50);
  CHECK(pipeline.try_adit("SYNC") == Refusal{1, {way_out}});
  REQUIRE(pipeline.try_adit(way_out + " " + operand) == Success{});
  insert_item(pipeline, 51);
  REQUIRE(pipeline.try_adit("SYNC") == Success{});
  pipeline.source().execute("UPDATE item SET stock = 0");
  pipeline.adit("SYNC");
  CHECK(pipeline.replay() == no_faults);
  CHECK(phases_of(pipeline, "item") == "cTLc");
  CHECK(prepare_line(pipeline, "item") != Containing{"RELOAD"});
}

std::string publication_of(Pipeline& pipeline) {
  return pipeline.source().line("SELECT pubname FROM pg_publication");
}

TEST_CASE("RELOAD ALL is the way out when the slot or the publication is gone") {
  Pipeline pipeline({Engine::postgres, Engine::postgres});
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  SUBCASE("the slot") {
    pipeline.source().execute(R"(
      SELECT pg_terminate_backend(active_pid, 60000) FROM pg_replication_slots WHERE database = current_database();
      SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database = current_database())");
  }
  SUBCASE("the publication") {
    pipeline.source().execute("DROP PUBLICATION " + publication_of(pipeline));
  }
  check_way_out(pipeline, "RELOAD ALL");
}

TEST_CASE("RELOAD ALL is the way out when SQLite's journal is gone") {
  Pipeline pipeline({Engine::sqlite, Engine::sqlite});
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  for (const auto& drop :
       pipeline.source().lines("SELECT printf('DROP %s \"%w\"', type, name) FROM sqlite_schema "
                               "WHERE name LIKE 'adit%' AND type <> 'index' ORDER BY type DESC")) {
    pipeline.source().execute(drop);
  }
  check_way_out(pipeline, "RELOAD ALL");
}

TEST_CASE("RELOAD ALL is the way out of a trail that is incomplete or damaged") {
  const std::vector<std::string> harms = {"a file is missing", "a file is damaged",
                                          "the last file is missing", "the last file is damaged",
                                          "the trail is deleted"};
  const Route route = each_source();
  for (const auto& harm : harms) {
    SUBCASE(harm.c_str()) {
      Pipeline pipeline(route);
      capture_item(pipeline);
      deliver_item(pipeline, 1);
      mine_four_files(pipeline);
      const auto files = pipeline.trail_files();
      const auto& file = files[files.size() - (harm.starts_with("the last") ? 1 : 3)];
      if (harm.ends_with("missing")) std::filesystem::remove(file);
      if (harm.ends_with("damaged")) write_file(file, replace_all(read_file(file), "lamp", "lump"));
      if (harm.ends_with("deleted")) std::filesystem::remove_all(pipeline.data_dir() / "trail");
      check_way_out(pipeline, "RELOAD ALL");
    }
  }
}

TEST_CASE("RELOAD ALL is the way out when DATA_DIR was restored from a backup") {
  Pipeline pipeline(each_source());
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  replace_with_copy(pipeline.data_dir(), pipeline.path("backup"));
  deliver_item(pipeline, 2);
  deliver_item(pipeline, 3);
  replace_with_copy(pipeline.path("backup"), pipeline.data_dir());
  check_way_out(pipeline, "RELOAD ALL");
}

TEST_CASE("RELOAD ALL is the way out when an SQLite database was restored from a backup") {
  Pipeline pipeline({Engine::sqlite, Engine::sqlite});
  std::string file;
  SUBCASE("the source") {
    file = "source.db";
  }
  SUBCASE("the target") {
    file = "target.db";
  }
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  copy_sqlite(pipeline.path(file), pipeline.path("backup.db"));
  mine_four_files(pipeline);
  pipeline.adit("SYNC\nSYNC");
  copy_sqlite(pipeline.path("backup.db"), pipeline.path(file));
  check_way_out(pipeline, "RELOAD ALL");
}

TEST_CASE("RELOAD ALL is the way out when a PostgreSQL source was restored to an earlier log position") {
  PostgresServer server;
  Pipeline pipeline({server, Engine::sqlite});
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  server.back_up();
  pipeline.source().execute("CREATE SCHEMA other; CREATE TABLE other.t AS SELECT generate_series(1, 50000)");
  deliver_item(pipeline, 2);
  server.restore();
  check_way_out(pipeline, "RELOAD ALL");
}

TEST_CASE("RELOAD TABLE is the way out for an SQLite table that was rebuilt") {
  Pipeline pipeline(each_target());
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  pipeline.source().execute(R"(
    BEGIN;
    CREATE TABLE rebuilt (id integer PRIMARY KEY, name text NOT NULL, stock integer);
    INSERT INTO rebuilt SELECT * FROM item;
    DROP TABLE item;
    ALTER TABLE rebuilt RENAME TO item;
    COMMIT)");
  check_way_out(pipeline, "RELOAD TABLE", "item");
}

TEST_CASE("RELOAD TABLE is the way out for a table that was taken out of the publication") {
  Pipeline pipeline({Engine::postgres, Engine::sqlite});
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  pipeline.source().execute("ALTER PUBLICATION " + publication_of(pipeline) + " DROP TABLE item");
  check_way_out(pipeline, "RELOAD TABLE", "item");
}

TEST_CASE("RELOAD ALL on a sound pipeline first delivers what the source still holds") {
  Pipeline pipeline(each_source());
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  insert_item(pipeline, 2);
  pipeline.adit("RELOAD ALL\nSYNC");
  CHECK(pipeline.stage_rows("item", "operation, new_id") == Lines{"I|1", "I|2", "T|NULL", "L|1", "L|2"});
  CHECK(pipeline.replay() == no_faults);
}

}  // namespace
}  // namespace adit::test
