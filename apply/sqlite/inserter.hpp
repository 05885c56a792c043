#pragma once

#include <future>

#include "apply/target.hpp"

namespace adit::sqlite {

struct HeldRows;

/// The statement that is running, on a thread of its own unless it is small.
struct Insertion {
  /// What the virtual table shows.
  const HeldRows* rows = nullptr;
  std::shared_future<void> outcome;
};

/// Inserts many rows with one statement, by showing them to SQLite as a virtual table. A statement for each
/// row would open and search the table and its index each time.
class BulkInserts {
 public:
  /// `database` is an `sqlite3*`, which SOCI declares in a namespace of its own.
  explicit BulkInserts(void* database);
  BulkInserts(const BulkInserts&) = delete;
  BulkInserts& operator=(const BulkInserts&) = delete;

  std::unique_ptr<Inserter> inserter(const Layout& layout, const Dialect& dialect);
  void await();

 private:
  void* database_;
  Insertion insertion_;
};

}  // namespace adit::sqlite
