#include "tests/base/property.hpp"
#include "tests/trail/history.hpp"

namespace adit::trail {
namespace {

std::string change_seen(const Table& table, const Change& change) {
  return std::to_string(table.columns.size()) + ":" + std::to_string(change.new_row.front().bytes.size()) +
         " ";
}

TEST_CASE("looking ahead shows the rest of a transaction, and an origin's position comes through") {
  test::check_property(20, [] {
    const test::TrailFixture trail;
    Writer writer(trail.folder, test::any_of<uint64_t>({0, test::TrailFixture::no_rotation}));
    writer.define(test::sample_table({"c"}));
    std::vector<Transaction> written;
    for (Scn scn = 1; scn <= 3; ++scn) {
      writer.begin(written.emplace_back(Transaction{
          .commit_scn = scn, .origin = "peer", .origin_scn = test::any_flag() ? test::any_integer() : 0}));
      for (int64_t count = test::any_between(1, 10); count > 0; --count) {
        if (test::any_flag())
          writer.define(test::sample_table(std::vector<std::string>(test::any_between(1, 3), "c")));
        test::TrailFixture::insert(writer,
                                   std::string(test::any_between(0, 5) == 0 ? usual_block_size : count, 'x'));
      }
      writer.commit({1, scn, ""});
    }
    writer.sync();

    Reader reader(trail.folder, "APPLY", 0);
    std::string promised;
    std::string given;
    for (Item item = reader.next(); item != Item::End; item = reader.next()) {
      if (item != Item::Change) continue;
      given += change_seen(reader.table(), reader.change());
      if (reader.sequence() > 1) continue;
      RC_ASSERT(reader.transaction() == written.at(reader.transaction().commit_scn - 1));
      promised += change_seen(reader.table(), reader.change());
      reader.look_ahead([&](const Table& table, const Change& change) {
        promised += change_seen(table, change);
        return true;
      });
    }
    RC_ASSERT(!given.empty());
    RC_ASSERT(promised == given);
  });
}

}  // namespace
}  // namespace adit::trail
