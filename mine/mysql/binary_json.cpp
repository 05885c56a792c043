#include "mine/mysql/binary_json.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <iterator>

#include "change/decimal.hpp"
#include "mine/mysql/cells.hpp"
#include "mine/mysql/table_map.hpp"

namespace adit::binlog {
namespace {

/// The server's own limit is 100.
constexpr int most_json_depth = 128;

enum JsonTag : uint8_t {
  SmallObject,
  LargeObject,
  SmallArray,
  LargeArray,
  Literal,
  Int16,
  Uint16,
  Int32,
  Uint32,
  Int64,
  Uint64,
  Double,
  String,
  Opaque = 15,
};

class JsonPrinter {
 public:
  JsonPrinter(std::string& out, size_t size) : out_(out), allowance_(2 * size + 2) {}

  void value(uint8_t tag, std::string_view bytes, int depth) {
    Cursor cursor(bytes);
    switch (tag) {
      case SmallObject:
      case LargeObject:
      case SmallArray:
      case LargeArray: return container(tag, bytes, depth);
      case Literal: {
        const auto literal = cursor.get<uint8_t>();
        require_sound(literal <= 2, "a JSON value is damaged");
        out_ += literal == 0 ? "null" : literal == 1 ? "true" : "false";
        return;
      }
      case Int16: return number(static_cast<int16_t>(little<2>(cursor)));
      case Uint16: return number(little<2>(cursor));
      case Int32: return number(static_cast<int32_t>(little<4>(cursor)));
      case Uint32: return number(little<4>(cursor));
      case Int64: return number(static_cast<int64_t>(little<8>(cursor)));
      case Uint64: return number(little<8>(cursor));
      case Double: return real(std::bit_cast<double>(little<8>(cursor)));
      case String: return string(cursor.sized());
      case Opaque: {
        const auto storage = static_cast<Storage>(cursor.get<uint8_t>());
        return opaque(storage, cursor.sized());
      }
      default: throw_malformed("a JSON value is damaged");
    }
  }

 private:
  /// Offsets could name the same bytes again and again, and so make a small value print without end.
  void spend(size_t size) {
    require_sound(size <= allowance_, "the parts of a JSON value overlap");
    allowance_ -= size;
  }

  void container(uint8_t tag, std::string_view bytes, int depth) {
    require_sound(depth < most_json_depth, "a JSON value is nested too deeply");
    const bool object = tag <= LargeObject;
    const size_t word = tag == LargeObject || tag == LargeArray ? 4 : 2;
    Cursor entries(bytes);
    const uint64_t count = little_endian(entries.take(word));
    bytes = Cursor(bytes).take(little_endian(entries.take(word)));
    Cursor keys(entries.take(object ? count * (word + 2) : 0));
    spend(count);
    const auto from = [&](std::string_view offset) {
      Cursor cursor(bytes);
      cursor.take(little_endian(offset));
      return cursor;
    };
    out_ += object ? '{' : '[';
    for (uint64_t index = 0; index < count; ++index) {
      if (index > 0) out_ += ", ";
      if (object) {
        Cursor key = from(keys.take(word));
        string(key.take(little<2>(keys)));
        out_ += ": ";
      }
      const auto member = entries.get<uint8_t>();
      const std::string_view entry = entries.take(word);
      const bool inlined = member >= Literal && member <= (word == 4 ? Uint32 : Uint16);
      value(member, inlined ? entry : from(entry).rest(), depth + 1);
    }
    out_ += object ? '}' : ']';
  }

  template <typename T>
  void number(T value) {
    char text[24];
    out_.append(text, std::to_chars(text, text + sizeof text, value).ptr);
  }

  void real(double value) {
    require_sound(std::isfinite(value), "a JSON value is damaged");
    char text[48];
    const std::string_view shortest(
        text, std::to_chars(text, std::end(text), value, std::chars_format::scientific).ptr);
    const size_t mark = shortest.find('e');
    int exponent = 0;
    std::from_chars(text + mark + (text[mark + 1] == '+' ? 2 : 1), shortest.end(), exponent);
    if (exponent < -15 || (exponent >= 15 && value == std::trunc(value))) {
      out_.append(shortest.substr(0, mark + 1));
      return number(exponent);
    }
    out_.append(text, std::to_chars(text, std::end(text), value, std::chars_format::fixed).ptr);
    if (value == std::trunc(value)) out_ += ".0";
  }

  void string(std::string_view text) {
    constexpr std::string_view escaped = "\"\\\b\f\n\r\t";
    spend(text.size());
    out_ += '"';
    for (const char c : text) {
      if (static_cast<uint8_t>(c) >= 0x20 && c != '"' && c != '\\') {
        out_ += c;
      } else if (const size_t place = escaped.find(c); place != std::string_view::npos) {
        out_.append(1, '\\').append(1, "\"\\bfnrt"[place]);
      } else {
        fmt::format_to(std::back_inserter(out_), "\\u{:04x}", static_cast<int>(c));
      }
    }
    out_ += '"';
  }

  /// A value of an SQL type that JSON lacks.
  void opaque(Storage storage, std::string_view bytes) {
    spend(bytes.size());
    Cursor cursor(bytes);
    if (storage == Storage::Decimal) {
      const auto digits = cursor.get<uint8_t>();
      const auto scale = cursor.get<uint8_t>();
      CellRoom room;
      return append_decimal(
          out_, decimal_cell(cursor.take(decimal_size(digits, scale)), digits, scale, room).bytes);
    }
    if (storage == Storage::Date || storage == Storage::OldTime || storage == Storage::OldDatetime ||
        storage == Storage::OldTimestamp)
      return temporal(storage, little<8>(cursor));
    if (static_cast<int>(storage) == 253) return string(bytes);
    fmt::format_to(std::back_inserter(out_), "\"base64:type{}:", static_cast<int>(storage));
    base64(bytes);
    out_ += '"';
  }

  void temporal(Storage storage, uint64_t bits) {
    const bool negative = bits >> 63 != 0;
    if (negative) bits = -bits;
    const uint64_t fields = bits >> 24;
    const auto to = std::back_inserter(out_ += negative ? "\"-" : "\"");
    if (storage != Storage::OldTime) {
      const Moment moment = moment_of(fields, 0);
      fmt::format_to(to, "{:04}-{:02}-{:02}{}", moment.year, moment.month, moment.day,
                     storage == Storage::Date ? "" : " ");
    }
    if (storage != Storage::Date) {
      fmt::format_to(to, "{:02}:{:02}:{:02}.{:06}", fields >> 12 & (storage == Storage::OldTime ? 1023 : 31),
                     fields >> 6 & 63, fields & 63, bits & 0xffffff);
    }
    out_ += '"';
  }

  /// In lines of 76 characters.
  void base64(std::string_view bytes) {
    constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < bytes.size(); at += 3) {
      if (at > 0 && at % 57 == 0) out_ += "\\n";
      const std::string_view three = bytes.substr(at, 3);
      const uint64_t bits = big_endian(three) << 8 * (3 - three.size());
      for (size_t index = 0; index < 4; ++index)
        out_ += index <= three.size() ? alphabet[bits >> (18 - 6 * index) & 63] : '=';
    }
  }

  std::string& out_;
  size_t allowance_;
};

}  // namespace

void append_binary_json(std::string& out, std::string_view bytes) {
  // What a NOT NULL column gets for want of a default.
  if (bytes.empty()) bytes = std::string_view("\4\0", 2);
  JsonPrinter(out, bytes.size()).value(bytes[0], bytes.substr(1), 0);
}

}  // namespace adit::binlog
