#include <fmt/core.h>

#include "tests/end_to_end/etl.hpp"
#include "tests/end_to_end/results.hpp"
#include "tests/support/wait.hpp"
#include "tests/support/workload.hpp"

namespace adit::test {
namespace {

void age_stage_rows(Pipeline& pipeline, const std::string& condition) {
  pipeline.target().execute("UPDATE " + pipeline.stage_table("item") +
                            " SET date_commit = '2020-01-01 00:00:00+00' WHERE " + condition);
}

TEST_CASE("PURGE STAGE passes neither the slowest consumer nor a commit that is too young") {
  Pipeline pipeline(each_target());
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  CHECK(pipeline.try_adit("PURGE STAGE").err == Containing{"without a consumer"});
  pipeline.adit("CREATE CONSUMER fast\nCREATE CONSUMER slow\nEXTEND WINDOW slow\nPURGE WINDOW slow");
  for (const int id : {2, 3, 4}) deliver_item(pipeline, id);
  CHECK(pipeline.adit("PURGE STAGE") == Containing{"purged 0 rows"});
  CHECK(pipeline.adit("EXTEND WINDOW fast\nPURGE WINDOW fast\nEXTEND WINDOW slow\nPURGE STAGE") ==
        Containing{"The consumer slow needs the rest"});
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"2", "3", "4"});

  age_stage_rows(pipeline, "new_id <> 3");
  pipeline.adit("DROP CONSUMER slow\nPURGE STAGE OLDER THAN 7d");
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"3", "4"});
  pipeline.adit("RELOAD TABLE item\nSYNC\nETL CURRENT RUN item\nDROP CONSUMER fast");
  deliver_item(pipeline, 5);
  pipeline.target().execute("DROP TABLE item_current");
  CHECK(pipeline.adit("PURGE STAGE OLDER THAN 0s\nLIST CONSUMERS") == Containing{"has 0 consumers"});
  CHECK(pipeline.stage_count("item") == 0);
  CHECK(pipeline.try_adit("PURGE STAGE OLDER THAN 7") == Refusal{2, {"unit"}});
}

TEST_CASE("a reader behind the purge gets an error, also when no row is left") {
  Pipeline pipeline(each_target());
  Database& target = pipeline.target();
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  const std::string first = applied_scn(pipeline);
  pipeline.source().execute("UPDATE item SET stock = 6");
  pipeline.adit("SYNC\nETL HISTORY RUN item\nPURGE STAGE");
  CHECK(pipeline.stage_count("item") == 0);
  target.execute(
      "INSERT INTO adit_consumers (pipeline, name, low_scn, high_scn) SELECT pipeline, 'late', 0, "
      "applied_scn FROM adit_position");
  for (const char* verb : {"CHANGES", "NET"}) {
    CHECK(failure_of(target, etl_sql(pipeline, verb, "item late")) == Containing{"late is behind the purge"});
    CHECK(pipeline.try_adit(fmt::format("ETL {} RUN item late", verb)) == Refusal{1, {"behind the purge"}});
  }
  CHECK(pipeline.try_adit("EXTEND WINDOW late") == Refusal{1, {"behind the purge"}});
  CHECK(pipeline.adit("LIST CONSUMERS") == Containing{"BEHIND THE PURGE"});
  CHECK(pipeline.try_adit("ETL CURRENT RUN item") == Refusal{1, {"behind the purge", "RELOAD TABLE"}});
  CHECK(etl_rows(pipeline, "ASOF", "item " + first) == Lines{"1|lamp|5"});
  target.execute("DROP TABLE item_history");
  CHECK(pipeline.try_adit("ETL ASOF RUN item " + first) == Refusal{1, {"purged"}});

  pipeline.source().execute("CREATE TABLE newer (id integer); INSERT INTO newer VALUES (1)");
  CHECK(pipeline.try_adit("RELOAD TABLE item\nSYNC\nETL HISTORY RUN ALL\nCOMPARE ALL") == Success{});
  CHECK(pipeline.try_adit("ETL ASOF RUN item " + first) == Refusal{1, {"begins after"}});
}

