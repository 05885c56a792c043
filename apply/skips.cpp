#include "apply/skips.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace adit {
namespace {

Layout skipped_layout() {
  return OwnRows::layout("adit_skipped", {{"change_seq", {Kind::Int64}, true},
                                          {"transaction_id", {Kind::Text, 200}},
                                          {"source_schema", {Kind::Text}},
                                          {"source_table", {Kind::Text}},
                                          {"operation", {Kind::Text, 1}},
                                          {"old_row", {Kind::Text}},
                                          {"new_row", {Kind::Text}}});
}

std::string kept_json(const Table& table, std::span<const Cell> row) {
  if (row.empty()) return "";
  Layout layout;
  std::vector<Cell> cells;
  for (size_t place = 0; place < row.size(); ++place) {
    if (table.columns[place].excluded) continue;
    layout.columns.push_back({.name = table.columns[place].name});
    cells.push_back(row[place]);
  }
  return row_json(layout, cells);
}

}  // namespace

void Skips::request(Target& target, const std::string& pipeline, const Transaction& transaction) {
  OwnRows::make_if_missing(target, skipped_layout());
  const std::string scn = std::to_string(transaction.commit_scn);
  target.begin();
  target.execute("DELETE FROM adit_skipped WHERE pipeline = :1 AND commit_scn = :2 AND change_seq = 0",
                 {pipeline, scn});
  target.execute(
      "INSERT INTO adit_skipped (pipeline, commit_scn, change_seq, transaction_id) VALUES (:1, :2, 0, :3)",
      {pipeline, scn, transaction.id});
  target.commit();
}

std::vector<Skips::Entry> Skips::all(Target& target, const std::string& pipeline, Scn after) {
  std::vector<Entry> entries;
  if (target.columns_of({"", "adit_skipped"}).empty()) return entries;
  for (const auto& row : target.query(
           "SELECT commit_scn, max(transaction_id), count(*) - 1 FROM adit_skipped WHERE pipeline = :1 AND "
           "commit_scn > :2 GROUP BY commit_scn HAVING min(change_seq) = 0 ORDER BY commit_scn",
           3, {pipeline, std::to_string(after)}))
    entries.push_back({to_integer(row[0]).value_or(0), row[1], to_integer(row[2]).value_or(0)});
  return entries;
}

void Skips::read(Target& target, const std::string& pipeline, Scn commit_scn,
                 const std::function<void(const Kept&)>& take) {
  const auto take_row = [&](std::span<const Cell> row) {
    std::vector<std::string> texts(row.size());
    for (size_t place = 0; place < row.size(); ++place) append_text(texts[place], row[place]);
    take({to_integer(texts[0]).value_or(0), {texts[1], texts[2]}, texts[3], texts[4], texts[5]});
  };
  target.run(fmt::format("SELECT change_seq, source_schema, source_table, operation, old_row, new_row FROM "
                         "adit_skipped WHERE pipeline = {} AND commit_scn = {} AND change_seq > 0 ORDER BY "
                         "change_seq",
                         enquote(pipeline, '\''), commit_scn),
             {.row = take_row});
}

Skips::Skips(TargetWork& work, Target& target, const std::string& pipeline, Scn position) {
  for (const Entry& entry : all(target, pipeline, position)) requested_.insert(entry.commit_scn);
  if (!requested_.empty()) rows_.emplace(work, target, skipped_layout(), pipeline);
}

void Skips::keep(const Transaction& transaction, int64_t sequence, const Table& table, const Change& change) {
  Scalar number;
  const char operation = static_cast<char>(change.operation);
  rows_->add(
      {transaction.commit_scn, sequence},
      {number.set(Form::Int64, sequence), OwnRows::text(transaction.id), OwnRows::text(table.name.schema),
       OwnRows::text(table.name.table), OwnRows::text({&operation, 1}),
       OwnRows::text(kept_json(table, change.old_row)), OwnRows::text(kept_json(table, change.new_row))});
}

}  // namespace adit
