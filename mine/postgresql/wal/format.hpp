#pragma once

#include <optional>
#include <utility>

#include "base/bytes.hpp"

/// Reads PostgreSQL's physical log; docs/wal.md tells how. Only descriptors.cpp, feed.cpp, keeper.cpp and
/// engine.cpp touch a connection. The rest is a pure decoder, which throws on bytes that break the format.
namespace adit::wal {

using Oid = uint32_t;
using Xid = uint32_t;

/// Transaction ids wrap around.
constexpr bool precedes(Xid a, Xid b) {
  return static_cast<int32_t>(a - b) < 0;
}

/// The log has the server's byte order. One that differs from this machine's fails the first checksum.
template <std::integral T>
[[gnu::always_inline]] inline T native(Cursor& cursor) {
  T value;
  std::memcpy(&value, cursor.take(sizeof value).data(), sizeof value);
  return value;
}

template <std::integral T>
[[gnu::always_inline]] inline T native_at(std::string_view bytes, size_t offset) {
  Cursor cursor(bytes);
  cursor.take(offset);
  return native<T>(cursor);
}

constexpr size_t aligned(size_t offset, size_t alignment) {
  return (offset + alignment - 1) & ~(alignment - 1);
}

/// What differs between the major versions that the decoder has been tested with.
struct Format {
  uint16_t page_magic = 0;
  /// Of a dropped statistics entry in a commit record.
  size_t statistics_size = 0;
  bool has_infinite_intervals = false;
  /// The numbers of catalogue caches, by which a commit tells what it has changed.
  struct Caches {
    int8_t enums, schemas, publications, members, origins;
  } caches{};

  int64_t page_size = 8192;
  int64_t segment_size = int64_t{16} << 20;
};

/// `version` is as in server_version_num.
inline std::optional<Format> format_of(int version) {
  if (version / 10'000 == 15) return Format{0xD110, 12, false, {23, 36, 49, 51, 56}};
  if (version / 10'000 == 18) return Format{0xD118, 16, true, {23, 38, 51, 53, 58}};
  return std::nullopt;
}

/// Says that the logical engine has to read the log, and why.
class Obstacle : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace adit::wal
