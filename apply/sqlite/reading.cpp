#include "apply/sqlite/reading.hpp"

#include <sqlite3.h>

#include "base/wait.hpp"
#include "change/sqlite_cell.hpp"

namespace adit::sqlite {
namespace {

/// Calls `waiting` from within a long statement, and ends that if it throws.
class StatementWatch {
 public:
  StatementWatch(sqlite3* database, const Target::Reading& reading) : database_(database), reading_(reading) {
    constexpr int instructions = 200'000;
    sqlite3_progress_handler(database, instructions, &StatementWatch::call, this);
  }
  StatementWatch(const StatementWatch&) = delete;
  StatementWatch& operator=(const StatementWatch&) = delete;
  ~StatementWatch() { sqlite3_progress_handler(database_, 0, nullptr, nullptr); }

  bool step(Statement& statement) const {
    try {
      return statement.step();
    } catch (const Error&) {
      if (thrown_) std::rethrow_exception(thrown_);
      throw;
    }
  }

 private:
  static int call(void* self) {
    auto& watch = *static_cast<StatementWatch*>(self);
    try {
      if (stop_requested()) pause_or_give_up({});
      if (watch.reading_.waiting) watch.reading_.waiting();
    } catch (const std::exception&) {
      watch.thrown_ = std::current_exception();
    }
    return watch.thrown_ ? 1 : 0;
  }

  sqlite3* database_;
  const Target::Reading& reading_;
  std::exception_ptr thrown_;
};

}  // namespace

int64_t run_reading(void* handle, const std::string& sql, const Target::Reading& reading) {
  auto* database = static_cast<sqlite3*>(handle);
  Statement statement(database, sql);
  const int width = sqlite3_column_count(statement.handle());
  std::vector<std::string> names(width);
  for (int index = 0; index < width; ++index) names[index] = sqlite3_column_name(statement.handle(), index);
  if (width > 0 && reading.names) reading.names(names);

  std::vector<Cell> cells(width);
  std::vector<Scalar> scalars(width);
  for (StatementWatch watch(database, reading); watch.step(statement);) {
    for (int index = 0; index < width; ++index) cells[index] = cell_of(statement, index, scalars[index]);
    if (reading.row) reading.row(cells);
  }
  return sqlite3_changes64(database);
}

}  // namespace adit::sqlite
