#include "mine/oracle/redo/value.hpp"

#include <fmt/format.h>
#include <iconv.h>
#include <utf8cpp/utf8/unchecked.h>

#include <chrono>
#include <map>
#include <mutex>
#include <utility>

#include "base/text.hpp"
#include "change/calendar.hpp"
#include "change/decimal.hpp"

namespace adit::oracle {
namespace {

constexpr int utf8_set = 873;
constexpr int cesu8_set = 871;
constexpr int utf16_set = 2000;
constexpr int64_t microseconds_per_minute = 60'000'000;

/// By Oracle's id, as iconv names them.
const std::map<int, const char*> single_byte_sets = {
    {1, "ASCII"},        {31, "ISO-8859-1"}, {32, "ISO-8859-2"}, {33, "ISO-8859-3"}, {34, "ISO-8859-4"},
    {35, "ISO-8859-5"},  {36, "ISO-8859-6"}, {37, "ISO-8859-7"}, {38, "ISO-8859-8"}, {39, "ISO-8859-9"},
    {46, "ISO-8859-15"}, {170, "CP1250"},    {171, "CP1251"},    {174, "CP1253"},    {177, "CP1254"},
    {178, "CP1252"},     {179, "CP1257"},    {560, "CP1256"}};

const std::array<std::string, 256>& letters_of(int id) {
  static std::mutex mutex;
  static std::map<int, std::array<std::string, 256>> known;
  const std::lock_guard lock(mutex);
  if (const auto found = known.find(id); found != known.end()) return found->second;
  iconv_t converter = iconv_open("UTF-8", single_byte_sets.at(id));
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    throw Error(Fault::NotConfigured, fmt::format("iconv does not know {}", single_byte_sets.at(id)),
                "install the C library's character set modules");
  }
  std::array<std::string, 256>& letters = known[id];
  for (size_t code = 1; code < letters.size(); ++code) {
    char byte = static_cast<char>(code);
    char letter[4];
    char* in = &byte;
    char* out = letter;
    size_t in_left = 1;
    size_t out_left = sizeof letter;
    if (iconv(converter, &in, &in_left, &out, &out_left) == 0) letters[code].assign(letter, out);
  }
  iconv_close(converter);
  return letters;
}

/// Appends UTF-16 or CESU-8 as UTF-8. False if it is neither.
bool append_code_units(std::string& out, std::string_view bytes, bool is_utf16) {
  uint32_t high = 0;
  for (size_t at = 0; at < bytes.size();) {
    uint32_t unit = static_cast<uint8_t>(bytes[at]);
    const size_t size = is_utf16 ? 2 : unit < 0x80 ? 1 : unit < 0xe0 ? 2 : 3;
    if (at + size > bytes.size()) return false;
    if (is_utf16) {
      unit = load<uint16_t>(bytes.data() + at);
    } else if (size > 1) {
      if (unit < 0xc2 || unit > 0xef) return false;
      unit &= size == 2 ? 0x1f : 0x0f;
      for (const char next : bytes.substr(at + 1, size - 1)) {
        if ((next & 0xc0) != 0x80) return false;
        unit = unit << 6 | (next & 0x3f);
      }
      if (size == 3 && unit < 0x800) return false;
    }
    at += size;
    const bool is_low = (unit & 0xfc00) == 0xdc00;
    if (unit == 0 || is_low != (high != 0)) return false;
    if ((unit & 0xfc00) == 0xd800) {
      high = unit;
      continue;
    }
    if (is_low) unit = 0x10000 + ((std::exchange(high, 0) & 0x3ff) << 10 | (unit & 0x3ff));
    utf8::unchecked::append(unit, std::back_inserter(out));
  }
  return high == 0;
}

void require_value(bool sound, const char* type) {
  if (!sound) throw_malformed(fmt::format("its bytes are no valid {}", type));
}

/// Oracle's digits are in base 100, and a cell's in base 10,000.
Cell read_number(std::string_view bytes, int least_places, std::string& scratch) {
  if (bytes == std::string_view("\0", 1) || bytes == "\xff\x65") {
    scratch.clear();
    append_parsed_decimal(scratch, bytes.size() == 1 ? "-Infinity" : "Infinity");
    return {Form::Decimal, scratch};
  }
  const int lead = static_cast<uint8_t>(bytes.front());
  const bool minus = lead < 0x80;
  std::string_view digits = bytes.substr(1);
  if (minus && digits.ends_with('\x66')) digits.remove_suffix(1);
  require_value(digits.size() <= 21 && (!digits.empty() || lead == 0x80), "NUMBER");

  int exponent = minus ? 62 - lead : lead - 193;
  const int weight = digits.empty() ? 0 : exponent >> 1;
  uint16_t words[16] = {};
  size_t count = 0;
  int digit = 0;
  for (const char byte : digits) {
    digit = minus ? 101 - static_cast<uint8_t>(byte) : static_cast<uint8_t>(byte) - 1;
    require_value(digit < 100 && digit >= (count == 0 ? 1 : 0), "NUMBER");
    count = weight - (exponent >> 1) + 1;
    words[3 + count] =
        static_cast<uint16_t>(words[3 + count] + ((exponent-- & 1) != 0 ? 100 * digit : digit));
  }
  require_value(digits.empty() || digit != 0, "NUMBER");
  const int places = digits.empty() ? 0 : -2 * (exponent + 1) - (digit % 10 == 0 ? 1 : 0);
  words[0] = static_cast<uint16_t>(count);
  words[1] = static_cast<uint16_t>(weight);
  words[2] = minus ? 0x4000 : 0;
  words[3] = static_cast<uint16_t>(std::max({places, least_places, 0}));
  if (scratch.size() < sizeof words) scratch.resize(sizeof words);
  for (size_t index = 0; index < 4 + count; ++index) store(scratch.data() + 2 * index, words[index]);
  return {Form::Decimal, {scratch.data(), 8 + 2 * count}};
}

struct Moment {
  /// As a Timestamp, of whole seconds.
  int64_t second = 0;
  uint32_t nanoseconds = 0;
};

/// A date keeps its year, month and day, although Oracle's calendar is the Julian one before 1582.
Moment read_moment(std::string_view bytes) {
  require_value(bytes.size() == 7 || bytes.size() == 11, "date");
  const auto part = [&](size_t index) -> int { return static_cast<uint8_t>(bytes[index]); };
  const int year = (part(0) - 100) * 100 + part(1) - 100;
  const auto day = std::chrono::year(year < 0 ? year + 1 : year) / part(2) / part(3);
  const uint32_t nanoseconds = bytes.size() == 7 ? 0 : load<uint32_t>(bytes.data() + 7);
  const auto within = [&](size_t index, int most) { return part(index) >= 1 && part(index) <= most; };
  require_value(year != 0 && year >= -4713 && year <= 9999 && day.ok() && within(4, 24) && within(5, 60) &&
                    within(6, 60) && nanoseconds < 1'000'000'000,
                "date of the Gregorian calendar");
  constexpr std::chrono::sys_days year_2000 = std::chrono::year(2000) / 1 / 1;
  const int64_t days = (std::chrono::sys_days(day) - year_2000).count();
  return {(((days * 24 + part(4) - 1) * 60 + part(5) - 1) * 60 + part(6) - 1) * 1'000'000, nanoseconds};
}

void append_fraction(std::string& out, uint32_t nanoseconds) {
  if (nanoseconds == 0) return;
  fmt::format_to(std::back_inserter(out), ".{:09}", nanoseconds);
  out.erase(out.find_last_not_of('0') + 1);
}

/// `zone` is minutes ahead of UTC.
void append_moment(std::string& out, Moment moment, std::optional<int> zone) {
  append_timestamp(out, moment.second, "");
  const bool before_christ = out.ends_with(" BC");
  if (before_christ) out.resize(out.size() - 3);
  append_fraction(out, moment.nanoseconds);
  if (zone) {
    fmt::format_to(std::back_inserter(out), "{}{:02}:{:02}", *zone < 0 ? '-' : '+', std::abs(*zone) / 60,
                   std::abs(*zone) % 60);
  }
  if (before_christ) out += " BC";
}

void append_zoned(std::string& out, std::string_view bytes) {
  require_value(bytes.size() == 13, "TIMESTAMP WITH TIME ZONE");
  Moment moment = read_moment(bytes.substr(0, 11));
  const auto zone = load<uint16_t>(bytes.data() + 11);
  // Which region a number stands for, and so its offset, is only in the server's time zone file.
  if ((zone & 0x8000) != 0) {
    append_moment(out, moment, 0);
    fmt::format_to(std::back_inserter(out), " [region {:04x}]", zone);
    return;
  }
  const int hours = (zone >> 8) - 20;
  const int minutes = (zone & 0xff) - 60;
  require_value(std::abs(hours) <= 15 && std::abs(minutes) < 60, "TIMESTAMP WITH TIME ZONE");
  moment.second += (hours * 60 + minutes) * microseconds_per_minute;
  append_moment(out, moment, hours * 60 + minutes);
}

/// As in ISO 8601. All parts of an interval have one sign.
void append_interval(std::string& out, std::string_view bytes, bool of_months) {
  require_value(bytes.size() == (of_months ? 5U : 11U), "INTERVAL");
  const auto wide = [&](size_t at) { return int64_t{load<uint32_t>(bytes.data() + at)} - 0x80000000LL; };
  const auto narrow = [&](size_t at) -> int64_t {
    return at < bytes.size() ? static_cast<uint8_t>(bytes[at]) - 60 : 0;
  };
  int64_t parts[] = {wide(0), narrow(4), narrow(5), narrow(6), of_months ? 0 : wide(7)};
  const bool minus = std::ranges::any_of(parts, [](int64_t part) { return part < 0; });
  for (int64_t& part : parts) {
    part = minus ? -part : part;
    require_value(part >= 0, "INTERVAL");
  }
  require_value(
      parts[1] < (of_months ? 12 : 24) && parts[2] < 60 && parts[3] < 60 && parts[4] < 1'000'000'000,
      "INTERVAL");
  out += minus ? "-P" : "P";
  if (of_months) {
    fmt::format_to(std::back_inserter(out), "{}Y{}M", parts[0], parts[1]);
    return;
  }
  fmt::format_to(std::back_inserter(out), "{}DT{}H{}M{}", parts[0], parts[1], parts[2], parts[3]);
  append_fraction(out, static_cast<uint32_t>(parts[4]));
  out += 'S';
}

/// Oracle stores them so that their bytes sort as their values do.
template <typename Bits>
void append_float(std::string& out, std::string_view bytes) {
  require_value(bytes.size() == sizeof(Bits), "BINARY_FLOAT or BINARY_DOUBLE");
  constexpr Bits top = Bits{1} << (8 * sizeof(Bits) - 1);
  const auto bits = load<Bits>(bytes.data());
  put<Bits>(out, (bits & top) != 0 ? bits ^ top : ~bits);
}

}  // namespace