TEST_CASE("a purge that is killed between two batches is finished by the next") {
  Pipeline pipeline(each_target());
  capture_item(pipeline);
  pipeline.adit("SET CSV_DIR ''");
  deliver_item(pipeline, 0);
  pipeline.source().execute(
      "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 25000) INSERT INTO item "
      "(id) SELECT i FROM n");
  pipeline.adit("SYNC\nCREATE CONSUMER job AFTER NOW");
  deliver_item(pipeline, -1);
  Command killed = pipeline.command({"PURGE STAGE"});
  killed.environment = {"ADIT_FAILPOINT=purge_batch:2"};
  CHECK(run(killed).status != 0);
  CHECK(pipeline.stage_count("item") == 5002);
  CHECK(pipeline.target().number("SELECT count(*) FROM item, adit_position WHERE commit_scn > purged_scn") ==
        1);
  CHECK(result_of(pipeline, "PURGE STAGE").at("targets").at(0).at("rows") == 5001);
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"-1"});
}

TEST_CASE("with STAGE_RETENTION apply purges by itself, and a kept table beside it misses nothing") {
  Pipeline pipeline(each_target(Engine::postgres));
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  age_stage_rows(pipeline, "true");
  deliver_item(pipeline, 2);
  pipeline.adit("ETL CURRENT RUN item\nSET STAGE_RETENTION 1h\nSYNC");
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"2"});

  pipeline.adit("SET STAGE_RETENTION 0s");
  const auto mine = pipeline.start("MINE");
  const auto apply = pipeline.start("APPLY");
  Writer writer(pipeline.source(), Workload({"INSERT INTO item VALUES ($serial, 'x', 0)",
                                             "UPDATE item SET stock = $pick WHERE id < 9"},
                                            1));
  const std::string before = applied_scn(pipeline);
  wait_until("apply has purged rows that came while it ran", [&] {
    pipeline.adit("ETL CURRENT RUN item");
    return pipeline.target().number("SELECT purged_scn FROM adit_position") > std::stoll(before);
  });
  writer.stop();
  CHECK(pipeline.try_adit("COMPARE ALL") == Success{});
  CHECK(eventually([&] { return pipeline.stage_count("item") == 0; }));
}

TEST_CASE("a partitioned stage table gets its partitions ahead, and is purged by dropping them") {
  Pipeline pipeline({Engine::sqlite, Engine::postgres});
  Database& target = pipeline.target();
  pipeline.source().execute(create_item);
  pipeline.adit("CDCAUDIT TABLE item PARTITION 1000");
  pipeline.capture();
  CHECK(pipeline.adit("DDL CREATE PRINT item") == Containing{") PARTITION BY RANGE (commit_scn);"});
  const auto partitions = [&] {
    return target.lines(
        "SELECT inhrelid::regclass FROM pg_inherits WHERE inhparent = 'item'::regclass ORDER BY inhrelid");
  };
  const auto fill = [&](int first) {
    pipeline.source().execute(
        fmt::format("WITH RECURSIVE n (i) AS (SELECT {0} UNION ALL SELECT i + 1 FROM n WHERE i < {0} + "
                    "999) INSERT INTO item (id) SELECT i FROM n",
                    first));
    pipeline.adit("SYNC");
  };
  deliver_item(pipeline, 0);
  CHECK(partitions() == Lines{"item_p0", "item_p1000"});

  // A reader does not hold up a new partition.
  const auto reader = target.connect();
  reader->execute("BEGIN; SELECT count(*) FROM item");
  fill(1);
  reader->execute("COMMIT");
  pipeline.adit("CDCAUDIT TABLE item PARTITION 2500");
  pipeline.source().execute("ALTER TABLE item ADD extra integer");
  pipeline.adit("SYNC");
  fill(1001);
  CHECK(partitions() == Lines{"item_p0", "item_p1000", "item_p2000", "item_p3000"});

  CHECK(pipeline.adit("ETL CURRENT RUN item\nPURGE STAGE") == Containing{"purged 0 rows and 2 partitions"});
  CHECK(partitions() == Lines{"item_p2000", "item_p3000"});
  pipeline.source().execute("DELETE FROM item WHERE id = 7");
  CHECK(pipeline.try_adit("COMPARE ALL") == Success{});
  CHECK(pipeline.try_adit("CDCAUDIT TABLE item PARTITION daily") == Refusal{2, {"daily", "10GB"}});
}

}  // namespace
}  // namespace adit::test
