#include "mine/sqlite/row.hpp"

#include "base/text.hpp"
#include "change/sqlite_cell.hpp"
#include "mine/sqlite/triggers.hpp"

namespace adit::sqlite {
namespace {

bool is_number(Form form) {
  return form == Form::Int64 || form == Form::Float64;
}

bool holds(Kind kind, const Cell& cell) {
  return !cell.has_value() || kind == Kind::Any || cell.form == form_of(kind) ||
         (kind == Kind::Decimal && is_number(cell.form));
}

}  // namespace

void RowImage::read(const Statement& statement, std::span<const int> places) {
  cells_.assign(places.size(), {Form::NotSent});
  scalars_.resize(places.size());
  for (size_t index = 0; index < places.size(); ++index) {
    if (places[index] != nowhere) cells_[index] = cell_of(statement, places[index], scalars_[index]);
  }
}

void RowImage::keep() {
  kept_.clear();
  for (const Cell& cell : cells_) kept_ += cell.bytes;
  size_t offset = 0;
  for (Cell& cell : cells_) {
    cell.bytes = std::string_view(kept_).substr(offset, cell.bytes.size());
    offset += cell.bytes.size();
  }
}

bool RowImage::fits(const Table& table) const {
  for (size_t index = 0; index < cells_.size(); ++index) {
    if (!holds(table.columns[index].type.kind, cells_[index])) return false;
  }
  return true;
}

void RowImage::widen(Table& table) const {
  for (size_t index = 0; index < cells_.size(); ++index) {
    Kind& kind = table.columns[index].type.kind;
    if (!holds(kind, cells_[index]))
      kind = kind == Kind::Int64 && is_number(cells_[index].form) ? Kind::Decimal : Kind::Any;
  }
}

void find_journal_places(const Statement& image, const Table& table, std::vector<int>& places) {
  const int64_t last_column = image.integer(journal_last_column);
  places.clear();
  for (const Column& column : table.columns) {
    const bool wanted = column.id <= last_column && (!column.excluded || table.screening.needs(column));
    places.push_back(wanted ? journal_prefix_columns - 1 + static_cast<int>(column.id) : RowImage::nowhere);
  }
  for (std::string_view ids = image.text(journal_operation).substr(1); !ids.empty();) {
    const std::string_view id = ids.substr(1, ids.find(' ', 1) - 1);
    if (const Column* lacking = table.column(static_cast<uint32_t>(to_integer(id).value_or(0))))
      places[lacking - table.columns.data()] = RowImage::nowhere;
    ids.remove_prefix(id.size() + 1);
  }
}

}  // namespace adit::sqlite
