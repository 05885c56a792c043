#pragma once

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <array>
#include <optional>

#include "tests/faults/disk.hpp"
#include "tests/support/outcome_checks.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/wait.hpp"
#include "tests/support/workload.hpp"

namespace adit::test {

enum class Part { mine, apply };

// A pipeline with CSV on, whose mine and apply run on a `Disk`, under an application that never stops
// writing.
//
// Each `entry` is inserted together with one update of `account`, so their stage tables are equally long
// whenever only whole commits are visible, and as long as the source's `entry` once all has arrived. `stock`
// takes the loads and the large transactions.
class Rig {
 public:
  Rig(const Route& route, unsigned seed, bool wal_engine)
      : route_(route), pipeline_(route), disk_(seed), random_(seed) {
    Database& source = pipeline_.source();
    if (source.engine() == Engine::sqlite) source.execute("PRAGMA journal_mode = WAL");
    source.execute(R"(
      CREATE TABLE account (id integer PRIMARY KEY, balance bigint);
      CREATE TABLE entry (id bigint PRIMARY KEY, note text);
      CREATE TABLE stock (id integer PRIMARY KEY, note text, amount integer);
      INSERT INTO account VALUES (0, 0), (1, 0), (2, 0);
      INSERT INTO stock
      WITH RECURSIVE n(id) AS (SELECT 0 UNION ALL SELECT id + 1 FROM n WHERE id < 199) SELECT id, 'lamp', 0 FROM n)");
    use_own_user("MINE_DATABASE", source);
    use_own_user("APPLY_DATABASE", pipeline_.target());
    pipeline_.adit("SET TRAIL_FILE_SIZE 64KB\nSET CSV_FILE_AGE 50ms\nSET BACKLOG_BATCH_SIZE 1MB");
    if (wal_engine) pipeline_.adit("SET MINE_ENGINE WAL");
    pipeline_.capture();
    pipeline_.adit("SYNC");
    start_writer();
    start(Part::mine);
    start(Part::apply);
    // From the binlog, a table's shape may come only with its first change.
    if (source.engine() == Engine::mysql) pipeline_.wait_for_stage_rows("entry", 1);
  }

  const Route& route() const { return route_; }
  Pipeline& pipeline() { return pipeline_; }

  // A random number from 0 to `bound` - 1.
  unsigned pick(size_t bound) { return static_cast<unsigned>(random_() % bound); }

  // Lets everything run for a random moment.
  void pause() { std::this_thread::sleep_for(std::chrono::microseconds(pick(size_t{1000} << pick(8)))); }

  // `setting` is one more NAME=value for its environment.
  void start(Part part, const std::string& setting = {}) {
    Command command = on_disk({"START", part == Part::mine ? "MINE" : "APPLY"});
    if (!setting.empty()) command.environment.push_back(setting);
    process(part).emplace(command);
  }

  // Throws if the process had ended by itself.
  void kill(Part part) {
    const Outcome outcome = process(part)->stop(SIGKILL);
    if (outcome.status != 128 + SIGKILL)
      throw std::runtime_error("a process had ended: " + outcome.describe());
  }

  Outcome wait_for_end(Part part) {
    const Part other = part == Part::mine ? Part::apply : Part::mine;
    wait_for("the fault has struck", [&] {
      require_running(other);
      return !process(part)->running();
    });
    return process(part)->wait();
  }

  // Only a connection that is lost is retried, not one that fails at the start.
  void wait_until_connected() {
    wait_while_running("both are connected", [&] {
      return process(Part::mine)->output() == Containing{"reading "} &&
             process(Part::apply)->output() == Containing{"applying to "};
    });
  }

  // Returns once a change that is committed from now on has reached the target.
  void wait_for_delivery() {
    const std::int64_t newest = pipeline_.source().number("SELECT coalesce(max(id), 0) FROM entry");
    const std::string last = "SELECT coalesce((SELECT new_id FROM " + pipeline_.stage_table("entry") +
                             " ORDER BY commit_scn DESC, change_seq DESC LIMIT 1), 0)";
    writer_->let_run(1);
    wait_while_running("a new change is delivered", [&] { return pipeline_.target().number(last) > newest; });
  }

  void reload() { run_or_throw(on_disk({"RELOAD", "TABLE", "stock"})); }

