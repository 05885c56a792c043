#include "change/value.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "change/calendar.hpp"
#include "change/decimal.hpp"

namespace adit {
namespace {

template <typename T, typename... Format>
void append_number(std::string& out, T value, Format... format) {
  char text[48];
  out.append(text, std::to_chars(text, text + sizeof text, value, format...).ptr);
}

template <typename T>
T parse_number(std::string_view text) {
  T value{};
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (fault != std::errc() || end != text.data() + text.size())
    throw_malformed("a number is malformed or too large");
  return value;
}

/// Whether a number in scientific notation lies exactly halfway between two floats with `bits` bits.
bool is_halfway(std::string_view text, int bits) {
  const size_t mark = text.find('e');
  int exponent = parse_number<int>(text.substr(mark + (text[mark + 1] == '+' ? 2 : 1))) + 1;
  uint64_t odd_part = 0;
  for (const char c : text.substr(0, mark)) {
    if (c < '0') continue;
    odd_part = odd_part * 10 + (c - '0');
    --exponent;
  }
  odd_part >>= std::countr_zero(odd_part);
  for (; exponent > 0 && odd_part >> (bits + 1) == 0; --exponent) odd_part *= 5;
  return exponent == 0 && odd_part >> bits == 1;
}

/// The shortest digits may lie halfway to a neighbour, and read back right only through the rule for
/// ties. PostgreSQL then prints more, and so does this.
template <typename T>
void append_scientific(std::string& out, T value) {
  const size_t start = out.size();
  append_number(out, value, std::chars_format::scientific);
  while (is_halfway(std::string_view(out).substr(start), std::numeric_limits<T>::digits)) {
    const std::string_view mantissa = std::string_view(out).substr(start, out.find('e', start) - start);
    const auto digits = static_cast<int>(std::ranges::count_if(mantissa, [](char c) { return c >= '0'; }));
    out.resize(start);
    append_number(out, value, std::chars_format::scientific, digits);
  }
}

template <typename T>
void append_float(std::string& out, T value) {
  // Plain notation reaches from 1e-4 up to the digits that the type always holds.
  constexpr auto smallest_plain = static_cast<T>(1e-4);
  constexpr auto smallest_large = static_cast<T>(sizeof(T) == 4 ? 1e6 : 1e15);
  if (std::isnan(value)) {
    out += "NaN";
  } else if (std::isinf(value)) {
    out += value < 0 ? "-Infinity" : "Infinity";
  } else {
    const bool plain = value == 0 || (std::abs(value) >= smallest_plain && std::abs(value) < smallest_large);
    plain ? append_number(out, value, std::chars_format::fixed) : append_scientific(out, value);
  }
}

void append_hex(std::string& out, std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  size_t at = out.size();
  out.resize(at + 2 * bytes.size());
  for (const char byte : bytes) {
    out[at++] = digits[static_cast<uint8_t>(byte) >> 4];
    out[at++] = digits[byte & 15];
  }
}

void append_from_hex(std::string& out, std::string_view hex) {
  const auto nibble = [](char c) {
    if (c >= '0' && c <= '9') return c - '0';
    if (c >= 'a' && c <= 'f') return c - 'a' + 10;
    throw_malformed("a hexadecimal value is malformed");
  };
  if (hex.size() % 2 != 0) throw_malformed("a hexadecimal value is malformed");
  for (size_t at = 0; at < hex.size(); at += 2)
    out += static_cast<char>(nibble(hex[at]) << 4 | nibble(hex[at + 1]));
}

constexpr size_t uuid_groups[] = {4, 2, 2, 2, 6};

void append_uuid(std::string& out, std::string_view bytes) {
  for (const size_t size : uuid_groups) {
    append_hex(out, bytes.substr(0, size));
    bytes.remove_prefix(size);
    if (!bytes.empty()) out += '-';
  }
}

void append_parsed_uuid(std::string& out, std::string_view text) {
  if (text.size() != 36) throw_malformed("a UUID is malformed");
  size_t at = 0;
  for (const size_t size : uuid_groups) {
    append_from_hex(out, text.substr(at, 2 * size));
    at += 2 * size;
    if (at < text.size() && text[at++] != '-') throw_malformed("a UUID is malformed");
  }
}

}  // namespace

void append_text(std::string& out, Cell cell) {
  switch (cell.form) {
    case Form::Null:
    case Form::NotSent: return;
    case Form::Boolean: return out.push_back(cell.integer() != 0 ? 't' : 'f');
    case Form::Int16:
    case Form::Int32:
    case Form::Int64: return append_number(out, cell.integer());
    case Form::Float32: return append_float(out, cell.float32());
    case Form::Float64: return append_float(out, cell.float64());
    case Form::Date: return append_date(out, static_cast<int32_t>(cell.integer()));
    case Form::Time: return append_time(out, cell.integer());
    case Form::Timestamp: return append_timestamp(out, cell.integer(), "");
    case Form::TimestampTz: return append_timestamp(out, cell.integer(), "+00");
    case Form::Uuid: return append_uuid(out, cell.bytes);
    case Form::Decimal: return append_decimal(out, cell.bytes);
    case Form::Text: out += cell.bytes; return;
    case Form::Bytes:
    case Form::RawText: out += "\\x"; return append_hex(out, cell.bytes);
  }
}

void append_parsed(std::string& out, Form form, std::string_view text) {
  switch (form) {
    case Form::Null:
    case Form::NotSent: return;
    case Form::Boolean:
      if (text != "t" && text != "f") throw_malformed("a boolean is malformed");
      return put<uint8_t>(out, text == "t" ? 1 : 0);
    case Form::Int16: return put(out, parse_number<int16_t>(text));
    case Form::Int32: return put(out, parse_number<int32_t>(text));
    case Form::Int64: return put(out, parse_number<int64_t>(text));
    case Form::Float32: return put(out, std::bit_cast<uint32_t>(parse_number<float>(text)));
    case Form::Float64: return put(out, std::bit_cast<uint64_t>(parse_number<double>(text)));
    case Form::Date: return put(out, parse_date(text));
    case Form::Time: return put(out, parse_time(text));
    case Form::Timestamp: return put(out, parse_timestamp(text, ""));
    case Form::TimestampTz: return put(out, parse_timestamp(text, "+00"));
    case Form::Uuid: return append_parsed_uuid(out, text);
    case Form::Decimal: return append_parsed_decimal(out, text);
    case Form::Text: out += text; return;
    case Form::Bytes:
    case Form::RawText:
      if (!text.starts_with("\\x")) throw_malformed("a binary value is malformed");
      return append_from_hex(out, text.substr(2));
  }
}

}  // namespace adit
