#pragma once

#include <array>
#include <memory>
#include <string>
#include <unordered_map>

#include "change/value.hpp"
#include "mine/postgresql/wal/varlena.hpp"

/// Turns values from the form in which the server stores them into the one in which it sends them.
namespace adit::wal {

/// How a type is stored. A domain has its base type's.
struct Storage {
  enum class Codec : uint8_t {
    Unknown,
    /// As it is sent.
    Verbatim,
    /// A number in the server's byte order.
    Scalar,
    Numeric,
    Name,
    Enum,
    // These come out as text.
    Jsonb,
    Interval,
    TimeWithZone,
    ObjectId,
    Money,
    Point,
    Lexemes,
    Array,
  };

  Codec codec = Codec::Unknown;
  /// Of what comes out.
  Form form = Form::Text;
  /// In bytes, or `variable_size`.
  int size = variable_size;
  size_t alignment = 4;
  bool has_infinity = false;
  std::unordered_map<Oid, std::string> labels;
  std::shared_ptr<const Storage> element;

  bool gives_text() const { return codec >= Codec::Jsonb; }
};

/// Sets the codec and form of a type that every server has; it stays Unknown for one that Adit does not
/// decode.
void set_builtin_codec(Storage& storage, std::string_view name);

/// A bitmap has a bit for each value, which is set unless that is NULL. An empty one stands for no NULL at
/// all.
inline bool is_null(std::string_view bitmap, size_t index) {
  return !bitmap.empty() && (static_cast<uint8_t>(bitmap[index / 8]) >> index % 8 & 1) == 0;
}

/// Passes the next value of a row or an array, and the padding before it. Returns it with its header, if any.
inline std::string_view take_value(const Storage& storage, std::string_view bytes, size_t& offset) {
  if (storage.size == variable_size) return take_varlena(bytes, offset, storage.alignment);
  offset = aligned(offset, storage.alignment) + storage.size;
  if (offset > bytes.size()) throw_malformed("a value is longer than its row");
  return {bytes.data() + offset - storage.size, static_cast<size_t>(storage.size)};
}

using ScalarRoom = std::array<char, 8>;

/// For Codec::Scalar. The result lies in `room`.
inline std::string_view decode_scalar(std::string_view stored, ScalarRoom& room) {
  const auto turn = [&](auto number) {
    store(room.data(), number);
    return std::string_view(room.data(), sizeof number);
  };
  Cursor cursor(stored);
  return stored.size() == 8   ? turn(native<uint64_t>(cursor))
         : stored.size() == 4 ? turn(native<uint32_t>(cursor))
                              : turn(native<uint16_t>(cursor));
}

/// `stored` is without a header. The result may lie in `room`.
std::string_view decode_value(const Storage& storage, std::string_view stored, std::string& room);

/// Appends a stored numeric as the bytes of Form::Decimal.
void append_stored_numeric(std::string& out, std::string_view stored);

}  // namespace adit::wal
