#include "apply/conflicts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace adit {
namespace {

/// A table that was made before there were mirrors lacks these.
constexpr std::array<const char*, 4> mirror_conflict_columns = {"operation", "old_row", "new_row",
                                                                "target_row"};

void insert_conflict(Target& target, const std::string& pipeline, const Conflict& conflict) {
  std::vector<std::string> names = {"id",           "pipeline", "commit_scn", "change_seq", "source_schema",
                                    "source_table", "kind",     "detail",     "stage_row"};
  std::vector<std::string> values = {std::to_string(conflict.id),
                                     pipeline,
                                     std::to_string(conflict.change.first),
                                     std::to_string(conflict.change.second),
                                     conflict.table.schema,
                                     conflict.table.table,
                                     conflict.kind,
                                     conflict.detail,
                                     conflict.stage_row};
  const auto add_unless_null = [&](const char* name, const std::string& value) {
    if (value.empty()) return;
    names.emplace_back(name);
    values.push_back(value);
  };
  add_unless_null("resolution", conflict.resolution);
  add_unless_null("operation", conflict.operation);
  add_unless_null("old_row", conflict.old_row);
  add_unless_null("new_row", conflict.new_row);
  add_unless_null("target_row", conflict.target_row);
  std::vector<std::string> marks;
  while (marks.size() < names.size()) marks.push_back(fmt::format(":{}", marks.size() + 1));
  target.execute(
      fmt::format("INSERT INTO adit_conflicts ({}) VALUES ({})", join(names, ", "), join(marks, ", ")),
      values);
}

}  // namespace

std::vector<Conflict> Conflicts::read(const std::string& condition, bool with_rows) {
  std::vector<Conflict> conflicts;
  const std::map<std::string, std::string> present = target_.columns_of({"", "adit_conflicts"});
  if (present.empty()) return conflicts;
  std::vector<std::string> names = {"id",           "commit_scn", "change_seq", "source_schema",
                                    "source_table", "detail",     "resolution", "kind"};
  for (const char* name : {"operation", "stage_row", "old_row", "new_row", "target_row"})
    names.emplace_back(present.contains(name) && (with_rows || names.size() == 8) ? name : "''");
  for (const auto& row :
       target_.query(fmt::format("SELECT {} FROM adit_conflicts WHERE pipeline = :1 AND {} ORDER BY id",
                                 join(names, ", "), condition),
                     names.size(), {pipeline_})) {
    const auto number = [&](size_t index) { return to_integer(row[index]).value_or(0); };
    conflicts.push_back({number(0), ChangeKey(number(1), number(2)), TableName{row[3], row[4]}, row[5],
                         row[6], row[7], row[8], row[9], row[10], row[11], row[12]});
  }
  return conflicts;
}

std::vector<Conflict> Conflicts::all(Scn scn) {
  return read(fmt::format("commit_scn > {}", scn), false);
}

std::optional<Conflict> Conflicts::find(int64_t id) {
  std::vector<Conflict> found = read(fmt::format("id = {}", id), true);
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

int64_t Conflicts::record(Conflict conflict) {
  target_.begin();
  target_.lock_schema();
  const std::vector<Conflict> earlier =
      read(fmt::format("commit_scn = {} AND change_seq = {}", conflict.change.first, conflict.change.second),
           false);
  const bool decided_anew =
      !earlier.empty() && conflict.id != 0 && earlier.front().resolution != conflict.resolution;
  conflict.id = earlier.empty() ? 0 : earlier.front().id;
  conflict.resolution = decided_anew ? earlier.front().resolution : "";
  write({&conflict, 1});
  target_.commit();
  return conflict.id;
}

void Conflicts::write(std::span<Conflict> conflicts) {
  if (conflicts.empty()) return;
  target_.lock_schema();
  if (!target_.columns_of({"", "adit_conflicts"}).contains(mirror_conflict_columns.back())) {
    for (const char* name : mirror_conflict_columns)
      target_.execute(fmt::format("ALTER TABLE adit_conflicts ADD COLUMN {} text", name));
  }
  int64_t last = to_integer(target_.query("SELECT max(id) FROM adit_conflicts", 1).at(0).at(0)).value_or(0);
  for (Conflict& conflict : conflicts) {
    if (conflict.id != 0)
      target_.execute("DELETE FROM adit_conflicts WHERE id = :1", {std::to_string(conflict.id)});
    if (conflict.id == 0) conflict.id = ++last;
    insert_conflict(target_, pipeline_, conflict);
  }
}

void Conflicts::resolve(int64_t id, const std::string& resolution) {
  target_.execute("UPDATE adit_conflicts SET resolution = :1 WHERE id = :2 AND pipeline = :3",
                  {resolution, std::to_string(id), pipeline_});
}

std::string row_json(const Layout& layout, std::span<const Cell> row) {
  if (row.empty()) return "";
  nlohmann::json object = nlohmann::json::object();
  const Cell* next = row.data();
  for (const StageColumn& column : layout.columns) {
    if (!column.live) continue;
    const Cell& cell = *next++;
    std::string text;
    append_text(text, cell);
    if (cell.form != Form::NotSent)
      object[column.name] = cell.has_value() ? nlohmann::json(text) : nlohmann::json();
  }
  return object.dump(-1, ' ', true);
}

}  // namespace adit
