#include "apply/sqlite/inserter.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <charconv>
#include <cmath>

#include "base/sqlite.hpp"

namespace adit::sqlite {
namespace {

/// The double that reads as the float does: 0.1, not 0.10000000149011612. Either converts back exactly.
double as_written(const Cell& cell, std::string& text) {
  text.clear();
  append_text(text, cell);
  double written = 0;
  std::from_chars(text.data(), text.data() + text.size(), written);
  return static_cast<float>(written) == cell.float32() ? written : cell.float32();
}

std::string insert_statement(const Layout& layout, const Dialect& dialect) {
  std::string marks;
  for (const StageColumn& column : layout.columns) {
    if (column.live) marks += marks.empty() ? "?" : ", ?";
  }
  return fmt::format("INSERT OR ABORT INTO {} ({}) VALUES ({})", dialect.sql_name(layout.name),
                     column_list(layout, dialect), marks);
}

class PreparedInserter : public Inserter {
 public:
  PreparedInserter(sqlite3* database, const Layout& layout, const Dialect& dialect)
      : statement_(database, insert_statement(layout, dialect)), texts_(layout.columns.size()) {}

  size_t add(std::span<const Cell> row) override {
    for (size_t index = 0; index < row.size(); ++index)
      statement_.check(bind(static_cast<int>(index) + 1, row[index], texts_[index]));
    statement_.step();
    return 0;
  }

  void flush() override {}

 private:
  int bind(int parameter, const Cell& cell, std::string& text) {
    sqlite3_stmt* handle = statement_.handle();
    std::string_view bytes = cell.bytes.empty() ? "" : cell.bytes;  // A null pointer would bind NULL.
    switch (cell.form) {
      case Form::Null:
      case Form::NotSent: return sqlite3_bind_null(handle, parameter);
      case Form::Boolean:
      case Form::Int16:
      case Form::Int32:
      case Form::Int64: return sqlite3_bind_int64(handle, parameter, cell.integer());
      case Form::Float32:
      case Form::Float64: {
        const double value = cell.form == Form::Float32 ? as_written(cell, text) : cell.float64();
        if (!std::isnan(value)) return sqlite3_bind_double(handle, parameter, value);
        bytes = "NaN";  // SQLite would store the number as NULL.
        break;
      }
      case Form::Bytes:
        return sqlite3_bind_blob64(handle, parameter, bytes.data(), bytes.size(), SQLITE_STATIC);
      case Form::Text:
      case Form::RawText: break;
      default:
        text.clear();
        append_text(text, cell);
        bytes = text;
    }
    return sqlite3_bind_text64(handle, parameter, bytes.data(), bytes.size(), SQLITE_STATIC, SQLITE_UTF8);
  }

  Statement statement_;
  std::vector<std::string> texts_;
};

}  // namespace

std::unique_ptr<Inserter> make_inserter(void* database, const Layout& layout, const Dialect& dialect) {
  return std::make_unique<PreparedInserter>(static_cast<sqlite3*>(database), layout, dialect);
}

}  // namespace adit::sqlite
