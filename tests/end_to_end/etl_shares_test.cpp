#include <fmt/core.h>

#include "tests/end_to_end/etl.hpp"

namespace adit::test {
namespace {

TEST_CASE("a window and the kept tables end at the slowest share") {
  Pipeline pipeline({Engine::sqlite, Engine::postgres});
  pipeline.source().execute(
      "CREATE TABLE a (id integer PRIMARY KEY); CREATE TABLE b (id integer PRIMARY KEY)");
  pipeline.adit("SET APPLY_SHARE 1/2\nSET APPLY2.APPLY_SHARE 2/2\nSET APPLY2.APPLY_DATABASE " +
                quote_text(pipeline.target().url()));
  pipeline.capture();
  const auto insert_into_both = [&](int id) {
    pipeline.source().execute(
        fmt::format("BEGIN; INSERT INTO a VALUES ({0}); INSERT INTO b VALUES ({0}); COMMIT", id));
  };
  insert_into_both(1);
  pipeline.adit("SYNC\nCREATE CONSUMER job");
  insert_into_both(2);
  pipeline.adit("SYNC MINE");
  const auto second_share = pipeline.start("APPLY2");
  pipeline.wait_for_stage_rows("b", 2);

  pipeline.adit("EXTEND WINDOW job\nETL CURRENT RUN ALL");
  CHECK(etl_rows(pipeline, "NET", "b job") == Lines{"I|NULL|1"});
  CHECK(pipeline.target().lines("SELECT id FROM b_current") == Lines{"1"});
  CHECK(pipeline.try_adit("COMPARE ALL ON APPLY\nEXTEND WINDOW job") == Success{});
  CHECK(etl_rows(pipeline, "NET", "b job") == Lines{"I|NULL|1", "I|NULL|2"});
}

}  // namespace
}  // namespace adit::test
