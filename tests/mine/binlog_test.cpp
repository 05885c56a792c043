#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"
#include "change/decimal.hpp"
#include "mine/mysql/binary_json.hpp"
#include "tests/base/property.hpp"
#include "tests/mine/binlog_samples.hpp"

namespace adit::test {
namespace {

using namespace std::string_literals;

std::string binlog_value(uint8_t storage, const std::string& metadata, const std::string& value) {
  return decode_binlog(binlog_begin() + binlog_map(storage, metadata) + binlog_insert(value)).at(0);
}

std::string packed_decimal(const std::string& whole, const std::string& fraction, bool negative) {
  std::string bytes;
  const auto word = [&](const std::string& digits) {
    if (!digits.empty())
      bytes += big_bytes(std::stoul(digits), digits.size() == 9 ? 4 : (digits.size() + 1) / 2);
  };
  word(whole.substr(0, whole.size() % 9));
  for (size_t at = whole.size() % 9; at < whole.size(); at += 9) word(whole.substr(at, 9));
  for (size_t at = 0; at < fraction.size(); at += 9) word(fraction.substr(at, 9));
  for (char& byte : bytes) byte = static_cast<char>(negative ? ~byte : byte);
  bytes[0] = static_cast<char>(bytes[0] ^ 0x80);
  return bytes;
}

binlog::Statement binlog_statement(const std::string& text, uint64_t sql_mode = 0) {
  return binlog::parse_statement(text, {"s", sql_mode});
}

TEST_CASE("a packed decimal has the bytes that its text would") {
  check_property(400, [] {
    const std::vector<std::string> digits = {"0", "0", "0", "1", "5", "9"};
    const std::string whole = any_text(digits, 0, 35);
    const std::string fraction = any_text(digits, whole.empty() ? 1 : 0, 30);
    const bool negative = any_flag();
    std::string expected;
    append_parsed_decimal(expected, fmt::format("{}0{}.{}", negative ? "-" : "", whole, fraction));
    binlog::CellRoom room;
    RC_ASSERT(std::string(binlog::decimal_cell(packed_decimal(whole, fraction, negative),
                                               static_cast<uint32_t>(whole.size() + fraction.size()),
                                               static_cast<uint32_t>(fraction.size()), room)
                              .bytes) == expected);
  });
}

TEST_CASE("an integer of any size keeps its sign in the binlog") {
  check_property(200, [] {
    const auto [storage, size] = any_of<std::pair<uint8_t, size_t>>({{1, 1}, {2, 2}, {9, 3}, {3, 4}, {8, 8}});
    const int64_t value =
        static_cast<int64_t>(static_cast<uint64_t>(any_integer()) << (64 - 8 * size)) >> (64 - 8 * size);
    RC_ASSERT(binlog_value(storage, "", little_bytes(value, size)) == std::to_string(value));
  });
}

TEST_CASE("a TIME reads alike from the binlog and from the server's text") {
  check_property(400, [] {
    const auto size = static_cast<size_t>(any_between(0, 3));
    const int64_t hours = any_between(0, 838);
    const int64_t minutes = any_between(0, 59);
    const int64_t seconds = any_between(0, 59);
    const int64_t fraction = any_between(0, std::array{0, 99, 9999, 999'999}.at(size));
    const int64_t sign = any_flag() ? -1 : 1;
    const int64_t stored = (int64_t{0x800000} << 8 * size) +
                           sign * ((hours << 12 | minutes << 6 | seconds) << 8 * size | fraction);
    binlog::CellRoom room;
    std::string printed;
    append_text(printed,
                binlog::printed_cell(fmt::format("{}{:02}:{:02}:{:02}.{:0{}}", sign < 0 ? "-" : "", hours,
                                                 minutes, seconds, fraction, std::max<size_t>(2 * size, 1)),
                                     Form::Time, room));
    RC_ASSERT(binlog_value(19, little_bytes(2 * size, 1), big_bytes(stored, 3 + size)) == printed);
  });
}

TEST_CASE("a DATE is what it says, whether the calendar has it or not") {
  check_property(400, [] {
    const int64_t year = any_between(0, 9999) >> any_between(0, 1) * 13;
    const int64_t month = any_between(0, 12);
    const int64_t day = any_between(0, 31);
    RC_ASSERT(binlog_value(10, "", little_bytes(year << 9 | month << 5 | day, 3)) ==
              fmt::format("{:04}-{:02}-{:02}", year, month, day));
  });
}

TEST_CASE("a double in binary JSON reads back as itself") {
  check_property(400, [] {
    const double value =
        std::ldexp(static_cast<double>(any_integer()), static_cast<int>(any_between(-130, 30)));
    std::string text;
    binlog::append_binary_json(text, "\x0b" + little_bytes(std::bit_cast<uint64_t>(value), 8));
    RC_ASSERT(std::strtod(text.c_str(), nullptr) == value);
    RC_ASSERT(text.find_first_of(".e") != std::string::npos);
  });
}

TEST_CASE("binary JSON that contains itself is refused") {
  std::string text;
  CHECK_THROWS_AS(binlog::append_binary_json(text, "\2\2\0\x0a\0\2\0\0\2\0\0"s), Error);
}

TEST_CASE("the binlog's samples decode, and damage to them is refused or read, but never more") {
  std::vector<std::string> values;
  for (const std::string& sample : binlog_samples()) {
    for (std::string& value : decode_binlog(sample)) values.push_back(std::move(value));
  }
  CHECK(values == std::vector<std::string>{"-5", "1.50", "-01:02:03.5", "2020-01-02 03:04:05", "aé", "x", "x",
                                           "a", R"({"k": 1.5})", "1"});
  check_property(2000, [] {
    std::string stream = any_of(binlog_samples());
    for (int64_t count = any_between(1, 3); count > 0; --count)
      stream[any_between(0, std::ssize(stream) - 1)] = any_bytes(1)[0];
    try {
      decode_binlog(stream);
    } catch (const Error& error) {
      RC_ASSERT(error.fault() == Fault::Damaged || error.fault() == Fault::Gap);
    }
  });
}

TEST_CASE("positions go on past 4 GB, and an event that fails its checksum is refused") {
  binlog::Framer framer(binlog::position_of(7, UINT32_MAX - 9));
  const std::string commit = binlog_event(16, "", 9);
  framer.feed(commit);
  CHECK(framer.next().value().end == binlog::position_of(7, int64_t{UINT32_MAX} + 10));

  framer.feed(binlog_event(15, "\1crc."));
  std::string sealed = binlog_event(16, "crc.").substr(0, 19);
  sealed += little_bytes(crc32_z(0, reinterpret_cast<const Bytef*>(sealed.data()), sealed.size()), 4);
  CHECK_NOTHROW(framer.feed(sealed));
  sealed[0] ^= 1;
  CHECK_THROWS_WITH(framer.feed(sealed), doctest::Contains("checksum"));
}

TEST_CASE("a group knows which of its events were rolled back to savepoints") {
  check_property(200, [] {
    binlog::Framer framer(binlog::position_of(1, 4));
    binlog::Grouper grouper(any_between(0, 100));
    const auto take = [&](const std::string& bytes) {
      framer.feed(bytes);
      grouper.take(framer.next().value());
    };
    std::vector<uint64_t> kept;
    std::vector<size_t> savepoints;
    take(binlog_begin());
    for (int64_t step = any_between(0, 30); step > 0; --step) {
      const int64_t choice = any_between(0, savepoints.empty() ? 2 : 3);
      if (choice == 3) {
        savepoints.resize(any_between(1, std::ssize(savepoints)));
        kept.resize(savepoints.back());
        take(binlog_query(fmt::format("ROLLBACK TO `P{}`", savepoints.size())));
      } else if (choice == 2) {
        savepoints.push_back(kept.size());
        take(binlog_query(fmt::format("SAVEPOINT p{}", savepoints.size())));
      } else {
        kept.push_back(grouper.group().count);
        take(binlog_insert(""));
      }
    }
    std::vector<uint64_t> left;
    for (uint64_t index = 0; index < grouper.group().count; ++index) {
      const auto covers = [&](const auto& range) { return range.first <= index && index < range.second; };
      if (std::ranges::none_of(grouper.group().undone, covers)) left.push_back(index);
    }
    RC_ASSERT(left == kept);
  });
}

TEST_CASE("a savepoint whose name only the server can match is a gap") {
  const auto roll_back = [](const std::string& set, const std::string& named) {
    decode_binlog(binlog_begin() + binlog_query("SAVEPOINT " + set) + binlog_query("ROLLBACK TO " + named));
  };
  CHECK_THROWS_WITH(roll_back("`É1`", "`e1`"), doctest::Contains("another spelling"));
  CHECK_THROWS_WITH(roll_back("`É1`", "`é1`"), doctest::Contains("another spelling"));
  CHECK_NOTHROW(roll_back("`É1`", "`É1`"));
  CHECK_NOTHROW(roll_back("`É1`", "`é2`"));
}

TEST_CASE("any name survives quoting in a statement, whatever stands between the words") {
  check_property(300, [] {
    const std::string name = any_text({"a", "`", "\"", "'", ",", ")", " ", "é", "--", "/*", "\\", "."}, 1, 6);
    const std::string gap =
        any_of<std::string>({" ", "\r\n\t", "/* , */", " -- (\n", "#'\n", " /*!50100 */ "});
    const bool ansi = any_flag();
    const std::string quoted = enquote(name, ansi ? '"' : '`');
    const binlog::Statement statement = binlog_statement(
        fmt::format(
            "{0}aLTER{0}TABLE{0}{1}.{1}{0}DROP{0}{1},{0}CHANGE{0}{1}{0}b{0}int COMMENT 'x\\', DROP y'", gap,
            quoted),
        ansi ? binlog::ansi_quotes_mode : 0);
    RC_ASSERT(statement.tables.at(0).schema == name && statement.tables.at(0).table == name);
    RC_ASSERT(statement.edits.size() == 2U && statement.edits[0].old_name == name &&
              statement.edits[1].old_name == name);
  });
}

TEST_CASE("a statement's types are spelled as the catalogue's are") {
  for (const auto& [written, native] :
       std::vector<std::pair<std::string, std::string>>{{"INTEGER(11) ZEROFILL", "int unsigned"},
                                                        {"serial", "bigint unsigned"},
                                                        {"NUMERIC", "decimal(10,0)"},
                                                        {"double precision", "double"},
                                                        {"float(30)", "double"},
                                                        {"float(30,2)", "float(30,2)"},
                                                        {"national char varying(3)", "varchar(3)"},
                                                        {"char", "char(1)"},
                                                        {"varchar(3) character set binary", "varbinary(3)"},
                                                        {"long", "mediumtext"},
                                                        {"blob(70000)", "mediumblob"},
                                                        {"datetime(0)", "datetime"},
                                                        {"set('a ', \"b'\")", "set('a','b''')"}})
    CHECK(binlog_statement("CREATE TABLE t (c " + written + ")").edits.at(0).type.native == native);
}

TEST_CASE("ALTER TABLE tells the values that older rows get, or that it cannot") {
  const Table table =
      binlog::new_table({"s", "t"}, {{.name = "a", .type = binlog::parse_type("varchar(5)")},
                                     {.name = "f", .type = binlog::parse_type("float(7,3)")}});
  for (const auto& [clause, outcome] : std::vector<std::pair<std::string, std::string>>{
           {"ADD b int", "none"},
           {"ADD b int NOT NULL", "0"},
           {"ADD b int DEFAULT '-7'", "-7"},
           {"ADD b int DEFAULT 1.5", "unseen"},
           {"ADD b bit(9) DEFAULT 3", "\\x0003"},
           {"ADD b binary(2) DEFAULT 'a'", "\\x6100"},
           {"ADD b char(4) DEFAULT 'a ' 'b '", "a b"},
           {"ADD b datetime DEFAULT '2020-01-02'", "2020-01-02 00:00:00"},
           {"ADD b date NOT NULL", "unseen"},
           {"ADD b timestamp DEFAULT now()", "unseen"},
           {"ADD b int AS (1)", "unseen"},
           {"ADD b int AUTO_INCREMENT KEY", "unseen"},
           {"ADD IF NOT EXISTS a int DEFAULT 1", "none"},
           {"ADD UNIQUE b (a), DROP KEY a, ALTER a SET DEFAULT 1", "none"},
           {"ADD b float(5,2) DEFAULT 1.5", "1.5"},
           {"ADD b float(5,2) DEFAULT 1.234", "unseen"},
           {"ADD b int, ADD PRIMARY KEY (B)", "0"},
           {"ADD b int PARTITION BY KEY (a)", "none"},
           {"ADD PRIMARY KEY (a)", "unseen"},
           {"MODIFY a varchar(5) PRIMARY KEY", "unseen"},
           {"MODIFY a varchar(5) CHARACTER SET latin1", "unseen"},
           {"MODIFY a varchar(5) COLLATE utf8mb4_bin", "none"},
           {"MODIFY f float(7,2)", "unseen"},
           {"MODIFY f float(8,3)", "none"},
           {"MODIFY f float", "none"},
           {"MODIFY a text", "none"},
           {"MODIFY a varchar(2)", "unseen"},
           {"MODIFY a char(9)", "unseen"},
           {"MODIFY a varchar(5) NOT NULL", "unseen"}}) {
    const binlog::Reshaping result =
        binlog::altered(table, binlog_statement("ALTER TABLE t " + clause).edits, false);
    const std::string shown = clause;
    INFO(shown);
    CHECK((result.unseen.empty() ? result.table.columns.back().backfill.value_or("none") : "unseen") ==
          outcome);
    CHECK(result.table.columns.front().id == 1);
  }
}

TEST_CASE(
    "only a strict mode keeps a new character set from altering text, and none keeps a NULL TIMESTAMP") {
  CHECK(!binlog_statement("ALTER TABLE t CONVERT TO CHARACTER SET latin1").unseen.empty());
  CHECK(
      binlog_statement("ALTER TABLE t CONVERT TO CHARACTER SET latin1", binlog::strict_modes).unseen.empty());
  CHECK(binlog_statement("ALTER TABLE t CONVERT TO CHARSET utf8mb4").unseen.empty());
  const Table table = binlog::new_table({"s", "t"}, {{.name = "a", .type = binlog::parse_type("timestamp")}});
  const binlog::Statement statement = binlog_statement("ALTER TABLE t MODIFY a timestamp NOT NULL");
  CHECK(binlog::altered(table, statement.edits, true).unseen.size() == 1);
}

TEST_CASE("a strict mode keeps neither the bytes of a BIT, nor the rows that new list partitions leave out") {
  CHECK(!binlog::keeps_values(binlog::parse_type("bit(8)"), binlog::parse_type("blob"), true));
  const std::string reorganize = "ALTER TABLE t REORGANIZE PARTITION p, q INTO (PARTITION r VALUES ";
  CHECK(!binlog_statement(reorganize + "IN (1))", binlog::strict_modes).unseen.empty());
  CHECK(binlog_statement(reorganize + "LESS THAN (1))").unseen.empty());
}

TEST_CASE("an excluded column that may have been renamed outside the binlog stops capture") {
  Table table = binlog::new_table({"s", "t"}, {{.name = "secret", .type = binlog::parse_type("int")}});
  set_screening(table, {.exclusions = {{"secret", false, {{1, "secret"}}}}});
  CHECK_THROWS_WITH(binlog::conformed(table, {{.name = "other", .type = binlog::parse_type("int")}}),
                    doctest::Contains("EXCLUDE COLUMN"));
}

}  // namespace
}  // namespace adit::test
