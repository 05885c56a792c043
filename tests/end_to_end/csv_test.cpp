#include "tests/support/csv.hpp"

#include "tests/end_to_end/items.hpp"
#include "tests/support/wait.hpp"

namespace adit::test {
namespace {

TEST_CASE("CSV files have the stage table's columns, and PostgreSQL's COPY reads them as the same rows") {
  Pipeline pipeline(each_source(Engine::postgres));
  capture_item(pipeline);
  pipeline.source().execute(R"(
    INSERT INTO item VALUES (1, NULL, NULL), (2, '', 0), (3, 'a,"b"
c', -1), (4, '\.', 1), (5, ' ', 1), (6, '=1+1', 1);
    UPDATE item SET stock = 9)");
  pipeline.adit("SYNC");

  Database& target = pipeline.target();
  const auto file = csv_folder(pipeline.csv_dir(), {pipeline.schema(), "item"}) / "00000001.csv";
  CHECK(spell_row(parse_csv(read_file(file)).at(0)) == target.column_names("item"));
  target.execute("CREATE TABLE loaded (LIKE item)");
  write_file(pipeline.path("load.sql"), "\\copy loaded FROM " + quote_text(file) + " (FORMAT csv, HEADER)\n");
  target.run_file(pipeline.path("load.sql"));
  CHECK(pipeline.stage_count("item") == 12);
  CHECK(target.lines("TABLE loaded ORDER BY commit_scn, change_seq") == pipeline.stage_rows("item", "*"));
}

TEST_CASE("SPREADSHEET files begin with a byte-order mark, and run no formula") {
  Pipeline pipeline(sqlite_to_sqlite);
  pipeline.adit("SET CSV_FORMAT spreadsheet");
  capture_item(pipeline);
  pipeline.source().execute("INSERT INTO item VALUES (1, '=1+1', -5), (2, 'é', NULL)");
  pipeline.adit("SYNC");
  CHECK(read_file(pipeline.csv_dir() / "main.item/00000001.csv")
            .starts_with("\xEF\xBB\xBF"
                         "operation,"));
  CHECK(pipeline.csv_rows("item", {"new_name", "new_stock"}) == Lines{"'=1+1|-5", "é|NULL"});
}

TEST_CASE("a finished CSV file never changes, and later changes go to the next number") {
  Pipeline pipeline({Engine::sqlite, Engine::sqlite});
  capture_item(pipeline);
  const auto folder = pipeline.csv_dir() / "main.item";
  insert_item(pipeline, 1);
  pipeline.adit("SYNC");
  const std::string first = read_file(folder / "00000001.csv");
  pipeline.adit("SYNC");
  insert_item(pipeline, 2);
  pipeline.adit("SYNC");

  CHECK(read_file(folder / "00000001.csv") == first);
  CHECK(list_folder(folder, ".csv").size() == 2);
  CHECK(pipeline.csv_rows("item", {"new_id"}) == Lines{"1", "2"});
}

TEST_CASE("CSV numbering goes on after a user has taken the files away") {
  Pipeline pipeline({Engine::sqlite, Engine::sqlite});
  capture_item(pipeline);
  const auto folder = pipeline.csv_dir() / "main.item";
  insert_item(pipeline, 1);
  pipeline.adit("SYNC");
  REQUIRE(std::filesystem::remove(folder / "00000001.csv"));
  insert_item(pipeline, 2);
  pipeline.adit("SYNC");

  CHECK_FALSE(std::filesystem::exists(folder / "00000001.csv"));
  CHECK(parse_csv(read_file(folder / "00000002.csv")).size() == 2);
}

TEST_CASE("a running mine finishes a CSV file once it is CSV_FILE_AGE old") {
  Pipeline pipeline(each_source());
  pipeline.adit("SET CSV_FILE_AGE 1s");
  capture_item(pipeline);
  const auto mine = pipeline.start("MINE");
  insert_item(pipeline, 1);
  CHECK(eventually([&] { return pipeline.csv_rows("item", {"new_id"}) == Lines{"1"}; }));
  CHECK(mine->stop() == Success{});
}

TEST_CASE("CSV is written without any target, and not without CSV_DIR") {
  Pipeline pipeline({Engine::sqlite, Engine::sqlite});
  write_file(pipeline.ddc_file(), "SET MINE_DATABASE sqlite:source.db\n");
  bool wants_csv = false;
  SUBCASE("with CSV_DIR") {
    wants_csv = true;
    pipeline.adit("SET CSV_DIR csv");
  }
  SUBCASE("without") {}
  capture_item(pipeline);
  insert_item(pipeline, 1);
  pipeline.adit("SYNC");

  CHECK(pipeline.csv_rows("item", {"new_id"}) == (wants_csv ? Lines{"1"} : Lines{}));
  CHECK(pipeline.target().catalogue() == Lines{});
}

TEST_CASE("no table name leads out of CSV_DIR") {
  Pipeline pipeline({Engine::postgres, Engine::sqlite});
  pipeline.source().execute(R"(CREATE SCHEMA ".."; CREATE TABLE ".."."/Up 100%" (n int))");
  pipeline.adit(R"(PREPARE TABLE ".."."/Up 100%")");
  pipeline.source().execute(R"(INSERT INTO ".."."/Up 100%" VALUES (1))");
  pipeline.adit("SYNC");
  CHECK(read_csv_folder(pipeline.csv_dir() / "%2E%2E.%2FUp 100%25").rows.size() == 1);
}

}  // namespace
}  // namespace adit::test
