#include "tests/support/cyfile.hpp"

#include "publish/cyfile_folder.hpp"
#include "publish/cyfile_records.hpp"
#include "tests/base/failures.hpp"
#include "tests/base/property.hpp"
#include "tests/change/samples.hpp"
#include "tests/support/temp_folder.hpp"

namespace adit {
namespace {

Table published_example() {
  Table table = test::sample_table({"C1", "C2", "C3"});
  table.name = {"PUBLIC", "TEST"};
  table.columns[0].key = true;
  table.columns[0].type.native = "NUMBER(10,0)";
  table.columns[1].type.native = "VARCHAR(20)";
  table.columns[2].type.native = "VARCHAR(10)";
  return table;
}

std::string cyfile_record(const CyfileTable& table, Operation operation, const std::vector<Cell>& before,
                          const std::vector<Cell>& after) {
  std::string out;
  table.append(out, operation, {.operation = operation, .old_row = before, .new_row = after});
  return out;
}

struct CyfileSettings {
  CyfileSettings() {
    settings.set("CSV_DIR", "out");
    make_folders(settings.data_dir());
  }

  void publish(Scn scn, const std::string& records) const {
    CyfileFolder folder(settings);
    folder.append(records);
    folder.publish(scn);
  }

  test::TempFolder temp;
  Settings settings{temp.path() / "adit.ddc"};
  CyfileNames names{temp.path() / "out/cyfile.GROUP1"};
};

TEST_CASE("records are spelled as in the published examples") {
  const CyfileTable pairs(published_example(), false);
  CHECK(pairs.description() == R"x(I,T,"PUBLIC","TEST",3,1
I,C,"C1","NUMBER(10,0)",1,0,0
I,C,"C2","VARCHAR(20)",0,0,1
I,C,"C3","VARCHAR(10)",0,0,1
)x");
  const Cell one = test::text_cell("1");
  const Cell two = test::text_cell("2");
  const Cell abc = test::text_cell("ABC");
  CHECK(cyfile_record(pairs, Operation::Insert, {}, {one, {}, abc}) ==
        "T, I, \"PUBLIC\", \"TEST\", \"C1\", \"1\", \"C2\", NULL, \"C3\", \"ABC\"\n");
  CHECK(cyfile_record(pairs, Operation::Update, {one, one, abc}, {one, two, abc}) ==
        "T, U, \"PUBLIC\", \"TEST\", 1, \"C1\", \"1\", \"C2\", \"2\"\n");
  CHECK(cyfile_record({published_example(), true}, Operation::Update, {one, one, abc}, {one, two, abc}) ==
        "T, U, \"PUBLIC\", \"TEST\", 1, \"C1\", \"1\", \"C2\", \"1\", \"2\"\n");
  CHECK(cyfile_record(pairs, Operation::Delete, {one, two, abc}, {}) ==
        "T, D, \"PUBLIC\", \"TEST\", 1, \"C1\", \"1\"\n");
  CHECK(cyfile_record(pairs, Operation::Truncate, {}, {}) == "T, T, \"PUBLIC\", \"TEST\"\n");
}

TEST_CASE("a record leaves out excluded columns and values that the log lacked, and tells bytes from text") {
  Table table = published_example();
  table.columns[1].type = {Kind::Bytes};
  table.columns[2].type = {Kind::Any};
  const Cell one = test::text_cell("1");
  const Cell bytes{Form::Bytes, "\x01\xff"};
  const Cell lacking{Form::NotSent};
  CHECK(cyfile_record({table, false}, Operation::Load, {}, {lacking, bytes, bytes}) ==
        "T, I, \"PUBLIC\", \"TEST\", \"C2\", \"01ff\", \"C3\", \"\\x01ff\"\n");
  CHECK(cyfile_record({table, true}, Operation::Update, {one, lacking, one}, {one, {}, lacking}) ==
        "T, U, \"PUBLIC\", \"TEST\", 1, \"C1\", \"1\", \"C2\", UNKNOWN, NULL\n");
  table.columns[0].excluded = true;
  CHECK(cyfile_record({table, false}, Operation::Delete, {{}, bytes, one}, {}) ==
        "T, D, \"PUBLIC\", \"TEST\", 2, \"C2\", \"01ff\", \"C3\", \"1\"\n");
}

TEST_CASE("an independent reader gets every name and value of a CYFILE record back") {
  test::check_property(300, [] {
    const auto any_field = [] {
      return test::any_text({"a", ",", "\"", "\r", "\n", " ", "é", "NULL"}, 0, 5);
    };
    std::vector<std::string> names(test::any_between(1, 4));
    std::vector<std::string> values(names.size());
    for (std::string& name : names) name = any_field();
    Table table = test::sample_table(names);
    table.name = {any_field(), any_field()};
    test::CyfileRecord expected = {{"T"}, {"I"}, {table.name.schema, true}, {table.name.table, true}};
    std::vector<Cell> row;
    for (size_t index = 0; index < names.size(); ++index) {
      const bool null = test::any_between(0, 3) == 0;
      values[index] = null ? "NULL" : any_field();
      row.push_back(null ? Cell{} : test::text_cell(values[index]));
      expected.insert(expected.end(), {{names[index], true}, {values[index], !null}});
    }
    const CyfileTable records(table, false);
    const auto read =
        test::parse_cyfile(records.description() + cyfile_record(records, Operation::Insert, {}, row));
    const bool same =
        read.size() == names.size() + 2 && read.back() == expected && read[1][2].text == names[0];
    RC_ASSERT(same);
  });
}

TEST_CASE("a control file has the specified bytes, and any damage to it shows") {
  CHECK(encode_control({1, 512}) ==
        "00000000" + test::from_hex("edcb4cd5 00000000 0100000000000000 0002") + std::string(486, '\0'));
  test::check_property(300, [] {
    const CyfileMark mark{test::any_between(1, INT64_MAX - 1), test::any_between(0, INT64_MAX - 1)};
    std::string bytes = encode_control(mark);
    const bool same = decode_control(bytes) == mark;
    char& byte = bytes[test::any_between(0, test::any_flag() ? 31 : 511)];
    byte = static_cast<char>(byte ^ test::any_between(1, 255));
    RC_ASSERT(same && !decode_control(bytes));
  });
}

TEST_CASE_FIXTURE(CyfileSettings, "opening CYFILE files cuts all that follows the mark") {
  publish(10, "one\n");
  {
    CyfileFolder folder(settings);
    folder.append("unfinished\n");
    folder.next_file();
    CHECK(test::fault_of([&] { CyfileFolder second(settings); }) == Fault::Identity);
  }
  publish(20, "two\n");
  CHECK(read_file(names.data(1)) == "one\ntwo\n");
  CHECK(names.sequences() == std::vector<int64_t>{1});
  CHECK(test::read_control_file(names.control()) == std::pair<int64_t, int64_t>(1, 8));
}

TEST_CASE_FIXTURE(CyfileSettings, "a damaged control file or mirror is mended") {
  publish(10, "one\n");
  const std::optional<std::string> sound = read_file(names.control());
  SUBCASE("the control file, with only the mirror to go by") {
    replace_file(names.control(), std::string(600, 'x'));
    std::filesystem::remove(CyfileState::path(settings));
  }
  SUBCASE("the mirror") {
    replace_file(names.mirror(), "");
  }
  SUBCASE("both") {
    std::filesystem::remove(names.control());
    std::filesystem::remove(names.mirror());
  }
  CHECK(CyfileFolder(settings).size() == 4);
  CHECK(read_file(names.control()) == sound);
  CHECK(read_file(names.mirror()) == sound);
}

TEST_CASE_FIXTURE(CyfileSettings, "data that a reader may have seen is never cut or written again") {
  publish(10, "one\n");
  SUBCASE("with an older state") {
    const std::string older = read_file(CyfileState::path(settings)).value_or("");
    publish(20, "two\n");
    replace_file(CyfileState::path(settings), older);
    CHECK(test::fault_of([&] { publish(30, "three\n"); }) == Fault::Identity);
    CHECK(read_file(names.data(1)) == "one\ntwo\n");
  }
  SUBCASE("with no state and no control file") {
    for (const Path& path : {CyfileState::path(settings), names.control(), names.mirror()})
      std::filesystem::remove(path);
    publish(20, "two\n");
    CHECK(read_file(names.data(1)) == "one\n");
    CHECK(read_file(names.data(2)) == "two\n");
  }
  SUBCASE("with the data file taken away") {
    std::filesystem::remove(names.data(1));
    publish(20, "two\n");
    CHECK(names.sequences() == std::vector<int64_t>{2});
  }
}

}  // namespace
}  // namespace adit
