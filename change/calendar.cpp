#include "change/calendar.hpp"

#include <charconv>
#include <chrono>
#include <limits>

#include "base/error.hpp"

namespace adit {
namespace {

using std::chrono::sys_days;

constexpr sys_days epoch = std::chrono::year{2000} / 1 / 1;
/// The calendar repeats after 400 years, so std::chrono only ever sees the years 2000 to 2399.
constexpr int64_t days_per_cycle = 146'097;

int64_t floor_divide(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

void append_padded(std::string& out, int64_t value, size_t width) {
  char text[24];
  const auto size = static_cast<size_t>(std::to_chars(text, text + sizeof text, value).ptr - text);
  if (size < width) out.append(width - size, '0');
  out.append(text, size);
}

/// Returns the era's suffix, which belongs at the very end of the value.
std::string_view append_day(std::string& out, int64_t days) {
  const int64_t cycles = floor_divide(days, days_per_cycle);
  const std::chrono::year_month_day day(epoch + std::chrono::days(days - cycles * days_per_cycle));
  const int64_t year = static_cast<int>(day.year()) + 400 * cycles;
  append_padded(out, year > 0 ? year : 1 - year, 4);
  out += '-';
  append_padded(out, static_cast<unsigned>(day.month()), 2);
  out += '-';
  append_padded(out, static_cast<unsigned>(day.day()), 2);
  return year > 0 ? "" : " BC";
}

template <typename T>
bool append_infinity(std::string& out, T value) {
  if (value != std::numeric_limits<T>::min() && value != std::numeric_limits<T>::max()) return false;
  out += value < 0 ? "-infinity" : "infinity";
  return true;
}

void require(bool sound) {
  if (!sound) throw_malformed("a date or time is malformed");
}

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text), before_christ_(text.ends_with(" BC")) {
    if (before_christ_) rest_.remove_suffix(3);
  }

  bool accept(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  int64_t day() {
    const int64_t written = number(9'999'999, "-");
    const int64_t year = before_christ_ ? 1 - written : written;
    const int64_t cycles = floor_divide(year - 2000, 400);
    const auto month = static_cast<int>(number(12, "-"));
    const auto date =
        std::chrono::year(static_cast<int>(year - 400 * cycles)) / month / static_cast<int>(number(31, ""));
    require(date.ok() && written > 0);
    return (sys_days(date) - epoch).count() + cycles * days_per_cycle;
  }

  int64_t time() {
    int64_t seconds = number(24, ":") * 3600;
    seconds += number(59, ":") * 60;
    seconds += number(59, "");
    if (!accept(".")) return seconds * 1'000'000;
    const size_t before = rest_.size();
    int64_t fraction = number(999'999, "");
    require(before - rest_.size() <= 6);
    for (size_t digits = before - rest_.size(); digits < 6; ++digits) fraction *= 10;
    return seconds * 1'000'000 + fraction;
  }

  bool done() const { return rest_.empty(); }

 private:
  int64_t number(uint32_t greatest, std::string_view separator) {
    uint32_t value = 0;
    const auto [end, fault] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    rest_.remove_prefix(end - rest_.data());
    require(fault == std::errc() && value <= greatest && accept(separator));
    return value;
  }

  std::string_view rest_;
  bool before_christ_;
};

}  // namespace

void append_date(std::string& out, int32_t days) {
  if (!append_infinity(out, days)) out += append_day(out, days);
}

int32_t parse_date(std::string_view text) {
  if (text == "infinity") return std::numeric_limits<int32_t>::max();
  if (text == "-infinity") return std::numeric_limits<int32_t>::min();
  Scanner scanner(text);
  const int64_t days = scanner.day();
  require(scanner.done() && days == static_cast<int32_t>(days));
  return static_cast<int32_t>(days);
}

void append_time(std::string& out, int64_t microseconds) {
  const int64_t seconds = microseconds / 1'000'000;
  append_padded(out, seconds / 3600, 2);
  out += ':';
  append_padded(out, seconds / 60 % 60, 2);
  out += ':';
  append_padded(out, seconds % 60, 2);
  if (microseconds % 1'000'000 == 0) return;
  out += '.';
  append_padded(out, microseconds % 1'000'000, 6);
  while (out.back() == '0') out.pop_back();
}

int64_t parse_time(std::string_view text) {
  Scanner scanner(text);
  const int64_t time = scanner.time();
  require(scanner.done() && time <= microseconds_per_day && !text.ends_with(" BC"));
  return time;
}

void append_timestamp(std::string& out, int64_t microseconds, std::string_view zone) {
  if (append_infinity(out, microseconds)) return;
  const std::string_view era = append_day(out, floor_divide(microseconds, microseconds_per_day));
  out += ' ';
  append_time(out, (microseconds % microseconds_per_day + microseconds_per_day) % microseconds_per_day);
  out.append(zone).append(era);
}

int64_t parse_timestamp(std::string_view text, std::string_view zone) {
  if (text == "infinity") return std::numeric_limits<int64_t>::max();
  if (text == "-infinity") return std::numeric_limits<int64_t>::min();
  Scanner scanner(text);
  const int64_t days = scanner.day();
  require(scanner.accept(" "));
  const int64_t time = scanner.time();
  int64_t result = 0;
  require(time < microseconds_per_day && scanner.accept(zone) && scanner.done() &&
          !__builtin_mul_overflow(days, microseconds_per_day, &result) &&
          !__builtin_add_overflow(result, time, &result));
  return result;
}

int64_t timestamp_now() {
  return std::chrono::duration_cast<std::chrono::microseconds>(std::chrono::system_clock::now() - epoch)
      .count();
}

}  // namespace adit
