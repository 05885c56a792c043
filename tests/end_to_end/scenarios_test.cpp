// The scripts in tests/scenarios. Each setup.sql says at its top what it provokes.
#include <map>

#include "tests/end_to_end/items.hpp"
#include "tests/support/locations.hpp"

namespace adit::test {
namespace {

void run_script(Pipeline& pipeline, const std::string& scenario, const char* script) {
  pipeline.source().run_file(source_folder() / "tests/scenarios" / scenario / script);
}

void deliver(Pipeline& pipeline, const std::string& scenario) {
  run_script(pipeline, scenario, "setup.sql");
  pipeline.capture("app");
  run_script(pipeline, scenario, "changes.sql");
  pipeline.adit("SYNC");
}

// The counts catch the loss of changes that cancel out, which the replay cannot.
void check_scenario(Pipeline& pipeline, const std::string& scenario,
                    const std::map<std::string, int>& counts) {
  deliver(pipeline, scenario);
  CHECK(pipeline.replay() == no_faults);
  for (const auto& count : counts) {
    INFO(count.first);
    CHECK(pipeline.stage_count(count.first) == count.second);
    CHECK(std::ssize(pipeline.csv_rows(count.first, {"operation"})) == count.second);
  }
}

TEST_CASE("scenario awkward_identifiers: every name finds a stage name of its own") {
  Pipeline pipeline(each_target(Engine::postgres));
  check_scenario(pipeline, "awkward_identifiers",
                 {{"Order Lines", 3}, {"order", 2}, {"Order", 1}, {"in/out.v2", 1}, {"clash", 4}});
}

TEST_CASE("scenario awkward_text: every character and byte passes unchanged") {
  Pipeline pipeline(each_target(Engine::postgres));
  check_scenario(pipeline, "awkward_text", {{"phrase", 20 + 9 + 11}});
}

TEST_CASE("scenario copy_shared_lsn: rows that share an LSN each arrive once") {
  Pipeline pipeline(each_target(Engine::postgres));
  check_scenario(pipeline, "copy_shared_lsn", {{"bulk", 303 + 3 + 5}, {"bulk_twins", 5}});
}

TEST_CASE("scenario generated_columns: they do not shift their neighbours") {
  Pipeline pipeline(each_target(Engine::postgres));
  check_scenario(pipeline, "generated_columns", {{"crate", 6}, {"derived_key", 3}});
}

TEST_CASE("scenario keyless_duplicates: identical rows give a change each") {
  Pipeline pipeline(each_target(Engine::postgres));
  check_scenario(pipeline, "keyless_duplicates", {{"tally", 16}, {"nullable_unique", 4}});
  const bool to_sqlite = pipeline.target().engine() == Engine::sqlite;
  CHECK(pipeline.target().lines(std::string("SELECT operation FROM ") + (to_sqlite ? "app_" : "app.") +
                                "no_columns ORDER BY commit_scn") == Lines{"I", "D"});
}

TEST_CASE("scenario numeric_extremes: numbers arrive digit for digit") {
  Pipeline pipeline(each_target(Engine::postgres));
  check_scenario(pipeline, "numeric_extremes", {{"reading", 15}, {"counter", 3}});
}

TEST_CASE("scenario partition_moves: partitions feed their parent, and heirs stand alone") {
  Pipeline pipeline(each_target(Engine::postgres));
  check_scenario(pipeline, "partition_moves", {{"parcel", 4 + 7 + 6 + 3}, {"vehicle", 2}, {"lorry", 1}});
}

TEST_CASE("scenario savepoints_and_prepared: only committed work arrives, in commit order") {
  Pipeline pipeline(each_target(Engine::postgres));
  check_scenario(pipeline, "savepoints_and_prepared", {{"ledger", 104}});
  CHECK(pipeline.target().lines("SELECT min(new_id), count(*), count(DISTINCT transaction_id) FROM " +
                                pipeline.stage_table("ledger") +
                                " GROUP BY commit_scn ORDER BY commit_scn") ==
        Lines{"1|2|1", "100|100|1", "12|1|1", "10|1|1"});
}

TEST_CASE("scenario toast_unchanged: large values are whole in both images") {
  Pipeline pipeline(each_target(Engine::postgres));
  check_scenario(pipeline, "toast_unchanged", {{"manuscript", 16}, {"long_key", 2}});
}

TEST_CASE("scenario wide_table: SQLite holds the wide stage tables") {
  Pipeline pipeline({Engine::postgres, Engine::sqlite});
  check_scenario(pipeline, "wide_table", {{"wide", 83}, {"heavy", 4}, {"narrow", 2}});
}

TEST_CASE("scenario wide_table: PREPARE refuses stage tables that PostgreSQL cannot hold") {
  Pipeline pipeline({Engine::postgres, Engine::postgres});
  run_script(pipeline, "wide_table", "setup.sql");
  check_refused(pipeline, "PREPARE SCHEMA app", {1, {}});
  check_refused(pipeline, "PREPARE TABLE app.wide", {1, {"wide", "1600"}});
  check_refused(pipeline, "PREPARE TABLE app.heavy", {1, {"heavy", "8160"}});
  pipeline.adit("PREPARE TABLE app.narrow");
  run_script(pipeline, "wide_table", "changes.sql");
  pipeline.adit("SYNC");
  CHECK(pipeline.target().lines("SELECT new_id FROM app.narrow ORDER BY commit_scn") == Lines{"1", "2"});
}

TEST_CASE("scenario ddl_mid_stream: each row is read with the shape of its own moment") {
  Pipeline pipeline(each_target(Engine::postgres));
  deliver(pipeline, "ddl_mid_stream");
  Database& target = pipeline.target();
  const auto rows = [&](const std::string& table, const std::string& columns) {
    return target.lines("SELECT " + columns + " FROM app" + (target.engine() == Engine::sqlite ? "_" : ".") +
                        table + " ORDER BY commit_scn, change_seq");
  };
  // The table keeps its stage table when it is renamed to `inventory`.
  CHECK(rows("stock", "operation, old_id, new_id, old_bin, new_bin") ==
        Lines{"I|NULL|2|NULL|NULL", "I|NULL|3|NULL|B2", "U|1|1|A1|A1", "U|2|2|A1|A1", "I|NULL|5|NULL|D4",
              "U|3|3|B2|B2", "D|1|NULL|A1|NULL"});

  const auto newest_value_of = [&](const std::string& column, size_t change) {
    const std::string name = target.line(
        "SELECT new_column FROM adit_columns WHERE stage_table LIKE '%stock' AND source_column = " +
        quote_text(column));
    return rows("stock", name).at(change);
  };
  CHECK(newest_value_of("qty", 4) == "99999999999.25");
  CHECK(newest_value_of("remark", 5) == "2001-02-03");
  CHECK(rows("stock", "*").at(0) == Containing{"|three columns"});
  CHECK(rows("stock", "*").at(3) == Containing{"|three columns|renamed"});
  CHECK(target.column_names(target.engine() == Engine::sqlite ? "app_stock" : "app.stock") !=
        Containing{"never"});
  CHECK(target.number("SELECT count(*) FROM adit_ddl WHERE description LIKE '%bin%'") >= 1);

  // The second table of that name has a boolean `v`, which starts a new pair; the first one's text must stay.
  CHECK(rows("scratch", "operation, new_id") == Lines{"I|2", "T|NULL", "I|1", "I|3", "T|NULL", "I|1"});
  const Lines scratch = rows("scratch", "*");
  CHECK(scratch.at(0) == Containing{"|before truncate"});
  CHECK(scratch.at(2) == Containing{"|after truncate"});
  CHECK(scratch.at(3) == Containing{"|last row of the first table"});
}

}  // namespace
}  // namespace adit::test
