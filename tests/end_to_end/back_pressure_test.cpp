// A target that refuses a row, or takes none for a while, holds the pipeline up and loses nothing.
#include <fmt/core.h>

#include "tests/end_to_end/items.hpp"
#include "tests/end_to_end/loads.hpp"
#include "tests/support/wait.hpp"

namespace adit::test {
namespace {

const Refusal refused_row{1, {"ERR-2008", "item"}};

// SQLite cannot add a constraint to a table, so there a trigger stands for it.
void refuse_negative_stock(Pipeline& pipeline) {
  const std::string stage = pipeline.stage_table("item");
  pipeline.target().execute(pipeline.target().engine() == Engine::postgres
                                ? "ALTER TABLE " + stage + " ADD CONSTRAINT in_stock CHECK (new_stock >= 0)"
                                : "CREATE TRIGGER in_stock BEFORE INSERT ON " + stage +
                                      " WHEN NEW.new_stock < 0 BEGIN SELECT RAISE(ABORT, 'in_stock'); END");
}

void accept_negative_stock(Pipeline& pipeline) {
  pipeline.target().execute(pipeline.target().engine() == Engine::postgres
                                ? "ALTER TABLE " + pipeline.stage_table("item") + " DROP CONSTRAINT in_stock"
                                : "DROP TRIGGER in_stock");
}

// Item 4 is refused. It shares its commit with 3 and 5, which lies between those of 2 and of 6.
void stop_at_a_conflict(Pipeline& pipeline) {
  capture_item(pipeline);
  insert_item(pipeline, 1);
  pipeline.adit("SYNC");
  refuse_negative_stock(pipeline);
  for (const std::string rows :
       {"(2, 'a', 0)", "(3, 'b', 0), (4, 'say \"no\"', -1), (5, 'c', 0)", "(6, 'd', 0)"}) {
    pipeline.source().execute("INSERT INTO item VALUES " + rows);
    pipeline.adit("SYNC MINE");
  }
  CHECK(pipeline.try_adit("SYNC") == refused_row);
  CHECK(pipeline.try_adit("SYNC") == refused_row);
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"1", "2"});
  const Lines listed = split_lines(pipeline.adit("LIST CONFLICT"));
  REQUIRE_FALSE(listed.empty());
  CHECK(listed.front().starts_with(pipeline.target().line("SELECT id FROM adit_conflicts")));
  CHECK(listed.front() == Containing{"in_stock"});
}

TEST_CASE("a refused row stops apply after the commits before it, and arrives on RETRY") {
  Pipeline pipeline(each_route());
  stop_at_a_conflict(pipeline);
  pipeline.adit("RESOLVE CONFLICT 1 AS RETRY");
  CHECK(pipeline.try_adit("SYNC") == refused_row);
  accept_negative_stock(pipeline);
  pipeline.adit("RESOLVE CONFLICT 1 AS RETRY\nSYNC");
  CHECK(pipeline.stage_count("item") == 6);
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("DISCARD passes over the refused row alone, and keeps it whole") {
  Pipeline pipeline(each_target(Engine::postgres));
  stop_at_a_conflict(pipeline);
  CHECK(pipeline.try_adit("RESOLVE CONFLICT 7 AS DISCARD") == Refusal{1, {"7"}});
  pipeline.adit("RESOLVE CONFLICT 1 AS DISCARD\nSYNC");
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"1", "2", "3", "5", "6"});
  CHECK(pipeline.csv_rows("item", {"new_id"}) == Lines{"1", "2", "3", "4", "5", "6"});
  const std::string row = pipeline.target().engine() == Engine::postgres ? "stage_row::json" : "stage_row";
  CHECK(pipeline.target().line("SELECT resolution, r ->> 'operation', r ->> 'new_id', r ->> 'new_name', "
                               "r ->> 'new_stock', r ->> 'old_id' FROM (SELECT resolution, " +
                               row + " AS r FROM adit_conflicts) c") == "DISCARD|I|4|say \"no\"|-1|NULL");
}

TEST_CASE("each refused row of a load is a conflict of its own") {
  Pipeline pipeline(each_target());
  pipeline.source().execute(create_item);
  pipeline.source().execute("INSERT INTO item VALUES (1, 'a', -1), (2, 'b', 0), (3, 'c', -1), (4, 'd', 0)");
  pipeline.adit("PREPARE TABLE item\nSYNC");
  refuse_negative_stock(pipeline);
  CHECK(pipeline.try_adit("RELOAD TABLE item\nSYNC") == refused_row);
  CHECK(pipeline.try_adit("RESOLVE CONFLICT 1 AS DISCARD\nSYNC") == refused_row);
  CHECK(pipeline.stage_count("item") == 0);
  pipeline.adit("RESOLVE CONFLICT 2 AS DISCARD\nSYNC");
  CHECK(pipeline.stage_rows("item", "operation, new_id") == Lines{"T|NULL", "L|2", "L|4"});
}

