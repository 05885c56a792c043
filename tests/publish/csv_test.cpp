#include "tests/support/csv.hpp"

#include "base/text.hpp"
#include "publish/csv_field.hpp"
#include "publish/csv_folder.hpp"
#include "tests/base/failures.hpp"
#include "tests/base/property.hpp"
#include "tests/support/temp_folder.hpp"

namespace adit {
namespace {

struct CsvFiles {
  CsvFolder open() const { return {temp.path() / "csv", temp.path() / "checkpoint", "0123456789abcdef"}; }

  /// `name=content ` for each file of the table s.t, hidden or not.
  std::string files() const {
    std::string text;
    for (const std::string& name : list_folder(table))
      text += name + "=" + read_file(table / name).value_or("") + " ";
    return text;
  }

  test::TempFolder temp;
  Path table = temp.path() / "csv/s.t";
};

TEST_CASE("a record tells NULL from empty text, and quotes only where it must") {
  std::string out;
  append_csv_record(
      out,
      std::vector<Cell>{{}, {Form::Text, ""}, {Form::Text, " a"}, {Form::Text, "\","}, {Form::Bytes, ","}});
  CHECK(out == ",\"\", a,\"\"\",\",\\x2c\r\n");
}

TEST_CASE("an independent reader gets every record back") {
  test::check_property(300, [] {
    test::Row row(test::any_between(1, 5));
    std::vector<Cell> cells;
    for (test::Value& value : row) {
      if (test::any_between(0, 3) > 0)
        value = {test::Kind::text, test::any_text({"a", ",", "\"", "\r", "\n", " ", "é"}, 0, 5)};
      cells.push_back({value.kind == test::Kind::null ? Form::Null : Form::Text, value.text});
    }
    std::string out;
    append_csv_record(out, cells);
    const bool same = test::parse_csv(out + out) == std::vector{row, row};
    RC_ASSERT(same);
  });
}

TEST_CASE("for a spreadsheet, only what could run as a formula gets an apostrophe") {
  Scalar number;
  Scalar infinity;
  std::string out;
  append_spreadsheet_record(out, std::vector<Cell>{{Form::Text, "=1+1"},
                                                   {Form::Text, " @a\""},
                                                   {Form::Text, "'-1"},
                                                   {Form::Text, "'tis"},
                                                   {Form::Text, "a;=1"},
                                                   {Form::Text, ""},
                                                   {},
                                                   number.set(-1.5),
                                                   infinity.set(-std::numeric_limits<double>::infinity())});
  CHECK(out == R"("'=1+1","' @a""","''-1",'tis,"a;=1","",,-1.5,'-Infinity)"
               "\r\n");
}

TEST_CASE("no text for a spreadsheet begins as a formula does, and each can be had back") {
  test::check_property(300, [] {
    const std::string text =
        test::any_text({"a", "=", "+", "-", "@", "\t", "\r", "\n", " ", "'", "\"", ","}, 0, 4);
    std::string out;
    append_spreadsheet_record(out, std::vector<Cell>{{Form::Text, text}});
    const std::string field = test::parse_csv(out).at(0).at(0).text;
    RC_ASSERT(field.find_first_of("=+-@\t\r") != 0U);
    const size_t first = field.find_first_not_of("' \n");
    const bool guarded = first != std::string::npos && first == field.find_first_of("=+-@\t\r");
    RC_ASSERT(field.substr(guarded ? 1 : 0) == text);
  });
}

TEST_CASE("each table has a folder of its own, directly below CSV_DIR") {
  CHECK(csv_folder_name({"a.b", "c"}) == "a%2Eb.c");
  CHECK(csv_folder_name({"a", "b.c"}) == "a.b.c");
  CHECK(csv_folder_name({"..", "/é%\n"}) == "%2E%2E.%2Fé%25%0A");
  const std::string name = replace_all(std::string(200, 'x'), "x", "€");
  CHECK(csv_folder_name({"s", name}).size() <= 255);
  CHECK(is_clean_text(csv_folder_name({"s", name})));
  CHECK(csv_folder_name({"s", name + "1"}) != csv_folder_name({"s", name + "2"}));
}

TEST_CASE_FIXTURE(CsvFiles, "files appear when they are published, one for each header") {
  CsvFolder folder = open();
  folder.append("s.t", "a:", "1");
  folder.append("s.t", "a:", "2");
  folder.append("s.t", "b:", "3");
  CHECK_FALSE(test::mentions(files(), ".csv"));
  folder.publish(10);
  CHECK(files() == "00000001.csv=a:12 00000002.csv=b:3 ");
}

TEST_CASE_FIXTURE(CsvFiles, "a restart drops drafts, and numbers on though the files were taken away") {
  CsvFolder first = open();
  first.append("s.t", "a:", "1");
  first.publish(10);
  first.append("s.t", "a:", "never published");
  std::filesystem::remove(table / "00000001.csv");
  CsvFolder second = open();
  CHECK(second.published_scn() == 10);
  CHECK(files().empty());
  second.append("s.t", "a:", "2");
  second.publish(20);
  CHECK(files() == "00000002.csv=a:2 ");
}

TEST_CASE_FIXTURE(CsvFiles, "a stranger's file is never overwritten, and a restart finishes the renames") {
  CsvFolder folder = open();
  folder.append("s.t", "a:", "1");
  folder.append("s.t", "b:", "2");
  replace_file(table / "00000002.csv", "a stranger's");
  CHECK(test::fault_of([&] { folder.publish(10); }) == Fault::Identity);
  CHECK(read_file(table / "00000002.csv") == "a stranger's");
  std::filesystem::remove(table / "00000002.csv");
  CHECK(open().published_scn() == 10);
  CHECK(files() == "00000001.csv=a:1 00000002.csv=b:2 ");
}

}  // namespace
}  // namespace adit
