#include "apply/stage_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "apply/ledger.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "ddlgen/etl/kept_table.hpp"
#include "ddlgen/limits.hpp"
#include "ddlgen/statements.hpp"

namespace adit {

StageTables::StageTables(Target& target, std::string pipeline)
    : target_(target),
      pipeline_(std::move(pipeline)),
      lineage_(target, pipeline_),
      journal_(target, pipeline_) {
  for (const auto& row : target.query("SELECT layout FROM adit_tables WHERE pipeline = :1", 1, {pipeline_})) {
    const Layout layout = history_.decode(row[0]);
    taken_.insert(layout.name);
    layouts_[layout.prepared_as] = layout;
  }
}

const Layout* StageTables::existing(const TableName& prepared_as) {
  const auto found = layouts_.find(prepared_as);
  return found != layouts_.end() && !target_.columns_of(found->second.name).empty() ? &found->second
                                                                                    : nullptr;
}

const Layout& StageTables::provide(const Table& table, std::optional<Moment> now,
                                   const std::function<void(ChangeKey)>& before_ddl) {
  if (!now) now = Moment::after(Ledger::position_in(target_, pipeline_));
  if (!ddl_commits(target_.dialect())) return reshape(table, *now, {});
  const auto make_way = [&] {
    if (before_ddl) before_ddl(now->last_change);
  };
  if (journal_.has(table.prepared_as.text())) {
    make_way();
    journal_.finish(table.prepared_as.text());
  }
  const auto former = stand_ins_.extract(table.prepared_as);
  const Layout* layout = existing(table.prepared_as);
  if (layout == nullptr) history_.forget(table.prepared_as);
  if (auto stand_in = layout == nullptr
                          ? std::nullopt
                          : history_.stand_in(table, now->last_change, *layout, target_.dialect())) {
    layout = &(stand_ins_[table.prepared_as] = std::move(*stand_in)).layout;
  } else {
    layout = &reshape(table, *now, make_way);
  }
  // A truncation among the older rows has ended the flaws that were noted ahead of it.
  if (former) lineage_.note_flaws(former.mapped().layout, *layout, *now);
  return *layout;
}

ChangeKey StageTables::serves_until(const TableName& prepared_as) const {
  const auto found = stand_ins_.find(prepared_as);
  return found == stand_ins_.end() ? ChangeKey(std::numeric_limits<Scn>::max(), 0) : found->second.until;
}

/// `before_ddl` is set only where DDL commits by itself.
const Layout& StageTables::reshape(const Table& table, const Moment& now,
                                   const std::function<void()>& before_ddl) {
  const Layout* before = nullptr;
  std::map<std::string, std::string> present;
  if (const auto known = layouts_.find(table.prepared_as); known != layouts_.end()) {
    present = target_.columns_of(known->second.name);
    if (!present.empty()) before = &known->second;
    taken_.erase(known->second.name);
    if (before == nullptr) {
      log::warn(fmt::format("the stage table {} is gone, so it is made again",
                            target_.dialect().sql_name(known->second.name)));
      forget(known->second.name);
    }
  }
  // A name that RENAME TO spells out never gets a suffix.
  const std::set<TableName> none;
  const auto laid_out = [&] {
    return lay_out(table, target_.dialect(), before, table.rules.table.empty() ? taken_ : none,
                   now.last_change);
  };
  Layout after = laid_out();
  // The ETL kit may have made `x_current` before the source got a table of that name.
  if (before == nullptr &&
      !target_
           .query("SELECT 1 FROM adit_consumers WHERE pipeline = :1 AND name = :2 AND revision IS NOT NULL",
                  1, {pipeline_, etl::consumer_of(after.name)})
           .empty()) {
    taken_.insert(after.name);
    after = laid_out();
  }
  taken_.insert(after.name);
  if (before == nullptr || *before != after) {
    check_limits(after, table.rules, target_.dialect());
    if (before_ddl && (before == nullptr || !statements_between(*before, after).empty())) before_ddl();
    if (before_ddl && before != nullptr)
      history_.retire(*before, now.last_change, Ledger::position_in(target_, pipeline_));
    target_.lock_schema();
    before == nullptr ? create_or_adopt(after) : alter(*before, after);
    save(after, table);
    present.clear();
  }
  const bool on_record = before != nullptr && lineage_.knows(table.prepared_as);
  on_record ? lineage_.follow(*before, after, now)
            : lineage_.begin(after, table, now, before != nullptr || last_commit_in(after) > 0);
  if (journal_.has(table.prepared_as.text())) journal_.finish(table.prepared_as.text());
  require_columns(after, present.empty() ? target_.columns_of(after.name) : present, false);
  return layouts_[table.prepared_as] = after;
}

void StageTables::note_null_key(const Table& table, const Moment& now) {
  Layout& layout = layouts_.at(table.prepared_as);
  const Layout before = layout;
  layout.key_had_null = true;
  save(layout, table);
  lineage_.follow(before, layout, now);
}

void StageTables::create_or_adopt(const Layout& layout) {
  const std::string name = target_.dialect().sql_name(layout.name);
  if (target_.columns_of(layout.name).empty()) {
    create_schema(layout);
    target_.execute(create_table_statement(layout, target_.dialect()));
    log::info(fmt::format("Created the stage table {}.", name));
    return;
  }
  const Target::Rows owners =
      target_.query("SELECT pipeline FROM adit_tables WHERE stage_schema = :1 AND stage_table = :2", 1,
                    key_of(layout.name));
  const auto is_it = [&](const auto& known) { return known.second.name == layout.name; };
  if (!owners.empty() && owners[0][0] == pipeline_ && std::ranges::none_of(layouts_, is_it) &&
      SharePositions(target_, pipeline_).all().size() > 1) {
    throw Error(Fault::Busy,
                fmt::format("another share has just made {}, so {} needs another name", name,
                            layout.prepared_as.text()),
                "start again");
  }
  if (!owners.empty() && owners[0][0] == pipeline_) {
    throw Error(Fault::StageTable,
                fmt::format("{} is the stage table of another table of this pipeline, so {} cannot have it",
                            name, layout.prepared_as.text()),
                "choose another name with RENAME TO, or drop that stage table with DDL DROP RUN");
  }
  if (!owners.empty()) {
    throw Error(Fault::Identity,
                fmt::format("{} is already a stage table of the pipeline {}", name, owners[0][0]),
                fmt::format("use RENAME TO; or if that pipeline is gone for good, run in the target: DELETE "
                            "FROM adit_tables WHERE pipeline = '{}'",
                            owners[0][0]));
  }
  require_columns(layout, target_.columns_of(layout.name), true);
}

std::vector<std::string> StageTables::statements_between(const Layout& before, const Layout& after) {
  std::vector<std::string> statements;
  if (key_of(before.name) != key_of(after.name))
    statements = rename_statements(before, after, target_.dialect(), target_.default_schema());
  std::set<std::string> present;
  for (const auto& column : target_.columns_of(before.name)) present.insert(column.first);
  for (std::string& statement : alter_statements(before, after, target_.dialect(), present))
    statements.push_back(std::move(statement));
  return statements;
}

void StageTables::alter(const Layout& before, const Layout& after) {
  const std::vector<std::string> statements = statements_between(before, after);
  if (key_of(before.name) != key_of(after.name)) {
    if (!target_.columns_of(after.name).empty()) {
      throw Error(
          Fault::StageTable,
          fmt::format("the stage table {} cannot be renamed to {}, which exists",
                      target_.dialect().sql_name(before.name), target_.dialect().sql_name(after.name)),
          "drop one of them, or choose another name with RENAME TO");
    }
    create_schema(after);
    forget(before.name);
  }
  const bool later = ddl_commits(target_.dialect()) && !statements.empty();
  if (later) journal_.plan(after.prepared_as.text(), statements, {before.name, after.name});
  for (const std::string& statement : statements) {
    if (!later) target_.execute(statement);
    log::info(statement);
  }
}

void StageTables::require_columns(const Layout& layout, const std::map<std::string, std::string>& present,
                                  bool adopting) {
  const std::string name = target_.dialect().sql_name(layout.name);
  for (const StageColumn& column : layout.columns) {
    const std::string type = target_.dialect().type_name(column.type);
    const auto found = present.find(column.name);
    if (!column.live || (found != present.end() && found->second == type)) continue;
    if (adopting && found == present.end()) {
      throw Error(
          Fault::StageTable,
          fmt::format("{} exists in the target but is no stage table for {}, having no column {} (if the "
                      "target is the source "
                      "database, it is the source table itself)",
                      name, layout.prepared_as.text(), column.name),
          fmt::format(
              "choose another name, as in PREPARE TABLE {} RENAME TO stage, or another APPLY_DATABASE",
              layout.prepared_as.text()));
    }
    // Another type might round or cut values without a word.
    throw Error(Fault::StageTable,
                fmt::format("the stage table {} needs the column {} with the type '{}', but has {}", name,
                            column.name, type, found == present.end() ? "none" : "'" + found->second + "'"),
                "alter the table to match; DDL CREATE PRINT shows its shape");
  }
}

void StageTables::create_schema(const Layout& layout) {
  // Even with IF NOT EXISTS, the statement needs the right to create schemas.
  if (!layout.name.schema.empty() && !target_.has_schema(layout.name.schema))
    target_.execute(create_schema_statement(layout, target_.dialect()));
}

void StageTables::save(const Layout& layout, const Table& table) {
  const std::vector<std::string> key = key_of(layout.name);
  forget(layout.name);
  target_.execute(
      "INSERT INTO adit_tables (pipeline, stage_schema, stage_table, layout) VALUES (:1, :2, :3, :4)",
      {pipeline_, key[0], key[1], history_.encode(layout)});
  std::map<uint32_t, std::pair<std::string, std::string>> pairs;
  for (const StageColumn& column : layout.columns) {
    if (!column.live || column.role == StageColumn::Role::Metadata) continue;
    if (column.role == StageColumn::Role::Old || layout.one_image)
      pairs[column.source_id].first = column.name;
    if (column.role == StageColumn::Role::New) pairs[column.source_id].second = column.name;
  }
  // The name may have been another table's, whose stage table is no longer fed.
  target_.execute("DELETE FROM adit_columns WHERE pipeline = :1 AND source_schema = :2 AND source_table = :3",
                  {pipeline_, table.name.schema, table.name.table});
  int ordinal = 0;
  for (const Column& column : table.columns) {
    if (column.excluded) continue;
    target_.execute(
        "INSERT INTO adit_columns (pipeline, source_schema, source_table, source_column, stage_schema, "
        "stage_table, old_column, "
        "new_column, ordinal, in_key) VALUES (:1, :2, :3, :4, :5, :6, :7, :8, :9, :10)",
        {pipeline_, table.name.schema, table.name.table, column.name, key[0], key[1], pairs[column.id].first,
         pairs[column.id].second, std::to_string(++ordinal), column.key ? "1" : "0"});
  }
}

void StageTables::forget(const TableName& stage_table) {
  for (const char* table : {"adit_tables", "adit_columns"}) {
    target_.execute(fmt::format("DELETE FROM {} WHERE stage_schema = :1 AND stage_table = :2", table),
                    key_of(stage_table));
  }
}

bool StageTables::drop(const TableName& prepared_as) {
  const auto found = layouts_.find(prepared_as);
  if (found == layouts_.end()) return false;
  target_.execute(drop_table_statement(found->second, target_.dialect()));
  log::info(fmt::format("Dropped the stage table {}.", target_.dialect().sql_name(found->second.name)));
  forget(found->second.name);
  journal_.cancel(prepared_as.text());
  taken_.erase(found->second.name);
  layouts_.erase(found);
  return true;
}

Scn StageTables::last_commit_in(const Layout& layout) {
  const Dialect& dialect = target_.dialect();
  const std::string sql =
      fmt::format("SELECT max({}) FROM {}", dialect.sql_name(layout.column(Metadata::CommitScn).name),
                  dialect.sql_name(layout.name));
  return to_integer(target_.query(sql, 1).at(0).at(0)).value_or(0);
}

std::vector<std::string> StageTables::key_of(const TableName& stage_table) const {
  return {stage_table.schema.empty() ? target_.default_schema() : stage_table.schema, stage_table.table};
}

}  // namespace adit
