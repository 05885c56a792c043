#include "mine/mysql/table_map.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>

namespace adit::binlog {
namespace {

using MappedColumns = std::vector<MappedColumn*>;

/// CHAR, ENUM and SET share one number, and tell each other apart here.
void read_char_metadata(Cursor& metadata, MappedColumn& column) {
  const auto real = metadata.get<uint8_t>();
  // Two more bits of the length are folded into the first byte, inverted.
  const uint32_t length = metadata.get<uint8_t>() | ((real & 0x30U) ^ 0x30U) << 4;
  column.storage = static_cast<Storage>(real | 0x30);
  if (column.storage == Storage::Char) {
    column.length = length;
    column.prefix = length > 255 ? 2 : 1;
    return;
  }
  column.size = length;
  require_sound((column.storage == Storage::Enum || column.storage == Storage::Set) && length - 1 < 8,
                "a table map has a damaged ENUM or SET");
}

void read_storage_metadata(Cursor& metadata, MappedColumn& column) {
  switch (column.storage) {
    case Storage::Tiny:
    case Storage::Year: column.size = 1; return;
    case Storage::Short: column.size = 2; return;
    case Storage::Medium:
    case Storage::Date:
    case Storage::OldTime: column.size = 3; return;
    case Storage::Long:
    case Storage::OldTimestamp: column.size = 4; return;
    case Storage::LongLong:
    case Storage::OldDatetime: column.size = 8; return;
    case Storage::Float:
    case Storage::Double:
      metadata.take(1);
      column.size = column.storage == Storage::Float ? 4 : 8;
      return;
    case Storage::Time:
    case Storage::Timestamp:
    case Storage::Datetime:
      column.scale = metadata.get<uint8_t>();
      require_sound(column.scale <= 6, "a table map has a time with more than six decimal places");
      column.size = (column.scale + 1) / 2 + (column.storage == Storage::Time        ? 3
                                              : column.storage == Storage::Timestamp ? 4
                                                                                     : 5);
      return;
    case Storage::Decimal:
      column.length = metadata.get<uint8_t>();
      column.scale = metadata.get<uint8_t>();
      column.size = decimal_size(column.length, column.scale);
      return;
    case Storage::Bit:
      column.length = metadata.get<uint8_t>();
      column.length += 8 * metadata.get<uint8_t>();
      column.size = (column.length + 7) / 8;
      return;
    case Storage::Varchar:
    case Storage::CompressedVarchar:
      column.length = little<2>(metadata);
      column.prefix = column.length > 255 ? 2 : 1;
      // One byte is for the header of the compressed value.
      if (column.storage == Storage::CompressedVarchar && column.length > 0) --column.length;
      return;
    case Storage::Blob:
    case Storage::CompressedBlob:
    case Storage::Json:
    case Storage::Vector:
    case Storage::Geometry:
      column.prefix = metadata.get<uint8_t>();
      return require_sound(column.prefix >= 1 && column.prefix <= 4, "a table map has a damaged BLOB");
    case Storage::Char: return read_char_metadata(metadata, column);
    default:
      throw_malformed(fmt::format("a table map has a column of type {}, which Adit does not know",
                                  static_cast<int>(column.storage)));
  }
}

MappedColumn& nth_column(const MappedColumns& columns, uint64_t index) {
  require_sound(index < columns.size(), "a table map describes a column that it lacks");
  return *columns[index];
}

/// One collation for all, and then the exceptions.
void read_usual_collation(Cursor& field, const MappedColumns& columns) {
  const auto usual = static_cast<uint32_t>(packed(field));
  for (MappedColumn* column : columns) column->collation = usual;
  while (!field.done()) {
    MappedColumn& column = nth_column(columns, packed(field));
    column.collation = static_cast<uint32_t>(packed(field));
  }
}

/// The fields that follow the columns' storage. Each has an entry for the columns of some kinds only.
class OptionalMetadata {
 public:
  OptionalMetadata(std::vector<MappedColumn>& columns, bool mariadb) : mariadb_(mariadb) {
    for (MappedColumn& column : columns) all_.push_back(&column);
  }

