#include "console/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "ddlgen/stored_value.hpp"

namespace adit {
namespace {

using Side = etl::RowMatcher::Side;

Difference::Value value_of_cell(const Cell& cell) {
  if (!cell.has_value()) return std::nullopt;
  std::string text;
  append_text(text, cell);
  return text;
}

/// Shorter before longer, which puts whole numbers in order.
bool key_precedes(const Difference& a, const Difference& b) {
  const auto rank = [](const std::pair<std::string, Difference::Value>& part) {
    return std::pair(part.second.value_or("").size(), part.second);
  };
  return std::ranges::lexicographical_compare(a.key, b.key, {}, rank, rank);
}

}  // namespace

Comparison::Comparison(TableName table, std::vector<RowColumn> columns, size_t key_size,
                       const Dialect& dialect, const Path& scratch, Activity& activity)
    : table_(std::move(table)),
      dialect_(dialect),
      activity_(activity),
      key_size_(key_size),
      columns_(std::move(columns)),
      matcher_(scratch, key_size) {}

void Comparison::count(int64_t& rows, const char* side) {
  if (++rows % 4096 == 0)
    activity_.show(fmt::format("{}: read {} rows of the {}", table_.text(), rows, side));
}

std::unique_ptr<Comparison> Comparison::of(etl::Kit& kit, const etl::KeptTable& kept, Scn scn,
                                           const Path& scratch, Activity& activity) {
  Target& target = kit.target();
  const Dialect& dialect = target.dialect();
  const RowShape shape(kept.stage.layout, dialect);
  std::vector<RowColumn> columns = shape.key;
  for (const RowColumn& column : shape.columns) {
    if (std::ranges::count(shape.key, column.index, &RowColumn::index) == 0) columns.push_back(column);
  }
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const RowColumn& column : columns) names.push_back(dialect.sql_name(column.name));
  std::unique_ptr<Comparison> comparison;
  etl::run_phrase(target, "begin_reading");
  if (kit.consumers().require({etl::consumer_of(kept.name), true}).low_scn == scn) {
    comparison = std::make_unique<Comparison>(kept.stage.layout.prepared_as, std::move(columns),
                                              shape.key.size(), dialect, scratch, activity);
    comparison->read_target(target,
                            fmt::format("SELECT {} FROM {}", join(names, ", "), dialect.sql_name(kept.name)));
  }
  target.commit();
  return comparison;
}

void Comparison::read_target(Target& target, const std::string& sql) {
  const auto take = [&](std::span<const Cell> row) {
    matcher_.add(Side::Target, row);
    count(target_rows_, "target");
  };
  target.run(sql, {.row = take});
}

std::vector<size_t> Comparison::places_in(const Table& table) const {
  std::map<std::string, size_t> sampled;
  for (size_t place = 0; place < table.columns.size(); ++place) {
    if (!table.columns[place].excluded) sampled[table.columns[place].name] = place;
  }
  std::vector<size_t> places;
  for (const RowColumn& column : columns_) {
    if (sampled.contains(column.source_name)) places.push_back(sampled.at(column.source_name));
  }
  if (places.size() == sampled.size() &&
      (places.size() == columns_.size() || columns_[0].source_name.empty()))
    return places;
  throw Error(Fault::Busy,
              fmt::format("{} and its table in the target do not have the same columns", table.name.text()),
              "run COMPARE again when its schema is no longer changing");
}

void Comparison::read_source(const Sample& sample, TableId table, Scn scn) {
  const trail::Load load = Sample::load_of(table, scn);
  trail::LoadReader reader(sample.folder(), load);
  std::vector<size_t> places;
  std::vector<Cell> cells;
  std::vector<Cell> row(columns_.size());
  std::vector<std::string> scratch(columns_.size());
  for (trail::Record record = reader.next(); record.tag != trail::Tag::EndOfLoad; record = reader.next()) {
    if (record.tag == trail::Tag::Definition) {
      places = places_in(trail::get_definition(record.body));
      continue;
    }
    const std::span<const Cell> source = trail::get_change(record.body, load.transaction, cells).new_row;
    for (size_t index = 0; index < places.size(); ++index)
      row[index] = as_stored(source[places[index]], columns_[index].type, dialect_, scratch[index]);
    matcher_.add(Side::Source, row);
    count(source_rows_, "source");
  }
}

Difference Comparison::describe(const etl::RowMatcher::Mismatch& mismatch) const {
  const std::vector<Cell>& row = mismatch.source.empty() ? mismatch.target : mismatch.source;
  Difference difference{mismatch.target.empty() ? "missing" : mismatch.source.empty() ? "extra" : "changed"};
  difference.copies = mismatch.copies;
  for (size_t index = 0; index < columns_.size(); ++index) {
    const std::string& name = columns_[index].source_name;
    if (index < key_size_ || key_size_ == 0) {
      difference.key.emplace_back(name, value_of_cell(row[index]));
    } else if (difference.kind == "changed" && row[index] != mismatch.target[index]) {
      difference.columns.push_back({name, value_of_cell(row[index]), value_of_cell(mismatch.target[index])});
    }
  }
  return difference;
}

void Comparison::match(size_t most) {
  const auto take = [&](const etl::RowMatcher::Mismatch& mismatch) {
    differing_ += mismatch.copies;
    if (differences_.size() < most) differences_.push_back(describe(mismatch));
  };
  matcher_.finish(take, [&](int64_t matched) {
    activity_.show(fmt::format("{}: compared {}%", table_.text(),
                               100 * matched / std::max<int64_t>(source_rows_ + target_rows_, 1)));
  });
  std::ranges::sort(differences_, key_precedes);
}

}  // namespace adit
