// Kills, power losses and full disks under the CYFILE writer. Their number is a tenth of ADIT_TEST_FAULTS,
// since each check reads all that has been written.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>

#include "tests/faults/disk.hpp"
#include "tests/support/cyfile.hpp"
#include "tests/support/outcome_checks.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/wait.hpp"

namespace adit::test {
namespace {

class CyfileRig {
 public:
  explicit CyfileRig(unsigned seed) : disk_(seed), random_(seed) {
    pipeline_.source().execute(
        "PRAGMA journal_mode = WAL; CREATE TABLE entry (id integer PRIMARY KEY, note text, n integer)");
    pipeline_.adit(
        "SET APPLY_DATABASE ''\nSET CSV_FORMAT CYFILE\nSET CSV_FILE_SIZE 1KB\nSET CYFILE_BEFORE_VALUES YES");
    pipeline_.capture();
    pipeline_.adit("SYNC");
  }

  unsigned pick(size_t bound) { return static_cast<unsigned>(random_() % bound); }

  // Runs mine under a writing application until the fault, a NAME=value for its environment, ends it.
  Outcome suffer(const std::string& fault) {
    Command command = pipeline_.command({"START", "MINE"});
    command.environment = disk_.environment();
    command.environment.push_back(fault);
    Process mine(command);
    wait_until("the fault has struck", [&] {
      write();
      return !mine.running();
    });
    return mine.wait();
  }

  void cut_power() { disk_.cut_power({pipeline_.data_dir(), pipeline_.csv_dir()}); }

  // What is declared valid must be whole, and agree with all that has been declared before.
  void look() {
    const CyfileReading reading(pipeline_.csv_dir() / "cyfile.GROUP1");
    valid_.clear();
    for (const std::string& file : reading.files()) valid_ += file;
    // After a power loss, only the mirror may be left, one step behind.
    REQUIRE((valid_.starts_with(seen_) || seen_.starts_with(valid_)));
    if (valid_.size() > seen_.size()) seen_ = valid_;
  }

  void finish() {
    pipeline_.adit("SYNC");
    look();
    CHECK(valid_.size() == seen_.size());
    const CyfileReading reading(pipeline_.csv_dir() / "cyfile.GROUP1");
    Lines rows = pipeline_.source().lines("SELECT * FROM entry");
    std::ranges::sort(rows);
    CHECK(reading.replay("entry") == rows);
    CHECK(reading.records().size() == 2 * rows.size());
  }

 private:
  void write() {
    pipeline_.source().execute(
        fmt::format("BEGIN IMMEDIATE; INSERT INTO entry VALUES ({0}, '{1}', 0); "
                    "UPDATE entry SET n = 1 WHERE id = {0}; COMMIT",
                    ++entries_, std::string(pick(200), 'e')));
  }

  Pipeline pipeline_{sqlite_to_sqlite};
  Disk disk_;
  std::mt19937 random_;
  int entries_ = 0;
  std::string valid_;
  std::string seen_;
};

TEST_CASE("what lies before a CYFILE control file's offset is whole and final through any fault") {
  const char* count = std::getenv("ADIT_TEST_FAULTS");
  const char* seed = std::getenv("ADIT_TEST_SEED");
  const Lines places = {"cyfile_written", "cyfile_saved", "cyfile_control_written", "cyfile_file_made"};
  CyfileRig rig(seed != nullptr ? static_cast<unsigned>(std::stoul(seed)) : 1);
  for (size_t round = 0; round < (count != nullptr ? (std::stoul(count) + 9) / 10 : 20); ++round) {
    const size_t kind = round % (places.size() + 1);
    const bool fills = kind == places.size();
    // The control file and its mirror are each written once as the files are opened.
    const std::string fault =
        fills ? fmt::format("ADIT_TEST_DISK_ROOM={}", rig.pick(12000))
              : fmt::format("ADIT_FAILPOINT={}:{}", places[kind], 1 + rig.pick(kind == 2 ? 6 : 2));
    CAPTURE(round);
    CAPTURE(fault);
    const Outcome outcome = rig.suffer(fault);
    INFO(outcome);
    REQUIRE(outcome.status == (fills ? 1 : 128 + SIGKILL));
    rig.look();
    if (rig.pick(3) == 0) continue;
    rig.cut_power();
    rig.look();
  }
  rig.finish();
}

}  // namespace
}  // namespace adit::test
