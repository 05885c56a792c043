#include "apply/mirror/row_writer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "ddlgen/stored_value.hpp"

namespace adit::mirror {

using Side = Sql::Side;

RowWriter::RowWriter(Workbench& bench, const Shape& shape, const Sql& sql)
    : bench_(bench),
      shape_(shape),
      sql_(sql),
      old_(shape.columns.size()),
      new_(old_.size()),
      old_sent_(old_.size()),
      new_sent_(old_.size()) {}

void RowWriter::take(const Held& change) {
  change_ = change;
  is_duplicate_ = false;
  read_row(change.old_row, old_);
  read_row(change.new_row, new_);
  filled_.clear();
  for (size_t index = 0; index < old_.size(); ++index) {
    const Shape::Column& column = shape_.columns[index];
    old_sent_[index] = old_[index].form != Form::NotSent;
    new_sent_[index] = new_[index].form != Form::NotSent;
    append_cell(filled_, new_sent_[index] ? new_[index] : Cell{column.default_form, column.default_bytes});
  }
  step_ = bench_.open(sql_, 1);
}

RowWriter::Found RowWriter::probe(const std::string& match, const std::string& test) {
  Found found;
  const auto take_row = [&](std::span<const Cell> row) {
    const bool equal = number_in(row[0]) == 1;
    found.equal += equal ? 1 : 0;
    if (++found.rows > 1 && !equal) return;
    found.row.clear();
    for (const Cell& cell : row.subspan(1)) append_cell(found.row, cell);
  };
  bench_.target().run(sql_.probe(step_, match, test), {.row = take_row});
  return found;
}

std::optional<Mismatch> RowWriter::check_old_row() {
  const std::string equal = sql_.equals(Side::Old, old_sent_);
  if (shape_.key_size == 0) {
    if (std::ranges::count(old_sent_, true) == 0)
      return Mismatch{"ERROR", "the source's log lacks the old row"};
    if (probe(equal, "1 = 1").rows > 0) return std::nullopt;
    return Mismatch{"MISSING", "the mirror has no such row"};
  }
  const Found found = probe(sql_.has_key(Side::Old), equal);
  if (found.rows == 0) return Mismatch{"MISSING", "the mirror has no row with that key"};
  if (found.rows > 1)
    return Mismatch{"TOO_MANY", fmt::format("the mirror has {} rows with that key", found.rows), found.row};
  if (found.equal == 1) return std::nullopt;
  std::vector<Cell> cells(old_.size());
  read_row(found.row, cells);
  std::vector<std::string> names;
  std::string scratch;
  for (size_t index = 0; index < cells.size(); ++index) {
    const Shape::Column& column = shape_.columns[index];
    if (old_sent_[index] && !column.generated &&
        as_stored(old_[index], column.type, bench_.target().dialect(), scratch) != cells[index])
      names.push_back(column.name);
  }
  return Mismatch{"CHANGED",
                  fmt::format("the mirror's row is not the source's old one{}{}",
                              names.empty() ? "" : ": it differs in ", join(names, ", ")),
                  found.row};
}

/// A key may change in a way that the target's collation does not see.
std::string RowWriter::other_with_new_key() const {
  const std::string has_key = sql_.has_key(Side::New);
  return change_.old_row.empty() ? has_key : fmt::format("{} AND NOT ({})", has_key, sql_.has_key(Side::Old));
}

std::optional<Mismatch> RowWriter::check_new_key(bool& is_there) {
  const size_t size = shape_.key_size;
  if (size == 0 ||
      (!change_.old_row.empty() && change_.new_row.starts_with(prefix_of(change_.old_row, size))))
    return std::nullopt;
  const Found found = probe(other_with_new_key(), sql_.equals(Side::New, new_sent_));
  is_there = change_.operation == Operation::Load && found.equal > 0;
  if (found.rows == 0 || is_there) return std::nullopt;
  is_duplicate_ = true;
  return Mismatch{"DUPLICATE", "the mirror already has a row with that key", found.row};
}

std::optional<Mismatch> RowWriter::write(const Held& change) {
  take(change);
  std::optional<Mismatch> mismatch;
  const std::optional<std::string> refusal = bench_.attempt([&] {
    bench_.put(step_, 1, change.old_row, filled_);
    bench_.send();
    bool is_there = false;
    if (!change.old_row.empty()) mismatch = check_old_row();
    if (!mismatch && !change.new_row.empty()) mismatch = check_new_key(is_there);
    if (mismatch || is_there) return true;
    if (change.old_row.empty()) {
      insert();
    } else {
      const bool keyed = shape_.key_size > 0;
      replace(keyed ? sql_.has_key(Side::Old) : sql_.equals(Side::Old, old_sent_), !keyed, false);
    }
    return true;
  });
  return refusal ? Mismatch{"ERROR", *refusal} : mismatch;
}

void RowWriter::insert() {
  ColumnSet columns = new_sent_;
  for (size_t index = 0; index < columns.size(); ++index)
    columns[index] = columns[index] || shape_.columns[index].default_form != Form::Null;
  bench_.target().run(sql_.insert(step_, columns));
}

void RowWriter::replace(const std::string& match, bool only_one, bool every_column) {
  Target& target = bench_.target();
  bool rewrites = change_.new_row.empty() || (only_one && !bench_.phrases().has("update_one"));
  ColumnSet changed(new_.size());
  for (size_t index = 0; index < new_.size(); ++index) {
    const Shape::Column& column = shape_.columns[index];
    const bool may_differ = index < shape_.key_size ? !is_duplicate_ && old_[index] != new_[index]
                                                    : every_column || old_[index] != new_[index];
    changed[index] = new_sent_[index] && !column.generated && (may_differ || (every_column && !column.fixed));
    rewrites = rewrites || (changed[index] && column.fixed);
  }
  if (rewrites) {
    target.run(sql_.remove(only_one ? "delete_one" : "delete", step_, match));
    if (!change_.new_row.empty()) insert();
  } else if (const std::string update =
                 sql_.update(only_one ? "update_one" : "update", step_, match, changed);
             !update.empty()) {
    target.run(update);
  }
}

int64_t RowWriter::order(size_t column) {
  return select_number(bench_.target(),
                       sql_.order(step_, is_duplicate_ ? other_with_new_key() : sql_.has_key(Side::Old),
                                  change_.new_row.empty() ? Side::Old : Side::New, column));
}

std::optional<std::string> RowWriter::overwrite(const Mismatch& mismatch) {
  return bench_.attempt([&] {
    if (mismatch.kind == "MISSING") {
      if (!change_.new_row.empty()) insert();
    } else if (is_duplicate_ && change_.old_row.empty()) {
      replace(sql_.has_key(Side::New), false, true);
    } else {
      if (std::exchange(is_duplicate_, false))
        bench_.target().run(sql_.remove("delete", step_, other_with_new_key()));
      replace(sql_.has_key(Side::Old), false, true);
    }
    return true;
  });
}

void RowWriter::fill(size_t column) {
  std::string row;
  for (const Shape::Column& each : shape_.columns) append_cell(row, {each.default_form, each.default_bytes});
  const int64_t step = bench_.open(sql_, 1);
  bench_.put(step, 1, {}, row);
  bench_.send();
  ColumnSet columns(old_.size());
  columns[column] = true;
  bench_.target().run(sql_.update("update", step, sql_.is_null(column), columns));
}

}  // namespace adit::mirror
