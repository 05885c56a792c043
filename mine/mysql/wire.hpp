#pragma once

#include "base/bytes.hpp"

/// The pure decoder of MariaDB's and MySQL's binary log. It touches no connection, and throws on bytes that
/// break the format.
namespace adit::binlog {

/// Up to eight bytes.
inline uint64_t little_endian(std::string_view bytes) {
  uint64_t value = 0;
  for (size_t index = bytes.size(); index > 0; --index)
    value = value << 8 | static_cast<uint8_t>(bytes[index - 1]);
  return value;
}

inline uint64_t big_endian(std::string_view bytes) {
  uint64_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<uint8_t>(byte);
  return value;
}

template <size_t Size, typename T = std::conditional_t<(Size > 4), uint64_t, uint32_t>>
T little(Cursor& cursor) {
  char bytes[8] = {};
  std::memcpy(bytes, cursor.take(Size).data(), Size);
  return static_cast<T>(__builtin_bswap64(load<uint64_t>(bytes)));
}

/// The protocol's integer of one, three, four or nine bytes.
inline uint64_t packed(Cursor& cursor) {
  const auto first = cursor.get<uint8_t>();
  if (first < 252) return first;
  return first == 252 ? little<2>(cursor) : first == 253 ? little<3>(cursor) : little<8>(cursor);
}

inline bool bit_of(std::string_view bitmap, size_t index) {
  return (static_cast<uint8_t>(bitmap[index / 8]) >> index % 8 & 1) != 0;
}

inline void require_sound(bool sound, const char* what) {
  if (!sound) throw_malformed(what);
}

/// A position is a file's number and an offset in it, in decimal: 42'00000001234 is byte 1,234 of file 42.
constexpr int64_t file_span = 100'000'000'000;
/// After the magic number.
constexpr int64_t first_offset = 4;

constexpr int64_t position_of(int64_t file, int64_t offset) {
  return file * file_span + offset;
}

/// A replica can ask only for an offset of 32 bits. For one beyond, it has to read from the start of the
/// file.
constexpr int64_t askable(int64_t position) {
  return position % file_span > UINT32_MAX ? position_of(position / file_span, first_offset) : position;
}

/// The servers' own limit for an event, and so for what one may expand to.
constexpr uint64_t most_event_bytes = uint64_t{1} << 30;

}  // namespace adit::binlog
