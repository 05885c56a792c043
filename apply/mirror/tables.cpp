#include "apply/mirror/tables.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apply/mirror/reshaping.hpp"
#include "apply/rehearsal.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "config/name.hpp"
#include "ddlgen/mirror/layout.hpp"
#include "ddlgen/statements.hpp"
#include "ddlgen/stored_value.hpp"

namespace adit::mirror {
namespace {

std::string journal_subject(const TableName& prepared_as) {
  return "mirror " + prepared_as.text();
}

void require_mirror_columns(const Layout& layout, const Traits& traits, const Dialect& dialect,
                            bool may_alter) {
  for (const StageColumn& column : layout.columns) {
    if (!column.live || !traits.find(column.name).empty()) continue;
    throw Error(may_alter ? Fault::StageTable : Fault::Busy,
                fmt::format("the mirror {} has no column {}, which {} has", dialect.sql_name(layout.name),
                            column.name, layout.prepared_as.text()),
                fmt::format("add it with the type '{}', leave it out with EXCLUDE COLUMN, or choose another "
                            "table with RENAME TO",
                            dialect.type_name(column.type)));
  }
}

}  // namespace

Tables::Tables(Target& target, std::string pipeline)
    : target_(target), pipeline_(std::move(pipeline)), journal_(target, pipeline_) {
  for (const auto& row : target.query("SELECT layout, made_by_apply, ahead_scn, ahead_seq, rehearsed_scn "
                                      "FROM adit_mirrors WHERE pipeline = :1",
                                      5, {pipeline_})) {
    const auto number = [&](size_t index) { return to_integer(row[index]).value_or(0); };
    const Layout layout = decode_layout(row[0]);
    taken_.insert(layout.name);
    records_[layout.prepared_as] = {layout, number(1) == 1, {number(2), number(3)}, number(4)};
  }
}

const Layout* Tables::existing(const TableName& prepared_as) {
  const auto found = records_.find(prepared_as);
  const bool exists = found != records_.end() && !target_.columns_of(found->second.layout.name).empty();
  return exists ? &found->second.layout : nullptr;
}

bool Tables::is_gone(const TableName& prepared_as) {
  return records_.contains(prepared_as) && existing(prepared_as) == nullptr;
}

std::optional<Layout> Tables::as_found(const Table& table) {
  const auto known = records_.find(table.prepared_as);
  const Layout wanted = wanted_layout(table, known != records_.end() ? &known->second : nullptr);
  if (known != records_.end()) taken_.insert(known->second.layout.name);
  const Traits traits = Traits::of(target_, wanted.name);
  if (!traits.exists()) return std::nullopt;
  Layout layout = Reshaping(table, nullptr, wanted, traits, false, target_.dialect()).layout();
  require_mirror_columns(layout, traits, target_.dialect(), true);
  return layout;
}

bool Tables::is_empty(const Table& table) {
  const auto known = records_.find(table.prepared_as);
  const TableName name =
      known != records_.end() ? known->second.layout.name : wanted_layout(table, nullptr).name;
  return !target_.columns_of(name).empty() &&
         target_.query(fmt::format("SELECT 1 FROM {} LIMIT 1", target_.dialect().sql_name(name)), 1).empty();
}

void Tables::require_refill(const Table& table, const Options& options) {
  if (!is_gone(table.prepared_as)) {
    if (options.may_remake || options.is_afresh) return;
    return log::warn(fmt::format(
        "the mirror of {} begins empty; if the table had rows when it was prepared, run RELOAD TABLE {}",
        table.prepared_as.text(), typed(table.prepared_as)));
  }
  const Layout& was = records_.at(table.prepared_as).layout;
  const std::string cause = fmt::format("the mirror {} is gone", target_.dialect().sql_name(was.name));
  if (options.may_remake || (options.is_afresh && was.table != table.id))
    return log::warn(cause + ", so it is made again");
  throw Error(
      Fault::StageTable, cause + ", and would lack its rows if it were made again",
      fmt::format(
          "run RELOAD TABLE {0} and start apply again; or UNPREPARE TABLE {0}, if it is no longer wanted",
          typed(table.prepared_as)));
}

Layout Tables::wanted_layout(const Table& table, const Record* known) {
  if (known != nullptr) taken_.erase(known->layout.name);
  Layout layout = mirror::lay_out(table, target_.dialect(), taken_);
  // A target that ignores case would find another table's mirror under the source's spelling.
  const auto is_wanted = [&](const TableName& name) {
    return same_ignoring_case(name.text(), layout.wanted.text());
  };
  if (known != nullptr && known->layout.wanted == layout.wanted) {
    layout.name = known->layout.name;
  } else if (layout.name != layout.wanted && std::ranges::none_of(taken_, is_wanted) &&
             target_.columns_of(layout.name).empty() && !target_.columns_of(layout.wanted).empty()) {
    layout.name = layout.wanted;
  }
  check_limits(layout, target_.dialect());
  return layout;
}

std::optional<Tables::Provided> Tables::stand_in(const Table& table, const Options& options) {
  if (!ddl_commits(target_.dialect()) || !records_.contains(table.prepared_as)) return std::nullopt;
  if (journal_.has(journal_subject(table.prepared_as))) {
    if (options.before_ddl) options.before_ddl(options.now);
    journal_.finish(journal_subject(table.prepared_as));
  }
  const Record& known = records_.at(table.prepared_as);
  if (options.rehearses ? options.now >= known.ahead_at : options.now.first > known.rehearsed_scn) {
    // One that was cut short.
    if (!options.rehearses && options.now.first <= known.ahead_at.first)
      throw RehearsalNeeded{known.ahead_at.first};
    return std::nullopt;
  }
  const Traits traits = Traits::of(target_, known.layout.name);
  if (!traits.exists()) return std::nullopt;
  require_mirror_columns(known.layout, traits, target_.dialect(), true);
  return Provided{shape_of(table, known.layout, traits, target_.dialect())};
}

void Tables::end_rehearsal(Scn scn) {
  target_.execute(
      fmt::format("UPDATE adit_mirrors SET rehearsed_scn = {0} WHERE pipeline = :1 AND ahead_scn <= {0} AND "
                  "ahead_scn > rehearsed_scn",
                  scn),
      {pipeline_});
}

std::vector<uint32_t> Tables::follow(const Table& table, const Record* known, Record& record,
                                     const Traits& traits, const Options& options) {
  const Dialect& dialect = target_.dialect();
  const Layout* before = known != nullptr && options.may_alter ? &known->layout : nullptr;
  const Reshaping reshaping(table, before, record.layout, traits, record.made_by_apply, dialect);
  record.layout = reshaping.layout();
  try {
    std::vector<std::string> statements = reshaping.statements(target_);
    if (statements.empty()) return reshaping.added();
    const std::string name = dialect.sql_name(record.layout.name);
    if (options.may_empty || (options.is_afresh && before->table != table.id))
      statements.insert(statements.begin(), "DELETE FROM " + name);
    if (!ddl_commits(dialect)) {
      alter(statements, options);
      return reshaping.added();
    }
    for (const StageColumn& column : record.layout.columns) {
      if (!column.backfill || std::ranges::count(reshaping.added(), column.source_id) == 0) continue;
      std::string bytes;
      append_parsed(bytes, column.backfill->form, column.backfill->text);
      const auto adds_it = [&](const std::string& statement) {
        return statement.find("ADD PRIMARY KEY") != std::string::npos;
      };
      statements.insert(
          std::ranges::find_if(statements, adds_it),
          fmt::format("UPDATE {0} SET {1} = {2} WHERE {1} IS NULL", name, dialect.sql_name(column.name),
                      sql_literal({column.backfill->form, bytes}, column.type, dialect)));
    }
    alter_by_journal(statements, *known, record, options);
    return {};
  } catch (const Error& error) {
    if (error.fault() != Fault::Statement && error.fault() != Fault::Refused) throw;
    if (dynamic_cast<const Halt*>(&error) != nullptr) throw;  // Of rows that were committed to make way.
    throw RefusedDdl(Fault::Refused, error.cause(), "");
  }
}

Tables::Provided Tables::provide(Table table, const Options& options) {
  if (std::optional<Provided> provided = stand_in(table, options)) return std::move(*provided);
  const Dialect& dialect = target_.dialect();
  for (Column& column : table.columns) {
    if (options.as_text.contains(column.id)) column.type = {Kind::Any};
  }
  std::optional<Record> known;
  if (records_.contains(table.prepared_as)) known = records_.at(table.prepared_as);
  Record record{wanted_layout(table, known ? &*known : nullptr)};
  Layout& layout = record.layout;
  layout.key_had_null = options.key_has_null;
  if (options.rehearses) record.ahead_at = options.now;
  if (!known || known->layout.name != layout.name) require_free(layout);
  if (known && known->layout.name != layout.name) {
    if (options.may_alter && existing(table.prepared_as) != nullptr &&
        target_.columns_of(layout.name).empty()) {
      alter(schema_statements(layout), options);
      alter(rename_statements(known->layout, layout, dialect, target_.default_schema()), options);
    } else {
      known.reset();
    }
  }
  Traits traits = Traits::of(target_, layout.name);
  std::vector<uint32_t> added;
  if (traits.exists()) {
    record.made_by_apply = known && known->made_by_apply;
    added = follow(table, known ? &*known : nullptr, record, traits, options);
  } else if (options.may_alter) {
    require_refill(table, options);
    known.reset();
    alter(schema_statements(layout), options);
    alter({create_statement(layout, dialect)}, options);
    record.made_by_apply = true;
  } else {
    throw Error(Fault::Busy, fmt::format("the target has no table {}", dialect.sql_name(layout.name)),
                "create it");
  }
  if (!known || known->layout != layout) {
    traits = Traits::of(target_, layout.name);
    save(record);
  }
  taken_.insert(layout.name);
  require_mirror_columns(layout, traits, dialect, options.may_alter);
  Provided provided{shape_of(table, layout, traits, dialect)};
  provided.shape.may_respell = record.made_by_apply && dialect.statements.contains("respell");
  for (size_t index = 0; index < provided.shape.columns.size(); ++index) {
    const Shape::Column& column = provided.shape.columns[index];
    if (column.default_form != Form::Null && !column.generated &&
        std::ranges::count(added, table.columns[column.place].id) > 0)
      provided.unfilled.push_back(index);
  }
  return provided;
}

void Tables::require_free(const Layout& layout) {
  const TableName& name = layout.name;
  const bool is_stage_table =
      !target_.columns_of(name).empty() &&
      !target_
           .query("SELECT 1 FROM adit_tables WHERE stage_schema = :1 AND stage_table = :2", 1,
                  {name.schema.empty() ? target_.default_schema() : name.schema, name.table})
           .empty();
  if (!is_stage_table && !(taken_.contains(name) && !target_.columns_of(name).empty())) return;
  throw Error(Fault::StageTable,
              fmt::format("{} is {}, so it cannot be the mirror of {}", target_.dialect().sql_name(name),
                          is_stage_table ? "a stage table" : "the mirror of another table",
                          layout.prepared_as.text()),
              "choose another name with RENAME TO, or drop that table, as DDL DROP RUN does");
}

std::vector<std::string> Tables::schema_statements(const Layout& layout) {
  // Even with IF NOT EXISTS, the statement needs the right to create schemas.
  if (layout.name.schema.empty() || target_.has_schema(layout.name.schema)) return {};
  return {create_schema_statement(layout, target_.dialect())};
}

void Tables::alter(const std::vector<std::string>& statements, const Options& options) {
  if (statements.empty()) return;
  if (options.before_ddl && ddl_commits(target_.dialect())) options.before_ddl(options.now);
  target_.lock_schema();
  for (const std::string& statement : statements) {
    target_.run(statement);
    log::info(statement.starts_with("CREATE TABLE ")
                  ? fmt::format("Created the mirror {}.", statement.substr(13, statement.find(" (\n") - 13))
                  : statement);
  }
}

void Tables::alter_by_journal(const std::vector<std::string>& statements, const Record& before,
                              const Record& after, const Options& options) {
  if (options.before_ddl) options.before_ddl(options.now);
  const std::string subject = journal_subject(after.layout.prepared_as);
  target_.lock_schema();
  save(after);
  journal_.plan(subject, statements, {after.layout.name});
  for (const std::string& statement : statements) {
    if (!statement.starts_with("UPDATE")) log::info(statement);
  }
  try {
    journal_.finish(subject);
  } catch (const Error& error) {
    if (error.fault() != Fault::Refused && error.fault() != Fault::Statement) throw;
    // The next try starts from the earlier layout, and leaves out what has been done.
    target_.begin();
    journal_.cancel(subject);
    save(before);
    target_.commit();
    throw;
  }
}

void Tables::save(const Record& record) {
  const Layout& layout = record.layout;
  forget(layout.prepared_as);
  target_.execute(
      "INSERT INTO adit_mirrors (pipeline, source_schema, source_table, mirror_schema, mirror_table, "
      "made_by_apply, layout, ahead_scn, ahead_seq, rehearsed_scn) VALUES (:1, :2, :3, :4, :5, :6, :7, :8, "
      ":9, :10)",
      {pipeline_, layout.prepared_as.schema, layout.prepared_as.table,
       layout.name.schema.empty() ? target_.default_schema() : layout.name.schema, layout.name.table,
       record.made_by_apply ? "1" : "0", encode_layout(layout), std::to_string(record.ahead_at.first),
       std::to_string(record.ahead_at.second), std::to_string(record.rehearsed_scn)});
  records_[layout.prepared_as] = record;
}

void Tables::forget(const TableName& prepared_as) {
  target_.execute("DELETE FROM adit_mirrors WHERE pipeline = :1 AND source_schema = :2 AND source_table = :3",
                  {pipeline_, prepared_as.schema, prepared_as.table});
}

bool Tables::drop(const TableName& prepared_as) {
  const auto found = records_.find(prepared_as);
  if (found == records_.end()) return false;
  const Layout& layout = found->second.layout;
  const std::string name = target_.dialect().sql_name(layout.name);
  if (!found->second.made_by_apply && existing(prepared_as) != nullptr) {
    throw Error(Fault::StageTable, fmt::format("the mirror {} was not made by Adit", name),
                "drop it yourself, if it is to go");
  }
  target_.run(drop_table_statement(layout, target_.dialect()));
  log::info(fmt::format("Dropped the mirror {}.", name));
  forget(prepared_as);
  journal_.cancel(journal_subject(prepared_as));
  taken_.erase(layout.name);
  records_.erase(found);
  return true;
}

}  // namespace adit::mirror
