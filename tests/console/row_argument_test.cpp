#include "console/row_argument.hpp"

#include "base/text.hpp"
#include "tests/base/property.hpp"

namespace adit::test {
namespace {

TEST_CASE("a row's values are read back however they are parted and quoted") {
  check_property(300, [] {
    const bool named = any_flag();
    std::vector<TypedValue> values(any_between(1, 4));
    std::string text;
    for (TypedValue& value : values) {
      if (!text.empty()) text += any_of<std::string>({" ", ",", " , "});
      if (named) {
        value.column = any_flag() ? Name{"id"} : Name{any_text({"a", " ", "=", "\"", "'"}, 1, 4), true};
        text += value.column.quoted ? enquote(value.column.text, '"') : value.column.text;
        text += any_of<std::string>({"=", " = "});
      }
      value.quoted = any_flag();
      value.text =
          value.quoted ? any_text({"a", " ", ",", "=", "'", "\""}, 0, 5) : any_text({"1", "-", "é"}, 1, 4);
      text += value.quoted ? enquote(value.text, '\'') : value.text;
    }
    RC_ASSERT(parse_row_argument(text) == values);
  });
}

TEST_CASE("a row with a value missing, or with only some columns named, is a syntax error") {
  for (const char* text : {"", ",", "1,", "1,,2", "id=", "=1", "id=1 2", "1 id=2", "'a'b"}) {
    CAPTURE(text);
    CHECK_THROWS_WITH_AS(parse_row_argument(text), doctest::Contains("ERR-1001"), Error);
  }
}

}  // namespace
}  // namespace adit::test
