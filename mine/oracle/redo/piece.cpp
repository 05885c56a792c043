#include "mine/oracle/redo/piece.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace adit::oracle {
namespace {

constexpr uint8_t cluster_key_flag = 0x80;
constexpr uint8_t head_piece_flag = 0x20;
constexpr uint8_t plain_row_flags = 0x2c;
constexpr size_t least_supplement_size = 20;
constexpr size_t most_undo_parts = 64;

[[noreturn]] void refuse_piece(const std::string& what) {
  throw Error(Fault::UnsupportedTable, what, "");
}

RowOperation operation_in(const Field& header) {
  return static_cast<RowOperation>(header.u8(10) & 0x1f);
}

bool has_all_columns(RowOperation operation) {
  return operation == RowOperation::Insert || operation == RowOperation::Overwrite;
}

uint16_t slot_in(const Field& header) {
  switch (operation_in(header)) {
    case RowOperation::Insert:
    case RowOperation::Overwrite: return header.u16(42);
    case RowOperation::Delete:
    case RowOperation::Lock: return header.u16(16);
    case RowOperation::Update: return header.u16(20);
    case RowOperation::Relink: return header.u16(24);
    default: return 0;
  }
}

/// Throws for an operation that is not understood.
RowOperation undoing(uint8_t code) {
  switch (const auto operation = static_cast<RowOperation>(code)) {
    case RowOperation::Insert: return RowOperation::Delete;
    case RowOperation::Delete: return RowOperation::Insert;
    case RowOperation::InsertMany: return RowOperation::DeleteMany;
    case RowOperation::DeleteMany: return RowOperation::InsertMany;
    case RowOperation::Lock:
    case RowOperation::Update:
    case RowOperation::Overwrite:
    case RowOperation::Relink:
    case RowOperation::Supplement: return operation;
    default: refuse_piece(fmt::format("{} (11.{})", name_of_vector(opcode::row_layer, code), code));
  }
}

bool is_null_in(const Field& header, size_t bitmap, size_t index) {
  return (header.u8(bitmap + index / 8) >> index % 8 & 1) != 0;
}

/// A column as a block stores it: a length, then the bytes.
std::string_view take_packed(Cursor& packed, bool big_endian) {
  const auto size = packed.get<uint8_t>();
  if (size == 0xff) return {};
  return packed.take(size == 0xfe ? Field{packed.take(2), big_endian}.u16(0) : size);
}

/// `flags` say whether the first of a piece's columns, and its last, are cut.
int cut_of(uint8_t flags, size_t index, size_t count) {
  return (index == 0 ? flags & ValueHead::continues : 0) |
         (index + 1 == count ? flags & ValueHead::has_more : 0);
}

}  // namespace

/// The fields of a vector that are yet to be read.
class EntryWriter::Fields {
 public:
  explicit Fields(std::span<const Field> fields) : rest_(fields) {}

  const Field& take() { return take(1).front(); }
  std::span<const Field> take(size_t count) {
    if (count > rest_.size()) throw_malformed("a change vector lacks a field");
    return std::exchange(rest_, rest_.subspan(count)).first(count);
  }
  /// Passes those that are shorter. False if none is left.
  bool skip_below(size_t size) {
    while (!rest_.empty() && rest_.front().size() < size) rest_ = rest_.subspan(1);
    return !rest_.empty();
  }
  std::span<const Field> rest() const { return rest_; }

 private:
  std::span<const Field> rest_;
};

/// The undo or the redo of a pair: a row operation's header, and the fields with its data.
struct EntryWriter::Side {
  /// Takes its fields, and leaves those that follow.
  explicit Side(Fields& fields) : header(fields.take()), operation(operation_in(header)) {
    const std::span<const Field> all = fields.rest();
    if (has_all_columns(operation)) {
      const size_t count = header.u8(18);
      if (count > 1 && !all.empty() && all.front().size() == header.u16(40)) refuse_piece("a compressed row");
      fields.take(count);
    } else if (operation == RowOperation::InsertMany || (operation == RowOperation::Update && is_packed())) {
      fields.take(2);
    } else if (operation == RowOperation::Update && header.u8(23) > 0) {
      fields.take();
      // A NULL may have an empty field, or none.
      for (size_t index = 0; index < header.u8(23); ++index) {
        if (is_null_in(header, 26, index)) continue;
        fields.skip_below(1);
        fields.take();
      }
    }
    data = all.first(all.size() - fields.rest().size());
  }

  bool is_packed() const { return (header.u8(11) & 0x80) != 0; }
  uint8_t flags() const {
    return has_all_columns(operation) || operation == RowOperation::Update ? header.u8(16) : 0;
  }

  const Field& header;
  RowOperation operation;
  std::span<const Field> data;
};

