#include "mine/postgresql/wal/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <vector>

#include "base/appender.hpp"
#include "base/text.hpp"
#include "change/calendar.hpp"
#include "mine/postgresql/wal/jsonb.hpp"

namespace adit::wal {
namespace {

using Codec = Storage::Codec;

uint64_t magnitude(int64_t value) {
  return value < 0 ? -static_cast<uint64_t>(value) : value;
}

/// As with IntervalStyle = postgres.
void append_interval(std::string& out, Cursor cursor, bool has_infinity) {
  const auto time = native<int64_t>(cursor);
  const auto days = native<int32_t>(cursor);
  const auto months = native<int32_t>(cursor);
  if (has_infinity && days == months &&
      ((time == INT64_MAX && days == INT32_MAX) || (time == INT64_MIN && days == INT32_MIN))) {
    out += time < 0 ? "-infinity" : "infinity";
    return;
  }
  const char* space = "";
  bool after_negative = false;
  for (const auto& [count, unit] : {std::pair(months / 12, "year"), {months % 12, "mon"}, {days, "day"}}) {
    if (count == 0) continue;
    out += fmt::format("{}{}{} {}{}", space, after_negative && count > 0 ? "+" : "", count, unit,
                       count == 1 ? "" : "s");
    after_negative = count < 0;
    space = " ";
  }
  if (time == 0 && *space != '\0') return;
  constexpr uint64_t hour = microseconds_per_day / 24;
  const uint64_t length = magnitude(time);
  std::string within_hour;
  append_time(within_hour, static_cast<int64_t>(length % hour));
  out += fmt::format("{}{}{:02}{}", space,
                     time < 0         ? "-"
                     : after_negative ? "+"
                                      : "",
                     length / hour, within_hour.substr(2));
}

void append_time_with_zone(std::string& out, Cursor cursor) {
  append_time(out, native<int64_t>(cursor));
  const int64_t west = native<int32_t>(cursor);
  const int64_t seconds = std::abs(west);
  out += fmt::format("{}{:02}", west > 0 ? '-' : '+', seconds / 3600);
  if (seconds % 3600 != 0) out += fmt::format(":{:02}", seconds / 60 % 60);
  if (seconds % 60 != 0) out += fmt::format(":{:02}", seconds % 60);
}

/// As with lc_monetary = C.
void append_money(std::string& out, int64_t cents) {
  std::string digits = fmt::format("{:03}", magnitude(cents));
  digits.insert(digits.size() - 2, ".");
  for (ptrdiff_t at = std::ssize(digits) - 6; at > 0; at -= 3) digits.insert(at, ",");
  out.append(cents < 0 ? "-$" : "$").append(digits);
}

void append_point(std::string& out, Cursor cursor) {
  Scalar scalar;
  for (const char before : {'(', ','})
    append_text(out += before, scalar.set(Form::Float64, native<int64_t>(cursor)));
  out += ')';
}

/// A tsvector: a word of place and size for each lexeme, then each one's text and positions.
void append_lexemes(std::string& out, Cursor cursor) {
  const size_t count = native<uint32_t>(cursor);
  Cursor entries(cursor.take(count * 4));
  size_t end = 0;
  for (size_t index = 0; index < count; ++index) {
    const auto entry = native<uint32_t>(entries);
    const size_t place = entry >> 12;
    const size_t size = entry >> 1 & 0x7ff;
    if (place < end) throw_malformed("the words of a tsvector overlap");
    Cursor word = cursor;
    word.take(place);
    if (index > 0) out += ' ';
    out += enquote(replace_all(word.take(size), "\\", "\\\\"), '\'');
    if ((entry & 1) != 0) {
      word.take((place + size) % 2);
      const auto positions = native<uint16_t>(word);
      for (int number = 0; number < positions; ++number) {
        const auto position = native<uint16_t>(word);
        out += number == 0 ? ':' : ',';
        out += std::to_string(position & 0x3fff);
        if (position >> 14 != 0) out += static_cast<char>('D' - (position >> 14));
      }
    }
    end = cursor.rest().size() - word.rest().size();
  }
}

void append_element(std::string& out, std::string_view text) {
  if (!text.empty() && text.find_first_of("\"\\{}, \t\n\r\v\f") == std::string_view::npos &&
      !same_ignoring_case(text, "NULL")) {
    out += text;
    return;
  }
  out += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\') out += '\\';
    out += c;
  }
  out += '"';
}

/// Appends the bounds if any does not begin at 1. Returns, for each dimension from the last, how many
/// elements one pair of its braces holds.
std::vector<size_t> take_dimensions(std::string& out, Cursor& cursor, size_t dimensions) {
  constexpr size_t most_elements = size_t{1} << 27;
  Cursor lengths(cursor.take(dimensions * 4));
  std::vector<size_t> spans(dimensions);
  std::string bounds;
  bool shifted = false;
  for (size_t index = 0; index < dimensions; ++index) {
    const auto length = native<uint32_t>(lengths);
    const int64_t lower = native<int32_t>(cursor);
    spans[dimensions - 1 - index] = length;
    bounds += fmt::format("[{}:{}]", lower, lower + length - 1);
    shifted = shifted || lower != 1;
  }
  size_t span = 1;
  for (size_t& length : spans) {
    length = span *= length;
    if (span > most_elements) throw_malformed("an array has too many elements");
  }
  if (shifted && span > 0) out += bounds + "=";
  return spans;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as arrays of domains over arrays are declared
void append_array(std::string& out, const Storage& element, std::string_view stored) {
  constexpr size_t header = 4;  // Offsets count the length word, which `stored` lacks.
  Cursor cursor(stored);
  const size_t dimensions = native<uint32_t>(cursor);
  const size_t data_offset = native_at<uint32_t>(cursor.take(8), 0);
  if (dimensions > 6) throw_malformed("an array has too many dimensions");
  const std::vector<size_t> spans = take_dimensions(out, cursor, dimensions);
  const size_t count = spans.empty() ? 0 : spans.back();
  if (count == 0) {
    out += "{}";
    return;
  }
  const std::string_view present = data_offset == 0 ? "" : cursor.take((count + 7) / 8);
  if (data_offset != 0) (cursor = Cursor(stored)).take(data_offset - header);
  std::string room;
  std::string text;
  size_t offset = 0;
  const auto braces_at = [&](size_t index) {
    return std::ranges::count_if(spans, [&](size_t span) { return index % span == 0; });
  };
  for (size_t index = 0; index < count; ++index) {
    if (index > 0) out += ',';
    out.append(braces_at(index), '{');
    if (is_null(present, index)) {
      out += "NULL";
    } else {
      const std::string_view value = take_value(element, cursor.rest(), offset);
      text.clear();
      append_text(
          text, {element.form,
                 decode_value(element, element.size == variable_size ? plain_content(value) : value, room)});
      append_element(out, text);
      offset = aligned(offset, element.alignment);
    }
    out.append(braces_at(index + 1), '}');
  }
}

}  // namespace

void set_builtin_codec(Storage& storage, std::string_view name) {
  static const std::map<std::string_view, std::pair<Codec, Form>> codecs = {
      {"bool", {Codec::Verbatim, Form::Boolean}},
      {"int2", {Codec::Scalar, Form::Int16}},
      {"int4", {Codec::Scalar, Form::Int32}},
      {"int8", {Codec::Scalar, Form::Int64}},
      {"float4", {Codec::Scalar, Form::Float32}},
      {"float8", {Codec::Scalar, Form::Float64}},
      {"numeric", {Codec::Numeric, Form::Decimal}},
      {"date", {Codec::Scalar, Form::Date}},
      {"time", {Codec::Scalar, Form::Time}},
      {"timestamp", {Codec::Scalar, Form::Timestamp}},
      {"timestamptz", {Codec::Scalar, Form::TimestampTz}},
      {"uuid", {Codec::Verbatim, Form::Uuid}},
      {"text", {Codec::Verbatim, Form::Text}},
      {"varchar", {Codec::Verbatim, Form::Text}},
      {"bpchar", {Codec::Verbatim, Form::Text}},
      {"json", {Codec::Verbatim, Form::Text}},
      {"bytea", {Codec::Verbatim, Form::Bytes}},
      {"name", {Codec::Name, Form::Text}},
      {"jsonb", {Codec::Jsonb, Form::Text}},
      {"interval", {Codec::Interval, Form::Text}},
      {"timetz", {Codec::TimeWithZone, Form::Text}},
      {"oid", {Codec::ObjectId, Form::Text}},
      {"money", {Codec::Money, Form::Text}},
      {"point", {Codec::Point, Form::Text}},
      {"tsvector", {Codec::Lexemes, Form::Text}}};
  if (const auto found = codecs.find(name); found != codecs.end())
    std::tie(storage.codec, storage.form) = found->second;
}

void append_stored_numeric(std::string& out, std::string_view stored) {
  Cursor cursor(stored);
  const auto header = native<uint16_t>(cursor);
  int sign = header & 0xc000;
  int scale = header & 0x3fff;
  int weight = 0;
  if ((header & 0x8000) == 0) {
    weight = native<int16_t>(cursor);
  } else {
    // A short header, as NaN and the infinities have too.
    sign = sign == 0xc000 ? header & 0xf000 : (header & 0x2000) << 1;
    scale = header >> 7 & 0x3f;
    weight = (header & 0x3f) - (header & 0x40);
  }
  Appender appender(out, 8 + cursor.rest().size());
  for (const int word : {static_cast<int>(cursor.rest().size() / 2), weight, sign, scale})
    appender.put(static_cast<uint16_t>(word));
  while (!cursor.done()) appender.put(native<uint16_t>(cursor));
}

// NOLINTNEXTLINE(misc-no-recursion): see append_array
std::string_view decode_value(const Storage& storage, std::string_view stored, std::string& room) {
  Cursor cursor(stored);
  room.clear();
  switch (storage.codec) {
    case Codec::Unknown:
    case Codec::Verbatim: return stored;
    case Codec::Name: return cursor.terminated();
    case Codec::Enum: {
      const auto found = storage.labels.find(native<Oid>(cursor));
      if (found == storage.labels.end()) throw_malformed("a value is no label of its enum");
      return found->second;
    }
    case Codec::Scalar: {
      ScalarRoom scalar;
      return room = decode_scalar(stored, scalar);
    }
    case Codec::Numeric: append_stored_numeric(room, stored); break;
    case Codec::Jsonb: append_jsonb(room, stored); break;
    case Codec::Interval: append_interval(room, cursor, storage.has_infinity); break;
    case Codec::TimeWithZone: append_time_with_zone(room, cursor); break;
    case Codec::ObjectId: room = std::to_string(native<Oid>(cursor)); break;
    case Codec::Money: append_money(room, native<int64_t>(cursor)); break;
    case Codec::Point: append_point(room, cursor); break;
    case Codec::Lexemes: append_lexemes(room, cursor); break;
    case Codec::Array: append_array(room, *storage.element, stored); break;
  }
  return room;
}

}  // namespace adit::wal
