#include "base/text.hpp"
#include "mine/postgresql/authors.hpp"
#include "mine/sqlite/trigger_text.hpp"
#include "mine/sqlite/triggers.hpp"
#include "tests/base/property.hpp"
#include "tests/change/samples.hpp"
#include "trail/record.hpp"

namespace adit::test {
namespace {

TEST_CASE("any audit message gives an author that every target takes, and that the trail keeps") {
  const std::vector<std::string> facts = {
      "null", "7",   "-1",   "1798000000000000", "9223372036854775807", "1e400",
      "[[]]", "{}",  "\"\"", "\"16384\"",        "\"é\\\"\"",           "\"\\u0000\"",
      "true", "1.5", "\"x\""};
  check_property(400, [&] {
    std::string content = "[" + any_of(facts);
    for (int64_t more = any_between(0, 9) == 0 ? any_between(0, 20) : 12; more > 0; --more)
      content.append(",").append(any_of(facts));
    content += any_between(0, 9) == 0 ? any_bytes(2) : "]";
    const Author author = postgresql::parse_authorship(content).author;
    RC_ASSERT(author.empty() || author.size() == audit_count);
    for (size_t place = audit_place(Metadata::CurrentUser); place < author.size(); ++place)
      RC_ASSERT(is_clean_text(author[place]));

    std::string record;
    trail::put_author(record, author);
    Cursor cursor(record);
    RC_ASSERT(trail::get_author(trail::get_record(cursor).body) == author);
  });
}

TEST_CASE("SQLite's triggers give back each column's id and name, whatever the names are") {
  const sqlite::Names names("0123456789abcdef");
  const std::vector<std::string> pieces = {"\"", "'",        ", v9",      ")",      "'D', 7",
                                           " ",  "SELECT 5", "UPDATE OF", ", OLD.", "é"};
  check_property(200, [&] {
    sqlite::TableSchema schema{.table = sample_table({}), .rowid = "rowid"};
    Table& table = schema.table;
    table.name.table = any_text(pieces, 1, 3);
    std::vector<RuledColumn> copied;
    std::vector<RuledColumn> left_out;
    for (int64_t count = any_between(1, 5); count > 0; --count) {
      table.last_column += static_cast<uint32_t>(any_between(1, 12));
      const RuledColumn column{table.last_column, any_text(pieces, 0, 3) + std::to_string(table.last_column)};
      table.columns.push_back({column.id, column.name});
      schema.null_replacements.emplace_back();
      const bool excluded = any_flag();
      (excluded ? left_out : copied).push_back(column);
      if (excluded) table.screening.exclusions.push_back({column.name, true, {column}});
    }
    const std::vector<std::string> triggers = sqlite::trigger_statements(schema, TableId{3}, names);
    const sqlite::CopiedColumns parsed = sqlite::parse_copied_columns(triggers.at(5), names);
    RC_ASSERT(bool(parsed.columns == copied && parsed.last_column == table.last_column));
    if (!left_out.empty()) RC_ASSERT(bool(sqlite::parse_left_out_columns(triggers.at(6)) == left_out));
  });
}

}  // namespace
}  // namespace adit::test
