#include "apply/odbc/parameters.hpp"
#include "apply/odbc/profile.hpp"
#include "apply/odbc/text.hpp"
#include "base/text.hpp"
#include "tests/base/failures.hpp"
#include "tests/base/property.hpp"

namespace adit::odbc {
namespace {

TEST_CASE("any value in braces is read back from a connection string, and scrubbed from messages") {
  test::check_property(200, [] {
    const std::string password = "p" + test::any_text({";", "}", "{", "=", " ", "x", "é"}, 1, 8) + "q";
    const Attributes given(" Driver = {A B} ;; pwd={" + replace_all(password, "}", "}}") + "}; notxn=1");
    const Attributes passed(given.with({{"NoTXN", "0"}}));
    RC_ASSERT(passed.find("PWD") == password);
    RC_ASSERT(passed.find("driver") == "A B");
    RC_ASSERT(passed.find("NOTXN") == "0");
    RC_ASSERT(given.scrub("<" + password + "> A B") == "<***> A B");
  });
}

TEST_CASE("a malformed connection string is refused") {
  for (const char* text : {"DSN=a;PWD={b", "DSN=a;PWD={b}c", "DSN=a;PWD=b;c", "=a"})
    CHECK(test::fault_of([&] { Attributes{text}; }) == Fault::BadUrl);
}

TEST_CASE("values and comments are found in a statement only outside quotes") {
  const PlainSql plain("-- a consumer's\nSELECT :2, ':1 -- it''s', \"a:1\", x::int, :10 -- end");
  CHECK(plain.text == "SELECT ?, ':1 -- it''s', \"a:1\", x::int, ?");
  CHECK(plain.places == std::vector<size_t>{1, 9});
}

TEST_CASE("text passes to UTF-16 and back") {
  const std::u16string_view units = u"aé€😀";
  std::string wide;
  append_wide(wide, "aé€😀");
  CHECK(wide == std::string_view(reinterpret_cast<const char*>(units.data()), 2 * units.size()));
  CHECK(test::fault_of([&] { from_wide(wide.substr(0, 8)); }) == Fault::Damaged);
  test::check_property(200, [] {
    const std::string text = test::any_text(
        {"\x7f", "\u0080", "\u07ff", "\u0800", "\ud7ff", "\ue000", "\uffff", "\U00010000", "\U0010ffff"}, 0,
        9);
    std::string bytes;
    append_wide(bytes, text);
    RC_ASSERT(from_wide(bytes) == text);
  });
}

TEST_CASE("a long value goes in an array with few others") {
  HeldRows rows{1};
  for (int row = 0; row < 1500; ++row) rows.add(Slot::Text, std::string(row == 1200 ? 5 << 20 : 3, 'x'));
  CHECK(rows.end_of_run(0) == 1000);
  CHECK(rows.end_of_run(1000) == 1200);
  CHECK(rows.end_of_run(1200) == 1201);
  CHECK(rows.end_of_run(1201) == 1500);
}

TEST_CASE("each profile has the statements that every target needs") {
  for (const char* name : {"postgresql", "sqlite", "oracle", "sqlserver", "snowflake"}) {
    const Profile& profile = Profile::of(Dialect::named(name));
    for (const char* statement :
         {"select", "literal", "sample_letters", "sample_marks", "sample_bytes", "default_schema", "columns"})
      CHECK(!profile.statement(statement, {{"value", "1"}, {"quoted", "'a'"}}).empty());
  }
}

}  // namespace
}  // namespace adit::odbc
