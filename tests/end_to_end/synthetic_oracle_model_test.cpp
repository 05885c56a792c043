// Seeded histories of a synthetic Oracle server, against a model of what has committed. ADIT_TEST_SEED
// chooses the history.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <deque>
#include <random>

#include "tests/end_to_end/oracle.hpp"
#include "tests/support/synthetic_redo.hpp"

namespace adit::test {
namespace {

class RedoHistory {
 public:
  explicit RedoHistory(unsigned seed) : random_(seed) {
    write_file(pipeline_.path("dictionary.json"), synthetic::dictionary(logs_.scn, tables_));
    // Each commit is synced in a trail file of its own, and so is a point to be killed at.
    pipeline_.adit("SET TRAIL_FILE_SIZE 1KB\nPREPARE SCHEMA shop");
  }

  void step() {
    const size_t choice = pick(100);
    if (open_.empty() || (choice < 15 && open_.size() < 4)) {
      open_.push_back({logs_.begin()});
    } else if (choice < 55) {
      insert(open_[pick(open_.size())]);
    } else if (choice < 60) {
      take_back(open_[pick(open_.size())]);
    } else if (choice < 75) {
      end(pick(open_.size()), pick(6) == 0);
    } else if (choice < 80) {
      logs_.end_group(1 + pick(2));
    } else if (choice < 88) {
      archive();
    } else if (choice < 93) {
      add_column(pick(tables_.size()));
    } else if (choice < 97) {
      mine_until_killed();
    } else {
      give_next_dictionary();
    }
  }

  void finish_and_check() {
    while (!open_.empty()) end(0, false);
    while (!dictionaries_.empty()) give_next_dictionary();
    archive();
    pipeline_.adit("SYNC\nHEALTHCHECK");
    CHECK(pipeline_.rows("shop_a", "new_id") == committed_[0]);
    CHECK(pipeline_.rows("shop_b", "new_id") == committed_[1]);
    CHECK(pipeline_.target().number("SELECT count(*) FROM adit_ddl WHERE description LIKE 'DDL%'") ==
          statements_);
  }

 private:
  struct Inserted {
    size_t table;
    int id;
  };
  struct Open {
    int number;
    std::vector<Inserted> rows;
  };

  size_t pick(size_t count) { return random_() % count; }

  void insert(Open& transaction) {
    const Inserted inserted{pick(tables_.size()), ++rows_};
    synthetic::Row row(tables_[inserted.table].columns.size(), std::string(200, 'x'));
    row[0] = synthetic::number(inserted.id);
    logs_.insert(transaction.number, tables_[inserted.table].object, row);
    transaction.rows.push_back(inserted);
  }

  void take_back(Open& transaction) {
    if (transaction.rows.empty()) return;
    const size_t count = 1 + pick(transaction.rows.size());
    logs_.take_back(transaction.number, static_cast<int>(count));
    transaction.rows.resize(transaction.rows.size() - count);
  }

  void end(size_t index, bool rolls_back) {
    logs_.commit(open_[index].number, rolls_back);
    for (const Inserted& row : open_[index].rows) {
      if (!rolls_back) committed_.at(row.table).push_back(std::to_string(row.id));
    }
    open_.erase(open_.begin() + static_cast<ptrdiff_t>(index));
  }

  // DDL waits for the transactions that have changed its table.
  void add_column(size_t index) {
    for (size_t at = open_.size(); at-- > 0;) {
      if (std::ranges::count(open_[at].rows, index, &Inserted::table) > 0) end(at, false);
    }
    synthetic::Table& table = tables_[index];
    table.columns.push_back({fmt::format("C{}", ++statements_)});
    logs_.ddl(15, table.object, table.name, "ALTER TABLE t ADD c VARCHAR2(200)");
    dictionaries_.push_back(synthetic::dictionary(logs_.scn, tables_));
  }

  std::filesystem::path log_file(uint32_t sequence) const {
    return pipeline_.path(fmt::format("logs/{}.arc", sequence));
  }

  void archive() {
    const uint32_t sequence = logs_.sequence;
    write_file(log_file(sequence), logs_.end_log());
  }

  // Afterwards, the logs that LIST REDO allows are deleted.
  void mine_until_killed() {
    Command command = pipeline_.command({"SYNC", "MINE"});
    command.environment.push_back(
        fmt::format("ADIT_FAILPOINT=trail_{}:{}", pick(2) == 0 ? "written" : "synced", 1 + pick(8)));
    const Outcome outcome = run(command);
    INFO(outcome);
    REQUIRE((outcome.status == 0 || outcome.err == Containing{"was killed"}));
    const std::string listed = pipeline_.adit("LIST REDO");
    for (uint32_t sequence = 1; sequence < logs_.sequence; ++sequence) {
      if (listed == Containing{fmt::format("/{}.arc: may be deleted", sequence)})
        std::filesystem::remove(log_file(sequence));
    }
  }

  void give_next_dictionary() {
    if (dictionaries_.empty()) return;
    write_file(pipeline_.path("dictionary.json"), dictionaries_.front());
    dictionaries_.pop_front();
    archive();
    mine_until_killed();
    pipeline_.adit("SYNC MINE");
  }

  std::mt19937 random_;
  RedoPipeline pipeline_;
  synthetic::Logs logs_;
  std::vector<synthetic::Table> tables_ = {{100, "A", {{"ID", 2}, {"NOTE"}}},
                                           {200, "B", {{"ID", 2}, {"NOTE"}}}};
  std::vector<Open> open_;
  // One from just after each DDL statement.
  std::deque<std::string> dictionaries_;
  std::array<Lines, 2> committed_;
  int rows_ = 0;
  int statements_ = 0;
};

}  // namespace

TEST_CASE(
    "synthetic Oracle: a random history arrives once and in order, through DDL, kills and deleted logs") {
  const char* chosen = std::getenv("ADIT_TEST_SEED");
  const unsigned seed = chosen != nullptr ? static_cast<unsigned>(std::stoul(chosen)) : 1;
  CAPTURE(seed);
  RedoHistory history(seed);
  for (int step = 0; step < 120; ++step) history.step();
  history.finish_and_check();
}

}  // namespace adit::test
