#include "console/web/feed.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/finding.hpp"
#include "base/text.hpp"
#include "change/calendar.hpp"

namespace adit::web {
namespace {

constexpr size_t longest_shown_value = 1000;
constexpr size_t largest_shown_change = size_t{8} << 20;
constexpr size_t largest_feed = size_t{1} << 20;
/// About what a column adds to the answer beside its name and values.
constexpr size_t column_overhead = 60;

/// Null, a text, `{"cut": its start, "bytes": its whole size}` or `{"missing": true}`. Adds its size to
/// `size`.
Json shown_value(Cell cell, size_t& size) {
  if (cell.form == Form::NotSent) return {{"missing", true}};
  if (!cell.has_value()) return nullptr;
  const size_t whole = cell.bytes.size();
  // One byte more than can be shown, so that the cut is noticed. A decimal cannot be read in part.
  if (cell.form != Form::Decimal) cell.bytes = cell.bytes.substr(0, longest_shown_value + 1);
  std::string text;
  append_text(text, cell);
  size += std::min(text.size(), longest_shown_value);
  if (text.size() <= longest_shown_value) return text;
  return {{"cut", cut_to(text, longest_shown_value)},
          {"bytes", cell.form == Form::Decimal ? text.size() : whole}};
}

Json shown_columns(const Table& table, const Change& change, size_t& size) {
  Json columns = Json::array();
  const size_t width = std::min(std::max(change.old_row.size(), change.new_row.size()), table.columns.size());
  for (size_t index = 0; index < width; ++index) {
    const Column& column = table.columns[index];
    if (column.excluded) continue;
    Json shown = {{"name", column.name}, {"key", column.key}};
    if (!change.old_row.empty()) shown["old"] = shown_value(change.old_row[index], size);
    if (!change.new_row.empty()) shown["new"] = shown_value(change.new_row[index], size);
    if (change.operation == Operation::Update) {
      const Cell& before = change.old_row[index];
      const Cell& after = change.new_row[index];
      shown["changed"] = before != after && before.form != Form::NotSent && after.form != Form::NotSent;
    }
    size += column.name.size() + column_overhead;
    columns.push_back(std::move(shown));
  }
  return columns;
}

/// An event from before a column was excluded may quote its default.
std::string shown_event(const TableEvent& event, const Registry& registry) {
  const CapturedTable* entry = registry.find(event.table);
  if (entry == nullptr) return event.description;
  const std::string text = lower(event.description);
  const auto is_named = [&](const std::string& name) {
    return text.find("column " + lower(name) + " ") != std::string::npos;
  };
  for (const Exclusion& exclusion : entry->table.screening.exclusions) {
    if (is_named(exclusion.name) || std::ranges::any_of(exclusion.columns, is_named, &RuledColumn::name))
      return "A column that is now excluded has changed.";
  }
  return event.description;
}

}  // namespace

Json feed_json(const trail::Glance& glance, const Registry& registry, uint64_t after,
               const std::optional<TableName>& table) {
  const std::vector<trail::Sighting> sightings = glance.latest(after, table);
  trail::Glance::Bodies bodies(glance);
  std::vector<Cell> cells;
  Json entries = Json::array();
  size_t size = 0;
  for (auto sighting = sightings.rbegin(); sighting != sightings.rend() && size < largest_feed; ++sighting) {
    std::string time;
    append_timestamp(time, sighting->commit_time, "Z");
    // An SCN may be too large for a number in JavaScript.
    Json entry = {{"number", sighting->number},
                  {"schema", sighting->table->prepared_as.schema},
                  {"table", sighting->table->prepared_as.table},
                  {"commit_scn", std::to_string(sighting->commit_scn)},
                  {"change_seq", sighting->sequence},
                  {"transaction_id", sighting->transaction_id},
                  {"commit_time", replace_all(time, " ", "T")}};
    if (sighting->tag == trail::Tag::Load) {
      entry.update({{"operation", "L"}, {"note", "A load of its rows begins."}});
    } else if (sighting->size > largest_shown_change) {
      entry.update({{"operation", "?"},
                    {"note", "A change of " + size_text(sighting->size) + ", too large to show."}});
    } else if (const std::optional<std::string_view> body = bodies.of(*sighting); !body) {
      continue;
    } else if (sighting->tag == trail::Tag::Event) {
      entry.update({{"operation", "S"}, {"note", shown_event(trail::get_event(*body), registry)}});
    } else {
      const Change change = trail::get_change(*body, {}, cells);
      entry["operation"] = std::string(1, static_cast<char>(change.operation));
      entry["columns"] = shown_columns(registry.with_current_rules(*sighting->table), change, size);
    }
    entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace adit::web
