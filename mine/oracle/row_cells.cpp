#include "mine/oracle/row_cells.hpp"

#include <fmt/core.h>

namespace adit::oracle {
namespace {

const Stored& stored_at(std::span<const Stored> row, size_t segment) {
  static constexpr Stored absent;
  return segment - 1 < row.size() ? row[segment - 1] : absent;
}

}  // namespace

RowCells::RowCells(const Table& table, size_t width)
    : table_(table.id), width_(width), old_row_(table.columns.size()), new_row_(table.columns.size()) {
  for (size_t place = 0; place < table.columns.size(); ++place) {
    const Column& column = table.columns[place];
    if (column.excluded && !table.screening.needs(column)) continue;
    const Storage storage = Storage::of(column);
    routes_.push_back({place, column.name, storage, {storage.encoding, storage.parameter}});
  }
}

Change RowCells::read(const RowChange& row) {
  if (const size_t width = std::max(row.old_row.size(), row.new_row.size()); width > width_)
    throw_malformed(fmt::format("a row of {} columns, where the dictionary knows {}", width, width_));
  const Statement statement = row.head.statement;
  had_raw_text_ = false;
  unlogged_column_ = nullptr;
  for (Route& route : routes_) {
    const Stored& before = stored_at(row.old_row, route.storage.segment);
    const Stored& after = stored_at(row.new_row, route.storage.segment);
    Cell& old_cell = old_row_[route.place];
    Cell& new_cell = new_row_[route.place];
    if (statement != Statement::Insert) {
      old_cell = cell_of(route, before, statement, route.old_bytes);
      if (route.storage.has_unstored_default && old_cell.form == Form::Null) old_cell = {Form::NotSent};
    }
    if (statement == Statement::Delete) continue;
    const bool stays =
        statement == Statement::Update && before.state == after.state && before.bytes == after.bytes;
    new_cell = stays ? old_cell : cell_of(route, after, statement, route.new_bytes);
  }
  switch (statement) {
    case Statement::Insert: return {.table = table_, .operation = Operation::Insert, .new_row = new_row_};
    case Statement::Delete: return {.table = table_, .operation = Operation::Delete, .old_row = old_row_};
    default:
      return {.table = table_, .operation = Operation::Update, .old_row = old_row_, .new_row = new_row_};
  }
}

Cell RowCells::cell_of(const Route& route, const Stored& stored, Statement statement, std::string& scratch) {
  const Encoding encoding = route.storage.encoding;
  if (encoding == Encoding::Elsewhere) return {Form::NotSent};
  if (stored.state != Stored::State::Known) {
    if (stored.state == Stored::State::Absent && statement != Statement::Update &&
        !route.storage.is_cluster_key)
      return {};
    if (unlogged_column_ == nullptr && encoding != Encoding::Opaque) unlogged_column_ = &route.name;
    return {Form::NotSent};
  }
  if (stored.bytes.empty()) return {};
  try {
    const Cell cell = route.reader.read(stored.bytes, scratch);
    had_raw_text_ = had_raw_text_ || cell.form == Form::RawText;
    return cell;
  } catch (const Error& error) {
    throw_malformed(
        fmt::format("a value of column {} that cannot be staged exactly ({})", route.name, error.cause()));
  }
}

}  // namespace adit::oracle
