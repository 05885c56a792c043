#include "apply/odbc/parameters.hpp"

#include <sqlext.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "apply/odbc/text.hpp"

namespace adit::odbc {
namespace {

constexpr size_t most_run_rows = 1000;
constexpr size_t most_run_bytes = size_t{4} << 20;
/// The most that every engine takes in a parameter that is not of a long type.
constexpr size_t longest_short_value = 2000;

}  // namespace

void HeldRows::add(Slot slot, std::string_view value) {
  const size_t start = bytes.size();
  if (slot == Slot::Text && is_wide) {
    append_wide(bytes, value);
  } else {
    bytes += value;
  }
  values.push_back({slot, start, bytes.size() - start});
}

size_t HeldRows::end_of_run(size_t first) const {
  std::vector<size_t> longest(width);
  size_t row_bytes = 0;
  const size_t last = std::min(count(), first + most_run_rows);
  for (size_t row = first; row < last; ++row) {
    for (size_t column = 0; column < width; ++column) {
      const size_t size = std::max(at(row, column).size, longest[column]);
      row_bytes += size - std::exchange(longest[column], size);
    }
    if (row > first && row_bytes * (row - first + 1) > most_run_bytes) return row;
  }
  return last;
}

ParameterArray::ParameterArray(const HeldRows& rows, Parameter parameter, size_t first, size_t end)
    : sizes_(end - first, SQL_NULL_DATA) {
  size_t longest = 0;
  for (size_t row = first; row < end; ++row) {
    const HeldRows::Value& value = rows.at(row, parameter.column);
    if (value.slot == parameter.slot) longest = std::max(longest, value.size);
  }
  const bool is_wide = parameter.slot == Slot::Text && rows.is_wide;
  length_ = std::max<size_t>(is_wide ? longest / 2 : longest, 1);
  const bool is_long = length_ > longest_short_value;
  // With room for a terminator, which some drivers look for whatever the size says.
  stride_ = (longest + 9) / 8 * 8;
  if (parameter.slot == Slot::Integer || parameter.part == Parameter::Part::Size) {
    c_type_ = SQL_C_SBIGINT;
    sql_type_ = SQL_BIGINT;
    length_ = 19;
    stride_ = sizeof(int64_t);
  } else if (parameter.slot == Slot::Float) {
    c_type_ = SQL_C_DOUBLE;
    sql_type_ = SQL_DOUBLE;
    length_ = 15;
    stride_ = sizeof(double);
  } else if (parameter.slot != Slot::Text) {
    c_type_ = SQL_C_BINARY;
    sql_type_ = is_long ? SQL_LONGVARBINARY : SQL_VARBINARY;
  } else if (is_wide) {
    c_type_ = SQL_C_WCHAR;
    sql_type_ = is_long ? SQL_WLONGVARCHAR : SQL_WVARCHAR;
  } else {
    c_type_ = SQL_C_CHAR;
    sql_type_ = is_long ? SQL_LONGVARCHAR : SQL_VARCHAR;
  }
  bytes_.resize(stride_ * sizes_.size());
  for (size_t row = first; row < end; ++row) {
    const HeldRows::Value& value = rows.at(row, parameter.column);
    if (value.slot != parameter.slot) continue;
    char* place = &bytes_[(row - first) * stride_];
    const auto size = static_cast<int64_t>(value.size);
    if (parameter.part == Parameter::Part::Size) {
      std::memcpy(place, &size, sizeof size);
    } else {
      rows.bytes.copy(place, value.size, value.start);
    }
    sizes_[row - first] = parameter.part == Parameter::Part::Whole ? size : static_cast<SQLLEN>(stride_);
  }
}

SQLRETURN ParameterArray::bind(SQLHSTMT statement, size_t number) {
  return SQLBindParameter(statement, static_cast<SQLUSMALLINT>(number), SQL_PARAM_INPUT, c_type_, sql_type_,
                          length_, 0, bytes_.data(), static_cast<SQLLEN>(stride_), sizes_.data());
}

}  // namespace adit::odbc
