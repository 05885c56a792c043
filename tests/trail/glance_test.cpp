#include "trail/glance.hpp"

#include "tests/base/property.hpp"
#include "tests/trail/history.hpp"

namespace adit::trail {
namespace {

constexpr uint64_t whole_glance = uint64_t{1} << 30;

/// `scn/sequence:cells` for each of the latest changes.
std::vector<std::string> glanced(const Glance& glance, uint64_t after = 0,
                                 const std::optional<TableName>& table = {}) {
  std::vector<std::string> lines;
  std::vector<Cell> cells;
  Glance::Bodies bodies(glance);
  for (const Sighting& sighting : glance.latest(after, table)) {
    const std::optional<std::string_view> body = bodies.of(sighting);
    lines.push_back(std::to_string(sighting.commit_scn) + "/" + std::to_string(sighting.sequence) + ":" +
                    (body ? test::spell_cells(get_change(*body, {}, cells).new_row) : "gone"));
    if (body) CHECK(cells.size() == sighting.table->columns.size());
  }
  return lines;
}

TEST_CASE("a glance has the latest changes of any history, however little it reads at a time") {
  test::check_property(20, [] {
    const test::TrailFixture trail;
    Writer writer(trail.folder, test::any_of<uint64_t>({0, 300, test::TrailFixture::no_rotation}));
    Glance glance(trail.folder);
    std::vector<std::string> expected;
    for (Scn scn = 1, last = test::any_between(1, 6); scn <= last; ++scn) {
      const std::vector<std::string> columns(test::any_between(1, 3), "c");
      writer.begin({scn});
      writer.define(test::sample_table(columns));
      for (int64_t sequence = 1, count = test::any_between(1, 30); sequence <= count; ++sequence) {
        const std::string text(test::any_between(0, 20) == 0 ? usual_block_size : sequence, 'x');
        test::TrailFixture::insert(writer, text);
        expected.push_back(std::to_string(scn) + "/" + std::to_string(sequence) + ":" +
                           test::spell_cells(std::vector<Cell>(columns.size(), test::text_cell(text))));
      }
      writer.commit({1, scn, ""});
      writer.sync();
      for (int step = 0; step < 40; ++step) glance.advance(1);
    }
    RC_ASSERT(glance.count() == expected.size());
    RC_ASSERT(glance.tail().tables == writer.tables());
    expected.erase(expected.begin(),
                   expected.end() - std::min<ptrdiff_t>(std::ssize(expected), Glance::depth));
    const bool same = glanced(glance) == expected;
    RC_ASSERT(same);
  });
}

TEST_CASE("a glance holds no file back, and shows nothing that is not durable") {
  const test::TrailFixture trail;
  Writer writer(trail.folder, 0);
  Glance glance(trail.folder);
  glance.advance(whole_glance);
  CHECK(glanced(glance).empty());
  test::TrailFixture::commit(writer, 1, "first");
  glance.advance(whole_glance);
  for (Scn scn = 2; scn <= 5; ++scn) test::TrailFixture::commit(writer, scn, "later");
  trail.read();
  trail.folder.purge({"APPLY"});
  CHECK(trail.folder.files().size() == 1);
  CHECK(trail.folder.known_readers() == std::vector<std::string>{"APPLY"});

  writer.begin({6});
  test::TrailFixture::insert(writer, std::string(2 * usual_block_size, 'x'));
  glance.advance(whole_glance);
  const std::string later = "5/1:" + test::spell_cells(std::vector{test::text_cell("later")});
  CHECK(glanced(glance) == std::vector<std::string>{"1/1:gone", later});
  CHECK(glanced(glance, 1, writer.tables().begin()->second.prepared_as) == std::vector{later});
  CHECK(glanced(glance, 0, TableName{"no", "such"}).empty());
}

}  // namespace
}  // namespace adit::trail
