// The scenarios of PostgreSQL's types, through the stream and through a load, which reads values another way.
#include <map>

#include "tests/end_to_end/items.hpp"
#include "tests/support/locations.hpp"

namespace adit::test {
namespace {

struct Counts {
  int loaded;
  int changed;
};

void check_scenario(const std::string& scenario, const std::map<std::string, Counts>& tables) {
  const Route route = each_target(Engine::postgres);
  for (const bool load : {false, true}) {
    CAPTURE(load);
    Pipeline pipeline(route);
    const auto folder = source_folder() / "tests/scenarios" / scenario;
    const ReplayCheck empty(pipeline.source(), "app");
    pipeline.source().run_file(folder / "setup.sql");
    const ReplayCheck filled(pipeline.source(), "app");
    pipeline.adit(load ? "PREPARE SCHEMA app LOAD\nSYNC" : "PREPARE SCHEMA app");
    pipeline.source().run_file(folder / "changes.sql");
    pipeline.adit("SYNC");

    const ReplayCheck& replay = load ? empty : filled;
    CHECK(replay.check_stage_tables(pipeline.target()) == no_faults);
    CHECK(replay.check_csv_files(pipeline.csv_dir()) == no_faults);
    for (const auto& table : tables) {
      INFO(table.first);
      const std::string stage = find_stage_table(pipeline.target(), {"app", table.first});
      CHECK(pipeline.target().number("SELECT count(*) FROM " + stage) ==
            table.second.changed + (load ? table.second.loaded : 0));
    }
  }
}

TEST_CASE("scenario every_type: each value arrives exactly, streamed or loaded") {
  check_scenario("every_type", {{"sample", {3, 9}}, {"customer", {3, 7}}, {"purchase", {3, 4}}});
}

TEST_CASE("scenario binary_types: each value arrives exactly, streamed or loaded") {
  check_scenario("binary_types", {{"sample", {7, 17}}, {"spread", {1400, 1400}}});
}

}  // namespace
}  // namespace adit::test
