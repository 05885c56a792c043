#include "apply/conflicts.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace adit {

std::vector<Conflict> Conflicts::all() {
  std::vector<Conflict> conflicts;
  if (target_.columns_of({"", "adit_conflicts"}).empty()) return conflicts;
  for (const auto& row :
       target_.query("SELECT id, commit_scn, change_seq, source_schema, source_table, detail, resolution "
                     "FROM adit_conflicts WHERE pipeline = :1 ORDER BY id",
                     7, {pipeline_})) {
    const auto number = [&](size_t index) { return to_integer(row[index]).value_or(0); };
    conflicts.push_back({number(0), {number(1), number(2)}, {row[3], row[4]}, row[5], row[6]});
  }
  return conflicts;
}

int64_t Conflicts::record(const Conflict& conflict, const std::string& stage_row) {
  target_.begin();
  target_.lock_schema();
  const std::vector<Conflict> earlier = all();
  const auto same = std::ranges::find(earlier, conflict.change, &Conflict::change);
  const int64_t id =
      same != earlier.end()
          ? same->id
          : to_integer(target_.query("SELECT max(id) FROM adit_conflicts", 1).at(0).at(0)).value_or(0) + 1;
  target_.execute("DELETE FROM adit_conflicts WHERE id = :1", {std::to_string(id)});
  target_.execute(
      "INSERT INTO adit_conflicts (id, pipeline, commit_scn, change_seq, source_schema, source_table, kind, "
      "detail, stage_row) "
      "VALUES (:1, :2, :3, :4, :5, :6, 'ERROR', :7, :8)",
      {std::to_string(id), pipeline_, std::to_string(conflict.change.first),
       std::to_string(conflict.change.second), conflict.table.schema, conflict.table.table, conflict.detail,
       stage_row});
  target_.commit();
  return id;
}

void Conflicts::resolve(int64_t id, const std::string& resolution) {
  target_.execute("UPDATE adit_conflicts SET resolution = :1 WHERE id = :2 AND pipeline = :3",
                  {resolution, std::to_string(id), pipeline_});
}

std::string stage_row_json(const Layout& layout, std::span<const Cell> row) {
  nlohmann::json object = nlohmann::json::object();
  const Cell* cell = row.data();
  for (const StageColumn& column : layout.columns) {
    if (!column.live) continue;
    std::string text;
    append_text(text, *cell);
    object[column.name] = (cell++)->has_value() ? nlohmann::json(text) : nlohmann::json();
  }
  return object.dump(-1, ' ', true);
}

}  // namespace adit
