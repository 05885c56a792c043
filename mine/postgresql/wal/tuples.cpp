#include "mine/postgresql/wal/tuples.hpp"

namespace adit::wal {
namespace {

using pgoutput::Field;

/// Otherwise each column would keep room for its largest value.
constexpr size_t kept_room = size_t{32} << 10;

struct TupleParts {
  size_t count = 0;
  std::string_view bitmap;
  std::string_view data;
};

TupleParts parts_of(std::string_view tuple) {
  constexpr size_t stored_header_size = 23;
  Cursor cursor(tuple);
  const size_t count = native<uint16_t>(cursor) & 0x7ffU;
  const bool has_nulls = (native<uint16_t>(cursor) & 1) != 0;
  const size_t data_offset = native<uint8_t>(cursor);
  Cursor before_data(cursor.take(data_offset - stored_header_size));
  return {count, before_data.take(has_nulls ? (count + 7) / 8 : 0), cursor.rest()};
}

}  // namespace

std::span<const Field> TupleReader::read(const Layout& layout, std::string_view tuple, const Toast& toast) {
  const TupleParts parts = parts_of(tuple);
  const size_t width = layout.attributes.size();
  if (parts.count > width) throw_malformed("a row has more columns than its table");
  if (std::exchange(has_large_room_, false)) rooms_.clear();
  if (rooms_.size() < width) {
    rooms_.resize(width);
    fields_.resize(width);
  }
  size_t offset = 0;
  size_t sent = 0;
  for (size_t index = 0; index < width; ++index) {
    const Layout::Attribute& attribute = layout.attributes[index];
    const Storage& storage = *attribute.storage;
    Field& field = fields_[sent];
    sent += attribute.sent ? 1 : 0;
    if (index >= parts.count) {
      field = attribute.missing ? Field{Field::State::Text, *attribute.missing} : Field{};
      continue;
    }
    if (is_null(parts.bitmap, index)) {
      field = {};
      continue;
    }
    // Most values are of these two kinds, and need no call.
    const std::string_view stored = take_value(storage, parts.data, offset);
    if (storage.codec == Storage::Codec::Scalar) {
      field = {Field::State::Binary, decode_scalar(stored, rooms_[index].scalar)};
    } else if (storage.codec == Storage::Codec::Verbatim && storage.size == variable_size &&
               is_short(stored[0])) {
      field = {Field::State::Binary, {stored.data() + 1, stored.size() - 1}};
    } else if (attribute.sent) {
      decode(field, storage, stored, toast, rooms_[index]);
    }
  }
  if (offset != parts.data.size()) throw_malformed("a row is longer than its table's columns");
  return std::span(fields_).first(sent);
}

void TupleReader::decode(Field& field, const Storage& storage, std::string_view stored, const Toast& toast,
                         Room& room) {
  if (storage.size == variable_size && storage.codec != Storage::Codec::Unknown) {
    const std::optional<std::string_view> content = toast.content(stored, room.expanded);
    if (!content) {
      field = {Field::State::Unchanged};
      return;
    }
    stored = {content->data(), content->size()};
  }
  field = {storage.gives_text() ? Field::State::Text : Field::State::Binary,
           decode_value(storage, stored, room.decoded)};
  has_large_room_ = has_large_room_ || room.expanded.size() + room.decoded.size() > kept_room;
}

void add_chunk(Toast& toast, std::string_view tuple) {
  const std::string_view data = parts_of(tuple).data;
  size_t offset = 8;
  toast.add(native_at<Oid>(data, 0), native_at<int32_t>(data, 4),
            plain_content(take_varlena(data, offset, 4)));
}

}  // namespace adit::wal
