#include "apply/postgresql/copy_rows.hpp"

#include <doctest/doctest.h>

#include <ostream>

#include "tests/change/samples.hpp"

namespace adit::postgresql {
namespace {

using test::from_hex;
using test::text_cell;

Layout layout_of(const std::vector<Type>& types) {
  Layout layout;
  for (const Type& type : types) layout.columns.push_back({.type = type});
  return layout;
}

std::string copied(const Layout& layout, const std::vector<Cell>& row) {
  std::string out;
  CopyRows(layout).append(out, row);
  return out;
}

TEST_CASE("binary rows lie between the signature and the trailer") {
  const CopyRows rows(layout_of({{Kind::Text}}));
  CHECK(rows.header() == "PGCOPY" + from_hex("0a ff 0d 0a 00 00000000 00000000"));
  CHECK(rows.trailer() == from_hex("ffff"));
}

TEST_CASE("a binary row has sized values, -1 for NULL, and jsonb's version") {
  CHECK(copied(layout_of({{Kind::Text}, {Kind::Text}, {Kind::Json}, {Kind::Jsonb}}),
               {{}, text_cell(""), text_cell("1"), text_cell("1")}) ==
        from_hex("0004 ffffffff 00000000 00000001 31 00000002 01 31"));
}

TEST_CASE("a value takes the form of a column that is wider than it") {
  const std::string bytes = from_hex("fffe");
  const Cell minus_two{Form::Int16, bytes};
  CHECK(copied(layout_of({{Kind::Int64}, {Kind::Decimal}, {Kind::Any}}), {minus_two, minus_two, minus_two}) ==
        from_hex("0003 00000008 fffffffffffffffe 0000000a 0001 0000 4000 0000 0002 00000002 2d32"));
}

TEST_CASE("a native type makes rows text, with escapes, for as long as its column is live") {
  Layout layout = layout_of({{Kind::Native, 0, 0, "point"}, {Kind::Text}, {Kind::Text}, {Kind::Bytes}});
  CHECK(CopyRows(layout).header().empty());
  CHECK(CopyRows(layout).trailer().empty());
  CHECK(copied(layout, {{}, text_cell("\\N\t\r\n"), text_cell(""), {Form::Bytes, "\t"}}) ==
        "\\N\t\\\\N\\t\\r\\n\t\t\\\\x09\n");
  layout.columns[0].live = false;
  CHECK(copied(layout, {{}, {}, {}}) == from_hex("0003 ffffffff ffffffff ffffffff"));
}

}  // namespace
}  // namespace adit::postgresql
