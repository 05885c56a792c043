#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.hpp"

namespace adit {

/// How a cell's bytes are read. The numbers are stored in the trail (docs/trail.md). Each form is exact,
/// and equals PostgreSQL's binary form of the matching type, so that the commonest pipeline copies bytes.
enum class Form : uint8_t {
  Null = 0,
  NotSent = 1,  ///< The log lacked the value.
  Boolean = 2,
  Int16 = 3,
  Int32 = 4,
  Int64 = 5,
  Float32 = 6,
  Float64 = 7,
  Date = 8,          ///< Days since 2000-01-01; the least and greatest values are the infinities.
  Time = 9,          ///< Microseconds since midnight.
  Timestamp = 10,    ///< Microseconds since 2000-01-01 00:00, with infinities as for a date.
  TimestampTz = 11,  ///< The same in UTC.
  Uuid = 12,
  Decimal = 13,  ///< See change/decimal.hpp.
  Text = 14,     ///< UTF-8 without NUL.
  Bytes = 15,
  RawText = 16,  ///< Stored as text in the source, but not clean UTF-8.
};
constexpr int form_count = 17;

constexpr int variable_size = -1;
constexpr int size_of(Form form) {
  constexpr int8_t sizes[form_count] = {0, 0, 1, 2, 4, 8, 4, 8, 4, 8, 8, 8, 16, -1, -1, -1, -1};
  return sizes[static_cast<int>(form)];
}

/// One column of one row. It views bytes that belong to whoever handed it out, and those always have
/// the size that the form demands.
struct Cell {
  Form form = Form::Null;
  std::string_view bytes;

  bool has_value() const { return form > Form::NotSent; }
  bool operator==(const Cell&) const = default;

  /// For a boolean, an integer, a date or a time.
  int64_t integer() const {
    switch (bytes.size()) {
      case 1: return load<uint8_t>(bytes.data());
      case 2: return load<int16_t>(bytes.data());
      case 4: return load<int32_t>(bytes.data());
      default: return load<int64_t>(bytes.data());
    }
  }
  float float32() const { return std::bit_cast<float>(load<uint32_t>(bytes.data())); }
  double float64() const { return std::bit_cast<double>(load<uint64_t>(bytes.data())); }
};

/// Holds the bytes of one eight-byte cell.
class Scalar {
 public:
  Cell set(Form form, int64_t value) {
    store(bytes_, value);
    return {form, {bytes_, sizeof bytes_}};
  }
  Cell set(double value) { return set(Form::Float64, std::bit_cast<int64_t>(value)); }

 private:
  char bytes_[8] = {};
};

/// Appends a value as text: what PostgreSQL prints with ISO dates, in UTC, with the shortest exact
/// floats and `\x` before hexadecimal bytes. Appends nothing for a cell without a value.
void append_text(std::string& out, Cell cell);

/// The reverse: appends the bytes of the value of that form. Throws if `text` is not one, exactly.
void append_parsed(std::string& out, Form form, std::string_view text);

}  // namespace adit
