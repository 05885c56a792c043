#include "ddlgen/mysql.hpp"

#include <algorithm>

namespace adit::mysql {
namespace {

/// A column that may be longer than this can move out of the page, unless its value is short.
constexpr size_t longest_kept_in_page = 255;
constexpr size_t pointer_bytes = 21;
constexpr size_t short_value_bytes = 41;
/// InnoDB's header, and its transaction id and undo pointer.
constexpr size_t record_bytes = 5 + 13;

RowSize size_of_column(const Type& type, const Dialect& dialect) {
  static const std::map<std::string, size_t> fixed = {
      {"tinyint", 1}, {"smallint", 2}, {"int", 4}, {"date", 3}, {"time(6)", 6}};
  const std::string name = dialect.type_name(type);
  if (name.starts_with("long")) return {12, pointer_bytes, short_value_bytes};
  size_t bytes = fixed.contains(name) ? fixed.at(name) : 8;
  if (name.starts_with("decimal")) bytes = std::stoul(name.substr(name.find('(') + 1)) / 2 + 1;
  if (name.starts_with("varchar")) {
    bytes = 4 * std::stoul(name.substr(name.find('(') + 1)) + 1;
    if (bytes > longest_kept_in_page) return {bytes + 1, pointer_bytes, short_value_bytes};
  }
  return {bytes, bytes, bytes};
}

}  // namespace

Type stage_type(Type type) {
  // Unlike the kinds' own, these also hold zero dates and long times.
  static const std::map<std::string, std::string> kept = {{"bigint unsigned", "bigint unsigned"},
                                                          {"date", "date"},
                                                          {"time", "time(6)"},
                                                          {"datetime", "datetime(6)"},
                                                          {"timestamp", "datetime(6)"}};
  const auto found = kept.find(type.native.substr(0, type.native.find('(')));
  type.native = found == kept.end() ? "" : found->second;
  return type;
}

RowSize row_size(const std::vector<StageColumn>& columns, const Dialect& dialect) {
  const size_t null_flags = (columns.size() + 7) / 8;
  RowSize total{null_flags, null_flags + record_bytes, null_flags + record_bytes};
  for (const StageColumn& column : columns) {
    const RowSize size = size_of_column(column.type, dialect);
    total.declared += size.declared;
    total.least_in_page += size.least_in_page;
    total.most_in_page += size.most_in_page;
  }
  return total;
}

void fit_row(std::vector<StageColumn>& columns, const Dialect& dialect) {
  RowSize total = row_size(columns, dialect);
  const RowSize text = size_of_column({Kind::Text}, dialect);
  std::vector<StageColumn*> bounded;
  for (StageColumn& column : columns) {
    if (column.live && column.role != StageColumn::Role::Metadata &&
        dialect.type_name(column.type).starts_with("varchar"))
      bounded.push_back(&column);
  }
  std::ranges::stable_sort(bounded, std::greater(), [](const StageColumn* one) { return one->type.length; });
  uint32_t turned = 0;
  for (StageColumn* column : bounded) {
    const RowSize size = size_of_column(column->type, dialect);
    const bool helps = (total.declared > most_declared_bytes && size.declared > text.declared) ||
                       (total.most_in_page > most_page_bytes && size.most_in_page > text.most_in_page);
    if (!helps && column->source_id != turned) continue;
    turned = column->source_id;
    column->type = {Kind::Text};
    total.declared += text.declared - size.declared;
    total.most_in_page += text.most_in_page - size.most_in_page;
  }
}

}  // namespace adit::mysql