std::string RowId::text() const {
  std::string digits;
  const auto append = [&](uint64_t number, int count) {
    while (count-- > 0)
      digits += "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"[number >> 6 * count & 63];
  };
  append(data_object, 6);
  append(block >> 22, 3);
  append(block & 0x3fffff, 6);
  append(slot, 3);
  return digits;
}

std::string_view EntryWriter::piece(const Record& record, const Format& format, std::span<const Field> undo,
                                    const Vector* redo) {
  const UndoHeader header{undo[1]};
  begin(record, header.object());
  header.field.bytes.copy(head_.undo_mark.data(), head_.undo_mark.size());
  head_.split = header.is_head();
  head_.row.data_object = header.data_object();
  try {
    if (header.layer() == opcode::index_layer) refuse_piece("a change of an index-organised table");
    read_pair(format, undo, redo);
  } catch (const Error& error) {
    const std::string what = error.fault() == Fault::Damaged
                                 ? "a row change of an unknown layout (" + error.cause() + ")"
                                 : error.cause();
    head_.refused = true;
    size_ = sizeof head_;
    what.copy(extend(what.size()), what.size());
  }
  return finish();
}

std::string_view EntryWriter::refusal(const Record& record, uint32_t object, std::string_view what) {
  begin(record, object);
  head_.refused = true;
  what.copy(extend(what.size()), what.size());
  return finish();
}

void EntryWriter::begin(const Record& record, uint32_t object) {
  head_ = {.scn = record.scn, .object = object, .time = record.time, .address = record.address};
  size_ = 0;
  extend(sizeof head_);
}

std::string_view EntryWriter::finish() {
  head_.size = static_cast<uint32_t>(size_ + sizeof head_.size);
  std::memcpy(extend(sizeof head_.size), &head_.size, sizeof head_.size);
  std::memcpy(buffer_.data(), &head_, sizeof head_);
  return {buffer_.data(), size_};
}

void EntryWriter::read_pair(const Format& format, std::span<const Field> undo, const Vector* redo) {
  Fields undo_fields(undo);
  undo_fields.take(3);
  if (redo != nullptr) undoing(redo->code);
  const Side before(undo_fields);
  head_.undo_operation = before.operation;
  head_.undo_block = head_.row.block = before.header.u32(0);
  head_.undo_slot = head_.row.slot = slot_in(before.header);
  if (redo == nullptr || undoing(redo->code) != before.operation)
    refuse_piece("a row change without its other half, as logged without supplemental logging");
  if (redo->is_encrypted()) refuse_piece("an encrypted change");
  Fields redo_fields(redo->fields);
  redo_fields.take();
  const Side after(redo_fields);
  if (after.operation != static_cast<RowOperation>(redo->code)) throw_malformed("its operations disagree");

  if (after.operation == RowOperation::InsertMany) return put_rows(after, format, ValueHead::New);
  if (before.operation == RowOperation::InsertMany) return put_rows(before, format, ValueHead::Old);
  if (((before.flags() | after.flags()) & cluster_key_flag) != 0) return;
  // What is shorter is an absent value, or the SCN of ROWDEPENDENCIES.
  if ((before.header.u8(10) & 0x20) == 0 || !undo_fields.skip_below(least_supplement_size)) {
    if (after.operation == RowOperation::Lock) return;
    refuse_piece("a row change without supplemental logging");
  }
  const Field& supplement = undo_fields.take();
  constexpr uint8_t internal = 8;
  if (supplement.u8(0) == internal) return;
  head_.statement = static_cast<Statement>(supplement.u8(0));
  if (head_.statement != Statement::Update && head_.statement != Statement::Insert &&
      head_.statement != Statement::Delete && after.operation != RowOperation::Lock) {
    refuse_piece(fmt::format("a row change of the unknown kind {}", supplement.u8(0)));
  }
  head_.first = (supplement.u8(1) & 0x08) != 0;
  head_.last = (supplement.u8(1) & 0x04) != 0;
  if (head_.statement == Statement::Insert && (after.flags() & head_piece_flag) != 0) {
    head_.naming = EntryHead::Naming::InsertedHead;
  } else if (supplement.size() >= 28) {
    head_.naming = EntryHead::Naming::Supplement;
    head_.row.block = supplement.u32(20);
    head_.row.slot = supplement.u16(24);
  }
  put_side(before, supplement.u16(6), ValueHead::Old);
  put_side(after, supplement.u16(8), ValueHead::New);
  put_supplement(supplement, undo_fields);
}

void EntryWriter::put_side(const Side& side, uint16_t start, ValueHead::Image image) {
  if (side.data.empty()) return;
  if (start == 0) throw_malformed("it does not say which columns it has");
  if (side.operation == RowOperation::Update) return put_listed(side, start, image);
  const uint8_t flags = side.flags();
  for (size_t index = 0; index < side.data.size(); ++index)
    put(image, static_cast<int>(start + index), side.data[index].bytes,
        cut_of(flags, index, side.data.size()));
}

