#include "apply/lineage.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/text.hpp"
#include "ddlgen/etl/row_shape.hpp"

namespace adit {
namespace {

constexpr const char* of_table = "pipeline = :1 AND source_schema = :2 AND source_table = :3";

/// A source column whose values lie in two pairs of the layout, the later of which is not among the first
/// `older` columns; or nothing.
std::string split_column(const Layout& layout, size_t older) {
  std::set<uint32_t> retired;
  for (size_t index = 0; index < layout.columns.size(); ++index) {
    const StageColumn& column = layout.columns[index];
    if (column.source_id == 0) continue;
    if (!column.live) retired.insert(column.source_id);
    if (column.live && index >= older && retired.contains(column.source_id)) return column.source_name;
  }
  return "";
}

}  // namespace

Moment Moment::after(Scn commit) {
  return {{commit, std::numeric_limits<int64_t>::max()}, commit + 1};
}

Lineage::Lineage(Target& target, std::string pipeline) : target_(target), pipeline_(std::move(pipeline)) {
  for (const auto& row :
       target.query("SELECT source_schema, source_table, first_scn FROM adit_revisions WHERE pipeline = :1",
                    3, {pipeline_})) {
    first_scns_[{row[0], row[1]}] = to_integer(row[2]).value_or(0);
  }
  for (const auto& row : target.query("SELECT source_schema, source_table, kind FROM adit_flaws WHERE "
                                      "pipeline = :1 AND until_scn IS NULL",
                                      3, {pipeline_})) {
    open_.insert({{row[0], row[1]}, row[2] == "unseen" ? Flaw::Unseen : Flaw::Partial});
  }
}

void Lineage::note_flaws(const Layout& before, const Layout& after, const Moment& now) {
  const TableName& name = after.prepared_as;
  if (before.table != after.table)
    add(name, Flaw::Unseen, now.next_scn, "it was prepared again, and not captured meanwhile");
  if (const std::string column = split_column(after, before.columns.size()); !column.empty())
    add(name, Flaw::Partial, now.next_scn,
        fmt::format("the new type of {} needed new stage columns", column));
}

void Lineage::follow(const Layout& before, const Layout& after, const Moment& now) {
  const TableName& name = after.prepared_as;
  if (before == after) return;
  note_flaws(before, after, now);
  const RowShape was(before, target_.dialect());
  const RowShape is(after, target_.dialect());
  if (is == was) return;
  target_.execute(fmt::format("UPDATE adit_revisions SET state = '{}' WHERE {} AND state <> 'replaced'",
                              is.extends(was) ? "extended" : "replaced", of_table),
                  key_of(name));
  add_revision(after, first_scns_.at(name));
}

void Lineage::begin(const Layout& layout, const Table& table, const Moment& now, bool has_past) {
  const TableName& name = layout.prepared_as;
  const bool again = knows(name);
  const std::string revision = add_revision(layout, has_past ? 0 : now.next_scn);
  if (again) {
    target_.execute(fmt::format("DELETE FROM adit_revisions WHERE {} AND revision < {}", of_table, revision),
                    key_of(name));
    add(name, Flaw::Unseen, 0, "its stage table was dropped and made again");
  }
  if (table.state.needs_reload) add(name, Flaw::Unseen, now.last_change.first, "see adit_ddl");
  const auto has_default = [](const Column& column) { return column.backfill.has_value(); };
  if (has_past && (std::ranges::any_of(table.columns, has_default) || !split_column(layout, 0).empty()))
    add(name, Flaw::Partial, 0, "it is not on record when its columns changed");
}

std::string Lineage::add_revision(const Layout& layout, Scn first_scn) {
  const TableName& name = layout.prepared_as;
  first_scns_[name] = first_scn;
  target_.lock_schema();
  const Target::Rows last =
      target_.query("SELECT max(revision) FROM adit_revisions WHERE pipeline = :1", 1, {pipeline_});
  std::string revision = std::to_string(to_integer(last.at(0).at(0)).value_or(0) + 1);
  target_.execute(
      "INSERT INTO adit_revisions (pipeline, source_schema, source_table, revision, state, first_scn, "
      "layout) "
      "VALUES (:1, :2, :3, :4, 'current', :5, :6)",
      {pipeline_, name.schema, name.table, revision, std::to_string(first_scn), encode_layout(layout)});
  return revision;
}

void Lineage::add(const TableName& table, Flaw flaw, Scn scn, const std::string& description) {
  if (!open_.insert({table, flaw}).second) return;
  target_.execute(
      "INSERT INTO adit_flaws (pipeline, source_schema, source_table, kind, from_scn, description) "
      "VALUES (:1, :2, :3, :4, :5, :6)",
      {pipeline_, table.schema, table.table, flaw == Flaw::Unseen ? "unseen" : "partial", std::to_string(scn),
       description});
}

void Lineage::truncated(const TableName& table, Scn scn) {
  open_.erase({table, Flaw::Unseen});
  open_.erase({table, Flaw::Partial});
  target_.execute(
      fmt::format("UPDATE adit_flaws SET until_scn = {} WHERE {} AND until_scn IS NULL", scn, of_table),
      key_of(table));
}

void Lineage::first_loaded(const TableName& table, Scn scn) {
  first_scns_[table] = scn;
  target_.execute(fmt::format("UPDATE adit_revisions SET first_scn = {} WHERE {}", scn, of_table),
                  key_of(table));
}

}  // namespace adit
