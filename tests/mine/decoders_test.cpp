#include "base/text.hpp"
#include "mine/postgresql/pgoutput.hpp"
#include "mine/postgresql/schema_follower.hpp"
#include "mine/sqlite/index_text.hpp"
#include "tests/base/failures.hpp"
#include "tests/base/property.hpp"
#include "tests/change/samples.hpp"

namespace adit {
namespace {

using pgoutput::Row;
using test::from_hex;

bool refused(std::string_view bytes) {
  return test::fault_of([&] { pgoutput::Decoder().decode(bytes); }) == Fault::Damaged;
}

/// Decodes a message, having checked that nothing shorter or longer passes for it.
template <typename Message>
Message decoded(const std::string& bytes) {
  for (size_t size = 0; size < bytes.size(); ++size) CHECK(refused(bytes.substr(0, size)));
  CHECK(refused(bytes + "x"));
  return std::get<Message>(pgoutput::Decoder().decode(bytes));
}

/// Appends a tuple, and returns each field's state letter and bytes.
std::vector<std::string> put_any_tuple(std::string& out) {
  std::vector<std::string> fields(test::any_between(0, 4));
  put(out, static_cast<int16_t>(fields.size()));
  for (std::string& field : fields) {
    out += field = test::any_text({"n", "u", "t", "b"}, 1, 1);
    if (field == "n" || field == "u") continue;
    const std::string bytes = test::any_bytes(test::any_between(0, 6));
    put(out, static_cast<int32_t>(bytes.size()));
    out += bytes;
    field += bytes;
  }
  return fields;
}

std::vector<std::string> spelled(std::span<const pgoutput::Field> fields) {
  std::vector<std::string> texts;
  for (const pgoutput::Field& field : fields)
    texts.push_back(static_cast<char>(field.state) + std::string(field.bytes));
  return texts;
}

/// The ids of the columns that a message shows, for a table known as (1 a, 2 b, 3 c).
std::string ids_of(const std::vector<std::string>& seen, const std::vector<Column>& today) {
  std::string ids;
  for (const Column& column : postgresql::identify_columns(
           test::sample_table({"a", "b", "c"}), test::sample_table(seen).columns, {.columns = today})) {
    ids += std::to_string(column.id);
  }
  return ids;
}

std::string parts_of(const std::string& sql) {
  const sqlite::IndexText index = sqlite::parse_index("CREATE UNIQUE INDEX " + sql);
  return join(index.terms, ";") + " if " + index.condition;
}

TEST_CASE("a begin, a commit and an origin are decoded") {
  const auto begin = decoded<pgoutput::Begin>("B" + from_hex("0000000100000002 0000000000000003 fffffffe"));
  CHECK(begin.commit_lsn == 0x100000002);
  CHECK(begin.commit_time == 3);
  CHECK(begin.xid == 0xfffffffe);
  CHECK(decoded<pgoutput::Commit>("C" + from_hex("00 0000000000000001 0000000000000002 0000000000000003"))
            .end_lsn == 2);
  const std::string origin = "O" + from_hex("0000000000000001 6f6e00");
  CHECK(decoded<pgoutput::Origin>(origin).name == "on");
}

TEST_CASE("a relation, a truncation and a note are decoded") {
  const auto relation = decoded<pgoutput::Relation>(
      "R" + from_hex("00004001 7300 7400 66 0002 01 6100 00000017 ffffffff 00 6200 00000413 0000000e"));
  CHECK(relation.oid == 0x4001);
  CHECK(relation.name == TableName{"s", "t"});
  REQUIRE(relation.columns.size() == 2);
  CHECK(relation.columns[0].in_identity);
  CHECK(relation.columns[1].name == "b");
  CHECK(relation.columns[1].type == 1043);
  CHECK(relation.columns[1].modifier == 14);
  CHECK(decoded<pgoutput::Truncate>("T" + from_hex("00000002 03 00000005 00000006")).relations ==
        std::vector<uint32_t>{5, 6});
  const std::string bytes = "M" + from_hex("01 0000000000000001 7000 00000002 6869");
  const auto note = decoded<pgoutput::Note>(bytes);
  CHECK(note.transactional);
  CHECK(note.prefix == "p");
  CHECK(note.content == "hi");
}

TEST_CASE("any row message is decoded, and no prefix of it is") {
  pgoutput::Decoder decoder;
  test::check_property(200, [&] {
    const std::string shape = test::any_text({"IN", "UN", "UK", "UO", "DK", "DO"}, 1, 1);
    std::string bytes = shape[0] + from_hex("80000001");
    std::vector<std::string> before;
    std::vector<std::string> after;
    if (shape[1] != 'N') before = put_any_tuple(bytes += shape[1]);
    if (shape[0] != 'D') after = put_any_tuple(bytes += 'N');
    const Row row = std::get<Row>(decoder.decode(bytes));
    RC_ASSERT(row.relation == 0x80000001 && row.operation == Operation{shape[0]} &&
              row.old == Row::Old{shape[1]});
    RC_ASSERT(spelled(row.old_fields) == before && spelled(row.new_fields) == after);
    for (size_t size = 0; size < bytes.size(); ++size) RC_ASSERT(refused(bytes.substr(0, size)));
  });
}

TEST_CASE("an unknown tag or state, and an image that the operation cannot have, are refused") {
  CHECK(refused("Z"));
  CHECK(refused("I" + from_hex("00000001 4e 0001 78")));
  CHECK(refused("I" + from_hex("00000001 4f 0000 4e 0000")));
  CHECK(refused("D" + from_hex("00000001 4e 0000")));
}

TEST_CASE("today's catalogue tells a renamed column from a dropped and an added one") {
  CHECK(ids_of({"a", "x", "c"}, {{1, "a"}, {2, "renamed again"}, {3, "c"}}) == "123");
  CHECK(ids_of({"b", "a", "c"}, {{1, "b"}, {2, "a"}, {3, "c"}}) == "123");
  CHECK(ids_of({"a", "b", "x"}, {{1, "a"}, {2, "b"}, {6, "x"}}) == "126");
  CHECK(ids_of({"a", "c", "b"}, {{1, "a"}, {3, "c"}, {4, "b"}}) == "134");
  CHECK(ids_of({"a", "b"}, {{1, "a"}, {3, "b"}}) == "13");
}

TEST_CASE("columns that are gone by today are known by their names") {
  CHECK(ids_of({"a", "b", "c"}, {{1, "a"}}) == "123");
  CHECK(ids_of({"a", "c", "d"}, {}) == "134");
}

TEST_CASE("an index is split into terms and a condition, without order, comments or qualifiers") {
  CHECK(parts_of("i ON t(a DESC, substr(b, 1, 2) COLLATE nocase asc)") ==
        "a;substr(b, 1, 2) COLLATE nocase if ");
  CHECK(parts_of("\"i(\" ON [t(](`a,`, 'it''s)' || \"where\")") == "`a,`;'it''s)' || \"where\" if ");
  CHECK(parts_of("i ON t(a /* , */, b -- )\n) where main.t.b > 1.5 + .5 -- end") == "a;b if b > 1.5 + .5");
}

TEST_CASE("a column named desc is not taken for an index's order") {
  CHECK(parts_of("i ON t(a, desc)") == "a;desc if ");
  CHECK(parts_of("i ON t(a || desc, desc DESC, lower(a) DESC)") == "a || desc;desc;lower(a) if ");
}

}  // namespace
}  // namespace adit
