#include "apply/history.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apply/mesh/membership.hpp"
#include "apply/share.hpp"
#include "change/calendar.hpp"

namespace adit {
namespace {

Layout history_layout() {
  return OwnRows::layout("adit_history", {{"share", {Kind::Int64}, true},
                                          {"origin", {Kind::Text}},
                                          {"transaction_id", {Kind::Text}},
                                          {"committed_at", {Kind::TimestampTz}},
                                          {"applied_at", {Kind::TimestampTz}},
                                          {"row_count", {Kind::Int64}}});
}

}  // namespace

std::unique_ptr<History> History::of(TargetWork& work, Target& target, const Settings& settings,
                                     const std::string& apply, const std::string& pipeline) {
  if (!settings.has(setting_key(apply, "APPLY_HISTORY"))) return nullptr;
  OwnRows::make_if_missing(target, history_layout());
  auto history = std::make_unique<History>(work, target, settings, apply, pipeline);
  history->purge();
  return history;
}

History::History(TargetWork& work, Target& target, const Settings& settings, const std::string& apply,
                 const std::string& pipeline)
    : target_(target),
      pipeline_(pipeline),
      node_(mesh::node_name(settings)),
      share_(Share::of(settings, apply).number),
      age_(settings.duration(setting_key(apply, "APPLY_HISTORY"))),
      purges_(std::clamp(age_ / 10, Milliseconds(1000), Milliseconds(60'000))),
      rows_(work, target, history_layout(), pipeline) {}

void History::add(const Transaction& transaction, int64_t row_count) {
  Scalar share;
  Scalar committed;
  Scalar applied;
  Scalar count;
  rows_.add(
      {transaction.commit_scn, 0},
      {share.set(Form::Int64, share_), OwnRows::text(transaction.origin.empty() ? node_ : transaction.origin),
       OwnRows::text(transaction.id), committed.set(Form::TimestampTz, transaction.commit_time),
       applied.set(Form::TimestampTz, timestamp_now()), count.set(Form::Int64, row_count)});
}

void History::tend() {
  if (purges_.due()) purge();
}

void History::purge() {
  const Dialect& dialect = target_.dialect();
  const std::string rows = fmt::format("FROM adit_history WHERE pipeline = :1 AND {} = {}",
                                       dialect.sql_name(std::string("share")), share_);
  // Every target's session is in UTC. No target's calendar has to go back further than 2000.
  std::string cutoff;
  append_timestamp(cutoff, std::max<int64_t>(timestamp_now() / 1000 - age_.count(), 0) * 1000, "");
  // By the key, so that only the old rows are read.
  const std::string first_kept =
      target_.query("SELECT min(commit_scn) " + rows + " AND applied_at >= :2", 1, {pipeline_, cutoff})
          .at(0)
          .at(0);
  target_.execute("DELETE " + rows + (first_kept.empty() ? "" : " AND commit_scn < " + first_kept),
                  {pipeline_});
}

}  // namespace adit
