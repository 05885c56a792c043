#pragma once

#include <compare>
#include <string>

#include "change/value.hpp"

namespace adit {

constexpr bool is_float(Form form) {
  return form == Form::Float32 || form == Form::Float64;
}

/// A boolean counts as 0 or 1.
constexpr bool is_numeric(Form form) {
  return (form >= Form::Boolean && form <= Form::Float64) || form == Form::Decimal;
}

/// Puts values in order, exactly, and without allocating once it has warmed up.
///
/// Numbers of all forms go by their value; beside a decimal, a float counts as it is printed. NaN equals
/// itself and is the greatest, as in PostgreSQL. Text and bytes go by their bytes. Where one column holds
/// several forms, numbers come before text and text before bytes, as in SQLite.
class ValueOrder {
 public:
  /// Both have a value.
  std::weak_ordering compare(Cell a, Cell b);

 private:
  /// Views `cell` or this object.
  std::string_view as_decimal(Cell cell);

  std::string text_;
  std::string decimal_;
};

}  // namespace adit
