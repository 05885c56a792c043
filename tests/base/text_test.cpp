#include "base/text.hpp"

#include <limits>

#include "base/bytes.hpp"
#include "base/checksum.hpp"
#include "tests/base/failures.hpp"
#include "tests/base/property.hpp"

namespace adit {
namespace {

using namespace std::string_literals;
using test::fault_of;

std::string varint_of(uint64_t value) {
  std::string bytes;
  put_varint(bytes, value);
  return bytes;
}

TEST_CASE("letter case is that of ASCII alone") {
  CHECK(lower("@AZ[Éz") == "@az[Éz");
  CHECK(upper("`az{éZ") == "`AZ{éZ");
  CHECK(same_ignoring_case("Items", "iTEMS"));
  CHECK_FALSE(same_ignoring_case("É", "é"));
  CHECK_FALSE(same_ignoring_case("item", "items"));
}

TEST_CASE("text is trimmed, joined, replaced and quoted") {
  CHECK(trim(" \t a b\r\n") == "a b");
  CHECK(trim(" \n").empty());
  CHECK(join({"", "a", ""}, ",") == ",a,");
  CHECK(join({}, ",").empty());
  CHECK(replace_all("aaa", "aa", "b") == "ba");
  CHECK(replace_all("a.a", "a", "aa") == "aa.aa");
  CHECK(enquote("it's \"so\"", '\'') == "'it''s \"so\"'");
  CHECK(percent_encoded("/a?é") == "/%61%3F%C3%A9");
}

TEST_CASE("a cut never splits a character") {
  const std::vector<std::string> expected = {"", "a", "a", "aé", "aé", "aé", "aé", "aé😀", "aé😀"};
  for (size_t size = 0; size < expected.size(); ++size) CHECK(cut_to("aé😀", size) == expected[size]);
}

TEST_CASE("an integer is the whole text, and fits") {
  CHECK(to_integer("-9223372036854775808") == std::numeric_limits<int64_t>::min());
  CHECK(to_integer("007") == 7);
  for (const char* text : {"", "-", " 1", "1 ", "1.0", "0x10", "9223372036854775808"}) {
    CAPTURE(std::string(text));
    CHECK_FALSE(to_integer(text));
  }
}

TEST_CASE("clean text has no NUL, overlong form, surrogate or cut character") {
  CHECK(is_clean_text(""));
  CHECK(is_clean_text("aé€😀\xf4\x8f\xbf\xbf"));
  for (const std::string& text :
       {"a\0b"s, "\xc0\x80"s, "\xed\xa0\x80"s, "\xe2\x82"s, "\x80"s, "\xf4\x90\x80\x80"s}) {
    CHECK_FALSE(is_clean_text(text));
  }
}

TEST_CASE("a suggestion is the nearest choice, if any is near") {
  CHECK(suggestion("prepar", {"UNPREPARE", "PREPARE"}) == "did you mean PREPARE? Otherwise ");
  CHECK(suggestion("banana", {"UNPREPARE", "PREPARE"}).empty());
  CHECK(suggestion("sit", {"SYNC", "EXIT"}).empty());
}

TEST_CASE("integers are big-endian, and varints LEB128") {
  std::string bytes;
  put<int16_t>(bytes, -2);
  put<uint32_t>(bytes, 0x01020304);
  CHECK(bytes == "\xff\xfe\x01\x02\x03\x04");
  CHECK(varint_of(0) == "\0"s);
  CHECK(varint_of(127) == "\x7f");
  CHECK(varint_of(128) == "\x80\x01");
  CHECK(varint_of(624'485) == "\xe5\x8e\x26");
  CHECK(varint_of(~uint64_t{0}) == std::string(9, '\xff') + "\x01");
}

TEST_CASE("a cursor reads back what was put, and refuses any shorter prefix") {
  test::check_property(200, [] {
    const auto number = static_cast<uint64_t>(test::any_integer());
    const int64_t fixed = test::any_integer();
    const std::string sized = test::any_bytes(test::any_between(0, 140));
    std::string bytes = varint_of(number);
    put(bytes, fixed);
    put_sized(bytes, sized);
    const auto reads_back = [&](size_t size) {
      Cursor cursor(std::string_view(bytes).substr(0, size));
      return cursor.varint() == number && cursor.get<int64_t>() == fixed && cursor.sized() == sized &&
             cursor.done();
    };
    RC_ASSERT(reads_back(bytes.size()));
    const int64_t cut = test::any_between(0, std::ssize(bytes) - 1);
    RC_ASSERT(fault_of([&] { reads_back(cut); }) == Fault::Damaged);
  });
}

TEST_CASE("a cursor refuses an endless varint, a huge size and text without its NUL") {
  const std::string endless(11, '\x80');
  const std::string huge = varint_of(~uint64_t{0}) + "x";
  CHECK(fault_of([&] { Cursor(endless).varint(); }) == Fault::Damaged);
  CHECK(fault_of([&] { Cursor(huge).sized(); }) == Fault::Damaged);
  Cursor cursor(std::string_view("ab\0cd", 5));
  CHECK(cursor.terminated() == "ab");
  CHECK(cursor.rest() == "cd");
  CHECK(fault_of([&] { cursor.terminated(); }) == Fault::Damaged);
}

TEST_CASE("the checksum is XXH3, and depends on its seed") {
  CHECK(checksum("") == 0x2d06800538d394c2);
  CHECK(checksum("a", 1) != checksum("a"));
}

TEST_CASE("an error gives its number, cause and cure, and decides the exit status") {
  const Error error(Fault::Syntax, "cause", "cure");
  CHECK(std::string(error.within("line 3").what()) == "ERR-1001: line 3: cause; cure");
  CHECK(error.exit_status() == 2);
  CHECK(gap("lost").exit_status() == 1);
  CHECK(Error::from(error).fault() == Fault::Syntax);
  CHECK(Error::from(std::logic_error("odd")).fault() == Fault::Internal);
}

}  // namespace
}  // namespace adit
