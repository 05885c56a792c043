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

Comparison::Comparison(const etl::KeptTable& kept, const Path& scratch, Activity& activity)
    : kept_(kept),
      dialect_(*kept.stage.dialect),
      activity_(activity),
      shape_(kept.stage.layout, dialect_),
      columns_(shape_.key),
      matcher_(scratch, shape_.key.size()) {
  for (const RowColumn& column : shape_.columns) {
    if (std::ranges::count(shape_.key, column.index, &RowColumn::index) == 0) columns_.push_back(column);
  }
}

void Comparison::count(int64_t& rows, const char* side) {
  if (++rows % 4096 == 0)
    activity_.show(
        fmt::format("{}: read {} rows of the {}", kept_.stage.layout.prepared_as.text(), rows, side));
}

bool Comparison::read_target(etl::Kit& kit, Scn scn) {
  Target& target = kit.target();
  etl::run_phrase(target, "begin_reading");
  const bool stands = kit.consumers().require({etl::consumer_of(kept_.name), true}).low_scn == scn;
  std::vector<std::string> names;
  names.reserve(columns_.size());
  for (const RowColumn& column : columns_) names.push_back(dialect_.sql_name(column.name));
  const auto take = [&](std::span<const Cell> row) {
    matcher_.add(Side::Target, row);
    count(target_rows_, "target");
  };
  if (stands)
    target.run(fmt::format("SELECT {} FROM {}", join(names, ", "), dialect_.sql_name(kept_.name)),
               {.row = take});
  target.commit();
  return stands;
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
              fmt::format("{} and its stage table do not have the same columns", table.name.text()),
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
    if (index < shape_.key.size() || shape_.key.empty()) {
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
    activity_.show(fmt::format("{}: compared {}%", kept_.stage.layout.prepared_as.text(),
                               100 * matched / std::max<int64_t>(source_rows_ + target_rows_, 1)));
  });
  std::ranges::sort(differences_, key_precedes);
}

}  // namespace adit
