#include <cmath>

#include "change/calendar.hpp"
#include "change/table_json.hpp"
#include "tests/base/failures.hpp"
#include "tests/base/property.hpp"
#include "tests/change/samples.hpp"

namespace adit {
namespace {

using test::any_between;
using test::any_flag;
using test::fault_of;
using test::from_hex;

std::string printed(Form form, std::string_view bytes) {
  std::string text;
  append_text(text, {form, bytes});
  return text;
}

std::string stored(Form form, std::string_view text) {
  std::string bytes;
  append_parsed(bytes, form, text);
  return bytes;
}

template <typename T>
std::string bytes_of(T value) {
  std::string bytes;
  put(bytes, value);
  return bytes;
}

/// A value as PostgreSQL 15 prints it, and in hexadecimal as it sends it in binary.
struct Spelling {
  std::string text;
  std::string hex;
};

void check_spellings(Form form, const std::vector<Spelling>& spellings) {
  for (const Spelling& spelling : spellings) {
    CAPTURE(spelling.text);
    CHECK(printed(form, from_hex(spelling.hex)) == spelling.text);
    CHECK(stored(form, spelling.text) == from_hex(spelling.hex));
  }
}

void check_refused(Form form, const std::vector<std::string>& texts) {
  for (const std::string& text : texts) {
    CAPTURE(text);
    CHECK(fault_of([&] { stored(form, text); }) == Fault::Damaged);
  }
}

bool round_trips(Form form, const std::string& bytes) {
  return stored(form, printed(form, bytes)) == bytes;
}

TEST_CASE("booleans and integers are spelled as in PostgreSQL") {
  check_spellings(Form::Boolean, {{"t", "01"}, {"f", "00"}});
  check_spellings(Form::Int16, {{"-32768", "8000"}, {"32767", "7fff"}});
  check_spellings(Form::Int32, {{"-2147483648", "80000000"}, {"0", "00000000"}});
  check_spellings(Form::Int64, {{"-9223372036854775808", "8000000000000000"},
                                {"9223372036854775807", "7fffffffffffffff"}});
}

TEST_CASE("floats are spelled as in PostgreSQL") {
  check_spellings(Form::Float32, {{"0", "00000000"},
                                  {"-0", "80000000"},
                                  {"0.1", "3dcccccd"},
                                  {"0.0001", "38d1b717"},
                                  {"1e-05", "3727c5ac"},
                                  {"999999", "497423f0"},
                                  {"1e+06", "49742400"},
                                  {"1e-45", "00000001"},
                                  {"3.4028235e+38", "7f7fffff"},
                                  {"NaN", "7fc00000"},
                                  {"-Infinity", "ff800000"}});
  check_spellings(Form::Float64, {{"-0", "8000000000000000"},
                                  {"0.1", "3fb999999999999a"},
                                  {"0.30000000000000004", "3fd3333333333334"},
                                  {"0.0001", "3f1a36e2eb1c432d"},
                                  {"1e-05", "3ee4f8b588e368f1"},
                                  {"999999999999999", "430c6bf52633fff8"},
                                  {"1e+15", "430c6bf526340000"},
                                  {"5e-324", "0000000000000001"},
                                  {"2.2250738585072014e-308", "0010000000000000"},
                                  {"1.7976931348623157e+308", "7fefffffffffffff"},
                                  {"NaN", "7ff8000000000000"},
                                  {"Infinity", "7ff0000000000000"},
                                  {"-Infinity", "fff0000000000000"}});
}

TEST_CASE("decimals are spelled as in PostgreSQL") {
  check_spellings(Form::Decimal, {{"0", "0000 0000 0000 0000"},
                                  {"0.000", "0000 0000 0000 0003"},
                                  {"1.500", "0002 0000 0000 0003 0001 1388"},
                                  {"-12345.678", "0003 0001 4000 0003 0001 0929 1a7c"},
                                  {"10000", "0001 0001 0000 0000 0001"},
                                  {"100000000.00", "0001 0002 0000 0002 0001"},
                                  {"0.00001", "0001 fffe 0000 0005 03e8"},
                                  {"-0.000000010", "0001 fffe 4000 0009 0001"},
                                  {"9999.9999", "0002 0000 0000 0004 270f 270f"},
                                  {"NaN", "0000 0000 c000 0000"}});
  CHECK(printed(Form::Decimal, from_hex("0000 0000 d000 0020")) == "Infinity");
  CHECK(printed(Form::Decimal, stored(Form::Decimal, "-Infinity")) == "-Infinity");
}

TEST_CASE("dates are spelled as in PostgreSQL") {
  check_spellings(Form::Date, {{"2000-01-01", "00000000"},
                               {"1999-12-31", "ffffffff"},
                               {"2024-02-29", "00002279"},
                               {"1900-03-01", "ffff718f"},
                               {"0001-01-01", "fff4dbf9"},
                               {"0001-12-31 BC", "fff4dbf8"},
                               {"0001-02-29 BC", "fff4dac6"},
                               {"4714-11-24 BC", "ffda97a7"},
                               {"10000-01-01", "002c95d4"},
                               {"5874897-12-31", "7fda970c"},
                               {"infinity", "7fffffff"},
                               {"-infinity", "80000000"}});
}

TEST_CASE("times and timestamps are spelled as in PostgreSQL") {
  check_spellings(Form::Time, {{"00:00:00", "0000000000000000"},
                               {"00:00:10.5", "0000000000a037a0"},
                               {"01:02:03.000001", "00000000dde878c1"},
                               {"23:59:59.999999", "000000141dd75fff"},
                               {"24:00:00", "000000141dd76000"}});
  check_spellings(Form::Timestamp, {{"2000-01-01 00:00:00", "0000000000000000"},
                                    {"1999-12-31 23:59:59.999999", "ffffffffffffffff"},
                                    {"1970-01-01 00:00:00.01", "fffca2fec4c84710"},
                                    {"4714-11-24 00:00:00 BC", "fd0f7cc1411fa000"},
                                    {"294276-12-31 23:59:59.999999", "7fffff5bb3b29fff"},
                                    {"infinity", "7fffffffffffffff"},
                                    {"-infinity", "8000000000000000"}});
  check_spellings(Form::TimestampTz, {{"2024-02-29 12:30:00.25+00", "0002b5832fc5b290"},
                                      {"0044-03-15 12:00:00+00 BC", "ff1af9e8fb46d000"},
                                      {"-infinity", "8000000000000000"}});
}

TEST_CASE("UUIDs and bytes are spelled as in PostgreSQL") {
  check_spellings(Form::Uuid, {{"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "a0eebc999c0b4ef8bb6d6bb9bd380a11"}});
  check_spellings(Form::Bytes, {{"\\x", ""}, {"\\x007f80ff", "007f80ff"}});
}

TEST_CASE("text stays as it is, unclean text is hexadecimal, and no value is no text") {
  check_spellings(Form::Text, {{"", ""}, {"\\é\n", "5c c3a9 0a"}});
  check_spellings(Form::RawText, {{"\\x61ff00", "61ff00"}});
  CHECK(printed(Form::Null, "").empty());
  CHECK(printed(Form::NotSent, "").empty());
}

TEST_CASE("printing leaves the text before it alone") {
  std::string text = "000";
  append_text(text, {Form::Decimal, stored(Form::Decimal, "0.50")});
  append_text(text, {Form::Time, stored(Form::Time, "00:00:00")});
  CHECK(text == "0000.5000:00:00");
}

TEST_CASE("a decimal's exponent is multiplied out") {
  const auto plain = [](const char* text) { return printed(Form::Decimal, stored(Form::Decimal, text)); };
  CHECK(plain("1.5e+20") == "150000000000000000000");
  CHECK(plain("-1.50e-5") == "-0.0000150");
  CHECK(plain("1.2345e2") == "123.45");
  CHECK(plain("-0.00") == "0.00");
  CHECK(plain("000120") == "120");
}

TEST_CASE("the longest decimal is exact, and a longer one is refused") {
  const std::string whole(131'072, '9');
  const std::string longest = whole + "." + std::string(16'383, '7');
  const bool exact = printed(Form::Decimal, stored(Form::Decimal, longest)) == longest;
  CHECK(exact);
  CHECK(fault_of([&] { stored(Form::Decimal, whole + "9"); }) == Fault::Damaged);
  CHECK(fault_of([&] { stored(Form::Decimal, longest + "7"); }) == Fault::Damaged);
}

TEST_CASE("integers, bytes, UUIDs, dates and times survive as text") {
  test::check_property(300, [] {
    const int64_t number = test::any_integer();
    RC_ASSERT(printed(Form::Int64, bytes_of(number)) == std::to_string(number));
    RC_ASSERT(round_trips(Form::Int64, bytes_of(number)));
    RC_ASSERT(round_trips(Form::Int32, test::any_bytes(4)));
    RC_ASSERT(round_trips(Form::Int16, test::any_bytes(2)));
    RC_ASSERT(round_trips(Form::Uuid, test::any_bytes(16)));
    RC_ASSERT(round_trips(Form::Bytes, test::any_bytes(any_between(0, 20))));
    RC_ASSERT(round_trips(Form::Date, test::any_bytes(4)));
    RC_ASSERT(round_trips(Form::Time, bytes_of(any_between(0, microseconds_per_day))));
    const int64_t moment = std::max(number, -2'451'545 * microseconds_per_day);
    RC_ASSERT(round_trips(Form::Timestamp, bytes_of(moment)));
    RC_ASSERT(round_trips(Form::TimestampTz, bytes_of(moment)));
  });
}

TEST_CASE("every float survives as text, bit for bit") {
  test::check_property(1000, [] {
    const std::string bytes = test::any_bytes(8);
    const std::string half = bytes.substr(0, 4);
    RC_ASSERT(std::isnan(Cell{Form::Float64, bytes}.float64()) || round_trips(Form::Float64, bytes));
    RC_ASSERT(std::isnan(Cell{Form::Float32, half}.float32()) || round_trips(Form::Float32, half));
  });
}

TEST_CASE("every decimal survives with its trailing zeros") {
  test::check_property(500, [] {
    const std::vector<std::string> digits = {"0", "0000", "1", "5", "9"};
    std::string text = any_flag() ? "0" : "7" + test::any_text(digits, 0, 9);
    if (any_flag()) text += "." + test::any_text(digits, 1, 9);
    if (text.find_first_of("1579") != std::string::npos && any_flag()) text.insert(0, "-");
    RC_ASSERT(printed(Form::Decimal, stored(Form::Decimal, text)) == text);
  });
}

TEST_CASE("text that is no value of the form is refused") {
  check_refused(Form::Boolean, {"", "true", "T", "1"});
  check_refused(Form::Int16, {"", "32768", "-32769", "1.0", " 1", "1x"});
  check_refused(Form::Int64, {"9223372036854775808"});
  check_refused(Form::Float32, {"", "1e39", "1,5"});
  check_refused(Form::Float64, {"1e309", "1e", "one"});
  check_refused(Form::Decimal, {"", "-", "1.2.3", "1e", "1e999999", "--1", "-NaN", "1 "});
  check_refused(Form::Date, {"", "2023-02-29", "1900-02-29", "2000-13-01", "2000-00-10", "2000-01-01 ",
                             "9999999-01-01", "01/02/2000"});
  check_refused(Form::Time, {"", "24:00:00.000001", "12:60:00", "12:00", "12:00:00.", "12:00:00.0000001"});
  check_refused(Form::Timestamp, {"2000-01-01", "2000-01-01 00:00:00+00", "300000-01-01 00:00:00"});
  check_refused(Form::TimestampTz, {"2000-01-01 00:00:00", "2000-01-01 00:00:00+01"});
  check_refused(Form::Uuid, {"", "a0eebc999c0b4ef8bb6d6bb9bd380a11", "g0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"});
  check_refused(Form::Bytes, {"", "00", "\\x0", "\\xzz"});
}

TEST_CASE("text that nearly is a value is not read as another one") {
  check_refused(Form::Date, {"0000-01-01"});
  check_refused(Form::Time, {"12:00:00 BC"});
  check_refused(Form::Timestamp, {"2000-01-01 24:30:00"});
  check_refused(Form::Uuid, {"a0eebc9909c0b04ef80bb6d06bb9bd380a11"});
  check_refused(Form::Decimal, {"1e+-5"});
}

TEST_CASE("a decimal's malformed bytes are refused") {
  for (const char* hex : {"", "0001 0000 0000 0000", "0001 0000 0000 0000 2710", "0000 0000 1234 0000",
                          "0000 0000 0000 0000 0001"}) {
    CAPTURE(std::string(hex));
    CHECK(fault_of([&] { printed(Form::Decimal, from_hex(hex)); }) == Fault::Damaged);
  }
}

std::string any_name() {
  return test::any_text({"a", "B", "\"", "\\", "\n", "é", "😀"}, 0, 4);
}

Table any_table() {
  const auto number = [] { return static_cast<uint32_t>(test::any_integer()); };
  Table table{TableId{number()}, any_name(), any_flag(), {any_name(), any_name()}, {any_name(), any_name()}};
  for (int64_t count = any_between(0, 4); count > 0; --count) {
    const Type type{static_cast<Kind>(any_between(0, static_cast<int>(Kind::Any))),
                    static_cast<int>(any_between(0, 3)), static_cast<int>(any_between(-2, 2)), any_name()};
    table.columns.push_back({number(), any_name(), type, any_flag()});
    if (any_flag()) table.columns.back().backfill = any_name();
  }
  table.values_can_lack = any_flag();
  table.rules = {any_name(),
                 any_name(),
                 any_flag(),
                 any_flag(),
                 any_flag(),
                 any_flag(),
                 static_cast<UpdateImages>(any_between(0, 3)),
                 any_name(),
                 any_name(),
                 {{"SCN", any_name()}}};
  table.state = {static_cast<CaptureState::Phase>(any_between(0, 3)), any_flag(), number(), number(),
                 number()};
  table.object = static_cast<uint64_t>(test::any_integer());
  table.parts.assign(any_between(0, 2), static_cast<uint64_t>(test::any_integer()));
  table.last_column = number();
  return table;
}

TEST_CASE("a table's definition survives as JSON") {
  test::check_property(200, [] {
    const Table table = any_table();
    RC_ASSERT(decode_table(encode_table(table)) == table);
  });
}

TEST_CASE("a definition may have unknown members, but not unknown words or missing parts") {
  const Table table = test::sample_table({"a"});
  std::string text = encode_table(table);
  CHECK(decode_table(R"({"later":[1],)" + text.substr(1)) == table);
  CHECK(fault_of([&] { decode_table(text.substr(0, text.size() - 1)); }) == Fault::Damaged);
  CHECK(fault_of([] { decode_table("{}"); }) == Fault::Damaged);
  text.replace(text.find("\"text\""), 6, "\"tex\"");
  CHECK(fault_of([&] { decode_table(text); }) == Fault::Damaged);
}

TEST_CASE("the differences between two shapes are told by column id") {
  const Table before = test::sample_table({"a", "b", "c", "d"});
  CHECK(describe_differences(before, before).empty());
  Table after = before;
  after.name.table = "goods";
  after.columns = {
      {1, "b", {}}, {3, "c", {Kind::Int64, 0, 0, "bigint"}}, {4, "d", {}}, {5, "a", {}, false, "it's"}};
  CHECK(describe_differences(before, after) ==
        std::vector<std::string>{"table shop.items renamed to shop.goods", "column b dropped",
                                 "column a renamed to b", "column c changed type from text to bigint",
                                 "column a added, of type text, default 'it''s'"});
}

TEST_CASE("a column that widens under one declared type is told as widened") {
  Table before = test::sample_table({"n"});
  before.columns[0].type = {Kind::Int64, 0, 0, "INTEGER"};
  Table after = before;
  after.columns[0].type.kind = Kind::Any;
  CHECK(describe_differences(before, after) ==
        std::vector<std::string>{"column n widened from int64 to any to hold a value of another type"});
}

}  // namespace
}  // namespace adit
