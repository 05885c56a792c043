#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "mine/postgresql/wal/player.hpp"

/// Values, rows and tables as PostgreSQL stores them.
namespace adit::test::physical {

using wal::Manager;
using wal::Oid;
using wal::Xid;

/// Each at its own size, in this machine's byte order, without padding.
template <typename... Numbers>
std::string packed(Numbers... numbers) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
  return bytes;
}

inline uint8_t u8(uint64_t value) {
  return static_cast<uint8_t>(value);
}

inline uint16_t u16(uint64_t value) {
  return static_cast<uint16_t>(value);
}

inline uint32_t u32(uint64_t value) {
  return static_cast<uint32_t>(value);
}

inline std::string& pad(std::string& bytes, size_t alignment) {
  return bytes.append((alignment - bytes.size() % alignment) % alignment, '\0');
}

// Values of variable length.

inline std::string short_varlena(const std::string& content) {
  return packed(u8((content.size() + 1) * 2 + 1)) + content;
}

inline std::string long_varlena(const std::string& content, bool compressed = false) {
  return packed(u32((content.size() + 4) * 4 + (compressed ? 2 : 0))) + content;
}

inline std::string toast_pointer(Oid value, size_t whole_size, size_t stored_size, uint32_t method = 0) {
  return packed(u8(1), u8(18), u32(whole_size + 4), u32(stored_size | method << 30), value, Oid{101});
}

/// A step of either compression: new bytes, and then a copy of `length` bytes from `distance` back.
struct Step {
  std::string literals;
  size_t distance = 0;
  size_t length = 0;
};

inline std::string expanded(const std::vector<Step>& steps) {
  std::string bytes;
  for (const Step& step : steps) {
    bytes += step.literals;
    for (size_t count = 0; count < step.length; ++count) bytes += bytes[bytes.size() - step.distance];
  }
  return bytes;
}

/// A copy has from 3 to 273 bytes, from at most 4,095 back.
inline std::string pglz(const std::vector<Step>& steps) {
  std::string bytes = packed(u32(expanded(steps).size()));
  size_t control = 0;
  size_t items = 0;
  const auto add = [&](const std::string& item) {
    if (items % 8 == 0) {
      control = bytes.size();
      bytes += '\0';
    }
    if (item.size() > 1) bytes[control] = static_cast<char>(bytes[control] | 1 << items % 8);
    bytes += item;
    ++items;
  };
  for (const auto& [literals, distance, length] : steps) {
    for (const char literal : literals) add({literal});
    if (length == 0) continue;
    add(packed(u8(distance / 256 * 16 + std::min<size_t>(length - 3, 15)), u8(distance)) +
        (length >= 18 ? packed(u8(length - 18)) : ""));
  }
  return bytes;
}

/// Every step copies at least 4 bytes but the last, which has at least 12 literals and no copy.
inline std::string lz4(const std::vector<Step>& steps) {
  const auto excess = [](size_t count) {
    return count < 15 ? "" : std::string((count - 15) / 255, '\xff') + packed(u8((count - 15) % 255));
  };
  std::string bytes = packed(u32(expanded(steps).size() | 1U << 30));
  for (const auto& [literals, distance, length] : steps) {
    const size_t more = length == 0 ? 0 : length - 4;
    bytes += packed(u8(std::min<size_t>(literals.size(), 15) * 16 + std::min<size_t>(more, 15)));
    bytes.append(excess(literals.size())).append(literals);
    if (length != 0) bytes.append(packed(u8(distance), u8(distance / 256))).append(excess(more));
  }
  return bytes;
}

// Types and their values, without a header.

