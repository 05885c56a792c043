#include "change/decimal.hpp"

#include <algorithm>
#include <cstdint>

#include "base/bytes.hpp"
#include "base/text.hpp"

namespace adit {
namespace {

constexpr uint16_t positive = 0x0000;
constexpr uint16_t negative = 0x4000;
constexpr int64_t most_places = 16'383;
constexpr int64_t most_whole_digits = 131'072;

struct Special {
  uint16_t sign;
  std::string_view text;
  /// Its place in the order, in which the finite numbers lie from -1 to 1.
  int rank;
};
constexpr Special specials[] = {{0xc000, "NaN", 3}, {0xd000, "Infinity", 2}, {0xf000, "-Infinity", -2}};

void require_decimal(bool sound) {
  if (!sound) throw_malformed("a decimal number is malformed or too long");
}

void put_header(std::string& out, int64_t count, int64_t weight, uint16_t sign, int64_t places) {
  put(out, static_cast<uint16_t>(count));
  put(out, static_cast<int16_t>(weight));
  put(out, sign);
  put(out, static_cast<uint16_t>(places));
}

/// A number as it was written: the digits before and after the point, and the exponent.
struct Written {
  std::string_view whole;
  std::string_view fraction;
  int64_t exponent = 0;

  /// The decimal digit that counts for 10 to the `power`.
  int digit(int64_t power) const {
    const int64_t place = power - exponent;
    if (place >= 0) return place < std::ssize(whole) ? whole[whole.size() - 1 - place] - '0' : 0;
    return -place <= std::ssize(fraction) ? fraction[-place - 1] - '0' : 0;
  }

  /// The base-10,000 digit that counts for 10,000 to the `weight`.
  int group(int64_t weight) const {
    return digit(4 * weight + 3) * 1000 + digit(4 * weight + 2) * 100 + digit(4 * weight + 1) * 10 +
           digit(4 * weight);
  }
};

Written split(std::string_view text) {
  Written number;
  if (const size_t mark = text.find('e'); mark != std::string_view::npos) {
    std::string_view exponent = text.substr(mark + 1);
    if (exponent.starts_with('+') && !exponent.starts_with("+-")) exponent.remove_prefix(1);
    number.exponent = to_integer(exponent).value_or(most_whole_digits + 1);
    require_decimal(number.exponent >= -most_places && number.exponent <= most_whole_digits);
    text = text.substr(0, mark);
  }
  const size_t point = text.find('.');
  number.whole = text.substr(0, point);
  if (point != std::string_view::npos) number.fraction = text.substr(point + 1);
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  require_decimal(!number.whole.empty() && std::ranges::all_of(number.whole, is_digit) &&
                  std::ranges::all_of(number.fraction, is_digit));
  return number;
}

/// A decimal's bytes, without the zeros at either end of its digits.
struct Magnitude {
  explicit Magnitude(std::string_view bytes) {
    Cursor cursor(bytes);
    const size_t count = cursor.get<uint16_t>();
    weight = cursor.get<int16_t>();
    const auto sign = cursor.get<uint16_t>();
    cursor.take(2);
    constexpr std::string_view zero("\0\0", 2);
    for (digits = cursor.take(2 * count); digits.starts_with(zero); --weight) digits.remove_prefix(2);
    while (digits.ends_with(zero)) digits.remove_suffix(2);
    rank = digits.empty() ? 0 : sign == negative ? -1 : 1;
    for (const Special& special : specials) {
      if (sign == special.sign) rank = special.rank;
    }
  }

  /// The sign of a finite number, or a special value's rank.
  int rank = 0;
  int weight = 0;
  std::string_view digits;
};

}  // namespace

std::weak_ordering compare_decimals(std::string_view a, std::string_view b) {
  Magnitude left(a);
  Magnitude right(b);
  if (left.rank != right.rank || (left.rank != 1 && left.rank != -1)) return left.rank <=> right.rank;
  if (left.rank < 0) std::swap(left, right);
  return left.weight != right.weight ? left.weight <=> right.weight : left.digits <=> right.digits;
}

void append_decimal(std::string& out, std::string_view bytes) {
  Cursor cursor(bytes);
  const int count = cursor.get<uint16_t>();
  const int weight = cursor.get<int16_t>();
  const auto sign = cursor.get<uint16_t>();
  const size_t places = cursor.get<uint16_t>();
  const std::string_view digits = cursor.take(size_t{2} * count);
  for (const Special& special : specials) {
    if (sign != special.sign) continue;
    out += special.text;
    return;
  }
  require_decimal(cursor.done() && (sign == positive || sign == negative));

  const auto append_group = [&](int index) {
    const int group = index >= 0 && index < count ? load<uint16_t>(digits.data() + size_t{2} * index) : 0;
    require_decimal(group < 10'000);
    for (const int unit : {1000, 100, 10, 1}) out += static_cast<char>('0' + group / unit % 10);
  };
  if (sign == negative) out += '-';
  const size_t start = out.size();
  out += '0';
  for (int index = 0; index <= weight; ++index) append_group(index);
  out.erase(start, std::min(out.find_first_not_of('0', start), out.size() - 1) - start);
  if (places == 0) return;
  out += '.';
  const size_t end = out.size() + places;
  for (int index = weight + 1; out.size() < end; ++index) append_group(index);
  out.resize(end);
}

void append_parsed_decimal(std::string& out, std::string_view text) {
  for (const Special& special : specials) {
    if (text == special.text) return put_header(out, 0, 0, special.sign, 0);
  }
  const bool minus = text.starts_with('-');
  const Written number = split(text.substr(minus ? 1 : 0));
  const int64_t places = std::max<int64_t>(0, std::ssize(number.fraction) - number.exponent);
  const int64_t whole_digits = std::ssize(number.whole) + number.exponent;
  require_decimal(places <= most_places && whole_digits <= most_whole_digits);

  int64_t first = (whole_digits - 1) >> 2;
  int64_t last = (number.exponent - std::ssize(number.fraction)) >> 2;
  while (first >= last && number.group(first) == 0) --first;
  if (first < last) return put_header(out, 0, 0, positive, places);
  while (number.group(last) == 0) ++last;
  put_header(out, first - last + 1, first, minus ? negative : positive, places);
  for (int64_t weight = first; weight >= last; --weight)
    put(out, static_cast<uint16_t>(number.group(weight)));
}

}  // namespace adit
