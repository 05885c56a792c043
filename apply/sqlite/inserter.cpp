#include "apply/sqlite/inserter.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>
#include <cmath>

#include "base/sqlite.hpp"
#include "ddlgen/stored_value.hpp"

namespace adit::sqlite {

/// Stage rows as SQLite will store them.
struct HeldRows {
  struct Value {
    int type;
    uint32_t size;
    /// An integer, a double's bits, or a place in `bytes`.
    int64_t content;
  };

  size_t width = 0;
  std::vector<Value> values;
  std::string bytes;
};

namespace {

constexpr const char* rows_table = "adit_unsent_rows";
/// Not worth starting a thread for.
constexpr size_t few_values = 5000;

/// SQLite's handle for a virtual table and for a cursor must each come first.
struct RowsTable {
  sqlite3_vtab base;
  const Insertion* insertion;
};

struct RowsCursor {
  sqlite3_vtab_cursor base;
  const HeldRows* rows;
  size_t first_value;
};

RowsCursor& cursor_of(sqlite3_vtab_cursor* base) {
  return *reinterpret_cast<RowsCursor*>(base);
}

std::string numbered_columns(size_t count) {
  std::string list;
  for (size_t index = 0; index < count; ++index) list += fmt::format("{}c{}", index == 0 ? "" : ", ", index);
  return list;
}

int connect_rows(sqlite3* database, void* insertion, int /*count*/, const char* const* /*arguments*/,
                 sqlite3_vtab** table, char** /*message*/) {
  const std::string columns = numbered_columns(sqlite3_limit(database, SQLITE_LIMIT_COLUMN, -1));
  const int code = sqlite3_declare_vtab(database, fmt::format("CREATE TABLE x({})", columns).c_str());
  if (code != SQLITE_OK) return code;
  sqlite3_vtab_config(database, SQLITE_VTAB_DIRECTONLY);
  *table = &(new RowsTable{{}, static_cast<const Insertion*>(insertion)})->base;
  return SQLITE_OK;
}

int give_value(sqlite3_vtab_cursor* base, sqlite3_context* result, int column) {
  const RowsCursor& cursor = cursor_of(base);
  const HeldRows::Value& value = cursor.rows->values[cursor.first_value + column];
  const auto bytes = [&] { return cursor.rows->bytes.data() + value.content; };
  switch (value.type) {
    case SQLITE_INTEGER: sqlite3_result_int64(result, value.content); break;
    case SQLITE_FLOAT: sqlite3_result_double(result, std::bit_cast<double>(value.content)); break;
    case SQLITE_TEXT: sqlite3_result_text64(result, bytes(), value.size, SQLITE_STATIC, SQLITE_UTF8); break;
    case SQLITE_BLOB: sqlite3_result_blob64(result, bytes(), value.size, SQLITE_STATIC); break;
    default: break;  // A result starts as NULL.
  }
  return SQLITE_OK;
}

const sqlite3_module rows_module = {
    .xConnect = connect_rows,
    .xBestIndex = [](sqlite3_vtab*, sqlite3_index_info*) { return SQLITE_OK; },
    .xDisconnect =
        [](sqlite3_vtab* table) {
          delete reinterpret_cast<RowsTable*>(table);
          return SQLITE_OK;
        },
    .xOpen =
        [](sqlite3_vtab* table, sqlite3_vtab_cursor** cursor) {
          *cursor = &(new RowsCursor{{}, reinterpret_cast<RowsTable*>(table)->insertion->rows, 0})->base;
          return SQLITE_OK;
        },
    .xClose =
        [](sqlite3_vtab_cursor* cursor) {
          delete &cursor_of(cursor);
          return SQLITE_OK;
        },
    .xFilter = [](sqlite3_vtab_cursor*, int, const char*, int, sqlite3_value**) { return SQLITE_OK; },
    .xNext =
        [](sqlite3_vtab_cursor* cursor) {
          cursor_of(cursor).first_value += cursor_of(cursor).rows->width;
          return SQLITE_OK;
        },
    .xEof =
        [](sqlite3_vtab_cursor* cursor) {
          return static_cast<int>(cursor_of(cursor).first_value >= cursor_of(cursor).rows->values.size());
        },
    .xColumn = give_value,
};

size_t live_columns(const Layout& layout) {
  return std::ranges::count(layout.columns, true, &StageColumn::live);
}

/// A table's own ON CONFLICT clause could drop or replace rows, so the statement overrides it. It does not
/// otherwise, since that also overrides the OR REPLACE of the statements in users' triggers.
const char* conflict_policy(sqlite3* database, const Layout& layout) {
  Statement found(database,
                  "SELECT 1 FROM sqlite_schema WHERE name = ?1 COLLATE NOCASE AND sql LIKE '%CONFLICT%'");
  return found.bind(1, layout.name.table).step() ? "OR FAIL" : "";
}

class BulkInserter : public Inserter {
 public:
  BulkInserter(sqlite3* database, Insertion& insertion, const Layout& layout, const Dialect& dialect)
      : insertion_(insertion),
        rows_{live_columns(layout)},
        times_(rows_.width),
        statement_(database,
                   fmt::format("INSERT {} INTO {} ({}) SELECT {} FROM {}", conflict_policy(database, layout),
                               dialect.sql_name(layout.name), column_list(layout, dialect),
                               numbered_columns(rows_.width), rows_table)) {}

