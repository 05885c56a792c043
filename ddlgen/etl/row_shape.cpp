#include "ddlgen/etl/row_shape.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"

namespace adit {

RowShape::RowShape(const Layout& layout, const Dialect& dialect)
    : stage(layout.name),
      commit_scn(layout.column(Metadata::CommitScn).name),
      change_seq(layout.column(Metadata::ChangeSeq).name),
      lossy_rule(layout.lossy_rule) {
  if (const StageColumn* found = layout.find(Metadata::Operation)) operation = found->name;
  std::map<uint32_t, std::string> old_names;
  for (const StageColumn& column : layout.columns) {
    if (column.live && column.role == StageColumn::Role::Old) old_names[column.source_id] = column.name;
  }
  for (size_t index = 0; index < layout.columns.size(); ++index) {
    const StageColumn& column = layout.columns[index];
    if (!column.live || column.role != StageColumn::Role::New) continue;
    columns.push_back({index, column.source_name, "", old_names[column.source_id], column.name, column.type,
                       column.backfill});
  }
  if (columns.empty()) {
    const auto index = static_cast<size_t>(&layout.column(Metadata::CommitScn) - layout.columns.data());
    columns.push_back({index, "", "adit_nothing", "old_nothing", "new_nothing", {Kind::Int32}});
  }
  // A column whose name needs no change chooses first.
  std::set<std::string> taken = etl_reserved_names();
  for (const bool exactly : {true, false}) {
    for (RowColumn& column : columns) {
      const std::string name = fitting_name(column.source_name, dialect, taken);
      if (!column.name.empty() || (exactly && name != column.source_name)) continue;
      column.name = *taken.insert(name).first;
    }
  }
  if (layout.key_is_excluded || layout.key_had_null) return;
  for (const RowColumn& column : columns) {
    if (layout.columns[column.index].key) key.push_back(column);
  }
}

bool RowShape::extends(const RowShape& before) const {
  RowShape shortened = *this;
  shortened.columns.resize(std::min(columns.size(), before.columns.size()));
  return shortened == before;
}

bool RowShape::has_same_key(const RowShape& other) const {
  return std::ranges::equal(key, other.key, {}, &RowColumn::index, &RowColumn::index);
}

const std::set<std::string>& etl_reserved_names() {
  static const std::set<std::string> names = {
      "tableoid",   "xmin",         "cmin",        "xmax",       "cmax",        "ctid",     "_rowid_",
      "adit_scn",   "adit_seq",     "adit_sign",   "adit_nth",   "adit_next",   "adit_cut", "adit_place",
      "adit_stack", "adit_balance", "adit_before", "adit_level", "adit_closes", "from_scn", "to_scn"};
  return names;
}

}  // namespace adit
