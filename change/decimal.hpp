#pragma once

#include <compare>
#include <string>
#include <string_view>

/// Exact decimals. The bytes are 16-bit words: the count of digits, the power of 10,000 of the first
/// digit, the sign (or NaN, or an infinity), the number of decimal places, then the digits in base
/// 10,000. That holds 131,072 decimal digits before the point and 16,383 after it.
namespace adit {

/// Appends plain notation, with as many decimal places as the value has, trailing zeros included.
void append_decimal(std::string& out, std::string_view bytes);

/// Reads plain or exponent notation, `NaN`, `Infinity` or `-Infinity`.
void append_parsed_decimal(std::string& out, std::string_view text);

/// By value, so that 1.50 equals 1.5. NaN equals itself, and is greater than infinity.
std::weak_ordering compare_decimals(std::string_view a, std::string_view b);

}  // namespace adit