void EntryWriter::put_listed(const Side& side, uint16_t start, ValueHead::Image image) {
  Fields values(side.data);
  const Field& list = values.take();
  const bool is_packed = side.is_packed();
  Cursor packed(is_packed ? values.take().bytes : "");
  const size_t count = side.header.u8(23);
  for (size_t index = 0; index < count; ++index) {
    const int number = is_packed ? list.u16(0) + static_cast<int>(index) : list.u16(2 * index);
    std::string_view bytes;
    if (is_packed) {
      bytes = take_packed(packed, list.big_endian);
    } else if (!is_null_in(side.header, 26, index)) {
      values.skip_below(1);
      bytes = values.take().bytes;
    }
    put(image, start + number - list.u16(0), bytes, cut_of(side.flags(), number, side.header.u8(22)));
  }
}

void EntryWriter::put_rows(const Side& side, const Format& format, ValueHead::Image image) {
  head_.statement = image == ValueHead::New ? Statement::Insert : Statement::Delete;
  head_.first = head_.last = true;
  const bool has_dependencies = (side.header.u8(10) & 0x40) != 0;
  Cursor rows(side.data[1].bytes);
  const size_t count = side.header.u8(18);
  if (count == 0) throw_malformed("an array operation has no rows");
  for (size_t index = 0; index < count; ++index) {
    Cursor row(rows.take(side.data[0].u16(2 * index)));
    const Field header{row.take(3)};
    if (header.u8(0) != plain_row_flags) refuse_piece("an array operation on compressed or clustered rows");
    if (has_dependencies) row.take(format.compatibility >= 0x0c200000 ? 8 : 6);
    for (int column = 1; column <= header.u8(2); ++column)
      put(image, column, take_packed(row, format.big_endian));
    const ValueHead end{side.header.u16(20 + 2 * index), 0, ValueHead::RowEnd};
    std::memcpy(extend(sizeof end), &end, sizeof end);
  }
}

void EntryWriter::put_supplement(const Field& header, Fields& rest) {
  const size_t count = header.u16(2);
  if (count == 0) return;
  const Field& columns = rest.take();
  const Field& sizes = rest.take();
  const uint8_t flags = header.u8(1);
  for (size_t index = 0; index < count; ++index) {
    const std::string_view bytes = rest.take().bytes;
    const size_t size = sizes.u16(2 * index);
    if (bytes.size() != (size == 0xffff ? 0 : size)) throw_malformed("a supplemental value has two lengths");
    put(ValueHead::Supplemental, columns.u16(2 * index), bytes, cut_of(flags, index, count));
  }
}

void EntryWriter::put(ValueHead::Image image, int column, std::string_view bytes, int cut) {
  // Oracle's limit is 4,096 columns.
  if (column < 1 || column > 8192 || bytes.size() > 0xffff) throw_malformed("a column is out of range");
  const ValueHead head{static_cast<uint16_t>(column), static_cast<uint16_t>(bytes.size()), image,
                       static_cast<uint8_t>(cut)};
  char* at = extend(sizeof head + bytes.size());
  std::memcpy(at, &head, sizeof head);
  bytes.copy(at + sizeof head, bytes.size());
}

char* EntryWriter::extend(size_t size) {
  if (size_ + size > buffer_.size()) buffer_.resize(2 * (size_ + size));
  return buffer_.data() + std::exchange(size_, size_ + size);
}

bool cancels(const UndoHeader& applied, const Vector* row, const EntryHead& entry) {
  const bool same_mark = applied.field.bytes.starts_with({entry.undo_mark.data(), entry.undo_mark.size()});
  if (!same_mark && !(entry.split && entry.object == applied.object())) return false;
  if (row == nullptr) return entry.undo_operation == RowOperation::Supplement;
  if (entry.refused) return true;
  const Field& header = row->field(2);
  return operation_in(header) == entry.undo_operation && header.u32(0) == entry.undo_block &&
         slot_in(header) == entry.undo_slot;
}

void SplitUndo::add(const Vector& undo) {
  if (parts_.size() == most_undo_parts) throw_malformed("an undo record has too many parts");
  Part& part = parts_.emplace_back(Part{.cut = UndoHeader{undo.field(2)}.is_cut()});
  for (const Field& field : undo.fields) part.fields.emplace_back(field.bytes);
}

std::vector<Field> SplitUndo::join(bool big_endian) {
  joined_ = std::move(parts_.back().fields);
  for (size_t index = parts_.size() - 1; index-- > 0;) {
    std::vector<std::string>& fields = parts_[index].fields;
    for (size_t number = 2; number < fields.size(); ++number) {
      if (number > 2 || !parts_[index + 1].cut) joined_.emplace_back();
      joined_.back() += fields[number];
    }
  }
  parts_.clear();
  std::vector<Field> fields;
  fields.reserve(joined_.size());
  for (const std::string& bytes : joined_) fields.push_back({bytes, big_endian});
  return fields;
}

}  // namespace adit::oracle