  BulkInserter(const BulkInserter&) = delete;
  BulkInserter& operator=(const BulkInserter&) = delete;
  ~BulkInserter() override {
    if (insertion_.outcome.valid()) insertion_.outcome.wait();
  }

  size_t add(std::span<const Cell> row) override {
    const size_t before = rows_.bytes.size();
    for (size_t index = 0; index < row.size(); ++index)
      rows_.values.push_back(hold(row[index], times_[index]));
    return rows_.bytes.size() - before + row.size() * sizeof(HeldRows::Value);
  }

  void send() override {
    const std::launch where = rows_.values.size() > few_values ? std::launch::async : std::launch::deferred;
    insertion_.outcome = std::async(where, [this, rows = std::exchange(rows_, {rows_.width})] {
      insertion_.rows = &rows;
      statement_.step();
    });
    std::ranges::fill(times_, LastTime{});
  }

 private:
  /// A column's last time with its text, since the rows of a transaction share theirs.
  struct LastTime {
    int64_t time = 0;
    HeldRows::Value text{SQLITE_NULL};
  };

  HeldRows::Value hold(const Cell& cell, LastTime& last) {
    switch (cell.form) {
      case Form::Null:
      case Form::NotSent: return {SQLITE_NULL};
      case Form::Boolean:
      case Form::Int16:
      case Form::Int32:
      case Form::Int64: return {SQLITE_INTEGER, 0, cell.integer()};
      case Form::Float32:
      case Form::Float64: {
        const double value = as_double(cell);
        // SQLite would store NaN as NULL.
        return std::isnan(value) ? hold_text(cell)
                                 : HeldRows::Value{SQLITE_FLOAT, 0, std::bit_cast<int64_t>(value)};
      }
      case Form::Bytes: return hold_bytes(SQLITE_BLOB, cell.bytes);
      case Form::Text:
      case Form::RawText: return hold_bytes(SQLITE_TEXT, cell.bytes);
      case Form::TimestampTz:
        if (last.text.type == SQLITE_NULL || last.time != cell.integer())
          last = {cell.integer(), hold_text(cell)};
        return last.text;
      default: return hold_text(cell);
    }
  }

  HeldRows::Value hold_bytes(int type, std::string_view bytes) {
    const int64_t start = std::ssize(rows_.bytes);
    rows_.bytes += bytes;
    return {type, static_cast<uint32_t>(bytes.size()), start};
  }

  HeldRows::Value hold_text(const Cell& cell) {
    const int64_t start = std::ssize(rows_.bytes);
    append_text(rows_.bytes, cell);
    return {SQLITE_TEXT, static_cast<uint32_t>(std::ssize(rows_.bytes) - start), start};
  }

  Insertion& insertion_;
  HeldRows rows_;
  std::vector<LastTime> times_;
  Statement statement_;
};

}  // namespace

BulkInserts::BulkInserts(void* database) : database_(database) {
  sqlite3_create_module(static_cast<sqlite3*>(database), rows_table, &rows_module, &insertion_);
}

std::unique_ptr<Inserter> BulkInserts::inserter(const Layout& layout, const Dialect& dialect) {
  return std::make_unique<BulkInserter>(static_cast<sqlite3*>(database_), insertion_, layout, dialect);
}

void BulkInserts::await() {
  std::exchange(insertion_.outcome, {}).get();
}

}  // namespace adit::sqlite
