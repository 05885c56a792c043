#include "tests/end_to_end/etl.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/workload.hpp"

namespace adit::test {
namespace {

TEST_CASE("COMPARE lists the keys and columns that differ, and exits 3") {
  Pipeline pipeline(each_route());
  pipeline.source().execute("CREATE TABLE heap (a integer, b text)");
  capture_item(pipeline);
  pipeline.source().execute(
      "INSERT INTO item VALUES (1, 'lamp', 5), (2, '', 5), (10, 'rope', 5), (11, 'map', 5);"
      "INSERT INTO heap VALUES (1, 'x'), (1, 'x'), (1, 'x')");
  const std::string equal = pipeline.adit("COMPARE ALL");
  CHECK(equal == Containing{".item is equal at SCN " + applied_scn(pipeline) + ": 4 rows."});

  const std::string item = kept_table(pipeline, "item", "_current");
  const std::string heap = kept_table(pipeline, "heap", "_current");
  pipeline.target().execute("UPDATE " + item + " SET name = NULL, stock = 6 WHERE id = 2; UPDATE " + item +
                            " SET id = 9 WHERE id = 10; DELETE FROM " + heap + "; INSERT INTO " + heap +
                            " VALUES (1, 'x')");
  const Outcome outcome = pipeline.try_adit("COMPARE ALL");
  CHECK(outcome == Refusal{3, {"2 of 2"}});
  CHECK(
      outcome.out ==
      Containing{
          "in 3 rows; the source has 4 and the target 4.\n"
          "  id=2: name is '' in the source, NULL in the target; stock is 5 in the source, 6 in the target\n"
          "  id=9: only in the target\n"
          "  id=10: missing from the target\n"});
  CHECK(outcome.out == Containing{"  a=1 b='x': missing from the target, 2 times\n"});
  CHECK(run(pipeline.command({"--json", "COMPARE TABLE item"})).out ==
        Containing{R"("columns":{"name":{"source":"","target":null},"stock":{"source":"5","target":"6"}})"});
  CHECK(pipeline.try_adit("COMPARE TABLE item LIMIT 1").out == Containing{"and 2 more"});
  CHECK(pipeline.try_adit("RELOAD SCHEMA $schema\nCOMPARE ALL") == Success{});
  CHECK(!std::filesystem::exists(pipeline.data_dir() / "compare"));
}

TEST_CASE(
    "COMPARE sees the source through its filters and exclusions, and finds rows that were never loaded") {
  Pipeline pipeline(each_source());
  pipeline.source().execute(std::string(create_item) +
                            "; INSERT INTO item VALUES (1, 'secret', 5), (2, 'secret', 0)");
  pipeline.adit("EXCLUDE COLUMN item.name\nFILTER TABLE item ALL stock > 0\nPREPARE TABLE item");
  const Outcome outcome = pipeline.try_adit("COMPARE TABLE item");
  CHECK(outcome.status == 3);
  CHECK(outcome.out == Containing{"the source has 1 and the target 0.\n  id=1: missing from the target\n"});
  CHECK(pipeline.try_adit("RELOAD TABLE item\nCOMPARE TABLE item") == Success{});
  CHECK(pipeline.try_adit("COMPARE TABLE nothing") == Refusal{1, {"nothing"}});
}

TEST_CASE("awkward names, types and values come through the whole kit, and compare as equal") {
  const Route route = each_target(Engine::postgres);
  for (const char* scenario : {"awkward_identifiers", "awkward_text", "binary_types", "every_type",
                               "keyless_duplicates", "numeric_extremes"}) {
    CAPTURE(scenario);
    Pipeline pipeline(route);
    const auto folder = source_folder() / "tests/scenarios" / scenario;
    pipeline.source().run_file(folder / "setup.sql");
    pipeline.adit("PREPARE SCHEMA app LOAD\nCREATE CONSUMER job\nSYNC\nETL CURRENT RUN ALL");
    pipeline.source().run_file(folder / "changes.sql");
    CHECK(pipeline.try_adit("COMPARE ALL\nETL HISTORY RUN ALL\nEXTEND WINDOW job\nETL NET RUN ALL job") ==
          Success{});
  }
}

TEST_CASE("COMPARE is exact under running writers, with mine running or not") {
  Pipeline pipeline(each_route());
  // Without WAL, a writer that never rests keeps every reader out.
  if (pipeline.source().engine() == Engine::sqlite) pipeline.source().execute("PRAGMA journal_mode = WAL");
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  Writer writer(
      pipeline.source(),
      Workload({"INSERT INTO item VALUES ($serial, 'x', 0)", "UPDATE item SET stock = $pick WHERE id = 1",
                "DELETE FROM item WHERE id = (SELECT min(id) FROM item WHERE id > 1)"},
               2));
  writer.let_run(20);
  CHECK(pipeline.try_adit("COMPARE ALL") == Success{});
  const auto mine = pipeline.start("MINE");
  const auto apply = pipeline.start("APPLY");
  for (int round = 0; round < 2; ++round) CHECK(pipeline.try_adit("COMPARE ALL") == Success{});
  writer.stop();
  pipeline.adit("PAUSE MINE");
  CHECK(pipeline.try_adit("COMPARE ALL") == Refusal{1, {"paused"}});
}

}  // namespace
}  // namespace adit::test