TEST_CASE("the first refused row is found among the large batches of several tables") {
  Pipeline pipeline(each_target(Engine::postgres));
  pipeline.source().execute("CREATE TABLE part (id integer, name text)");
  capture_item(pipeline);
  pipeline.adit("SYNC");
  refuse_negative_stock(pipeline);
  for (const int first : {1, 401, 801}) {
    pipeline.source().execute(fmt::format(R"(
      INSERT INTO item SELECT id, repeat('n', 4000), -(id IN (700, 900))::int FROM generate_series({0}, {0} + 399) id;
      INSERT INTO part SELECT id, repeat('p', 3000) FROM generate_series({0}, {0} + 399) id)",
                                          first));
  }
  pipeline.adit("SYNC MINE");
  CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"change 300 ", "item"}});
  CHECK(pipeline.stage_count("item") == 400);
  CHECK(pipeline.stage_count("part") == 400);
  accept_negative_stock(pipeline);
  pipeline.adit("SYNC");
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("a running apply commits nothing once something else has moved its position") {
  Pipeline pipeline(each_target());
  capture_item(pipeline);
  const auto apply = pipeline.start("APPLY");
  deliver_item(pipeline, 1);
  pipeline.target().execute("UPDATE adit_position SET applied_scn = applied_scn + 1");
  insert_item(pipeline, 2);
  pipeline.adit("SYNC MINE");
  CHECK(apply->wait() == Refusal{1, {"something else", "adit_position"}});
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"1"});
}

TEST_CASE("a trigger on an SQLite stage table keeps its own conflict clause") {
  Pipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  pipeline.adit("SYNC");
  pipeline.target().execute(R"(
    CREATE TABLE latest (id integer PRIMARY KEY, stock integer);
    CREATE TRIGGER keep AFTER INSERT ON item BEGIN INSERT OR REPLACE INTO latest VALUES (NEW.new_id, NEW.new_stock); END)");
  pipeline.source().execute("INSERT INTO item VALUES (1, 'lamp', 5); UPDATE item SET stock = 4");
  pipeline.adit("SYNC");
  CHECK(pipeline.target().lines("SELECT * FROM latest") == Lines{"1|4"});
}

TEST_CASE("at TRAIL_MAX_SIZE mine waits for apply, and nothing is lost") {
  constexpr int rows = 40;
  Pipeline pipeline(each_source());
  pipeline.adit("SET TRAIL_FILE_SIZE 64KB\nSET TRAIL_MAX_SIZE 256KB\nSET CSV_FILE_AGE 1s");
  capture_item(pipeline);
  const auto mine = pipeline.start("MINE");
  const auto waiting = [&] { return mine->output() == Containing{"TRAIL_MAX_SIZE"}; };
  const auto trail_size = [&] {
    std::uintmax_t size = 0;
    for (const auto& file : pipeline.trail_files()) size += std::filesystem::file_size(file);
    return size;
  };
  for (int id = 0; id < rows; ++id) {
    const auto before = trail_size();
    pipeline.source().execute("INSERT INTO item VALUES (" + std::to_string(id) + ", '" +
                              std::string(40000, 'n') + "', 0)");
    wait_until("mine has taken the row, or waits",
               [&] { return waiting() || trail_size() > before + 40000; });
  }
  CHECK(waiting());
  CHECK(trail_size() < 512 * 1024);

  const auto apply = pipeline.start("APPLY");
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_count("item") == rows);
  CHECK(pipeline.replay() == no_faults);
  CHECK(mine->stop() == Success{});
}

TEST_CASE("SYNC carries a backlog that is many times TRAIL_MAX_SIZE") {
  Pipeline pipeline({Engine::postgres, Engine::sqlite});
  pipeline.adit("SET TRAIL_FILE_SIZE 64KB\nSET TRAIL_MAX_SIZE 256KB\nSET CSV_FILE_AGE 1h");
  capture_item(pipeline);
  for (int id = 0; id < 60; ++id) {
    pipeline.source().execute("INSERT INTO item VALUES (" + std::to_string(id) + ", repeat('n', 40000), 0)");
  }
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_count("item") == 60);
  CHECK(pipeline.replay() == no_faults);
}

}  // namespace
}  // namespace adit::test
