#include "apply/ddl_journal.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/checksum.hpp"
#include "base/failpoint.hpp"
#include "base/text.hpp"
#include "change/table_json.hpp"
#include "ddlgen/statements.hpp"

namespace adit {
namespace {

constexpr int journal_version = 1;

}  // namespace

DdlJournal::DdlJournal(Target& target, std::string pipeline)
    : target_(target), pipeline_(std::move(pipeline)) {
  if (!ddl_commits(target.dialect())) return;
  for (const auto& row : target.query("SELECT name FROM adit_pending WHERE pipeline = :1", 1, {pipeline_}))
    subjects_.insert(row[0]);
}

std::string DdlJournal::table_statement(const Dialect& dialect) {
  return own_table_statement(R"(CREATE TABLE adit_pending (
    pipeline text NOT NULL,
    name text NOT NULL,
    detail text NOT NULL,
    done integer NOT NULL,
    shape text NOT NULL,
    PRIMARY KEY (pipeline, name)
  ))",
                             dialect);
}

std::string DdlJournal::key_of(const std::string& subject) {
  return fmt::format("{} {:016x}", cut_to(subject, 100), checksum(subject));
}

uint64_t DdlJournal::shape_of(const std::vector<TableName>& tables) {
  nlohmann::json shapes;
  for (const TableName& table : tables) shapes.push_back(target_.columns_of(table));
  return checksum(shapes.dump());
}

void DdlJournal::plan(const std::string& subject, const std::vector<std::string>& statements,
                      const std::vector<TableName>& watched) {
  std::set<TableName> distinct(watched.begin(), watched.end());
  if (distinct.size() > 1) {
    for (const TableName& table : watched) distinct.insert({table.schema, "adit_moving"});
  }
  const std::vector<TableName> tables(distinct.begin(), distinct.end());
  const nlohmann::json detail = {
      {"version", journal_version}, {"statements", statements}, {"tables", tables}};
  target_.execute("INSERT INTO adit_pending (pipeline, name, detail, done, shape) VALUES (:1, :2, :3, 0, :4)",
                  {pipeline_, key_of(subject), detail.dump(-1, ' ', true), std::to_string(shape_of(tables))});
  subjects_.insert(key_of(subject));
}

void DdlJournal::finish(const std::string& subject, const Target::Reading& reading) {
  const auto next_transaction = [&] {
    target_.commit();
    target_.begin();
  };
  const std::vector<std::string> key = {pipeline_, key_of(subject)};
  next_transaction();
  while (true) {
    failpoint("ddl_planned");
    // A killed predecessor keeps this lock until the server has finished its statement.
    target_.lock_schema();
    const Target::Rows rows = target_.query(
        "SELECT done, shape, detail FROM adit_pending WHERE pipeline = :1 AND name = :2", 3, key);
    if (rows.empty()) break;
    const auto detail = nlohmann::json::parse(rows[0][2]);
    require_version(detail.at("version").get<int64_t>(), journal_version, "adit_pending");
    const auto tables = detail.at("tables").get<std::vector<TableName>>();
    const auto done = static_cast<size_t>(to_integer(rows[0][0]).value_or(0));
    if (done == detail.at("statements").size()) break;
    try {
      if (std::to_string(shape_of(tables)) == rows[0][1])
        target_.run(detail.at("statements").at(done).get<std::string>(), reading);
    } catch (const Error& error) {
      if (error.fault() != Fault::Refused) throw;
      cancel(subject);
      target_.commit();
      throw;
    }
    failpoint("ddl_run");
    target_.execute("UPDATE adit_pending SET done = :1, shape = :2 WHERE pipeline = :3 AND name = :4",
                    {std::to_string(done + 1), std::to_string(shape_of(tables)), key[0], key[1]});
    next_transaction();
  }
  cancel(subject);
  next_transaction();
}

void DdlJournal::cancel(const std::string& subject) {
  if (subjects_.erase(key_of(subject)) == 0) return;
  target_.execute("DELETE FROM adit_pending WHERE pipeline = :1 AND name = :2", {pipeline_, key_of(subject)});
}

}  // namespace adit
