#include "mine/mysql/column_ids.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/checksum.hpp"
#include "base/text.hpp"

namespace adit::mysql {
namespace {

constexpr uint32_t first_provisional_id = uint32_t{1} << 31;

std::map<std::string, uint32_t> ids_by_name(const Table& table) {
  std::map<std::string, uint32_t> ids;
  for (const Column& column : table.columns) ids[lower(column.name)] = column.id;
  return ids;
}

void replace_provisional_ids(Screening& screening, const Table& shape) {
  const std::map<std::string, uint32_t> ids = ids_by_name(shape);
  const auto replace = [&](std::vector<RuledColumn>& columns) {
    for (RuledColumn& ruled : columns) {
      const auto found = ids.find(lower(ruled.name));
      if (ruled.id >= first_provisional_id && found != ids.end()) ruled.id = found->second;
    }
  };
  for (Exclusion& rule : screening.exclusions) replace(rule.columns);
  for (Filter& rule : screening.filters) replace(rule.columns);
}

}  // namespace

void identify_columns(Table& table, const CapturedTable& entry) {
  std::map<std::string, uint32_t> ids = ids_by_name(entry.table);
  table.last_column = entry.table.last_column;
  if (const auto recorded = entry.marks.find("columns"); recorded != entry.marks.end()) {
    nlohmann::json::parse(recorded->second).get_to(ids);
    table.last_column = static_cast<uint32_t>(to_integer(entry.marks.at("last_column")).value_or(0));
  }
  for (Column& column : table.columns) {
    const auto found = ids.find(lower(column.name));
    // By the name, so that two commands give a column the same one.
    column.id = found != ids.end() ? found->second
                                   : first_provisional_id | static_cast<uint32_t>(checksum(column.name));
  }
}

void record_columns(CapturedTable& entry, const Table& shape) {
  entry.marks["columns"] = nlohmann::json(ids_by_name(shape)).dump();
  entry.marks["last_column"] = std::to_string(shape.last_column);
  replace_provisional_ids(entry.table.screening, shape);
}

void settle_columns(CapturedTable& entry) {
  Table& table = entry.table;
  entry.marks["prepared"] = "";
  bool has_stranger = false;
  for (Column& column : table.columns) {
    if (column.id < first_provisional_id) continue;
    column.id = ++table.last_column;
    has_stranger = has_stranger || !column.excluded;
  }
  replace_provisional_ids(table.screening, table);
  for (const Exclusion& rule : table.screening.exclusions) {
    const auto is_lost = [&](const RuledColumn& ruled) {
      return !ruled.name.empty() && table.column(ruled.id) == nullptr;
    };
    if (!has_stranger || std::ranges::none_of(rule.columns, is_lost)) continue;
    throw Error(
        Fault::BadRule,
        fmt::format("{} has lost its excluded column {} and gained another, in a part of the binary log that "
                    "mine has not read",
                    table.name.text(), rule.name),
        fmt::format(
            "run EXCLUDE COLUMN for each new column that must stay out, and then INCLUDE COLUMN {}.{}",
            typed(table.prepared_as), spelled(Name{rule.name, rule.quoted})));
  }
}

bool is_prepared_by_command(const CapturedTable& entry) {
  return entry.marks.contains("prepared");
}

uint64_t object_for(const TableName& name, int64_t position) {
  // Of 53 bits, which any reader of JSON keeps, and never 0.
  return checksum(name.table, checksum(name.schema, position)) >> 11 | 1;
}

}  // namespace adit::mysql
