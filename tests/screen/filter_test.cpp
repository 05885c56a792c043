#include <fmt/core.h>

#include "base/sqlite.hpp"
#include "base/text.hpp"
#include "change/decimal.hpp"
#include "change/table_json.hpp"
#include "mine/sqlite/row.hpp"
#include "screen/binding.hpp"
#include "screen/screen.hpp"
#include "tests/base/failures.hpp"
#include "tests/base/property.hpp"
#include "tests/change/samples.hpp"

namespace adit::test {
namespace {

Table filtered(Table table, const std::string& condition, const std::string& operation = "ALL") {
  bind_screening(table, {.filters = {{operation, condition}}}, {}, Strictness::NewLines);
  return table;
}

Verdict verdict_on(const Table& table, const std::string& condition, std::span<const Cell> row) {
  const Table screened = filtered(table, condition);
  return RowFilter(screened.screening.filters.at(0), screened).test({}, row);
}

/// Whether a row with `value` in its one column `v` passes.
bool value_passes(const Type& type, const std::string& value, const std::string& condition) {
  Table table = sample_table({"v"});
  table.columns[0].type = type;
  std::string bytes;
  append_parsed(bytes, form_of(type.kind), value);
  return verdict_on(table, condition, std::array{Cell{form_of(type.kind), bytes}}) == Verdict::Passes;
}

/// Two integer columns, `a` and `b`, a text column `s`, and `m`, which holds anything.
Table mixed_table() {
  Table table = sample_table({"a", "b", "s", "m"});
  table.engine = "sqlite";
  table.columns[0].type = table.columns[1].type = {adit::Kind::Int64};
  table.columns[3].type = {adit::Kind::Any};
  return table;
}

const std::vector<std::string> number_literals = {"NULL", "-1",  "0",   "1",
                                                  "2",    "1.5", "2.0", "9223372036854775807"};
const std::vector<std::string> text_literals = {"NULL", "''",   "'a'",     "'A'",  "'ab'",
                                                "'é'",  "'a%'", "'it''s'", "'éé_'"};

std::string any_sql_test() {
  const std::string column = any_of<std::string>({"a", "B", "\"s\"", "m"});
  const bool is_text = column == "\"s\"";
  const auto value = [&] {
    if (!is_text && any_between(0, 4) == 0) return any_of<std::string>({"a", "b"});
    return any_of(is_text || (column == "m" && any_flag()) ? text_literals : number_literals);
  };
  const std::string negation = any_flag() ? "NOT " : "";
  switch (any_between(0, 5)) {
    case 0: return fmt::format("{} is {}null", column, negation);
    case 1: return fmt::format("{} {}IN({}, {},{})", column, negation, value(), value(), value());
    case 2: return fmt::format("{} {}BETWEEN {} AND {}", column, negation, value(), value());
    case 3: return fmt::format("{} IS {}DISTINCT FROM {}", column, negation, value());
    case 4:
      return fmt::format("s {}LIKE '{}' ESCAPE '!'", negation,
                         any_text({"a", "b", "é", "%", "_", "!%", "!_"}, 0, 4));
    default: return column + any_of<std::string>({"=", " <> ", "!=", "<", " <=", "> ", ">="}) + value();
  }
}

std::string any_sql_condition(int depth) {
  switch (any_between(0, depth == 0 ? 0 : 4)) {
    case 0: return any_sql_test();
    case 1: return "NOT " + any_sql_condition(depth - 1);
    case 2: return "(" + any_sql_condition(depth - 1) + ")";
    default:
      return any_sql_condition(depth - 1) + (any_flag() ? " AND " : " or ") + any_sql_condition(depth - 1);
  }
}

TEST_CASE(
    "a condition chooses the rows that SQLite chooses, and a value that is not sent never misleads it") {
  sqlite::Database database(DatabaseUrl{.address = ":memory:"});
  database.execute("PRAGMA case_sensitive_like = ON");
  const Table table = mixed_table();
  check_property(400, [&] {
    const std::string condition = any_sql_condition(3);
    sqlite::Statement answer = database.prepare(
        fmt::format("SELECT a, b, s, m, ({}) IS TRUE FROM (SELECT {} AS a, {} AS b, {} AS s, {} AS m)",
                    condition, any_of(number_literals), any_of(number_literals), any_of(text_literals),
                    any_of(any_flag() ? number_literals : text_literals)));
    answer.step();
    sqlite::RowImage row;
    row.read(answer, std::array{0, 1, 2, 3});
    const Verdict expected = answer.integer(4) == 1 ? Verdict::Passes : Verdict::Fails;
    RC_LOG() << condition << " on " << spell_cells(row.cells());
    RC_ASSERT(verdict_on(table, condition, row.cells()) == expected);

    std::vector<Cell> lacking(row.cells().begin(), row.cells().end());
    lacking.at(any_between(0, 3)) = {Form::NotSent};
    const Verdict guess = verdict_on(table, condition, lacking);
    RC_ASSERT(guess == expected || guess == Verdict::Undecided);
  });
}

TEST_CASE("any text is a syntax error, or a condition whose standard spelling stays as it is") {
  check_property(1500, [] {
    const std::string text =
        any_flag() ? any_sql_condition(2)
                   : any_text({"a",    " ",     "(",      ")",    "'",  "\"",   "=",    "<",    "-",
                               ".",    "1",     "e",      "x'",   ",",  "NOT ", " IN ", " IS ", "NULL",
                               "OLD.", " AND ", " LIKE ", "DATE", "\\", "é",    "\xff"},
                              0, 7);
    std::string spelling;
    const Fault fault = fault_of([&] { spelling = parse_condition(text).spelling; });
    RC_ASSERT(fault == Fault{} || fault == Fault::Syntax);
    if (fault == Fault{}) RC_ASSERT(parse_condition(spelling).spelling == spelling);
  });
  CHECK(parse_condition("old . Qty!=+.50 and(\"S\"in('A' ,x'FF'))").spelling ==
        "OLD.qty <> 0.50 AND (\"S\" IN ('A', x'ff'))");
}

TEST_CASE("nesting is limited, and length is not") {
  const auto nested = [](size_t depth) {
    return std::string(depth, '(') + "a = 1" + std::string(depth, ')');
  };
  CHECK(fault_of([&] { parse_condition(nested(deepest_nesting)); }) == Fault{});
  CHECK(mentions(message_of([&] { parse_condition(nested(30'000)); }), "nested more than 64"));
  CHECK(mentions(message_of([] { parse_condition(join(std::vector<std::string>(9000, "NOT"), " ")); }),
                 "nested"));
  std::string list = "0";
  for (int number = 5000; number > 0; --number) list += fmt::format(",{}", 2 * number);
  CHECK(value_passes({adit::Kind::Int32}, "7776", "v IN (" + list + ")"));
  CHECK(!value_passes({adit::Kind::Int32}, "7777", "v IN (" + list + ")"));
}

TEST_CASE("decimals are in the order of their values, at any scale") {
  check_property(500, [] {
    const int64_t a = any_integer() / 1000;
    const int64_t b = any_flag() ? a + any_between(-1, 1) : any_integer() / 1000;
    const int64_t power = any_between(-30, 30);
    std::string left;
    std::string right;
    append_parsed_decimal(left, fmt::format("{}e{}", a, power));
    append_parsed_decimal(right, fmt::format("{}000e{}", b, power - 3));
    RC_ASSERT(bool(compare_decimals(left, right) == (a <=> b)));
  });
}

TEST_CASE("a literal is read as its column's type, exactly") {
  struct Sample {
    Type type;
    std::string value;
    std::string condition;
  };
  const std::vector<Sample> samples = {
      {{adit::Kind::Int64},
       "9007199254740993",
       "v > 9007199254740992 AND v > 9007199254740992.5 AND v < 1e30"},
      {{adit::Kind::Int16}, "5", "v = 5.0 AND v = '5' AND 4 < v AND v IN (4.5, 5.00, 70000)"},
      {{adit::Kind::Decimal}, "0.10000000000000000001", "v > 0.1 AND v < 0.10000000000000000002"},
      {{adit::Kind::Decimal}, "1.50", "v = 1.5 AND v = 15e-1"},
      {{adit::Kind::Decimal}, "NaN", "v = 'NaN' AND v > 'Infinity'"},
      {{adit::Kind::Decimal}, "-Infinity", "v < -1e1000"},
      {{adit::Kind::Float32}, "0.1", "v = 0.1 AND v IN (0.1, 2)"},
      {{adit::Kind::Float64}, "-0", "v = 0 AND NOT v < 0"},
      {{adit::Kind::Float64}, "NaN", "v > 1e308 AND v = 'NaN'"},
      {{adit::Kind::Boolean},
       "t",
       "v AND v = TRUE AND v = 1 AND v = 'true' AND v IS TRUE AND v IS NOT FALSE"},
      {{adit::Kind::Date}, "2024-02-29", "v > DATE '2024-02-28' AND v < 'infinity' AND v > '0044-03-15 BC'"},
      {{adit::Kind::Time}, "14:30:00.5", "v > '14:30' AND v = '14:30:00.500'"},
      {{adit::Kind::Timestamp}, "2024-01-01 00:00:00", "v = '2024-01-01' AND v < '2024-01-01T00:01'"},
      {{adit::Kind::TimestampTz},
       "2024-01-01 12:00:00+00",
       "v = '2024-01-01 12:00' AND v = '2024-01-01T12:00:00Z' AND v = '2024-01-01 17:30:00 +05:30' AND v = "
       "'2024-01-01 07:00-05'"},
      {{adit::Kind::Uuid},
       "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
       "v = 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'"},
      {{adit::Kind::Bytes}, "\\x00ff", "v = x'00FF' AND v = '\\x00ff' AND v > x'007f'"},
      {{.kind = adit::Kind::Text, .native = "character(4)"}, "EU  ", "v = 'EU' AND v IN ('EU ')"},
      {{adit::Kind::Text},
       "Éa\\",
       "v > 'z' AND v ILIKE '_A%' AND v NOT LIKE '_A%' AND v LIKE '%\\' ESCAPE ''"},
      {{.kind = adit::Kind::Native, .native = "inet"}, "10.0.0.1", "v LIKE '10.%' AND v IS NOT NULL"},
  };
  for (const Sample& sample : samples) {
    CAPTURE(sample.condition);
    CHECK(value_passes(sample.type, sample.value, sample.condition));
    CHECK(!value_passes(sample.type, sample.value, "NOT (" + sample.condition + ")"));
  }
}

TEST_CASE("a condition that does not suit its columns is refused with the reason") {
  Table table = sample_table({"qty", "name", "day", "doc", "at"});
  table.columns[0].type = {adit::Kind::Int32};
  table.columns[2].type = {adit::Kind::Date};
  table.columns[3].type = {adit::Kind::Jsonb};
  table.columns[4].type = {adit::Kind::Timestamp};
  const std::vector<std::pair<std::string, std::string>> refusals = {
      {"qty = 'many'", "write a number"},
      {"name = 5", "single quotes"},
      {"name = EU", "no such column"},
      {"qtty > 1", "did you mean qty"},
      {"day > '2023-02-29'", "a date"},
      {"at > '2024-01-01 10:00+01'", "without a zone"},
      {"doc = '{}'", "LIKE"},
      {"qty LIKE '1%'", "LIKE matches text"},
      {"qty < name", "of one type"},
      {"name", "TRUE or FALSE"},
      {"name LIKE 'a\\_'", "ESCAPE"},
      {"lower(name) = 'a'", "not a function"},
      {"qty > 1 qty", "AND, OR or the end"},
      {"qty IN ()", "a column or a value"},
      {"qty + 1 > 2", "found +"},
      {"t.qty > 1", "OLD or NEW"},
  };
  for (const auto& refusal : refusals) {
    const std::string message = message_of([&] { filtered(table, refusal.first); });
    CAPTURE(message);
    CHECK(mentions(message, refusal.second));
  }
  CHECK(fault_of([] { parse_filter("ALL", "NEW.a = 1"); }) == Fault::BadRule);
  CHECK(fault_of([] { parse_filter("INSERT", "OLD.a = 1"); }) == Fault::BadRule);
  CHECK(fault_of([] { parse_filter("DELETE", "NEW.a = 1"); }) == Fault::BadRule);
}

TEST_CASE("a screening holds on to its columns through a swap of names, and takes in a namesake") {
  Table before = sample_table({"id", "secret", "note"});
  bind_screening(before, {{{"SECRET"}}, {{"ALL", "note = 'x'"}}}, {}, Strictness::NewLines);
  Table after = before;
  std::swap(after.columns[1].name, after.columns[2].name);
  Screening screening = before.screening;
  screening.follow(before, after);
  set_screening(after, screening);

  const std::array row = {text_cell("1"), text_cell("hush"), text_cell("x")};
  Change change{.new_row = row};
  Screen screen(after);
  CHECK(screen.admit(change) == Verdict::Passes);
  CHECK(spell_cells(change.new_row) == "1|NULL|NULL");
  CHECK(decode_table(encode_table(after)) == after);
}

}  // namespace
}  // namespace adit::test