  void read(uint8_t tag, Cursor field) const {
    switch (tag) {
      case 1: return read_signs(field);
      case 2: return read_usual_collation(field, texts());
      case 3: return read_each(field, texts(), &MappedColumn::collation);
      case 4:
        for (MappedColumn* column : all_) column->name = field.take(packed(field));
        return;
      case 5: return read_labels(field, Storage::Set);
      case 6: return read_labels(field, Storage::Enum);
      case 7: return read_each(field, of({Storage::Geometry}), &MappedColumn::length);
      case 8:
      case 9:
        while (!field.done()) {
          nth_column(all_, packed(field)).key = true;
          if (tag == 9) packed(field);  // The size of the part of it that is indexed.
        }
        return;
      case 10: return read_usual_collation(field, of({Storage::Enum, Storage::Set}));
      case 11: return read_each(field, of({Storage::Enum, Storage::Set}), &MappedColumn::collation);
      case 13: return read_each(field, of({Storage::Vector}), &MappedColumn::length);
      default: return;
    }
  }

 private:
  MappedColumns of(std::initializer_list<Storage> storages) const {
    MappedColumns some = all_;
    std::erase_if(some,
                  [&](MappedColumn* column) { return std::ranges::count(storages, column->storage) == 0; });
    return some;
  }

  MappedColumns texts() const {
    return of({Storage::Char, Storage::Varchar, Storage::Blob, Storage::CompressedVarchar,
               Storage::CompressedBlob, mariadb_ ? Storage::Geometry : Storage::Vector});
  }

  void read_signs(Cursor& field) const {
    const MappedColumns numbers =
        of({Storage::Tiny, Storage::Short, Storage::Medium, Storage::Long, Storage::LongLong, Storage::Year,
            Storage::Float, Storage::Double, Storage::Decimal});
    const std::string_view bits = field.take((numbers.size() + 7) / 8);
    // Unlike the other bitmaps, it begins with the top bit.
    for (size_t index = 0; index < numbers.size(); ++index)
      numbers[index]->is_unsigned = bit_of(bits, index ^ 7);
  }

  static void read_each(Cursor& field, const MappedColumns& columns, uint32_t MappedColumn::*member) {
    for (MappedColumn* column : columns) column->*member = static_cast<uint32_t>(packed(field));
  }

  void read_labels(Cursor& field, Storage storage) const {
    for (MappedColumn* column : of({storage})) {
      for (uint64_t count = packed(field); count > 0; --count)
        column->labels.emplace_back(field.take(packed(field)));
    }
  }

  MappedColumns all_;
  bool mariadb_;
};

}  // namespace

MapHead parse_map_head(std::string_view body) {
  Cursor cursor(body);
  MapHead head;
  head.number = little<6>(cursor);
  cursor.take(2);
  for (std::string_view* name : {&head.schema, &head.table}) {
    *name = cursor.take(packed(cursor));
    cursor.take(1);
  }
  head.columns = cursor.rest();
  return head;
}

std::vector<MappedColumn> parse_map_columns(std::string_view columns, bool mariadb) {
  Cursor cursor(columns);
  const std::string_view storages = cursor.take(packed(cursor));
  require_sound(!storages.empty() && storages.size() <= 4096, "a table map has no columns, or too many");
  Cursor metadata(cursor.take(packed(cursor)));
  std::vector<MappedColumn> mapped;
  for (const char storage : storages)
    read_storage_metadata(metadata, mapped.emplace_back(MappedColumn{static_cast<Storage>(storage)}));
  const std::string_view nullable = cursor.take((mapped.size() + 7) / 8);
  for (size_t index = 0; index < mapped.size(); ++index) mapped[index].nullable = bit_of(nullable, index);
  const OptionalMetadata optional(mapped, mariadb);
  while (!cursor.done()) {
    const auto tag = cursor.get<uint8_t>();
    optional.read(tag, Cursor(cursor.take(packed(cursor))));
  }
  return mapped;
}

uint32_t decimal_size(uint32_t digits, uint32_t scale) {
  require_sound(digits >= 1 && digits <= 81 && scale <= digits, "a decimal has a damaged precision");
  const auto size = [](uint32_t count) { return count / 9 * 4 + (count % 9 + 1) / 2; };
  return size(digits - scale) + size(scale);
}

}  // namespace adit::binlog
