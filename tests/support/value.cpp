#include "tests/support/value.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <stdexcept>

namespace adit::test {

size_t Result::index_of(std::string_view name) const {
  for (size_t index = 0; index < columns.size(); ++index) {
    if (columns[index].name == name) return index;
  }
  throw std::runtime_error("there is no column " + std::string(name));
}

namespace {

template <typename Real>
std::string shortest_decimal(Real number, int plain_digits) {
  if (std::isinf(number)) return number < 0 ? "-Infinity" : "Infinity";
  if (std::isnan(number)) return "NaN";
  std::array<char, 32> buffer{};
  char* end = std::to_chars(buffer.begin(), buffer.end(), number, std::chars_format::scientific).ptr;
  const std::string scientific(buffer.data(), end);
  const int exponent = std::stoi(scientific.substr(scientific.find('e') + 1));
  return exponent >= -4 && exponent < plain_digits ? without_exponent(scientific) : scientific;
}

}  // namespace

std::string spell_real(double number) {
  return shortest_decimal(number, 15);
}

std::string spell_short_real(float number) {
  return shortest_decimal(number, 6);
}

std::string spell_blob(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text = "\\x";
  for (const unsigned char byte : bytes) {
    text += digits[byte >> 4];
    text += digits[byte & 15];
  }
  return text;
}

std::string spell_row(const Row& row) {
  std::string line;
  for (const Value& value : row) {
    if (&value != &row.front()) line += '|';
    line += value.kind == Kind::null ? "NULL" : value.text;
  }
  return line;
}

std::string without_exponent(const std::string& decimal) {
  const size_t mark = decimal.find('e');
  if (mark == std::string::npos) return decimal;
  const std::string sign = decimal.starts_with('-') ? "-" : "";
  std::string digits = decimal.substr(sign.size(), mark - sign.size());
  std::erase(digits, '.');
  const long whole_digits = std::stol(decimal.substr(mark + 1)) + 1;
  if (whole_digits <= 0) return sign + "0." + std::string(-whole_digits, '0') + digits;
  if (whole_digits < std::ssize(digits)) return sign + digits.insert(whole_digits, ".");
  return sign + digits + std::string(whole_digits - digits.size(), '0');
}

}  // namespace adit::test
