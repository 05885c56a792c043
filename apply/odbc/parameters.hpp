#pragma once

#include <sql.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace adit::odbc {

/// How a value is handed to the driver. Numbers are in the machine's own form.
enum class Slot : uint8_t { Null, Text, Bytes, RawText, Integer, Float };

/// Rows of values as the driver is going to get them.
struct HeldRows {
  struct Value {
    Slot slot = Slot::Null;
    size_t start = 0;
    size_t size = 0;
  };

  size_t width = 0;
  /// Whether text is held as UTF-16.
  bool is_wide = false;
  std::vector<Value> values;
  std::string bytes;

  size_t count() const { return values.size() / width; }
  const Value& at(size_t row, size_t column) const { return values[row * width + column]; }
  /// Text is given as UTF-8.
  void add(Slot slot, std::string_view value);
  /// Where the run of rows from `first` ends that is worth one execution. In an array every value takes the
  /// room of its column's longest, so one long value goes with few others.
  size_t end_of_run(size_t first) const;
};

/// One `?`. It takes the values of a column that have that slot, and NULL for the others.
struct Parameter {
  /// SQLite's driver gives all bytes in an array the size of the first. So there each value goes padded to
  /// one size, and a second parameter says where to cut it.
  enum class Part : uint8_t { Whole, Padded, Size };

  size_t column = 0;
  Slot slot = Slot::Text;
  Part part = Part::Whole;
};

/// One parameter's values for a run of rows, laid out as ODBC wants them.
struct ParameterArray {
  ParameterArray(const HeldRows& rows, Parameter parameter, size_t first, size_t end);

  /// The array must stay in place until the statement has run.
  SQLRETURN bind(SQLHSTMT statement, size_t number);

 private:
  SQLSMALLINT c_type_ = 0;
  SQLSMALLINT sql_type_ = 0;
  size_t length_ = 0;
  size_t stride_ = 0;
  std::vector<char> bytes_;
  std::vector<SQLLEN> sizes_;
};

}  // namespace adit::odbc
