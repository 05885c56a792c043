#include "apply/etl/kit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apply/ddl_journal.hpp"
#include "base/text.hpp"
#include "ddlgen/etl/row_shape.hpp"
#include "ddlgen/stored_value.hpp"

namespace adit::etl {

Kit::Kit(Target& target, std::string pipeline)
    : target_(target), pipeline_(std::move(pipeline)), consumers_(target, pipeline_) {
  if (target.dialect().phrases.empty()) {
    throw Error(
        Fault::NotConfigured,
        fmt::format("the ETL kit, consumers, purges and COMPARE have no SQL for {}", target.dialect().title),
        "read the stage tables in the order of commit_scn and change_seq, and delete the rows yourself");
  }
  // One statement, so that layouts and revisions agree while apply alters them.
  std::map<TableName, int64_t> revisions;
  for (const auto& row :
       target.query("SELECT layout, '', '', 0 FROM adit_tables WHERE pipeline = :1 UNION ALL SELECT '', "
                    "source_schema, "
                    "source_table, revision FROM adit_revisions WHERE pipeline = :2 AND state = 'current'",
                    4, {pipeline_, pipeline_})) {
    if (row[0].empty()) revisions[{row[1], row[2]}] = to_integer(row[3]).value_or(0);
    if (!row[0].empty())
      stages_.push_back({&target.dialect(), pipeline_, target.default_schema(), decode_layout(row[0])});
  }
  for (Stage& stage : stages_) {
    stage.revision = revisions[stage.layout.prepared_as];
    names_[stage.layout.name.schema].insert(stage.layout.name.table);
  }
  std::sort(stages_.begin(), stages_.end(),
            [](const Stage& a, const Stage& b) { return a.layout.prepared_as < b.layout.prepared_as; });
}

TableName Kit::kept_name_of(const Stage& stage, Kept kind) const {
  return kept_name(stage.layout, kind, *stage.dialect, names_.at(stage.layout.name.schema));
}

KeptTable Kit::kept(const Stage& stage, Kept kind) {
  KeptTable table{kind, stage, kept_name_of(stage, kind)};
  if (DdlJournal journal(target_, pipeline_); journal.has("kept " + consumer_of(table.name))) {
    journal.finish("kept " + consumer_of(table.name));
    target_.commit();
  }
  const TableName& source = stage.layout.prepared_as;
  std::map<int64_t, Layout> layouts;
  for (const auto& row : target_.query("SELECT revision, layout FROM adit_revisions "
                                       "WHERE pipeline = :1 AND source_schema = :2 AND source_table = :3",
                                       2, {pipeline_, source.schema, source.table})) {
    layouts[to_integer(row[0]).value_or(0)] = decode_layout(row[1]);
  }
  std::set<TableName> names = {table.name};
  for (const auto& entry : layouts) {
    if (entry.second.name != stage.layout.name)
      names.insert(kept_name(entry.second, kind, *stage.dialect, {}));
  }
  for (const TableName& name : names) {
    const Target::Rows consumer =
        target_.query("SELECT revision FROM adit_consumers WHERE pipeline = :1 AND name = :2", 1,
                      {pipeline_, consumer_of(name)});
    const auto made_from = layouts.find(consumer.empty() ? 0 : to_integer(consumer[0][0]).value_or(0));
    const std::map<std::string, std::string> columns = target_.columns_of(name);
    const std::string shown = stage.dialect->sql_name(name);
    if (!columns.empty() && !columns.contains(unfinished_mark) && made_from != layouts.end()) {
      table.made_from = *made_from;
      if (name != table.name) table.former_name = name;
      for (const auto& column : columns) table.present.insert(column.first);
    } else if (name == table.name && !columns.empty()) {
      throw Error(
          Fault::StageTable,
          fmt::format("{} exists, but is not kept from the present stage table of {}", shown, source.text()),
          "rename or drop it, and Adit makes it anew");
    } else if (name == table.name && !consumer.empty() && consumer[0][0].empty()) {
      throw Error(Fault::StageTable, fmt::format("a consumer has the name that {} needs for its own", shown),
                  "rename that consumer in adit_consumers");
    }
  }
  const RowShape shape(stage.layout, *stage.dialect);
  // Where DDL commits, the revision may have moved on without the rows.
  table.has_steady_key = std::all_of(
      layouts.lower_bound(table.made_from && !ddl_commits(*stage.dialect) ? table.made_from->first : 0),
      layouts.end(),
      [&](const auto& entry) { return RowShape(entry.second, *stage.dialect).has_same_key(shape); });
  return table;
}

std::optional<Scn> Kit::first_commit(const Stage& stage, Scn after, Scn until, const std::string& condition,
                                     const Target::Reading& reading) {
  std::optional<Scn> found;
  const auto take = [&](std::span<const Cell> row) {
    found = row[0].form == Form::Int64 ? row[0].integer() : to_integer(row[0].bytes);
  };
  if (after >= until || target_.columns_of(stage.layout.name).empty()) return found;
  target_.run(fmt::format("SELECT {0} FROM {1} WHERE {0} > {2} AND {0} <= {3}{4} ORDER BY {0} LIMIT 1",
                          stage.dialect->sql_name(stage.layout.column(Metadata::CommitScn).name),
                          stage.dialect->sql_name(stage.layout.name), after, until, condition),
              {.row = take, .waiting = reading.waiting});
  return found;
}

Scn Kit::position_at(int64_t time, Scn after, Scn until, const Target::Reading& reading) {
  Scalar instant;
  const std::string literal =
      sql_literal(instant.set(Form::TimestampTz, time), {Kind::TimestampTz}, target_.dialect());
  for (const Stage& stage : stages_) {
    const StageColumn* column = stage.layout.find(Metadata::CommitTime);
    if (column == nullptr) {
      throw Error(
          Fault::BadRule,
          fmt::format("a time cannot be placed in the log, because the stage table of {} has no commit times",
                      stage.layout.prepared_as.text()),
          "go by SCN or by consumers, or put the column back with CDCAUDIT … TIMESTAMP_COMMIT DATE_COMMIT");
    }
    const std::string later = fmt::format(" AND {} > {}", stage.dialect->sql_name(column->name), literal);
    if (const std::optional<Scn> first = first_commit(stage, after, until, later, reading))
      until = *first - 1;
  }
  return until;
}

bool Kit::has_rows(Scn after, Scn until) {
  return std::ranges::any_of(
      stages_, [&](const Stage& stage) { return first_commit(stage, after, until, "", {}).has_value(); });
}

void Kit::check(const Step& step) {
  if (step.check.empty()) return;
  std::string problem;
  target_.run(step.check, {.row = [&](std::span<const Cell> row) { problem = row[0].bytes; }});
  if (!problem.empty()) throw refusal(Fault::Gap, problem);
}

void Kit::run(const Script& script, const Target::Reading& reading) {
  for (auto step = script.begin(); step != script.end();) {
    const std::vector<TableName>& tables = step->alters;
    if (tables.empty()) {
      check(*step);
      target_.run((step++)->sql, reading);
      continue;
    }
    std::vector<std::string> statements;
    for (; step != script.end() && step->alters == tables; ++step) statements.push_back(step->sql);
    DdlJournal journal(target_, pipeline_);
    journal.plan("kept " + consumer_of(tables.front()), statements, tables);
    journal.finish("kept " + consumer_of(tables.front()), reading);
    target_.commit();
  }
}

std::vector<std::vector<KeptTable>> in_transactions(const std::vector<KeptTable>& tables) {
  constexpr size_t most = 100;
  std::vector<std::vector<KeptTable>> groups;
  for (const KeptTable& table : tables) {
    if (groups.empty() || groups.back().size() == most) groups.emplace_back();
    groups.back().push_back(table);
  }
  return groups;
}

}  // namespace adit::etl