/// Of a built-in type, of `enum` with the labels 1 and 2, or of `unknown`; or of an array, with `[]`.
inline std::shared_ptr<const wal::Storage> storage_of(std::string_view type) {
  static const std::map<std::string_view, std::pair<int, size_t>> fixed = {
      {"bool", {1, 1}},      {"int2", {2, 2}},        {"int4", {4, 4}},  {"int8", {8, 8}},
      {"float4", {4, 4}},    {"float8", {8, 8}},      {"date", {4, 4}},  {"time", {8, 8}},
      {"timestamp", {8, 8}}, {"timestamptz", {8, 8}}, {"uuid", {16, 1}}, {"name", {64, 1}},
      {"interval", {16, 8}}, {"timetz", {12, 8}},     {"oid", {4, 4}},   {"money", {8, 8}},
      {"point", {16, 8}},    {"enum", {4, 4}}};
  const std::string_view name = type.substr(0, type.find('['));
  auto storage = std::make_shared<wal::Storage>(wal::Storage{.has_infinity = true});
  wal::set_builtin_codec(*storage, name);
  if (fixed.contains(name)) std::tie(storage->size, storage->alignment) = fixed.at(name);
  if (name == "enum") {
    storage->codec = wal::Storage::Codec::Enum;
    storage->labels = {{1, "sad"}, {2, "so so"}};
  }
  if (name == type) return storage;
  return std::make_shared<wal::Storage>(wal::Storage{.codec = wal::Storage::Codec::Array,
                                                     .alignment = std::max<size_t>(storage->alignment, 4),
                                                     .element = storage});
}

/// From plain notation. The header is short where that can hold it, unless `long_header` is set.
inline std::string stored_numeric(std::string_view text, bool long_header = false) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  const std::string_view whole = text.substr(0, text.find('.'));
  const std::string_view fraction = text.substr(std::min(whole.size() + 1, text.size()));
  const std::string decimals =
      std::string(3 - (whole.size() + 3) % 4, '0').append(whole).append(fraction).append("000");
  int weight = static_cast<int>((whole.size() + 3) / 4) - 1;
  std::string digits;
  for (size_t at = 0; at + 4 <= decimals.size(); at += 4)
    digits += packed(u16(std::stoi(decimals.substr(at, 4))));
  for (; digits.starts_with(packed(u16(0))); --weight) digits.erase(0, 2);
  while (digits.ends_with(packed(u16(0)))) digits.resize(digits.size() - 2);
  if (digits.empty()) weight = 0;
  if (long_header || fraction.size() > 63 || weight > 63 || weight < -64)
    return packed(u16((negative ? 0x4000 : 0) | fraction.size()), u16(weight)) + digits;
  return packed(u16((negative ? 0xa000 : 0x8000) | fraction.size() << 7 | (weight & 0x7f))) + digits;
}

struct Jsonb {
  enum Kind : uint32_t { String, Number, False, True, Null, Container };
  enum Shape : uint32_t { Object = 0x20000000, Array = 0x40000000, Scalar = 0x50000000 };

  Kind kind = Null;
  std::string bytes;
};

/// An object's keys come first, and then its values. Every `stride`-th child gives its end, not its size.
inline Jsonb jsonb_container(Jsonb::Shape shape, const std::vector<Jsonb>& children, size_t stride = 32) {
  std::string words = packed(u32(shape | children.size() / (shape == Jsonb::Object ? 2 : 1)));
  std::string data;
  for (size_t index = 0; index < children.size(); ++index) {
    const auto& [kind, bytes] = children[index];
    const size_t begin = data.size();
    pad(data, kind == Jsonb::Number || kind == Jsonb::Container ? 4 : 1) += bytes;
    words += packed(u32(kind << 28 | (index % stride == 0 ? 1U << 31 | data.size() : data.size() - begin)));
  }
  return {Jsonb::Container, words + data};
}

/// A value as a row or an array holds it: with its header, if any. Empty for NULL.
struct Datum {
  std::string bytes;
  size_t alignment = 1;
};

inline Datum datum(const wal::Storage& storage, const std::string& stored, bool long_header = false) {
  if (storage.size != variable_size) return {stored, storage.alignment};
  if (long_header || stored.size() > 126) return {long_varlena(stored), storage.alignment};
  return {short_varlena(stored)};
}

