#include "tests/trail/history.hpp"

#include "tests/base/failures.hpp"
#include "tests/base/property.hpp"

namespace adit::trail {
namespace {

using test::any_between;
using test::any_flag;
using test::any_integer;
using test::fault_of;
using test::TrailFixture;

/// The body of the one record in `bytes`.
std::string_view body_of(const std::string& bytes, Tag tag) {
  Cursor cursor(bytes);
  const Record record = get_record(cursor);
  RC_ASSERT(record.tag == tag && cursor.done());
  return record.body;
}

TEST_CASE("a change has the bytes that the format gives for it") {
  const std::string seven = test::from_hex("00000007");
  const std::vector<Cell> before = {{Form::Int32, seven}, test::text_cell("a")};
  const std::vector<Cell> after = {{Form::Int32, seven}, {}};
  std::string bytes;
  put_change(bytes, {TableId{1}, Operation::Update, 60, 5, before, after}, {100, 5});
  CHECK(bytes == test::from_hex("52 0000000f 01 55 50 00 02 04 00000007 0e 01 61 ff 00"));
}

TEST_CASE("a change survives as a record, and no shorter body is one") {
  test::check_property(300, [] {
    const std::string pool = test::any_bytes(20);
    const auto operation = static_cast<Operation>(test::any_text({"I", "U", "D", "L", "T"}, 1, 1)[0]);
    std::vector<Cell> before;
    std::vector<Cell> after;
    const auto any_cell = [&] {
      const auto form = static_cast<Form>(any_between(0, form_count - 1));
      const int64_t size = size_of(form) == variable_size ? any_between(0, 16) : size_of(form);
      return Cell{form, std::string_view(pool).substr(any_between(0, 4), size)};
    };
    for (int64_t width = any_between(0, 6); width > 0; --width) {
      const Cell cell = any_cell();
      if (has_old_row(operation)) before.push_back(cell);
      if (has_new_row(operation)) after.push_back(any_flag() ? cell : any_cell());
    }
    const Transaction transaction{any_integer(), any_integer()};
    const Change change{
        static_cast<TableId>(any_integer()), operation, any_integer(), any_integer(), before, after};
    std::string bytes;
    put_change(bytes, change, transaction);
    const std::string_view body = body_of(bytes, Tag::Change);
    std::vector<Cell> cells;
    const Change got = get_change(body, transaction, cells);
    RC_ASSERT(got.table == change.table && got.operation == operation && got.scn == change.scn &&
              got.time == change.time);
    RC_ASSERT(std::ranges::equal(got.old_row, before) && std::ranges::equal(got.new_row, after));
    for (size_t size = 0; size < body.size(); ++size) {
      RC_ASSERT(fault_of([&] { get_change(body.substr(0, size), transaction, cells); }) == Fault::Damaged);
    }
  });
}

TEST_CASE("begins, events, loads and positions survive as records") {
  test::check_property(200, [] {
    const auto bytes = [] { return test::any_bytes(any_between(0, 5)); };
    const auto number = [] { return static_cast<uint32_t>(any_integer()); };
    const Load load{
        {any_integer(), any_integer(), bytes(), bytes()}, TableId{number()}, number(), any_flag()};
    const TableEvent event{TableId{number()}, any_flag(), bytes()};
    const SourcePosition position{number(), any_integer(), bytes()};
    std::array<std::string, 4> records;
    put_begin(records[0], load.transaction);
    put_load(records[1], load);
    put_event(records[2], event);
    put_position(records[3], Tag::Commit, position);
    RC_ASSERT(get_begin(body_of(records[0], Tag::Begin)) == load.transaction);
    RC_ASSERT(get_load(body_of(records[1], Tag::Load)) == load);
    RC_ASSERT(get_event(body_of(records[2], Tag::Event)) == event);
    RC_ASSERT(get_position(body_of(records[3], Tag::Commit)) == position);
  });
}

/// Writes a transaction's body, at times larger than a block, and returns what a reader should give.
std::string write_any_steps(Writer& writer) {
  std::string expected;
  int sequence = 0;
  for (int64_t steps = any_between(0, 5); steps > 0; --steps) {
    const int64_t kind = any_between(0, 9);
    if (kind == 0) {
      writer.define(test::sample_table(std::vector<std::string>(any_between(1, 3), "c")));
    } else if (kind == 1) {
      writer.add(TableEvent{TableId{1}, false, "event"});
      expected += "E:event ";
    } else {
      const std::string text(kind == 2 ? usual_block_size * 2 / 3 : any_between(1, 99),
                             static_cast<char>('a' + kind));
      TrailFixture::insert(writer, text);
      const std::vector<Cell> row(writer.tables().at(TableId{1}).columns.size(), test::text_cell(text));
      expected += "I" + std::to_string(++sequence) + ":" + test::spell_cells(row) + " ";
    }
  }
  return expected;
}

TEST_CASE("any history, with rotations and crashes, reads back from each of its commits") {
  test::check_property(20, [] {
    const TrailFixture trail;
    const auto file_size = test::any_of<uint64_t>({0, 300, usual_block_size, TrailFixture::no_rotation});
    auto writer = std::make_unique<Writer>(trail.folder, file_size);
    writer->define(test::sample_table({"a"}));
    std::string expected;
    std::map<Scn, size_t> ends = {{0, 0}};
    for (int64_t count = any_between(1, 8); count > 0; --count) {
      const Scn last = ends.rbegin()->first;
      const Scn scn = any_between(1, 30);
      const std::map<TableId, Table> tables = writer->tables();
      writer->begin({scn});
      const std::string steps = write_any_steps(*writer);
      const bool crashes = any_between(0, 3) == 0;
      if (crashes || any_flag()) writer->sync();
      if (crashes) {
        writer = std::make_unique<Writer>(trail.folder, file_size);
        RC_ASSERT(writer->commit_scn() == last && writer->position().log == last &&
                  writer->tables() == tables);
        continue;
      }
      const Scn raised = std::max(scn, last + 1);
      writer->commit({1, raised, "detail"});
      expected += steps + "C" + std::to_string(raised) + " ";
      ends[raised] = expected.size();
    }
    writer->sync();
    for (const auto& end : ends) {
      const bool same = trail.read(end.first) == expected.substr(end.second);
      RC_ASSERT(same);
    }
  });
}

}  // namespace
}  // namespace adit::trail
