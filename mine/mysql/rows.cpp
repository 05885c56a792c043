#include "mine/mysql/rows.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/text.hpp"
#include "mine/mysql/binary_json.hpp"
#include "mine/mysql/events.hpp"

namespace adit::binlog {
namespace {

/// What one unit of a fraction of so many bytes is, in microseconds.
constexpr int64_t fraction_units[] = {0, 10'000, 100, 1};

int64_t fraction_of(std::string_view bytes) {
  return static_cast<int64_t>(big_endian(bytes)) * fraction_units[bytes.size()];
}

int64_t sign_extended(uint64_t value, size_t bytes) {
  const size_t spare = 64 - 8 * bytes;
  return static_cast<int64_t>(value << spare) >> spare;
}

/// The whole of it, fraction and all, is one number with an offset.
int64_t stored_time(std::string_view bytes) {
  const size_t fraction_size = bytes.size() - 3;
  const int64_t value = static_cast<int64_t>(big_endian(bytes)) - (int64_t{0x800000} << 8 * fraction_size);
  const int64_t size = std::abs(value);
  const int64_t time = seconds_of(size >> 8 * fraction_size) * 1'000'000 +
                       (size & ((1 << 8 * fraction_size) - 1)) * fraction_units[fraction_size];
  return value < 0 ? -time : time;
}

/// Microseconds, from the decimal digits hhmmss.
int64_t old_time(int64_t digits) {
  return (digits / 10'000 * 3600 + digits / 100 % 100 * 60 + digits % 100) * 1'000'000;
}

Cell timestamp_cell(uint64_t seconds, int64_t fraction, CellRoom& room) {
  if (seconds == 0 && fraction == 0) return moment_cell({}, Form::TimestampTz, room);
  return room.set(Form::TimestampTz, unix_epoch + static_cast<int64_t>(seconds) * 1'000'000 + fraction);
}

}  // namespace

RowDecoder::RowDecoder(const std::vector<MappedColumn>& mapped, const Table& table,
                       const CharsetFinder& charsets)
    : width_(table.columns.size()) {
  std::unordered_map<std::string_view, uint32_t> places;
  for (const Column& column : table.columns)
    places.emplace(column.name, static_cast<uint32_t>(places.size()));
  for (const MappedColumn& column : mapped) {
    Slot& slot = slots_.emplace_back(
        Slot{column.storage, column.prefix, column.scale, column.is_unsigned, column.size, column.length});
    const auto found = places.find(column.name);
    if (found == places.end() || !table.screening.needs(table.columns[found->second])) continue;
    const Kind kind = table.columns[found->second].type.kind;
    slot.needed = true;
    slot.place = found->second;
    slot.widened = kind == Kind::Any;
    slot.form = form_of(kind);
    if (column.collation != binary_collation) slot.charset = &charsets(column.collation);
    std::string scratch;
    for (const std::string& label : column.labels)
      slot.labels.emplace_back(slot.charset != nullptr ? slot.charset->text(label, scratch).bytes : label);
  }
}

bool RowDecoder::decode(Cursor& images, RowImage& row) const {
  row.cells.resize(width_);
  if (row.rooms.size() < width_) row.rooms.resize(width_);
  std::fill(row.cells.begin(), row.cells.end(), Cell{});
  const std::string_view nulls = images.take((slots_.size() + 7) / 8);
  bool fits = true;
  for (size_t index = 0; index < slots_.size(); ++index) {
    if (bit_of(nulls, index)) continue;
    const Slot& slot = slots_[index];
    const std::string_view bytes =
        images.take(slot.prefix == 0 ? slot.size : little_endian(images.take(slot.prefix)));
    if (!slot.needed) continue;
    CellRoom& room = row.rooms[slot.place];
    const Cell cell = cell_of(slot, bytes, room);
    row.cells[slot.place] = slot.widened ? widened_cell(cell, room) : cell;
    fits = fits && (cell.form == slot.form || slot.widened);
  }
  return fits;
}

Cell RowDecoder::cell_of(const Slot& slot, std::string_view bytes, CellRoom& room) {
  switch (slot.storage) {
    case Storage::Tiny:
    case Storage::Short:
    case Storage::Medium:
    case Storage::Long:
    case Storage::LongLong: {
      const uint64_t bits = little_endian(bytes);
      const int64_t value = slot.is_unsigned ? static_cast<int64_t>(bits) : sign_extended(bits, bytes.size());
      if (slot.form == Form::Int32) return room.set(Form::Int32, static_cast<int32_t>(value));
      if (slot.form == Form::Int64) return room.set(Form::Int64, value);
      return slot.form == Form::Int16 ? room.set(Form::Int16, static_cast<int16_t>(value))
                                      : room.decimal(bits);
    }
    case Storage::Year:
      return room.set(Form::Int16, static_cast<int16_t>(bytes[0] == 0 ? 0 : 1900 + little_endian(bytes)));
    case Storage::Float: return room.set(Form::Float32, static_cast<uint32_t>(little_endian(bytes)));
    case Storage::Double: return room.set(Form::Float64, little_endian(bytes));
    case Storage::Decimal: return decimal_cell(bytes, slot.length, slot.scale, room);
    case Storage::Date: {
      const auto fields = static_cast<uint32_t>(little_endian(bytes));
      return moment_cell({fields >> 9, fields >> 5 & 15, fields & 31}, Form::Date, room);
    }
    case Storage::Time: return time_cell(stored_time(bytes), room);
    case Storage::Datetime:
      return moment_cell(moment_of(big_endian(bytes.substr(0, 5)), fraction_of(bytes.substr(5))),
                         Form::Timestamp, room);
    case Storage::Timestamp:
      return timestamp_cell(big_endian(bytes.substr(0, 4)), fraction_of(bytes.substr(4)), room);
    case Storage::OldTime: return time_cell(old_time(sign_extended(little_endian(bytes), 3)), room);
    case Storage::OldTimestamp: return timestamp_cell(little_endian(bytes), 0, room);
    case Storage::OldDatetime: {
      const uint64_t digits = little_endian(bytes);
      const auto date = static_cast<uint32_t>(digits / 1'000'000);
      return moment_cell(
          {date / 10'000, date / 100 % 100, date % 100, old_time(static_cast<int64_t>(digits % 1'000'000))},
          Form::Timestamp, room);
    }
    case Storage::Enum:
    case Storage::Set: return label_cell(slot, little_endian(bytes), room);
    case Storage::Json:
      room.text.clear();
      append_binary_json(room.text, bytes);
      return {is_clean_text(room.text) ? Form::Text : Form::RawText, room.text};
    case Storage::CompressedBlob:
    case Storage::CompressedVarchar: {
      if (bytes.empty() || bytes[0] == 0) return string_cell(slot, bytes.substr(bytes.empty() ? 0 : 1), room);
      inflate_sized(bytes, room.expanded);
      return string_cell(slot, room.expanded, room);
    }
    default: return string_cell(slot, bytes, room);
  }
}

Cell RowDecoder::string_cell(const Slot& slot, std::string_view bytes, CellRoom& room) {
  if (slot.charset != nullptr) return slot.charset->text(bytes, room.text);
  if (slot.storage != Storage::Char) return {Form::Bytes, bytes};
  // The log leaves out the zeros at the end of a BINARY. MariaDB logs a UUID or an address as one.
  require_sound(bytes.size() <= slot.length, "a value is longer than its column");
  room.expanded.assign(bytes).resize(slot.length);
  if (slot.form == Form::Text && (slot.length == 4 || slot.length == 16))
    return address_cell(room.expanded, room);
  return {slot.form == Form::Uuid && slot.length == 16 ? Form::Uuid : Form::Bytes, room.expanded};
}

Cell RowDecoder::label_cell(const Slot& slot, uint64_t value, CellRoom& room) {
  std::string_view text;
  if (slot.storage == Storage::Enum) {
    require_sound(value <= slot.labels.size(), "an ENUM has a value without a label");
    if (value > 0) text = slot.labels[value - 1];
  } else {
    require_sound(std::bit_width(value) <= slot.labels.size(), "a SET has a value without a label");
    room.text.clear();
    for (; value != 0; value &= value - 1) {
      if (!room.text.empty()) room.text += ',';
      room.text += slot.labels[std::countr_zero(value)];
    }
    text = room.text;
  }
  return {is_clean_text(text) ? Form::Text : Form::RawText, text};
}

}  // namespace adit::binlog
