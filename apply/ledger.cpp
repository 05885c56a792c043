#include "apply/ledger.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apply/ddl_journal.hpp"
#include "base/text.hpp"
#include "change/table_json.hpp"
#include "ddlgen/statements.hpp"
#include "schemas/embedded.hpp"

namespace adit {
namespace {

/// Of Adit's own tables in a target, together.
constexpr int format_version = 1;

std::vector<std::string> missing_own_tables(Target& target) {
  std::vector<std::string> statements;
  for (const auto& [path, sql] : embedded_files()) {
    if (path.starts_with("target/") && target.columns_of({"", Path(path).stem()}).empty())
      statements.push_back(own_table_statement(sql, target.dialect()));
  }
  if (ddl_commits(target.dialect()) && target.columns_of({"", "adit_pending"}).empty())
    statements.push_back(DdlJournal::table_statement(target.dialect()));
  return statements;
}

}  // namespace

Ledger::Ledger(Target& target, std::string pipeline, const std::string& apply, std::optional<Share> share)
    : target_(target),
      pipeline_(std::move(pipeline)),
      apply_(apply),
      share_(share.value_or(Share{})),
      shares_(target, pipeline_) {
  target.begin();
  target.lock_schema();
  for (const std::string& statement : missing_own_tables(target)) target.execute(statement);
  const Target::Rows rows = target.query(
      "SELECT apply, applied_scn, format_version FROM adit_position WHERE pipeline = :1", 3, {pipeline_});
  if (rows.empty()) {
    target.execute(
        "INSERT INTO adit_position (pipeline, apply, applied_scn, purged_scn, format_version) VALUES (:1, "
        ":2, 0, 0, :3)",
        {pipeline_, apply, std::to_string(format_version)});
  } else if (rows[0][0] != apply && rows[0][0] != SharePositions::owner && share_.is_all()) {
    throw Error(Fault::Identity,
                fmt::format("{} of this pipeline already applies to that target", rows[0][0]),
                fmt::format("give {0} another APPLY_DATABASE, or if it replaces {1}, run there: UPDATE "
                            "adit_position SET apply = '{0}' "
                            "WHERE pipeline = '{2}'",
                            apply, rows[0][0], pipeline_));
  } else {
    require_version(to_integer(rows[0][2]).value_or(0), format_version, "adit_position");
    applied_scn_ = to_integer(rows[0][1]).value_or(0);
  }
  if (share) take_share();
  target.commit();
  if (!share_.is_all()) shares_.follow_slowest();
}

void Ledger::take_share() {
  if (std::max<int64_t>(std::ssize(shares_.all()), 1) != share_.count)
    shares_.divide(share_.count, applied_scn_, apply_);
  applied_scn_ = position_in(target_, pipeline_, share_);
  is_latecomer_ = applied_scn_ == 0 && std::ranges::any_of(shares_.all(), [](Scn scn) { return scn > 0; });
}

void Ledger::begin_after(Scn scn) {
  if (share_.is_all() || applied_scn_ != 0 || scn == 0) return;
  shares_.begin_after(scn);
  shares_.follow_slowest();
  applied_scn_ = position_in(target_, pipeline_, share_);
  if (applied_scn_ == 0 || applied_scn_ == scn) return;
  throw Error(Fault::Busy, "another share has just begun, at another commit", "start again");
}

bool Ledger::is_set_up(Target& target, const std::string& pipeline) {
  if (!missing_own_tables(target).empty()) return false;
  const Target::Rows rows =
      target.query("SELECT format_version FROM adit_position WHERE pipeline = :1", 1, {pipeline});
  if (!rows.empty()) require_version(to_integer(rows[0][0]).value_or(0), format_version, "adit_position");
  return !rows.empty();
}

Scn Ledger::position_in(Target& target, const std::string& pipeline, const Share& share) {
  if (target.columns_of({"", "adit_position"}).empty()) return 0;
  const std::vector<Scn> shares = SharePositions(target, pipeline).all();
  if (std::ssize(shares) == share.count) return shares[share.number - 1];
  if (!shares.empty()) return std::ranges::min(shares);
  const Target::Rows rows =
      target.query("SELECT applied_scn FROM adit_position WHERE pipeline = :1", 1, {pipeline});
  return rows.empty() ? 0 : to_integer(rows[0][0]).value_or(0);
}

void Ledger::pass_event(const Transaction& transaction) {
  if (std::exchange(event_scn_, transaction.commit_scn) != transaction.commit_scn) event_count_ = 0;
  ++event_count_;
}

void Ledger::record(const Transaction& transaction, const Table& table, const TableEvent& event) {
  pass_event(transaction);
  // Where the position has been set back by hand, the event may be there already.
  const std::vector<std::string> key = {pipeline_, std::to_string(event_scn_), std::to_string(event_count_)};
  target_.execute("DELETE FROM adit_ddl WHERE pipeline = :1 AND commit_scn = :2 AND event_seq = :3", key);
  target_.execute(
      "INSERT INTO adit_ddl (pipeline, commit_scn, event_seq, source_schema, source_table, description, "
      "needs_reload) "
      "VALUES (:1, :2, :3, :4, :5, :6, :7)",
      {key[0], key[1], key[2], table.name.schema, table.name.table, event.description,
       event.needs_reload ? "1" : "0"});
}

void Ledger::commit_at(Scn scn) {
  const bool moved =
      share_.is_all()
          ? target_.commit_with(
                "UPDATE adit_position SET applied_scn = :1 WHERE pipeline = :2 AND applied_scn = :3 AND "
                "apply <> :4",
                {std::to_string(scn), pipeline_, std::to_string(applied_scn_), SharePositions::owner})
          : shares_.commit_at(share_, applied_scn_, scn);
  if (!moved) {
    throw Error(Fault::Identity,
                fmt::format("something else has changed this pipeline's row in {}",
                            share_.is_all() ? "adit_position" : "adit_shares"),
                "make sure that only one apply runs for this target, then start it again");
  }
  applied_scn_ = scn;
  if (!share_.is_all()) shares_.follow_slowest();
}

}  // namespace adit
