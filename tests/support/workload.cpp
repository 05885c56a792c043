#include "tests/support/workload.hpp"

#include <utility>

#include "tests/support/wait.hpp"

namespace adit::test {

Workload::Workload(std::vector<std::string> statements, unsigned seed, std::int64_t first_serial)
    : statements_(std::move(statements)), random_(seed), serial_(first_serial) {}

void Workload::run(Database& database, int transactions) {
  for (int transaction = 0; transaction < transactions; ++transaction) {
    database.execute(database.engine() == Engine::sqlite ? "BEGIN IMMEDIATE" : "BEGIN");
    std::int64_t kept = 0;
    for (auto left = 1 + random_() % 6; left > 0; --left) {
      if (random_() % 6 == 0) {
        database.execute("SAVEPOINT step; " + next_statement() +
                         "; ROLLBACK TO step; RELEASE SAVEPOINT step");
      } else {
        database.execute(next_statement());
        ++kept;
      }
    }
    const bool commit = random_() % 5 != 0;
    database.execute(commit ? "COMMIT" : "ROLLBACK");
    if (commit) committed_ += kept;
  }
}

std::string Workload::next_statement() {
  std::string statement = statements_[random_() % statements_.size()];
  statement = replace_all(std::move(statement), "$serial", std::to_string(serial_++));
  return replace_all(std::move(statement), "$pick", std::to_string(random_() % 1000000));
}

Writer::Writer(const Database& database, Workload workload)
    : database_(database.connect()),
      workload_(std::move(workload)),
      thread_([this](const std::stop_token& stop) { write(stop); }) {}

void Writer::let_run(int transactions) const {
  const int goal = transactions_ + transactions;
  wait_until("the writer has gone on", [&] { return failed_ || transactions_ >= goal; });
  if (failed_) std::rethrow_exception(error_);
}

std::int64_t Writer::stop() {
  thread_.request_stop();
  thread_.join();
  if (failed_) std::rethrow_exception(error_);
  return workload_.committed();
}

void Writer::write(const std::stop_token& stop) {
  try {
    while (!stop.stop_requested()) {
      workload_.run(*database_, 1);
      ++transactions_;
      // SQLite's locks have no queue, so a writer that never pauses would starve every other connection.
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  } catch (...) {
    error_ = std::current_exception();
    failed_ = true;
  }
}

}  // namespace adit::test
