#pragma once

#include "apply/target.hpp"

namespace adit::sqlite {

struct HeldRows;

/// Inserts many rows with one statement, by showing them to SQLite as a virtual table. A statement for each
/// row would open and search the table and its index each time.
class BulkInserts {
 public:
  /// `database` is an `sqlite3*`, which SOCI declares in a namespace of its own.
  explicit BulkInserts(void* database);
  BulkInserts(const BulkInserts&) = delete;
  BulkInserts& operator=(const BulkInserts&) = delete;

  std::unique_ptr<Inserter> inserter(const Layout& layout, const Dialect& dialect);

 private:
  void* database_;
  /// What the virtual table shows, while a statement runs.
  HeldRows* shown_ = nullptr;
};

}  // namespace adit::sqlite