/// Empty if none is NULL.
inline std::string null_bitmap(const std::vector<Datum>& values) {
  std::string bitmap((values.size() + 7) / 8, '\0');
  bool needed = false;
  for (size_t index = 0; index < values.size(); ++index) {
    needed = needed || values[index].bytes.empty();
    if (!values[index].bytes.empty())
      bitmap[index / 8] = static_cast<char>(bitmap[index / 8] | 1 << index % 8);
  }
  return needed ? bitmap : "";
}

struct Dimension {
  int32_t length = 0;
  int32_t lower = 1;
};

inline std::string stored_array(const std::vector<Dimension>& dimensions,
                                const std::vector<Datum>& elements) {
  // Offsets and padding count the length word, which is cut off at the end.
  std::string bytes = packed(u32(0), u32(dimensions.size()), u32(0), Oid{25});
  for (const Dimension& dimension : dimensions) bytes += packed(dimension.length);
  for (const Dimension& dimension : dimensions) bytes += packed(dimension.lower);
  const std::string bitmap = null_bitmap(elements);
  pad(bytes += bitmap, 8);
  if (!bitmap.empty()) bytes.replace(8, 4, packed(u32(bytes.size())));
  for (const Datum& element : elements) pad(bytes += element.bytes, element.alignment);
  return bytes.substr(4);
}

/// A tsvector, from each word and its positions, whose top two bits are the weight.
inline std::string stored_lexemes(const std::vector<std::pair<std::string, std::vector<uint16_t>>>& words) {
  std::string entries = packed(u32(words.size()));
  std::string data;
  for (const auto& [word, positions] : words) {
    entries += packed(u32(data.size() << 12 | word.size() << 1 | (positions.empty() ? 0 : 1)));
    data += word;
    if (!positions.empty()) pad(data, 2) += packed(u16(positions.size()));
    for (const uint16_t position : positions) data += packed(position);
  }
  return entries + data;
}

struct Sample {
  std::string type;
  std::string stored;
  /// As the server prints it.
  std::string text;
};

