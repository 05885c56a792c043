#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "mine/postgresql/wal/player.hpp"
#include "mine/postgresql/wal/validity.hpp"

/// Writes PostgreSQL's physical log, for tests and as the fuzzer's seeds; and runs the whole pure decoder.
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

// Records.

struct Block {
  Oid file = 0;
  std::string data;
  /// Of the whole page, if any. Flag 1 is for a hole, and 4, 8 and 16 for the kinds of compression.
  std::string image;
  uint8_t image_flags = 0;
  Oid database = own_database;
};

/// A record that has no place yet.
struct Draft {
  Manager manager = Manager::Log;
  uint8_t info = 0;
  Xid xid = 0;
  std::string main;
  std::vector<Block> blocks;
  Xid top_xid = 0;
  uint16_t origin = 0;

  /// All that follows the record's header.
  std::string body() const {
    std::string headers;
    std::string parts;
    for (size_t id = 0; id < blocks.size(); ++id) {
      const auto& [file, data, image, image_flags, database] = blocks[id];
      const bool same_file = id > 0 && file == blocks[id - 1].file;
      headers +=
          packed(u8(id), u8((image.empty() ? 0 : 0x10) | (data.empty() ? 0 : 0x20) | (same_file ? 0x80 : 0)),
                 u16(data.size()));
      if (!image.empty()) headers += packed(u16(image.size()), u16(40), image_flags);
      if (!image.empty() && image_flags % 2 == 1 && image_flags >= 4) headers += packed(u16(1000));
      headers.append(same_file ? "" : packed(tablespace, database, file)).append(packed(u32(9)));
      parts.append(image).append(data);
    }
    if (origin != 0) headers += packed(u8(253), origin);
    if (top_xid != 0) headers += packed(u8(252), top_xid);
    if (!main.empty())
      headers += main.size() < 256 ? packed(u8(255), u8(main.size())) : packed(u8(254), u32(main.size()));
    return headers + parts + main;
  }

  /// As the framer would give it. It views this draft.
  wal::Record record() const {
    wal::Record record{.xid = xid,
                       .top_xid = top_xid,
                       .origin = origin,
                       .manager = manager,
                       .info = u8(info & 0xf0),
                       .main_data = main};
    if (blocks.empty()) return record;
    record.database = blocks[0].database;
    record.file = wal::file_id(tablespace, blocks[0].file);
    record.block_data = blocks[0].data;
    return record;
  }
};

/// As the first record of a subtransaction.
inline Draft under(Xid top_xid, Draft draft) {
  draft.top_xid = top_xid;
  return draft;
}

// By default, the flags of these say that the record has its rows in full.

inline Draft heap_insert(Xid xid, const std::string& row, Oid file = items, uint8_t flags = 8) {
  return {Manager::Heap, 0, xid, packed(u16(1), flags), {{file, row}}};
}

inline Draft heap_update(Xid xid, const std::string& old_row, const std::string& row, uint8_t flags = 20) {
  return {
      Manager::Heap, 0x20, xid, packed(xid, u16(1), u8(0), flags, Xid{0}, u16(2)) + old_row, {{items, row}}};
}

inline Draft heap_delete(Xid xid, const std::string& old_row, Oid file = items, uint8_t flags = 2) {
  return {Manager::Heap, 0x10, xid, packed(xid, u16(1), u8(0), flags) + old_row, {{file}}};
}

/// With flag 2, no more of its statement follows.
inline Draft multi_insert(Xid xid, const std::vector<std::string>& rows, uint8_t flags = 10) {
  std::string data;
  for (const std::string& row : rows) pad(data, 2).append(packed(u16(row.size() - 5))).append(row);
  return {Manager::Heap2,
          0x50,
          xid,
          packed(flags, u8(0), u16(rows.size())) + std::string(2 * rows.size(), '\1'),
          {{items, data}}};
}

inline Draft speculative_insert(Xid xid, const std::string& row) {
  return heap_insert(xid, row, items, 12);
}

