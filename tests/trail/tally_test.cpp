#include "trail/tally.hpp"

#include <array>

#include "tests/base/property.hpp"
#include "tests/support/files.hpp"
#include "tests/support/temp_folder.hpp"

namespace adit::trail {
namespace {

uint64_t tallied(const Folder& folder, size_t table, Scn position) {
  const Counts counts = read_counts(folder, "MINE", [&](Scn) { return position; });
  return table < counts.tables.size() ? counts.tables[table].changes.total : 0;
}

TEST_CASE("counts agree with the position, wherever a process dies") {
  constexpr std::array<size_t, 3> ids = {1, 2, 700};
  test::check_property(60, [&] {
    const test::TempFolder temp;
    const Folder folder(temp.path(), "");
    // The true totals after each commit SCN.
    std::vector<std::array<uint64_t, 3>> truth(1);
    for (int life = 0; life < 4; ++life) {
      Scn settled = std::ssize(truth) - 1;
      Tally tally(folder, "MINE", settled);
      for (int64_t commits = test::any_between(0, 200); commits > 0; --commits) {
        truth.push_back(truth.back());
        for (int64_t changes = test::any_between(0, 3); changes > 0; --changes) {
          const size_t table = test::any_between(0, 2);
          tally.count(static_cast<TableId>(ids.at(table)));
          ++truth.back().at(table);
        }
        tally.commit(std::ssize(truth) - 1, 1);
        if (test::any_between(0, 80) == 0)
          tally.settle(settled = test::any_between(settled, std::ssize(truth) - 1));
      }
      tally.count(TableId{1});
      truth.resize(test::any_between(settled, std::ssize(truth) - 1) + 1);
      for (size_t table = 0; table < ids.size(); ++table)
        RC_ASSERT(tallied(folder, ids.at(table), std::ssize(truth) - 1) == truth.back().at(table));
    }
  });
}

TEST_CASE("a load counts as it is read, and is taken back if it does not finish") {
  const test::TempFolder temp;
  const Folder folder(temp.path(), "");
  Tally tally(folder, "MINE", 0);
  tally.load_begun(TableId{1}, false);
  tally.load_read(TableId{1}, 5);
  CHECK(tallied(folder, 1, 0) == 5);
  tally.load_ended(TableId{1}, false);
  CHECK(tallied(folder, 1, 0) == 0);
  tally.load_begun(TableId{1}, true);
  tally.load_read(TableId{1}, 7);
  tally.load_read(TableId{1}, 6);
  for (int repeat = 0; repeat < 2; ++repeat) tally.load_ended(TableId{1}, true);
  CHECK(tallied(folder, 1, 0) == 8);
}

TEST_CASE("counting goes on over whatever a power cut has left in its files") {
  test::check_property(60, [&] {
    const test::TempFolder temp;
    const Folder folder(temp.path(), "");
    Tally(folder, "MINE", 0).caught_up();
    for (const Path& file : test::list_folder(temp.path() / "figures"))
      test::write_file(file, test::read_file(file).substr(0, test::any_between(0, 100)) +
                                 test::any_bytes(test::any_between(0, 60)));
    tallied(folder, 1, 0);
    Tally tally(folder, "MINE", 0);
    tally.count(TableId{9});
    tally.commit(1, 1);
    tally.settle(1);
    RC_ASSERT(tallied(folder, 9, 1) == 1U);
  });
}

}  // namespace
}  // namespace adit::trail
