#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "base/error.hpp"

/// Binary encoding. Fixed-size integers are big-endian; varints are unsigned LEB128.
namespace adit {

template <std::integral T>
constexpr T swap_big_endian(T value) {
  if constexpr (std::endian::native == std::endian::big || sizeof(T) == 1) {
    return value;
  } else if constexpr (sizeof(T) == 2) {
    return static_cast<T>(__builtin_bswap16(static_cast<uint16_t>(value)));
  } else if constexpr (sizeof(T) == 4) {
    return static_cast<T>(__builtin_bswap32(static_cast<uint32_t>(value)));
  } else {
    return static_cast<T>(__builtin_bswap64(static_cast<uint64_t>(value)));
  }
}

template <std::integral T>
T load(const char* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return swap_big_endian(value);
}

template <std::integral T>
void store(char* at, T value) {
  value = swap_big_endian(value);
  std::memcpy(at, &value, sizeof value);
}

template <std::integral T>
void put(std::string& out, T value) {
  char bytes[sizeof value];
  store(bytes, value);
  out.append(bytes, sizeof bytes);
}

inline void put_varint(std::string& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) out.push_back(static_cast<char>(value | 0x80));
  out.push_back(static_cast<char>(value));
}

inline void put_sized(std::string& out, std::string_view bytes) {
  put_varint(out, bytes.size());
  out.append(bytes);
}

/// Reads from bytes that it does not own, and throws rather than pass their end.
class Cursor {
 public:
  Cursor() = default;
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  bool done() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  /// In a large unit the compiler runs out of its allowance for inlining before it comes to this.
  [[gnu::always_inline]] std::string_view take(size_t count) {
    if (count > rest_.size()) throw_malformed("a record ends early");
    const std::string_view taken(rest_.data(), count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <std::integral T>
  [[gnu::always_inline]] T get() {
    return load<T>(take(sizeof(T)).data());
  }

  uint64_t varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = get<uint8_t>();
      value |= static_cast<uint64_t>(byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
    throw_malformed("a number is too long");
  }

  std::string_view sized() { return take(varint()); }

  /// Text up to a NUL, which is passed too.
  std::string_view terminated() {
    const std::string_view text = take(rest_.find('\0'));
    rest_.remove_prefix(1);
    return text;
  }

 private:
  std::string_view rest_;
};

}  // namespace adit
