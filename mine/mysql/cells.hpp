#pragma once

#include <span>
#include <string>

#include "change/table.hpp"

/// The servers' values as cells. One that its usual form cannot hold, such as a zero date, becomes Text.
namespace adit::binlog {

constexpr int64_t unix_epoch = -946'684'800'000'000;

/// Holds the bytes of one cell.
class CellRoom {
 public:
  template <std::integral T>
  Cell set(Form form, T value) {
    store(fixed_, value);
    return {form, {fixed_, sizeof value}};
  }

  /// `digits` are all its digits, with any number of leading zeros, and at most 81.
  Cell decimal(bool negative, std::string_view digits, size_t scale);
  Cell decimal(uint64_t value);

  std::string text;
  /// A value with its padding, or decompressed, from which `text` may yet be made.
  std::string expanded;

 private:
  char fixed_[56] = {};
};

/// A date and time as the servers keep it, which need not be in the calendar.
struct Moment {
  uint32_t year = 0;
  uint32_t month = 0;
  uint32_t day = 0;
  /// Microseconds since midnight.
  int64_t time = 0;
};

/// `form` is Date, Timestamp or TimestampTz.
Cell moment_cell(const Moment& moment, Form form, CellRoom& room);
Cell time_cell(int64_t microseconds, CellRoom& room);
/// The servers' packed DECIMAL, in bytes of the size that its type has.
Cell decimal_cell(std::string_view bytes, uint32_t digits, uint32_t scale, CellRoom& room);
/// MariaDB's INET4 or INET6, by the size of `bytes`, as it prints them.
Cell address_cell(std::string_view bytes, CellRoom& room);
/// What a server prints for a value of that form, other than text and bytes.
Cell printed_cell(std::string_view text, Form form, CellRoom& room);

/// Seconds, from hours, minutes and seconds in bit fields.
constexpr int64_t seconds_of(uint64_t fields) {
  return static_cast<int64_t>((fields >> 12) * 3600 + (fields >> 6 & 63) * 60 + (fields & 63));
}

/// A DATETIME's bit fields, without the fraction of a second.
constexpr Moment moment_of(uint64_t fields, int64_t microseconds) {
  const auto months = static_cast<uint32_t>(fields >> 22 & 0x1ffff);
  return {months / 13, months % 13, static_cast<uint32_t>(fields >> 17 & 31),
          seconds_of(fields & 0x1ffff) * 1'000'000 + microseconds};
}

/// In a column that has widened, all dates and times are text.
Cell widened_cell(Cell cell, CellRoom& room);

/// Widens each column that cannot hold its cell. False if there is none.
bool widen_for(Table& table, std::span<const Cell> row);

}  // namespace adit::binlog
