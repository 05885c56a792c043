// The decoder of Oracle's redo, on synthetic logs.
#include "tests/support/synthetic_redo.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "change/calendar.hpp"
#include "mine/oracle/row_cells.hpp"
#include "tests/base/failures.hpp"
#include "tests/base/property.hpp"
#include "tests/change/samples.hpp"
#include "tests/mine/redo.hpp"
#include "tests/support/files.hpp"
#include "tests/support/temp_folder.hpp"

namespace adit::test {
namespace {

using oracle::Encoding;

constexpr uint32_t redo_table = 70'000;

std::string changes_of(synthetic::Logs& logs, size_t memory = 1 << 20) {
  const TempFolder folder;
  oracle::Assembler assembler(folder.path(), memory);
  assembler.reset({3, 33, {redo_table}, {{redo_table, redo_table}}});
  return join(changes_in_log(logs.end_log(), assembler), "; ");
}

std::string changes_from(const std::vector<synthetic::Piece>& pieces, int taken_back = 0) {
  synthetic::Logs logs;
  const int transaction = logs.begin();
  for (synthetic::Piece piece : pieces) {
    piece.object = redo_table;
    logs.add(transaction, piece);
  }
  logs.take_back(transaction, taken_back);
  logs.commit(transaction);
  return changes_of(logs);
}

std::string stored_text(Encoding encoding, const std::string& bytes, int parameter = 0) {
  std::string scratch;
  std::string text;
  const Fault fault =
      fault_of([&] { append_text(text, oracle::ValueReader(encoding, parameter).read(bytes, scratch)); });
  return fault == Fault::Damaged ? "refused" : text;
}

/// Does one random thing in a transaction, and keeps its pairs, each with the changes that it stands for.
void act_at_random(synthetic::Logs& logs, int transaction, std::vector<std::vector<std::string>>& pairs) {
  const std::string a = any_text({"a", "b", std::string(300, 'c')}, 1, 3);
  const std::string b = a + "x";
  switch (any_between(0, 5)) {
    case 0: logs.insert(transaction, redo_table, {"", a, ""}); return pairs.push_back({"I -|" + a});
    case 1:
      logs.update(transaction, redo_table, {a, "", b}, {a, b, ""});
      return pairs.push_back({fmt::format("U {0}|-|{1} > {0}|{1}|-", a, b)});
    case 2:
      logs.add(transaction, {redo_table, 3, 4, {{1, a}, {2, b}}, {}, {}, 0x2c, 0x0c, any_flag() ? 6U : 0U});
      return pairs.push_back({fmt::format("D {}|{}", a, b)});
    case 3: {
      const bool inserts = any_flag();
      logs.change_many(transaction, redo_table, {{a}, {"", b}}, inserts);
      return pairs.push_back({(inserts ? "I " : "D ") + a, (inserts ? "I -|" : "D -|") + b});
    }
    case 4: logs.insert(transaction, redo_table + 1, {a}); return pairs.push_back({});
    default:
      if (pairs.empty()) return;
      const auto count = static_cast<int>(any_between(1, std::ssize(pairs)));
      logs.take_back(transaction, count);
      pairs.resize(pairs.size() - count);
  }
}

}  // namespace

TEST_CASE("synthetic redo: interleaved transactions come out whole and in commit order, spilled or not") {
  check_property(60, [] {
    synthetic::Logs logs(
        {any_flag(), any_of<uint32_t>({512, 1024, 4096}), any_of<uint32_t>({0x0b200400, 0x13000000})});
    logs.scn = any_of<int64_t>({1000, 0xfffffff0});
    std::map<int, std::vector<std::vector<std::string>>> open;
    std::vector<std::string> expected;
    for (int64_t steps = any_between(1, 80); steps > 0; --steps) {
      logs.holds_scn = any_flag();
      if (open.empty() || any_between(0, 9) == 0) open[logs.begin()];
      const auto chosen = std::next(open.begin(), any_between(0, std::ssize(open) - 1));
      act_at_random(logs, chosen->first, chosen->second);
      if (any_between(0, 9) == 0) logs.end_group(any_between(1, 3));
      if (any_between(0, 5) != 0) continue;
      const bool rolls_back = any_between(0, 3) == 0;
      logs.commit(chosen->first, rolls_back);
      for (const std::vector<std::string>& pair : chosen->second) {
        if (!rolls_back) expected.insert(expected.end(), pair.begin(), pair.end());
      }
      open.erase(chosen);
    }
    RC_ASSERT(changes_of(logs, any_of<size_t>({0, 2000, 1 << 20})) == join(expected, "; "));
  });
}

TEST_CASE("synthetic redo: the pieces of a chained or migrated row make one change") {
  CHECK(changes_from({{0, 2, 2, {}, {{3, "c"}}, {}, 0x04, 0x08},
                      {0, 2, 2, {}, {{1, "a"}, {2, ""}}, {}, 0x28, 0x04}}) == "I a|-|c");
  // A value that is cut over three pieces, which an insert logs backwards and a delete forwards.
  CHECK(changes_from({{0, 2, 2, {}, {{2, "3"}, {3, "z"}}, {}, 0x06, 0x08},
                      {0, 2, 2, {}, {{2, "2"}}, {}, 0x03, 0},
                      {0, 2, 2, {}, {{1, "a"}, {2, "1"}}, {}, 0x29, 0x04}}) == "I a|123|z");
  CHECK(changes_from({{0, 3, 4, {{1, "1"}}, {}, {}, 0x29, 0x08},
                      {0, 3, 4, {{1, "2"}}, {}, {}, 0x06, 0x04}}) == "D 12");
  CHECK(changes_from({{0, 3, 4, {{1, "a"}, {2, "1"}}, {}, {}, 0x29}}) == "D a|?");
  // A row that moves to another block, and gets longer.
  CHECK(changes_from({{0, 2, 1, {}, {{1, "a"}, {2, "b"}}, {}, 0x0c, 0x08},
                      {0, 6, 1, {{1, "a"}}, {}, {}, 0x20, 0x04}}) == "U a|- > a|b");
  CHECK(changes_from({{0, 5, 1, {{3, "c"}}, {{3, "d"}}, {{1, "a"}}}}) == "U a|?|c > a|?|d");
  CHECK(changes_from({{0, 5, 1, {{2, "b"}, {3, ""}}, {{2, ""}, {3, "c"}}, {}, 0x2c, 0x0c, 0, true}}) ==
        "U ?|b|- > ?|-|c");
  CHECK(changes_from({{0, 4, 1}}).empty());
  CHECK(changes_from(
            {{0, 16, 1, {}, {}, {{1, "a"}}, 0, 0x08}, {0, 5, 1, {{2, "b"}}, {{2, "c"}}, {}, 0x04, 0x04}}, 1)
            .empty());
}

TEST_CASE("synthetic redo: what is not understood is refused by name, unless it is rolled back") {
  CHECK(changes_from({{0, 19, 1}}) == "! array update (11.19)");
  CHECK(changes_from({{0, 19, 1}}, 1).empty());
  CHECK(changes_from({{0, 22, 1}}) == "! compression (11.22)");
  CHECK(changes_from({{0, 2, 0, {}, {{1, "a"}}}}) == "! a row change without supplemental logging");
  CHECK(changes_from({{0, 2, 2, {}, {{3, "c"}}, {}, 0x04, 0x08}}) ==
        "! a row change whose pieces do not add up");
  synthetic::Logs logs;
  logs.add({{19, 1, {"image"}, redo_table}});
  logs.add({{19, 1, {"image"}, redo_table + 1}});
  logs.add({{5, 1, {"x", "y"}, 0, 1, true}, {11, 2, {"x"}, redo_table, 0, true}});
  logs.server.container = 4;
  logs.commit_insert(redo_table, {"of another container"});
  CHECK(changes_of(logs) == "! direct load (19.1); ! an encrypted change");
}

TEST_CASE("synthetic redo: any changed byte is noticed, and behind a mended checksum does no harm") {
  synthetic::Logs logs;
  const int transaction = logs.begin("ANN");
  logs.update(transaction, redo_table, {"a", "b"}, {"a", "c"});
  logs.change_many(transaction, redo_table, {{"a"}, {"b"}}, true);
  logs.add(transaction, {redo_table, 3, 4, {{1, "abcd"}}, {}, {}, 0x2c, 0x0c, 5});
  logs.take_back(transaction, 1);
  logs.commit(transaction);
  logs.ddl(15, redo_table, "T", "ALTER TABLE t ADD c DATE");
  const std::string log = logs.end_log();
  const TempFolder folder;
  oracle::Assembler assembler(folder.path());
  const auto fault_in = [&](const std::string& bytes) {
    assembler.reset({3, 33, {redo_table}, {}, true});
    return fault_of([&] { changes_in_log(bytes + std::string(1 << 12, '\0'), assembler); });
  };
  check_property(1500, [&] {
    std::string changed = log;
    const size_t at = any_between(1024, std::ssize(log) - 1);
    const auto flip = static_cast<char>(any_between(1, 255));
    changed[at] = static_cast<char>(changed[at] ^ flip);
    RC_ASSERT(fault_in(changed) == Fault::Damaged);
    char& sum = changed[at / 512 * 512 + 14 + at % 2];
    sum = static_cast<char>(sum ^ flip);
    const Fault fault = fault_in(changed);
    RC_ASSERT(fault == Fault{} || fault == Fault::Damaged);
  });
}

TEST_CASE("a spill file has no name, and no value that can be read") {
  const TempFolder folder;
  SpillFile file(folder.path());
  std::string bytes = "a secret value";
  const SpillFile::Extent extent = file.write(bytes);
  CHECK(test::list_folder(folder.path()).empty());
  std::string on_disk;
  for (const Path& descriptor : test::list_folder("/proc/self/fd")) {
    std::error_code closed;
    if (std::filesystem::read_symlink(descriptor, closed).parent_path() == folder.path())
      on_disk = test::read_file(descriptor);
  }
  CHECK(on_disk.size() == extent.size);
  CHECK(!mentions(on_disk, "secret"));
  file.take(extent, bytes);
  CHECK(bytes == "a secret value");
}

TEST_CASE("every NUMBER becomes the decimal that it spells") {
  check_property(500, [] {
    const std::vector<std::string> digits = {"0", "0", "1", "5", "9"};
    const std::string core = "1" + any_text(digits, 0, 36) + "7";
    const size_t point = any_between(1, std::ssize(core) - 1);
    const std::string zeros(any_between(0, 80), '0');
    const std::string text =
        (any_flag() ? "-" : "") + any_of<std::string>({core + zeros, "0." + zeros + core,
                                                       core.substr(0, point) + "." + core.substr(point)});
    std::string scratch;
    std::string expected;
    append_parsed(expected, Form::Decimal, text);
    RC_ASSERT(
        std::string(oracle::ValueReader(Encoding::Number, 0).read(synthetic::number(text), scratch).bytes) ==
        expected);
  });
}

TEST_CASE("stored values are read exactly, or refused") {
  const std::vector<std::tuple<Encoding, int, const char*, const char*>> cases = {
      {Encoding::Number, 0, "80", "0"},
      {Encoding::Number, 2, "c10233", "1.50"},
      {Encoding::Number, 0, "3f534966", "-0.1828"},
      {Encoding::Number, 0, "ff65", "Infinity"},
      {Encoding::Number, 0, "00", "-Infinity"},
      {Encoding::Number, 0, "c1ff", "refused"},
      {Encoding::Timestamp, 0, "78640101010101", "2000-01-01 00:00:00"},
      {Encoding::Timestamp, 0, "35580101010101", "4712-01-01 00:00:00 BC"},
      {Encoding::Timestamp, 0, "7364021d010101", "refused"},  // 29 February 1500 is only a Julian date.
      {Encoding::Timestamp, 0, "7864010101010100000001", "refused"},
      {Encoding::LocalTimestamp, 60, "78640101010101000003e8", "1999-12-31 23:00:00.000001+00"},
      {Encoding::TimestampText, 0, "7864010101010100000001", "2000-01-01 00:00:00.000000001"},
      {Encoding::ZonedTimestampText, 0, "786401010101011dcd6500111e", "1999-12-31 20:30:00.5-03:30"},
      {Encoding::ZonedTimestampText, 0, "78640101010101000000008a4c",
       "2000-01-01 00:00:00+00:00 [region 8a4c]"},
      {Encoding::MonthInterval, 0, "7fffffff3a", "-P1Y2M"},
      {Encoding::MonthInterval, 0, "800000013a", "refused"},
      {Encoding::SecondInterval, 0, "8000000340414280000007", "P3DT4H5M6.000000007S"},
      {Encoding::Float, 0, "bfc00000", "1.5"},
      {Encoding::Double, 0, "4007ffffffffffff", "-1.5"},
      {Encoding::Boolean, 0, "02", "refused"},
      {Encoding::Raw, 0, "00ff", "\\x00ff"},
      {Encoding::Text, 178, "80e9", "€é"},
      {Encoding::Text, 178, "81", "\\x81"},
      {Encoding::Text, 1, "61e9", "\\x61e9"},
      {Encoding::Text, 873, "6100", "\\x6100"},
      {Encoding::Text, 2000, "00e9d83dde00", "é😀"},
      {Encoding::Text, 2000, "d83d", "\\xd83d"},
      {Encoding::Text, 871, "c3a9eda0bdedb880", "é😀"},
  };
  for (const auto& [encoding, parameter, hex, text] : cases)
    CHECK(stored_text(encoding, from_hex(hex), parameter) == text);

  check_property(2000, [] {
    const auto encoding = static_cast<Encoding>(any_between(2, 14));
    const int parameter = encoding == Encoding::Text ? any_of<int>({1, 31, 871, 873, 2000}) : 0;
    RC_ASSERT(is_clean_text(stored_text(encoding, any_bytes(any_between(1, 22)), parameter)));
  });
}

TEST_CASE("a dictionary gives a table its user's columns, by their places in the row") {
  const synthetic::Table table{redo_table,
                               "T",
                               {{"ID", 2, R"(,"precision":5,"scale":2)"},
                                {"SUM", 2, R"(,"seg-col":0,"property":8)"},
                                {"SYS_C00003", 1, R"(,"property":32800)"},
                                {"DOC", 112},
                                {"ADDED", 1, R"(,"property":1073741824)"},
                                {"NAME", 1, R"(,"seg-col":2)"}}};
  const auto dictionary = oracle::Dictionary::parse("\xef\xbb\xbf\r\n" + synthetic::dictionary(9, {table}));
  const Table shape = oracle::shape_of(dictionary.tables.at(redo_table), dictionary);
  REQUIRE(shape.columns.size() == 4);
  CHECK(shape.columns[0].key);
  CHECK(shape.columns[0].type.native == "NUMBER(5,2)");
  CHECK(oracle::doubts_about(dictionary.tables.at(redo_table), dictionary).size() == 2);

  constexpr auto known = oracle::Stored::State::Known;
  std::vector<oracle::Stored> row = {{"\xc1\x02", known}, {"ann", known}, {"old", known}, {"locator", known}};
  oracle::RowCells cells(shape, oracle::TableNotes::of(shape).width);
  const Change change = cells.read({.head = {.statement = oracle::Statement::Delete}, .old_row = row});
  CHECK(change.old_row[1].form == Form::NotSent);
  CHECK(change.old_row[2].form == Form::NotSent);
  CHECK(change.old_row[3].bytes == "ann");
  row.resize(6);
  CHECK(mentions(message_of([&] { cells.read({.old_row = row}); }), "a row of 6 columns"));
}

TEST_CASE("a file that is no dictionary is refused, whatever is wrong with it") {
  const std::string text = synthetic::dictionary(9, {{redo_table, "T", {{"ID", 2}}, 0, {70'001}}});
  const auto refusal = [](const std::string& bad) {
    return message_of([&] { oracle::Dictionary::parse(bad); });
  };
  CHECK(mentions(refusal(replace_all(text, "\"scn\":9,", "")), "lacks \"scn\""));
  CHECK(mentions(refusal(replace_all(text, "\"scn\"", "\"threads\":2,\"scn\"")), "several redo threads"));
  CHECK(mentions(refusal(std::string(100'000, '[')), "nested too deeply"));
  CHECK(mentions(refusal(replace_all(text, "con-id", "other")), "lacks \"con-id\""));
  CHECK(mentions(refusal(replace_all(text, "sys-tabpart", "other")), "lacks the list \"sys-tabpart\""));
  CHECK(mentions(refusal(replace_all(text, "\"scn\":9", "\"scn\":\"9\"")), "\"scn\" in it is \"9\","));
  CHECK(mentions(refusal("\n"), "it is empty"));
  CHECK(mentions(refusal(text.substr(0, 200)), "cut short"));
  CHECK(mentions(refusal(replace_all(text, "SHOP", "B\xdcRO")), "NLS_LANG"));
  CHECK(mentions(refusal("\nSQL> SELECT\n" + text), "line 2, byte 2"));
  CHECK(mentions(
      refusal("FROM v$database\r\n  *\r\nERROR at line 1:\r\nORA-01031: insufficient privileges\r\n"),
      "its export failed with ORA-01031: insufficient privileges;"));
  check_property(300, [&] {
    std::string changed = text;
    changed.replace(any_between(0, std::ssize(text) - 1), any_between(0, 6),
                    any_text({"-", "\"", "1", "[", "null"}, 0, 2));
    const Fault fault = fault_of([&] { oracle::Dictionary::parse(changed); });
    RC_ASSERT(fault == Fault{} || fault == Fault::BadSetting);
  });
}

TEST_CASE("DDL is read for renamed columns, for rows that move unlogged, and for passwords") {
  CHECK(oracle::Ddl{.text = "alter table t modify (c encrypt identified\nby secret)"}.has_password());
  CHECK(!oracle::Ddl{.text = "alter table t add identified_by char(9)"}.has_password());
  const auto renamed =
      oracle::Ddl{.text = "alter table t /* rename column x to y */ Rename\nColumn a$1 to \"b c\""}
          .renamed_column();
  CHECK((renamed == std::pair<std::string, std::string>("A$1", "b c")));
  CHECK(!oracle::Ddl{.text = "alter table t add c char(20) default 'rename column a to b"}.renamed_column());
  CHECK(oracle::Ddl{.text = "alter table t drop partition p1"}.moves_rows());
  CHECK(!oracle::Ddl{.text = "alter table t add partition p2"}.moves_rows());
}

}  // namespace adit::test
