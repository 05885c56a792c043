#include <fmt/core.h>

#include "base/text.hpp"
#include "change/table_json.hpp"
#include "ddlgen/lacks.hpp"
#include "ddlgen/limits.hpp"
#include "ddlgen/statements.hpp"
#include "schemas/embedded.hpp"
#include "tests/base/failures.hpp"
#include "tests/base/property.hpp"
#include "tests/change/samples.hpp"
#include "tests/support/files.hpp"
#include "tests/support/locations.hpp"

namespace adit {
namespace {

constexpr std::array warehouses = {"oracle", "sqlserver", "snowflake", "duckdb"};

std::string documented_bounds(const Dialect& dialect, const std::string& kind) {
  if (!dialect.bounded_types.contains(kind)) return "the same";
  std::vector<std::string> choices;
  for (const Dialect::BoundedType& type : dialect.bounded_types.at(kind)) {
    choices.push_back(fmt::format(
        "`{}` to n = {}{}", fill_in(type.pattern, {{"length", "n"}, {"scale", "s"}, {"units", "2n"}}),
        type.max_length,
        type.max_scale == type.max_length ? "" : fmt::format(" and s = {}", type.max_scale)));
  }
  return join(choices, ", then ");
}

Table table_of_types(const std::vector<Type>& types) {
  std::vector<std::string> names;
  for (size_t index = 0; index < types.size(); ++index) names.push_back(fmt::format("c{}", index));
  Table table = test::sample_table(names);
  for (size_t index = 0; index < types.size(); ++index) table.columns[index].type = types[index];
  return table;
}

std::string changes_in(const char* dialect_name, const Table& from, const Table& to) {
  const Dialect& dialect = Dialect::named(dialect_name);
  const Layout before = lay_out(from, dialect);
  std::set<std::string> present;
  for (const StageColumn& column : before.columns) present.insert(column.name);
  return join(alter_statements(before, lay_out(to, dialect, &before), dialect, present), "; ");
}

TEST_CASE("the manual's table of types is that of the dialects' files") {
  std::string table;
  for (int number = 0; number <= static_cast<int>(Kind::Any); ++number) {
    const std::string kind = kind_name(static_cast<Kind>(number));
    std::string bounded = fmt::format("| `{}({})` |", kind, kind == "decimal" ? "n,s" : "n");
    table += fmt::format("| `{}` |", kind);
    bool has_bounds = false;
    for (const char* name : warehouses) {
      const Dialect& dialect = Dialect::named(name);
      table += fmt::format(" `{}` |", dialect.types.at(kind));
      bounded += fmt::format(" {} |", documented_bounds(dialect, kind));
      has_bounds = has_bounds || dialect.bounded_types.contains(kind);
    }
    table += has_bounds ? fmt::format("\n{}\n", bounded) : "\n";
  }
  INFO(table);
  CHECK(test::read_file(test::source_folder() / "docs/dialects.md").find(table) != std::string::npos);
}

TEST_CASE("a bounded type gives way to a larger one, and at last to text") {
  const auto types = [](const Type& type) {
    std::vector<std::string> names;
    names.reserve(warehouses.size());
    for (const char* name : warehouses) names.push_back(Dialect::named(name).type_name(type));
    return join(names, "|");
  };
  CHECK(types({Kind::Decimal, 38, 2}) == "NUMBER(38,2)|decimal(38,2)|NUMBER(38,2)|DECIMAL(38,2)");
  CHECK(types({Kind::Decimal, 38, 38}) == "NUMBER(38,38)|decimal(38,38)|VARCHAR(134217728)|DECIMAL(38,38)");
  CHECK(types({Kind::Decimal, 39, 0}) == "VARCHAR2(4000 CHAR)|nvarchar(max)|VARCHAR(134217728)|VARCHAR");
  CHECK(types({Kind::Decimal, 36, -3}) == types({Kind::Decimal, 39, 0}));
  CHECK(types({Kind::Decimal, 2, 5}) == types({Kind::Decimal, 5, 5}));
  CHECK(types({Kind::Text, 1000}) == "VARCHAR2(1000 CHAR)|nvarchar(2000)|VARCHAR(1000)|VARCHAR");
  CHECK(types({Kind::Text, 2001}) == "CLOB|nvarchar(max)|VARCHAR(2001)|VARCHAR");
  CHECK(Dialect::named("postgresql").type_name({Kind::Decimal, 36, -3}) == "numeric(36,-3)");
}

TEST_CASE("any names become distinct ones that fit, and that need no quotes in Oracle or Snowflake") {
  test::check_property(150, [] {
    const Dialect& dialect = Dialect::named(test::any_of(Dialect::names()), test::any_flag());
    std::set<std::string> wanted;
    for (int count = 0; count < 8; ++count)
      wanted.insert(test::any_text(
          {"a", "A", "_", "1", " ", "\"", "]", "é", "É", "名", "😀", "quite_a_long_part"}, 1, 12));
    Table table = test::sample_table({wanted.begin(), wanted.end()});
    if (test::any_flag()) table.rules.new_prefix = "";
    std::set<std::string> names;
    for (const StageColumn& column : lay_out(table, dialect).columns) {
      RC_ASSERT(names.insert(column.name).second);
      RC_ASSERT(column.name.size() <= dialect.max_name_bytes);
      RC_ASSERT(is_clean_text(column.name));
      if (dialect.folds_to_upper) RC_ASSERT(dialect.sql_name(column.name) == upper(column.name));
      if (dialect.name == "oracle") RC_ASSERT(column.name[0] >= 'a');
      if (dialect.name == "sqlserver") RC_ASSERT(column.name.find("É") == std::string::npos);
    }
  });
}

TEST_CASE("each dialect quotes its reserved words in its own case and marks") {
  CHECK(Dialect::named("oracle").sql_name(TableName{"shop", "level"}) == R"(SHOP."LEVEL")");
  CHECK(Dialect::named("snowflake").sql_name(TableName{"level", "qualify"}) == R"(LEVEL."QUALIFY")");
  CHECK(Dialect::named("sqlserver").sql_name(TableName{"plan", "a]b"}) == "[plan].[a]]b]");
  CHECK(Dialect::named("oracle").max_name_bytes == 30);
  CHECK(Dialect::named("oracle", true).max_name_bytes == 128);
}

TEST_CASE("a schema change is spelled in the dialect, and only a type's size changes in place") {
  const Table from = table_of_types({{Kind::Text, 5}});
  const Table longer = table_of_types({{Kind::Text, 9}, {Kind::Date}});
  CHECK(changes_in("oracle", from, longer) ==
        "ALTER TABLE SHOP.ITEMS MODIFY (OLD_C0 VARCHAR2(9 CHAR)); ALTER TABLE SHOP.ITEMS MODIFY (NEW_C0 "
        "VARCHAR2(9 "
        "CHAR)); ALTER TABLE SHOP.ITEMS ADD (OLD_C1 DATE); ALTER TABLE SHOP.ITEMS ADD (NEW_C1 DATE)");
  const Table unbounded = table_of_types({{Kind::Text}});
  CHECK(changes_in("oracle", from, unbounded).ends_with("ADD (NEW_C0 CLOB)"));
  CHECK(changes_in("sqlserver", from, unbounded).ends_with("ALTER COLUMN new_c0 nvarchar(max) NULL"));
  Table renamed = from;
  renamed.columns[0].name = "d";
  CHECK(changes_in("sqlserver", from, renamed)
            .starts_with("EXEC sp_rename N'shop.items.old_c0', N'adit_renaming_7', 'COLUMN'"));
}

TEST_CASE("Adit's own tables have a form in every dialect") {
  for (const auto& [path, sql] : embedded_files()) {
    if (!path.starts_with("target/")) continue;
    CHECK(own_table_statement(sql, Dialect::named("postgresql")) == sql);
    for (const char* name : {"oracle", "sqlserver", "snowflake"}) {
      const std::string statement = own_table_statement(sql, Dialect::named(name));
      INFO(statement);
      CHECK(std::ranges::count(statement, '\n') ==
            std::ranges::count(trim(sql), '\n') - 1);  // Less the mark.
      CHECK(statement.find(" text") == std::string::npos);
    }
  }
  CHECK(own_table_statement(
            "CREATE TABLE t (\n  a text NOT NULL,\n  share integer NOT NULL,\n  b text NOT NULL,\n"
            "  layout text,\n  PRIMARY KEY (a, share)\n)\n",
            Dialect::named("oracle")) ==
        "CREATE TABLE T (\n  A VARCHAR2(255 CHAR) NOT NULL,\n  \"SHARE\" NUMBER(10,0) NOT NULL,\n  B "
        "VARCHAR2(1000 "
        "CHAR),\n  LAYOUT CLOB,\n  PRIMARY KEY (A, \"SHARE\")\n)");
}

TEST_CASE("a value that a dialect cannot hold is found, unless its column is text there") {
  // The first letter of each dialect that lacks it: Oracle, SQL Server, sNowflake, DuckDB.
  const auto lacking = [](const Type& type, std::string_view text) {
    std::string bytes;
    append_parsed(bytes, form_of(type.kind), text);
    std::string letters;
    for (size_t index = 0; index < warehouses.size(); ++index) {
      if (!Lacks(type, Dialect::named(warehouses.at(index))).in({form_of(type.kind), bytes}).empty())
        letters += "OSND"[index];
    }
    return letters;
  };
  CHECK(lacking({Kind::Decimal, 9, 2}, "NaN") == "OSND");
  CHECK(lacking({Kind::Decimal, 9, 2}, "-1.25").empty());
  CHECK(lacking({Kind::Decimal}, "NaN").empty());
  CHECK(lacking({Kind::Float32}, "-Infinity") == "S");
  CHECK(lacking({Kind::Float64}, "-0") == "O");
  CHECK(lacking({Kind::Float64}, "0").empty());
  CHECK(lacking({Kind::Float64}, "5e-324") == "S");
  CHECK(lacking({Kind::Date}, "0001-12-31 BC") == "OSN");
  CHECK(lacking({Kind::Date}, "0001-01-01").empty());
  CHECK(lacking({Kind::Timestamp}, "9999-12-31 23:59:59.999999").empty());
  CHECK(lacking({Kind::TimestampTz}, "infinity") == "OSN");
  CHECK(lacking({Kind::Timestamp}, "1582-10-14 23:00:00") == "O");
  CHECK(lacking({Kind::Date}, "1582-10-15").empty());
  CHECK(lacking({Kind::Time}, "24:00:00") == "SN");
  CHECK(lacking({Kind::Text, 5}, "") == "O");
  CHECK(lacking({Kind::Bytes}, "\\x") == "O");
}

TEST_CASE("a table that is too wide for a dialect is refused") {
  const Table table = table_of_types(std::vector<Type>(505, {Kind::Int16}));
  const auto check = [&](const char* name) {
    return check_limits(lay_out(table, Dialect::named(name)), table.rules, Dialect::named(name));
  };
  CHECK(test::fault_of([&] { check("oracle"); }) == Fault::Limit);
  CHECK(check("sqlserver").empty());
  CHECK(check("duckdb").empty());
}

}  // namespace
}  // namespace adit
