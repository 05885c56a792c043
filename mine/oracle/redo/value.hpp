#pragma once

#include <array>
#include <optional>
#include <string>

#include "change/value.hpp"

/// Oracle's stored values as cells. Each is exact, or throws.
namespace adit::oracle {

/// How a column's bytes are read. The numbers are stored, in Column::source_type.
enum class Encoding : uint8_t {
  /// The row says nothing of the value.
  Elsewhere = 0,
  /// The row only says whether it is NULL.
  Opaque = 1,
  /// The parameter is the least number of decimal places.
  Number = 2,
  /// The parameter is the minutes by which the stored time is ahead of UTC; DATE is a timestamp too.
  Timestamp = 3,
  LocalTimestamp = 4,
  /// The same as text, for more digits than a cell's timestamp holds.
  TimestampText = 5,
  LocalTimestampText = 6,
  ZonedTimestampText = 7,
  Float = 8,
  Double = 9,
  MonthInterval = 10,
  SecondInterval = 11,
  Boolean = 12,
  Raw = 13,
  /// The parameter is Oracle's id of the character set.
  Text = 14,
};

bool is_known_character_set(int id);

class ValueReader {
 public:
  ValueReader(Encoding encoding, int parameter);

  /// `bytes` is not empty. The cell views them, or `scratch`. Text that has a NUL, or is not of its
  /// character set, becomes RawText with Oracle's bytes.
  Cell read(std::string_view bytes, std::string& scratch) const;

 private:
  Cell read_text(std::string_view bytes, std::string& scratch) const;

  Encoding encoding_;
  int parameter_;
  /// For a character set of single bytes: each one in UTF-8, or empty if it stands for nothing.
  const std::array<std::string, 256>* letters_ = nullptr;
};

}  // namespace adit::oracle
