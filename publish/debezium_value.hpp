#pragma once

#include <string>

#include "change/table.hpp"

namespace adit {

/// From Adit's epoch to 1970's.
constexpr int64_t unix_epoch_days = 10'957;

/// Spells one column's values as Debezium's PostgreSQL connector does in JSON, with its defaults but for
/// `decimal.handling.mode=string`.
class DebeziumValue {
 public:
  explicit DebeziumValue(const Type& type);

  void append(std::string& out, Cell cell);

 private:
  void append_scalar(std::string& out, Cell cell, Kind kind) const;
  /// False, with nothing appended, unless the text is that of a list counted from 1.
  bool append_array(std::string& out, std::string_view text);

  Kind kind_;
  /// Times of that type have at most three decimal places, and are counted in milliseconds.
  bool coarse_ = false;
  /// For an array, the kind of its elements.
  std::optional<Kind> element_;
  std::string text_;
  std::string bytes_;
};

/// In quotes.
void append_base64_string(std::string& out, std::string_view bytes);

}  // namespace adit