inline Draft speculation_end(Xid xid, bool confirmed) {
  return confirmed ? Draft{Manager::Heap, 0x50, xid, packed(u16(1)), {{items}}}
                   : heap_delete(xid, "", items, 8);
}

inline Draft logical_message(Xid xid, const std::string& prefix, const std::string& content,
                             bool transactional = true, Oid database = own_database) {
  return {
      Manager::Message, 0, xid,
      packed(database, transactional, u8(0), u16(0), uint64_t{prefix.size() + 1}, uint64_t{content.size()}) +
          prefix + '\0' + content};
}

/// The first of `xids` is the oldest, and the others count as subtransactions.
inline Draft running_transactions(const std::vector<Xid>& xids, Xid next, bool overflowed = false) {
  const size_t tops = xids.empty() ? 0 : 1;
  std::string main = packed(u32(tops), u32(xids.size() - tops), overflowed, u8(0), u16(0), next,
                            xids.empty() ? next : xids[0], next - 1);
  for (const Xid xid : xids) main += packed(xid);
  return {Manager::Standby, 0x10, 0, main};
}

/// What the end of a transaction has besides its outcome.
struct Extras {
  size_t dropped_files = 0;
  size_t dropped_statistics = 0;
  /// The name of a prepared transaction.
  std::string name;
  int version = 15;
};

inline Draft ending(const wal::Outcome& outcome, const Extras& extras = {}) {
  const bool prepared = !extras.name.empty();
  uint32_t parts = 0;
  std::string bytes;
  const auto add = [&](bool present, uint32_t flag, const std::string& part) {
    parts |= present ? flag : 0;
    if (present) bytes += part;
  };
  const auto add_list = [&](uint32_t flag, size_t count, const std::string& list) {
    add(count > 0, flag, packed(u32(count)) + list);
  };
  std::string children;
  for (const Xid xid : outcome.subtransactions) children += packed(xid);
  std::string invalidations;
  for (const auto& [cache, database, relation] : outcome.invalidations)
    invalidations += packed(cache, u8(0), u16(0), database, relation, u32(0));
  add(outcome.database != 0, 1, packed(outcome.database, tablespace));
  add_list(2, outcome.subtransactions.size(), children);
  add_list(4, extras.dropped_files, std::string(extras.dropped_files * 12, 'f'));
  add_list(256, extras.dropped_statistics,
           std::string(extras.dropped_statistics * (extras.version < 18 ? 12 : 16), 's'));
  add_list(8, outcome.invalidations.size(), invalidations);
  add(prepared, 16 | 128, packed(outcome.xid) + extras.name + '\0');
  add(outcome.origin != 0, 32, packed(outcome.origin_lsn, outcome.time));
  const int operation = outcome.committed ? (prepared ? 0x30 : 0) : (prepared ? 0x40 : 0x20);
  return {.manager = Manager::Transaction,
          .info = u8(operation | (parts != 0 ? 0x80 : 0)),
          .xid = prepared ? 0 : outcome.xid,
          .main = packed(outcome.origin != 0 ? -1 : outcome.time) + (parts != 0 ? packed(parts) : "") + bytes,
          .origin = outcome.origin};
}

inline Draft commit(Xid xid, const std::vector<Xid>& children = {}) {
  return ending({.committed = true, .xid = xid, .database = own_database, .subtransactions = children});
}

inline Draft rollback(Xid xid, const std::vector<Xid>& children = {}) {
  return ending({.xid = xid, .subtransactions = children});
}

// The log.

inline uint32_t castagnoli(std::string_view bytes) {
  static constexpr std::array<uint32_t, 256> table = [] {
    std::array<uint32_t, 256> sums{};
    for (uint32_t byte = 0; byte < 256; ++byte) {
      uint32_t& sum = sums[byte] = byte;
      for (int bit = 0; bit < 8; ++bit) sum = sum >> 1 ^ (sum & 1) * 0x82f63b78;
    }
    return sums;
  }();
  uint32_t sum = ~0U;
  for (const char byte : bytes) sum = sum >> 8 ^ table[(sum ^ byte) & 0xff];
  return ~sum;
}

