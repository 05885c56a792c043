#include "apply/mirror/held.hpp"

#include "base/appender.hpp"

namespace adit::mirror {
namespace {

Cell next_held_cell(Cursor& cursor) {
  const auto form = static_cast<Form>(cursor.get<uint8_t>());
  return {form, size_of(form) == variable_size ? cursor.sized() : cursor.take(size_of(form))};
}

}  // namespace

bool append_row(std::string& out, std::span<const Cell> source_row, const Shape& shape) {
  if (source_row.empty()) return true;
  constexpr size_t most_before_bytes = 11;
  const auto cell_of = [&](const Shape::Column& column) {
    return column.place == Shape::not_yet ? Cell{Form::NotSent} : source_row[column.place];
  };
  size_t most = 0;
  for (const Shape::Column& column : shape.columns) most += most_before_bytes + cell_of(column).bytes.size();
  Appender appender(out, most);
  bool whole = true;
  for (const Shape::Column& column : shape.columns) {
    const Cell cell = cell_of(column);
    whole = whole && cell.form != Form::NotSent;
    appender.put(static_cast<uint8_t>(cell.form));
    if (size_of(cell.form) == variable_size) appender.varint(cell.bytes.size());
    appender.bytes(cell.bytes);
  }
  return whole;
}

void read_row(Row row, std::span<Cell> cells) {
  Cursor cursor(row);
  for (Cell& cell : cells) cell = row.empty() ? Cell{} : next_held_cell(cursor);
}

void append_cell(std::string& out, Cell cell) {
  put(out, static_cast<uint8_t>(cell.form));
  size_of(cell.form) == variable_size ? put_sized(out, cell.bytes) : void(out += cell.bytes);
}

bool is_whole(Row row, size_t count) {
  for (Cursor cursor(row); count > 0 && !row.empty(); --count) {
    if (next_held_cell(cursor).form == Form::NotSent) return false;
  }
  return true;
}

Row prefix_of(Row row, size_t count) {
  Cursor cursor(row);
  for (; count > 0; --count) next_held_cell(cursor);
  return row.substr(0, row.size() - cursor.rest().size());
}

size_t HeldChanges::add(Held held, const Change& change, const Shape& shape) {
  const size_t start = bytes_.size();
  const bool old_is_whole = append_row(bytes_, change.old_row, shape);
  const size_t middle = bytes_.size();
  const bool new_is_whole = append_row(bytes_, change.new_row, shape);
  held.alone = held.alone || !old_is_whole || !new_is_whole;
  changes_.push_back(held);
  sizes_.emplace_back(middle - start, bytes_.size() - middle);
  return bytes_.size() - start + sizeof(Held);
}

std::span<const Held> HeldChanges::all() {
  Cursor cursor(bytes_);
  for (size_t index = 0; index < changes_.size(); ++index) {
    changes_[index].old_row = cursor.take(sizes_[index].first);
    changes_[index].new_row = cursor.take(sizes_[index].second);
  }
  return changes_;
}

}  // namespace adit::mirror