bool is_known_character_set(int id) {
  return id == utf8_set || id == cesu8_set || id == utf16_set || single_byte_sets.contains(id);
}

ValueReader::ValueReader(Encoding encoding, int parameter) : encoding_(encoding), parameter_(parameter) {
  if (encoding == Encoding::Text && single_byte_sets.contains(parameter)) letters_ = &letters_of(parameter);
}

Cell ValueReader::read(std::string_view bytes, std::string& scratch) const {
  if (encoding_ == Encoding::Number) return read_number(bytes, parameter_, scratch);
  if (encoding_ == Encoding::Text) return read_text(bytes, scratch);
  scratch.clear();
  switch (encoding_) {
    case Encoding::Timestamp:
    case Encoding::LocalTimestamp: {
      const Moment moment = read_moment(bytes);
      require_value(moment.nanoseconds % 1000 == 0, "timestamp of six decimal places");
      put(scratch, moment.second + moment.nanoseconds / 1000 - parameter_ * microseconds_per_minute);
      return {encoding_ == Encoding::Timestamp ? Form::Timestamp : Form::TimestampTz, scratch};
    }
    case Encoding::TimestampText: append_moment(scratch, read_moment(bytes), std::nullopt); break;
    case Encoding::LocalTimestampText: append_moment(scratch, read_moment(bytes), parameter_); break;
    case Encoding::ZonedTimestampText: append_zoned(scratch, bytes); break;
    case Encoding::MonthInterval: append_interval(scratch, bytes, true); break;
    case Encoding::SecondInterval: append_interval(scratch, bytes, false); break;
    case Encoding::Float: append_float<uint32_t>(scratch, bytes); return {Form::Float32, scratch};
    case Encoding::Double: append_float<uint64_t>(scratch, bytes); return {Form::Float64, scratch};
    case Encoding::Boolean:
      require_value(bytes.size() == 1 && (bytes[0] == 0 || bytes[0] == 1), "BOOLEAN");
      return {Form::Boolean, bytes};
    case Encoding::Raw: return {Form::Bytes, bytes};
    default: return {Form::NotSent};
  }
  return {Form::Text, scratch};
}

Cell ValueReader::read_text(std::string_view bytes, std::string& scratch) const {
  const Cell raw{Form::RawText, bytes};
  if (parameter_ == utf8_set) return is_clean_text(bytes) ? Cell{Form::Text, bytes} : raw;
  scratch.clear();
  if (letters_ == nullptr)
    return append_code_units(scratch, bytes, parameter_ == utf16_set) ? Cell{Form::Text, scratch} : raw;
  if (std::ranges::all_of(bytes, [](char byte) { return static_cast<signed char>(byte) > 0; }))
    return {Form::Text, bytes};
  for (const char byte : bytes) {
    const std::string& letter = (*letters_)[static_cast<uint8_t>(byte)];
    if (letter.empty()) return raw;
    scratch += letter;
  }
  return {Form::Text, scratch};
}

}  // namespace adit::oracle
