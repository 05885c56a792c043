#include "base/text.hpp"
#include "ddlgen/limits.hpp"
#include "ddlgen/stage_row.hpp"
#include "ddlgen/statements.hpp"
#include "ddlgen/widening.hpp"
#include "tests/base/failures.hpp"
#include "tests/base/property.hpp"
#include "tests/change/samples.hpp"

namespace adit {
namespace {

using test::fault_of;
using test::text_cell;

const Dialect& postgresql() {
  return Dialect::named("postgresql");
}

/// A table whose stage table has no metadata but its key.
Table plain_table(const std::vector<std::string>& columns) {
  Table table = test::sample_table(columns);
  for (const char* keyword : {"OPCOL", "SCN", "XIDCOL", "TIMESTAMP_CHANGE", "TIMESTAMP_COMMIT"}) {
    table.rules.metadata_names[keyword] = "";
  }
  return table;
}

std::set<std::string> names_of(const Layout& layout) {
  std::set<std::string> names;
  for (const StageColumn& column : layout.columns) names.insert(column.name);
  return names;
}

std::string alteration(const Table& from, const Table& to) {
  const Layout before = lay_out(from, postgresql());
  const Layout after = lay_out(to, postgresql(), &before);
  return replace_all(join(alter_statements(before, after, postgresql(), names_of(before)), "; "),
                     "ALTER TABLE shop.items ", "");
}

/// The stage row, after its key, for a change from the first row to the second.
std::string staged(const Table& table, Operation operation, const std::vector<Cell>& before,
                   const std::vector<Cell>& after) {
  StageRow row(table, lay_out(table, postgresql()));
  const auto cells = row.build({20}, {table.id, operation, 15, 0, before, after}, 3);
  return cells.empty() ? "no row" : test::spell_cells(cells.subspan(2));
}

TEST_CASE("a stage table has folded names, exact types and its key") {
  Table table = plain_table({"Unit Price"});
  table.columns[0].type = {Kind::Decimal, 10, 2};
  table.rules.table = "order";
  CHECK(create_table_statement(lay_out(table, postgresql()), postgresql()) ==
        "CREATE TABLE shop.\"order\" (\n  commit_scn bigint NOT NULL,\n  change_seq bigint NOT NULL,\n"
        "  old_unit_price numeric(10,2),\n  new_unit_price numeric(10,2),\n"
        "  PRIMARY KEY (commit_scn, change_seq),\n  CONSTRAINT adit_made CHECK (1 = 1)\n)");
}

TEST_CASE("a stage table's name allows for missing schemas and for other stage tables") {
  Table table = plain_table({"a"});
  CHECK(lay_out(table, Dialect::named("SQLite")).name == TableName{"", "shop_items"});
  CHECK(lay_out(table, postgresql(), nullptr, {{"shop", "items"}}).name.table.starts_with("items_"));
  table.has_schemas = false;
  CHECK(lay_out(table, postgresql()).name == TableName{"", "items"});
}

TEST_CASE("through any changes of shape, names are unique, within limits and stable") {
  test::check_property(100, [] {
    const auto name = [] {
      return test::any_text({"a", "A", " ", "_", "é", "1", "xmin", "commit_scn", std::string(29, 'x')}, 1, 4);
    };
    Table table = plain_table({name(), name(), name()});
    if (test::any_flag()) table.rules.new_prefix.clear();
    Layout layout = lay_out(table, postgresql());
    for (int step = 0; step < 6; ++step) {
      const int64_t place = test::any_between(0, 2);
      Column& column = table.columns[place];
      if (test::any_flag()) column.name = name();
      if (test::any_flag()) column.id = ++table.last_column;
      column.type.kind = test::any_of<Kind>({Kind::Text, Kind::Int32, Kind::Date});
      const Layout next = lay_out(table, postgresql(), &layout);
      RC_ASSERT(names_of(next).size() == next.columns.size() && !names_of(next).contains("xmin"));
      for (const std::string& chosen : names_of(next))
        RC_ASSERT(chosen.size() <= 63 && is_clean_text(chosen));
      for (size_t index = 0; index < layout.columns.size(); ++index) {
        const StageColumn& old = layout.columns[index];
        const StageColumn& now = next.columns.at(index);
        RC_ASSERT(!old.live || !now.live || old.wanted != now.wanted || old.name == now.name);
      }
      RC_ASSERT(lay_out(table, postgresql(), &next) == next);
      RC_ASSERT(decode_layout(encode_layout(next)) == next);
      layout = next;
    }
  });
}

TEST_CASE("a newer or damaged layout is refused") {
  const std::string text = encode_layout(lay_out(plain_table({"a"}), postgresql()));
  CHECK(fault_of([&] { decode_layout(replace_all(text, "\"version\":1", "\"version\":2")); }) ==
        Fault::NewerFormat);
  CHECK(fault_of([&] { decode_layout(text.substr(1)); }) == Fault::Damaged);
}

TEST_CASE("a type widens to one that holds both exactly, or not at all") {
  const auto wider = [](const Type& present, const Type& incoming) {
    const std::optional<Type> type = widened(present, incoming, postgresql());
    return type ? postgresql().type_name(*type) : "none";
  };
  CHECK(wider({Kind::Int64}, {Kind::Int16}) == "bigint");
  CHECK(wider({Kind::Int64}, {Kind::Decimal, 5, 2}) == "numeric");
  CHECK(wider({Kind::Decimal, 5, 2}, {Kind::Decimal, 9, 2}) == "numeric(9,2)");
  CHECK(wider({Kind::Decimal, 5, 2}, {Kind::Decimal, 9, 3}) == "numeric");
  CHECK(wider({Kind::Text, 20}, {Kind::Text, 10}) == "character varying(20)");
  CHECK(wider({Kind::Float32}, {Kind::Float64}) == "double precision");
  CHECK(wider({Kind::Date}, {Kind::Text}) == "text");
  CHECK(wider({Kind::Int64}, {Kind::Float64}) == "none");
  CHECK(wider({Kind::Timestamp}, {Kind::Date}) == "none");
  CHECK_FALSE(widened({Kind::Int64}, {Kind::Text}, Dialect::named("sqlite")));
}

TEST_CASE("columns are added, widened and swapped, but never dropped") {
  Table before = plain_table({"a", "b"});
  before.rules.old_prefix = before.rules.new_prefix = "";
  before.columns[0].type = {Kind::Int32};
  CHECK(alteration(before, before).empty());
  Table after = before;
  after.columns = {{1, "a", {Kind::Int64}}, {3, "c", {Kind::Date}}};
  CHECK(alteration(before, after) == "ALTER COLUMN a TYPE bigint; ADD COLUMN c date");
  after.columns = {{1, "b", {Kind::Int32}}, {2, "a", {}}};
  CHECK(alteration(before, after) ==
        "RENAME COLUMN a TO adit_renaming_2; RENAME COLUMN b TO adit_renaming_3; "
        "RENAME COLUMN adit_renaming_2 TO b; RENAME COLUMN adit_renaming_3 TO a");
}

TEST_CASE("a stage table changes schema under a name that neither schema has") {
  const Layout before{.name = {"shop", "items"}};
  CHECK(rename_statements(before, {.name = {"", "items"}}, postgresql(), "shop").empty());
  CHECK(join(rename_statements(before, {.name = {"x", "y"}}, postgresql(), "public"), "; ") ==
        "ALTER TABLE shop.items RENAME TO adit_moving; ALTER TABLE shop.adit_moving SET SCHEMA x; "
        "ALTER TABLE x.adit_moving RENAME TO y");
}

TEST_CASE("a stage table that cannot fit is refused, and one that may not is warned of") {
  const auto check = [](int count, Kind kind) {
    Table table = plain_table({});
    while (std::ssize(table.columns) < count) {
      const uint32_t id = ++table.last_column;
      table.columns.push_back({id, std::to_string(id), {kind}});
    }
    return check_limits(lay_out(table, postgresql()), table.rules, postgresql());
  };
  CHECK(check(799, Kind::Int16).empty());
  CHECK(fault_of([&] { check(800, Kind::Int16); }) == Fault::Limit);
  CHECK(fault_of([&] { check(600, Kind::Int64); }) == Fault::Limit);
  CHECK(test::mentions(check(300, Kind::Text), "8160"));
}

TEST_CASE("a stage row's metadata describes its change") {
  const Table table = test::sample_table({"a"});
  StageRow row(table, lay_out(table, postgresql()));
  const std::vector cells = {text_cell("x")};
  CHECK(test::spell_cells(
            row.build({20, 2'000'000, "77"}, {table.id, Operation::Delete, 15, 1'000'000, cells}, 3)) ==
        "D|15|20|3|77|2000-01-01 00:00:01+00|2000-01-01 00:00:02+00|x|NULL");
}

TEST_CASE("the rules choose a stage row's images") {
  Table table = plain_table({"a"});
  const std::vector before = {text_cell("was")};
  const std::vector after = {text_cell("is")};
  const std::map<UpdateImages, std::string> rows = {{UpdateImages::Both, "was|is"},
                                                    {UpdateImages::Old, "was|NULL"},
                                                    {UpdateImages::New, "NULL|is"},
                                                    {UpdateImages::None, "no row"}};
  for (const auto& row : rows) {
    table.rules.updates = row.first;
    CHECK(staged(table, Operation::Update, before, after) == row.second);
  }
  CHECK(staged(table, Operation::Truncate, {}, {}) == "NULL|NULL");
  table.rules.inserts = false;
  table.rules.old_prefix = table.rules.new_prefix;
  CHECK(staged(table, Operation::Insert, {}, after) == "no row");
  CHECK(staged(table, Operation::Load, {}, after) == "is");
  CHECK(staged(table, Operation::Delete, before, {}) == "was");
}

TEST_CASE("CHANGED lists the columns known to differ, and MISSING those that were not sent") {
  Table table = plain_table({"a,b", "c", "d"});
  table.values_can_lack = true;
  table.rules.metadata_names["CHANGED"] = "changed";
  const Cell x = text_cell("x");
  CHECK(staged(table, Operation::Update, {{}, x, x}, {text_cell(""), x, {Form::NotSent}}) ==
        "\"a,b\"|d|NULL||x|x|x|NULL");
  CHECK(staged(table, Operation::Insert, {}, {x, x, x}) == "NULL|NULL|NULL|x|NULL|x|NULL|x");
}

}  // namespace
}  // namespace adit