/// Pages and segments are small, so that a few records cross many.
inline wal::Format small_format(int version = 15) {
  wal::Format format = wal::format_of(version * 10'000).value();
  format.page_size = 128;
  format.segment_size = 512;
  return format;
}

constexpr int64_t log_start = 1024;

struct Place {
  int64_t lsn = 0;
  int64_t end = 0;
};

class LogWriter {
 public:
  explicit LogWriter(const wal::Format& format = small_format(), int64_t start = log_start)
      : format_(format), start_(start) {}

  const std::string& bytes() const { return bytes_; }

  Place add(const Draft& draft) { return add(draft, draft.body()); }

  /// With any bytes in place of the draft's parts.
  Place add(const Draft& draft, std::string_view body) {
    std::string record =
        packed(u32(24 + body.size()), draft.xid, previous_, draft.info, draft.manager, u16(0));
    record.append(packed(castagnoli(std::string(body) + record))).append(body);
    if (at() % format_.page_size == 0) begin_page(0);
    previous_ = at();
    for (std::string_view rest = record; !rest.empty();) {
      if (at() % format_.page_size == 0) begin_page(rest.size());
      const std::string_view piece = rest.substr(0, format_.page_size - at() % format_.page_size);
      bytes_ += piece;
      rest.remove_prefix(piece.size());
    }
    const bool switches = draft.manager == Manager::Log && (draft.info & 0xf0) == 0x40;
    const int64_t alignment = switches ? format_.segment_size : 8;
    bytes_.append((alignment - at() % alignment) % alignment, '\0');
    return {previous_, at()};
  }

  /// Writes a record up to the end of its `pages`-th page, as a crash leaves it. The next goes on from there.
  void add_torn(int64_t pages) {
    const int64_t previous = previous_;
    const Place place = add({.main = std::string((pages + 1) * format_.page_size, 't')});
    bytes_.resize((place.lsn / format_.page_size + pages) * format_.page_size - start_);
    previous_ = previous;
    overwrites_ = true;
  }

 private:
  int64_t at() const { return start_ + std::ssize(bytes_); }

  void begin_page(size_t continued) {
    const bool first = at() % format_.segment_size == 0;
    const int flags = (continued > 0 ? 1 : 0) | (first ? 2 : 0) | (std::exchange(overwrites_, false) ? 8 : 0);
    bytes_ += packed(format_.page_magic, u16(flags), u32(1), at(), u32(continued), u32(0));
    if (first) bytes_ += packed(uint64_t{77}, u32(format_.segment_size), u32(format_.page_size));
  }

  wal::Format format_;
  int64_t start_;
  int64_t previous_ = 0;
  bool overwrites_ = false;
  std::string bytes_;
};

// Reading.

/// The fields as text, joined by `|`, with `NULL`, and `?` for one that is unchanged.
inline std::string spell_fields(const wal::Layout& layout, std::span<const pgoutput::Field> fields) {
  using State = pgoutput::Field::State;
  std::string text;
  size_t index = 0;
  for (const wal::Layout::Attribute& attribute : layout.attributes) {
    if (!attribute.sent) continue;
    if (index == fields.size()) throw std::logic_error("a row has too few fields");
    if (index > 0) text += '|';
    const auto& [state, bytes] = fields[index++];
    const Form form = state == State::Binary ? attribute.storage->form : Form::Text;
    if (size_of(form) != variable_size && size_of(form) != std::ssize(bytes))
      throw std::logic_error("a field has not the size of its form");
    append_text(text, {form, state == State::Null ? "NULL" : state == State::Unchanged ? "?" : bytes});
  }
  if (index != fields.size()) throw std::logic_error("a row has too many fields");
  return text;
}

/// Takes records as the engine does, for the tables of `sample_descriptors`.
class Replay {
 public:
  /// With `settled` at 11, the descriptors hold only once that transaction has committed.
  explicit Replay(const Path& spill_folder, Xid settled = 20)
      : assembler(spill_folder), validity_(descriptors_, settled) {}
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;

  void take(const Draft& draft) { take(draft.record()); }

  void take(const wal::Record& record) {
    validity_.see(record);
    assembler.take(record, descriptors_);
    if (const std::optional<wal::Running> running = wal::read_running(record)) {
      validity_.see(*running);
      assembler.forget_before(running->oldest);
    }
    if (record.manager != Manager::Transaction || !wal::read_outcome(record, small_format(), outcome_))
      return;
    if (outcome_.committed) take_commit();
    assembler.forget(outcome_);
  }

  wal::Assembler assembler;
  /// One for each message, and for each commit that would be left to the logical engine.
  std::vector<std::string> lines;

 private:
  void take_commit() {
    wal::Pending* pending = assembler.find(outcome_);
    const wal::Touched touched(outcome_, descriptors_, small_format());
    const bool decodable = validity_.covers(outcome_.xid) && !touched.general && touched.relations.empty() &&
                           (pending == nullptr || !pending->unreadable) &&
                           (outcome_.origin == 0 || descriptors_.origins.contains(outcome_.origin));
    validity_.see(outcome_);
    if (!decodable) lines.push_back("leave " + std::to_string(outcome_.xid));
    if (!decodable || pending == nullptr) return;
    player_.begin(outcome_, *pending);
    while (player_.play()) continue;
  }

  std::string spell(const pgoutput::Message& message) const {
    if (const auto* begin = std::get_if<pgoutput::Begin>(&message))
      return "begin " + std::to_string(begin->xid);
    if (const auto* origin = std::get_if<pgoutput::Origin>(&message))
      return "from " + std::string(origin->name) + " at " + std::to_string(origin->lsn);
    if (const auto* table = std::get_if<pgoutput::Relation>(&message))
      return "table " + std::to_string(table->oid);
    if (const auto* note = std::get_if<pgoutput::Note>(&message))
      return std::string(note->prefix).append(": ").append(note->content);
    if (std::holds_alternative<pgoutput::Commit>(message)) return "commit";
    const auto& row = std::get<pgoutput::Row>(message);
    const wal::Layout& layout = descriptors_.layouts.at(row.relation);
    return (has_old_row(row.operation) ? "-" + spell_fields(layout, row.old_fields) : "") +
           (has_new_row(row.operation) ? "+" + spell_fields(layout, row.new_fields) : "");
  }

  const wal::Descriptors& descriptors_ = sample_descriptors();
  wal::Validity validity_;
  wal::Outcome outcome_;
  wal::Player player_{descriptors_, assembler.spill(),
                      [this](const pgoutput::Message& message, int64_t) { lines.push_back(spell(message)); }};
};

/// The first byte of the input tells what the rest is:
/// - `L`: a log in `small_format` from `log_start`;
/// - `R`: records, each as its xid, info, manager and sized body; they are given pages and checksums;
/// - `T`: a row of `all_types`;
/// - `V`: the number of a sample value's type, with 128 added for an array of that, and a value with its
///   header.
///
/// A log is fed `step` bytes at a time. Returns what has been decoded, as lines of text.
inline std::vector<std::string> decode_wal(std::string_view input, size_t step, const Path& spill_folder) {
  Cursor cursor(input);
  const auto kind = cursor.get<char>();
  wal::TupleReader reader;
  if (kind == 'T') {
    const wal::Layout& layout = sample_descriptors().layouts.at(all_types);
    return {spell_fields(layout, reader.read(layout, cursor.rest(), {}))};
  }
  if (kind == 'V') {
    const auto type = cursor.get<uint8_t>();
    const std::string& name = sample_values()[type % 128 % sample_values().size()].type;
    const wal::Layout layout = layout_of(items, {name + (type >= 128 ? "[]" : "")});
    const std::string row = stored_row({{std::string(cursor.rest())}});
    // A copy without spare room lets AddressSanitizer see a read past the end.
    const std::vector<char> exact(row.begin(), row.end());
    return {spell_fields(layout, reader.read(layout, {exact.data(), exact.size()}, {}))};
  }
  LogWriter writer;
  while (kind == 'R' && !cursor.done()) {
    Draft head{.xid = cursor.get<uint8_t>()};
    head.info = cursor.get<uint8_t>();
    head.manager = static_cast<Manager>(cursor.get<uint8_t>());
    writer.add(head, cursor.sized());
  }
  const std::string_view log = kind == 'R' ? writer.bytes() : cursor.rest();
  wal::Framer framer(small_format(), log_start);
  Replay replay(spill_folder, 11);
  for (size_t at = 0; at < log.size(); at += step) {
    const std::string_view piece = log.substr(at, step);
    const std::vector<char> exact(piece.begin(), piece.end());
    framer.feed({exact.data(), exact.size()});
    while (const wal::Record* record = framer.next()) replay.take(*record);
  }
  return replay.lines;
}

/// Inputs for `decode_wal`, all sound.
inline std::vector<std::string> wal_samples() {
  const std::vector<Step> steps = {{"abc", 3, 20}, {"d", 9, 4}, {"and so it ends"}};
  const size_t size = expanded(steps).size();
  std::vector<std::string> inputs;
  std::vector<Datum> values;
  for (const Sample& sample : sample_values()) {
    const std::shared_ptr<const wal::Storage> storage = storage_of(sample.type);
    const size_t type = values.size();
    inputs.push_back(packed('V', u8(type)) + values.emplace_back(datum(*storage, sample.stored)).bytes);
    if (storage->element) continue;
    inputs.push_back(packed('V', u8(128 + type)) +
                     long_varlena(stored_array({{2}}, {datum(*storage, sample.stored, true), {}})));
    if (sample.type != "text") continue;
    for (const std::string& stored : {pglz(steps), lz4(steps)})
      inputs.push_back(packed('V', u8(type)) + long_varlena(stored, true));
  }
  inputs.push_back('T' + stored_row(values));
  inputs.push_back('T' + stored_row({values[0], {}, values[2]}));

  const auto pointing = [&](size_t stored_size) {
    return stored_row({{packed(1), 4}, {toast_pointer(9, size, stored_size)}});
  };
  const auto chunk = [](int32_t sequence, const std::string& bytes) {
    return heap_insert(30, chunk_row(9, sequence, bytes), items_toast);
  };
  Draft imaged = heap_update(30, item_row(1, "a"), pointing(size));
  imaged.blocks = {{items, pointing(size), "image", 5}, {items, "", "image", 1}};
  const std::vector<std::vector<Draft>> histories = {
      {heap_insert(30, stored_row(values), all_types), commit(30)},
      {imaged, heap_delete(30, item_row(1)), multi_insert(30, {item_row(2, "b"), item_row(3)}), commit(30)},
      {chunk(0, expanded(steps).substr(0, 9)), chunk(1, expanded(steps).substr(9)),
       heap_insert(30, pointing(size)), chunk(0, pglz(steps)), heap_insert(30, pointing(pglz(steps).size())),
       commit(30)},
      {under(30, speculative_insert(31, item_row(1))), speculation_end(31, true),
       under(30, speculative_insert(32, item_row(2))), speculation_end(32, false), rollback(32),
       commit(30, {31})},
      {logical_message(30, "adit", "{}"),
       {.info = 0x40},
       running_transactions({30}, 31),
       ending({true, 0, 0, 30, own_database, 1, 1, 2, {}, {{-2, own_database, 7}}}, {1, 1, "name"})}};
  for (const std::vector<Draft>& history : histories) {
    LogWriter writer;
    std::string records = "R";
    const auto add = [&](const Draft& draft) {
      writer.add(draft);
      put_sized(records += packed(u8(draft.xid), draft.info, draft.manager), draft.body());
    };
    writer.add_torn(1);
    // The descriptors hold once the last of their authors has committed.
    add(commit(11));
    std::ranges::for_each(history, add);
    inputs.push_back(records);
    inputs.push_back('L' + writer.bytes());
  }
  return inputs;
}

}  // namespace adit::test::physical