/// One of every built-in type that has a codec, an enum, and some arrays.
inline const std::vector<Sample>& sample_values() {
  static const Jsonb list = jsonb_container(
      Jsonb::Array,
      {{Jsonb::Number, long_varlena(stored_numeric("1.50"))}, {Jsonb::True}, {Jsonb::False}, {}});
  static const std::vector<Sample> samples = {
      {"bool", "\1", "t"},
      {"int2", packed(int16_t{-2}), "-2"},
      {"int8", packed(int64_t{1} << 40), "1099511627776"},
      {"text", "é", "é"},
      {"int4", packed(70'000), "70000"},
      {"float4", packed(1.5F), "1.5"},
      {"float8", packed(-1e100), "-1e+100"},
      {"numeric", stored_numeric("-12345.670"), "-12345.670"},
      {"date", packed(-1), "1999-12-31"},
      {"time", packed(int64_t{61'500'000}), "00:01:01.5"},
      {"timestamp", packed(int64_t{1}), "2000-01-01 00:00:00.000001"},
      {"timestamptz", packed(int64_t{0}), "2000-01-01 00:00:00+00"},
      {"varchar", "", ""},
      {"uuid", "0123456789abcdef", "30313233-3435-3637-3839-616263646566"},
      {"bpchar", "a ", "a "},
      {"json", "{ }", "{ }"},
      {"bytea", "\xff\1", "\\xff01"},
      {"name", "me" + std::string(62, '\0'), "me"},
      {"jsonb", jsonb_container(Jsonb::Object, {{Jsonb::String, "a\n"}, list}).bytes,
       R"({"a\n": [1.50, true, false, null]})"},
      {"interval", packed(int64_t{1'000'000}, -3, 14), "1 year 2 mons -3 days +00:00:01"},
      {"timetz", packed(int64_t{0}, -19'800), "00:00:00+05:30"},
      {"oid", packed(UINT32_MAX), "4294967295"},
      {"money", packed(int64_t{-123'456}), "-$1,234.56"},
      {"point", packed(1.5, -2.0), "(1.5,-2)"},
      {"tsvector", stored_lexemes({{"a", {1, 0xc002}}, {"b'\\", {}}, {"cd", {0x4003, 0x8004}}}),
       R"('a':1,2A 'b''\\' 'cd':3C,4B)"},
      {"enum", packed(2), "so so"},
      {"enum[]", stored_array({{2}}, {{packed(1), 4}, {packed(2), 4}}), R"({sad,"so so"})"},
      {"int8[]", stored_array({{1, 0}, {2}}, {{}, {packed(int64_t{7}), 8}}), "[0:0][1:2]={{NULL,7}}"},
      {"text[]", stored_array({{2}}, {{long_varlena("\""), 4}, {long_varlena("null"), 4}}),
       R"({"\"","null"})"},
      {"numeric[]", stored_array({{1}}, {{long_varlena(stored_numeric("0.1", true)), 4}}), "{0.1}"}};
  return samples;
}

// Rows.

inline std::string stored_row(const std::vector<Datum>& values) {
  // The log leaves the fixed 23 bytes of the header out, but they count for the padding.
  const std::string bitmap = null_bitmap(values);
  std::string bytes = std::string(23, '\0') + bitmap;
  const size_t data_offset = pad(bytes, 8).size();
  for (const Datum& value : values) pad(bytes, value.alignment) += value.bytes;
  // Both masks also have bits that tell of a row's visibility.
  return packed(u16(0x8000 | values.size()), u16(bitmap.empty() ? 0x0800 : 0x0801), u8(data_offset)) +
         bytes.substr(23);
}

inline std::string chunk_row(Oid value, int32_t sequence, const std::string& chunk) {
  return stored_row({{packed(value), 4}, {packed(sequence), 4}, {long_varlena(chunk), 4}});
}

/// Of the table `items`.
inline std::string item_row(int32_t id, const std::string& name = "") {
  static const std::shared_ptr<const wal::Storage> text = storage_of("text");
  return stored_row({{packed(id), 4}, datum(*text, name)});
}

inline wal::Layout layout_of(Oid oid, const std::vector<std::string>& types) {
  wal::Layout layout{.relation = {oid, {"s", "t"}}};
  for (const std::string& type : types) layout.attributes.push_back({storage_of(type)});
  return layout;
}

constexpr Oid own_database = 5;
constexpr Oid tablespace = 1663;
/// The numbers of the tables, which their files have too.
constexpr Oid items = 100;
constexpr Oid items_toast = 101;
constexpr Oid all_types = 200;

/// `items` has an int4 and a text. `all_types` has a column for each sample value, then a dropped one, and
/// one that was added with a default.
inline const wal::Descriptors& sample_descriptors() {
  static const wal::Descriptors descriptors = [] {
    std::vector<std::string> types;
    for (const Sample& sample : sample_values()) types.push_back(sample.type);
    wal::Layout wide = layout_of(all_types, types);
    wide.attributes.push_back({storage_of("unknown"), false});
    wide.attributes.push_back({storage_of("int4"), true, "7"});
    return wal::Descriptors{.database = own_database,
                            .layouts = {{items, layout_of(items, {"int4", "text"})}, {all_types, wide}},
                            .files = {{wal::file_id(tablespace, items), {items}},
                                      {wal::file_id(tablespace, items_toast), {items, true}},
                                      {wal::file_id(tablespace, all_types), {all_types}}},
                            .origins = {{1, "peer"}},
                            .authors = {{0, {2}}, {items, {10}}, {items_toast, {10}}, {all_types, {11}}},
                            .unseen = {20, 20},
                            .read_at = 1 << 20};
  }();
  return descriptors;
}

}  // namespace adit::test::physical
