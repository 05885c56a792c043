#include "mine/postgresql/wal/varlena.hpp"

#include <lz4.h>

namespace adit::wal {
namespace {

/// A size has 30 bits, and the method of compression the two above.
constexpr uint32_t size_bits = 0x3fffffff;
constexpr size_t pointer_size = 18;
constexpr char pointer_to_disk = 18;

/// Each bit of a control byte, lowest first, tells a literal byte from a reference to earlier output.
void expand_pglz(Cursor cursor, std::string& out) {
  size_t filled = 0;
  for (unsigned control = 1; !cursor.done(); control >>= 1) {
    if (control == 1) control = 0x100U | cursor.get<uint8_t>();
    if (cursor.done() || filled == out.size()) break;
    const auto first = cursor.get<uint8_t>();
    if ((control & 1) == 0) {
      out[filled++] = static_cast<char>(first);
      continue;
    }
    const size_t distance = (first & 0xf0U) << 4 | cursor.get<uint8_t>();
    size_t length = (first & 0x0fU) + 3;
    if (length == 18) length += cursor.get<uint8_t>();
    if (distance == 0 || distance > filled || length > out.size() - filled)
      throw_malformed("a compressed value points outside itself");
    char* to = out.data() + filled;
    for (size_t index = 0; index < length; ++index) to[index] = *(to + index - distance);
    filled += length;
  }
  if (filled != out.size() || !cursor.done()) throw_malformed("a compressed value has the wrong size");
}

std::string_view expand(std::string_view packed, std::string& room) {
  // Neither method gains more than this, so a damaged size cannot claim much memory.
  constexpr size_t most_gain = 256;
  Cursor cursor(packed);
  const auto word = native<uint32_t>(cursor);
  const uint32_t method = word >> 30;
  if (method > 1 || (word & size_bits) > packed.size() * most_gain)
    throw_malformed("a value is compressed in a way that Adit does not know");
  room.resize(word & size_bits);
  if (method == 0) {
    expand_pglz(cursor, room);
  } else if (LZ4_decompress_safe(cursor.rest().data(), room.data(), static_cast<int>(cursor.rest().size()),
                                 static_cast<int>(room.size())) != std::ssize(room)) {
    throw_malformed("a compressed value has the wrong size");
  }
  return room;
}

}  // namespace

std::string_view take_varlena(std::string_view bytes, size_t& offset, size_t alignment) {
  if (native_at<uint8_t>(bytes, offset) == 0) offset = aligned(offset, alignment);
  const auto first = native_at<uint8_t>(bytes, offset);
  const bool is_long = (first & 1) == 0;
  const size_t size = is_long      ? native_at<uint32_t>(bytes, offset) >> 2
                      : first == 1 ? pointer_size
                                   : first >> 1;
  if (size > bytes.size() - offset || (is_long && size < 4))
    throw_malformed("a value is longer than its row");
  offset += size;
  return {bytes.data() + offset - size, size};
}

std::string_view plain_content(std::string_view varlena) {
  if (varlena[0] == 1 || (varlena[0] & 3) == 2) throw_malformed("a value within another is compressed");
  return varlena.substr((varlena[0] & 1) != 0 ? 1 : 4);
}

void Toast::add(Oid value, int32_t sequence, std::string_view chunk) {
  Chunks& chunks = values_[value];
  if (sequence == 0) chunks = {};
  if (sequence != chunks.count++) throw_malformed("the chunks of a large value are out of order");
  chunks.bytes += chunk;
}

void Toast::clear() {
  if (!values_.empty()) values_.clear();
}

std::optional<std::string_view> Toast::content(std::string_view varlena, std::string& room) const {
  if (varlena[0] != 1)
    return (varlena[0] & 3) == 2 ? expand(varlena.substr(4), room) : plain_content(varlena);
  if (varlena[1] != pointer_to_disk) throw_malformed("a row points into the server's memory");
  const auto found = values_.find(native_at<Oid>(varlena, 10));
  if (found == values_.end()) return std::nullopt;
  const std::string_view stored = found->second.bytes;
  if (stored.size() != (native_at<uint32_t>(varlena, 6) & size_bits))
    throw_malformed("the chunks of a large value do not add up");
  // The whole size counts a header.
  return stored.size() + 4 < native_at<uint32_t>(varlena, 2) ? expand(stored, room) : stored;
}

}  // namespace adit::wal
