#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/database.hpp"

namespace adit::test {

// A seeded mix of transactions. Each runs a few of the given statements, some inside a savepoint that is
// rolled back, and one transaction in five is rolled back whole.
//
// In a statement, `$serial` stands for a number not used before, from `first_serial` up, and `$pick` for a
// random one below a million. Statements must not be able to fail: an error is thrown, because it could be
// Adit's doing.
class Workload {
 public:
  Workload(std::vector<std::string> statements, unsigned seed, std::int64_t first_serial = 100000);

  void run(Database& database, int transactions);

  // How many statements have been committed.
  std::int64_t committed() const { return committed_; }

 private:
  std::string next_statement();

  std::vector<std::string> statements_;
  std::mt19937 random_;
  std::int64_t serial_;
  std::int64_t committed_ = 0;
};

// Runs a workload on a thread and a connection of its own, until it is stopped.
class Writer {
 public:
  Writer(const Database& database, Workload workload);

  // Returns once that many more transactions have ended.
  void let_run(int transactions) const;

  // Stops between two transactions, and returns how many statements were committed. Throws the error that
  // ended the workload, if one did.
  std::int64_t stop();

 private:
  void write(const std::stop_token& stop);

  std::unique_ptr<Database> database_;
  Workload workload_;
  std::atomic<int> transactions_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;
  std::jthread thread_;  // last, so that it ends before the members that it uses
};

}  // namespace adit::test