  // One transaction that takes several blocks of the trail. It reads no row, since MySQL would lock that, and
  // could deadlock with the writer.
  void write_much() {
    Lines rows;
    for (int id = -200; id < 0; ++id)
      rows.push_back(fmt::format("({}, '{}', 0)", id, std::string(2000, 'm')));
    pipeline_.source().execute(
        fmt::format("BEGIN {}; INSERT INTO stock VALUES {}; DELETE FROM stock WHERE id < 0; COMMIT",
                    route_.source.engine == Engine::sqlite ? "IMMEDIATE" : "", fmt::join(rows, ", ")));
  }

  // Also replaces a writer that has lost its connection. Its serial numbers lie above all earlier ones.
  void start_writer() {
    const std::string post = "INSERT INTO entry VALUES ($serial, '" + std::string(100, 'e') +
                             "'); UPDATE account SET balance = balance + $pick WHERE id = $pick % 3";
    writer_.reset();
    writer_.emplace(pipeline_.source(),
                    Workload({post, "UPDATE stock SET amount = $pick WHERE id = $pick % 200"}, pick(1U << 30),
                             ++writers_ * 100'000'000));
  }

  // Both processes must be down.
  int cut_power() { return disk_.cut_power({pipeline_.data_dir(), pipeline_.csv_dir()}); }

  // Checks that no commit is half visible, and that no row has come or gone below those seen before.
  void check_what_is_visible() {
    const Row row =
        pipeline_.target()
            .query(fmt::format("SELECT count(*), (SELECT count(*) FROM {}), "
                               "count(CASE WHEN commit_scn <= {} THEN 1 END), "
                               "coalesce(max(commit_scn), 0) FROM {}",
                               pipeline_.stage_table("entry"), seen_scn_, pipeline_.stage_table("account")))
            .rows.at(0);
    REQUIRE(row[0].text == row[1].text);
    REQUIRE(row[2].text == seen_rows_);
    seen_rows_ = row[0].text;
    seen_scn_ = row[3].text;
  }

  // Ends the run, checks that every change has arrived exactly once, and returns how many entries there are.
  std::int64_t finish() {
    wait_for_delivery();
    writer_->stop();
    for (auto& each : processes_) CHECK(each->stop() == Success{});
    pipeline_.adit("SYNC");
    check_what_is_visible();
    const std::int64_t entries = pipeline_.source().number("SELECT count(*) FROM entry");
    CHECK(pipeline_.stage_count("account") == entries);
    CHECK(std::ssize(pipeline_.csv_rows("account", {"operation"})) == entries);
    CHECK(std::ssize(pipeline_.csv_rows("stock", {"operation"})) == pipeline_.stage_count("stock"));
    CHECK(pipeline_.replay() == no_faults);
    return entries;
  }

 private:
  std::optional<Process>& process(Part part) { return processes_.at(static_cast<size_t>(part)); }

  // So that its sessions in MySQL can be told from the test's.
  void use_own_user(const char* setting, Database& database) {
    if (database.engine() != Engine::mysql) return;
    database.execute("CREATE USER IF NOT EXISTS adit@localhost; GRANT ALL ON *.* TO adit@localhost");
    pipeline_.adit(fmt::format("SET {} {}", setting, replace_all(database.url(), "root@", "adit@")));
  }

  Command on_disk(const std::vector<std::string>& arguments) const {
    Command command = pipeline_.command(arguments);
    command.environment = disk_.environment();
    return command;
  }

  void require_running(Part part) {
    if (!process(part)->running())
      throw std::runtime_error("a process has ended: " + process(part)->wait().describe());
  }

  template <typename Condition>
  void wait_for(const std::string& what, const Condition& holds) {
    if (eventually(holds)) return;
    throw std::runtime_error(fmt::format("timed out waiting until {}\n--- mine\n{}--- apply\n{}", what,
                                         process(Part::mine)->output(), process(Part::apply)->output()));
  }

  template <typename Condition>
  void wait_while_running(const std::string& what, const Condition& holds) {
    wait_for(what, [&] {
      require_running(Part::mine);
      require_running(Part::apply);
      return holds();
    });
  }

  Route route_;
  Pipeline pipeline_;
  Disk disk_;
  std::mt19937 random_;
  std::int64_t writers_ = 0;
  std::string seen_rows_ = "0";
  std::string seen_scn_ = "0";
  std::optional<Writer> writer_;
  std::array<std::optional<Process>, 2> processes_;
};

}  // namespace adit::test
