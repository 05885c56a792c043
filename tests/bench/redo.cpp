// Usage: adit_bench_redo FOLDER MEGABYTES ROWS
//
// Writes a synthetic archived log of about that size, and dictionary.json, and prints how many changes the
// log has. Eight sessions take turns at inserts, updates and deletes on a table of ten columns, ROWS to a
// transaction.
#include <fmt/core.h>

#include <fstream>
#include <utility>

#include "tests/support/synthetic_redo.hpp"

namespace {

namespace synthetic = adit::test::synthetic;

constexpr uint32_t bench_table = 100;
/// What a change and a transaction take in the log, on average.
constexpr int64_t change_bytes = 444;
constexpr int64_t transaction_bytes = 180;

synthetic::Row bench_row(int64_t id, const char* state) {
  return {synthetic::number(id),
          synthetic::number(id % 9973),
          synthetic::number(fmt::format("{}.{:02}", id % 5000, id % 100)),
          synthetic::number(id % 12),
          "\x78\x7e\x03\x02\x0c\x0f\x0b",
          "\x78\x7e\x03\x02\x0c\x0f\x0b\x39\x36\xb6\x98",
          state,
          fmt::format("customer {}", id % 9973),
          "a remark of some forty characters, or so",
          ""};
}

}  // namespace

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape): the runtime reports it
  if (count != 4) return 2;
  const std::string folder = arguments[1];
  const int64_t rows = std::stoll(arguments[3]);
  const int64_t changes = (std::stoll(arguments[2]) << 20) / (change_bytes + transaction_bytes / rows);
  synthetic::Logs logs;
  logs.remembers = false;
  std::ofstream(folder + "/dictionary.json")
      << synthetic::dictionary(logs.scn, {{bench_table,
                                           "ORDERS",
                                           {{"ID", 2},
                                            {"CUSTOMER", 2},
                                            {"AMOUNT", 2},
                                            {"QUANTITY", 2},
                                            {"PLACED", 12},
                                            {"CHANGED", 180, R"(,"scale":6)"},
                                            {"STATE"},
                                            {"NAME"},
                                            {"REMARK"},
                                            {"NOTE"}}}});
  int open[8] = {};
  for (int64_t change = 0; change < changes; ++change) {
    int& transaction = open[change % 8];
    if (transaction == 0) transaction = logs.begin();
    const synthetic::Row row = bench_row(change / 3, "new");
    if (change % 3 == 0) logs.insert(transaction, bench_table, row);
    if (change % 3 == 1) logs.update(transaction, bench_table, row, bench_row(change / 3, "paid"));
    if (change % 3 == 2) logs.remove(transaction, bench_table, row);
    if ((change / 8 + 1) % rows == 0 || change + 8 >= changes) logs.commit(std::exchange(transaction, 0));
    if (change % 100 == 99) logs.end_group();
  }
  std::ofstream log(folder + "/1.arc", std::ios::binary);
  log << logs.end_log() << std::flush;
  fmt::print("{}\n", changes);
  return log ? 0 : 1;
}
