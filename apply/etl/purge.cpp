#include "apply/etl/purge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>

#include "apply/conflicts.hpp"
#include "apply/partitions.hpp"
#include "base/failpoint.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "change/calendar.hpp"

namespace adit::etl {
namespace {

constexpr int64_t rows_per_batch = 10'000;

class Purge {
 public:
  Purge(Kit& kit, const std::function<void(const PurgeOutcome&)>& meanwhile)
      : kit_(kit), target_(kit.target()), dialect_(target_.dialect()), reading_{.waiting = [&] {
          meanwhile(outcome_);
        }} {}

  PurgeOutcome run(std::optional<Milliseconds> age) {
    advance(age);
    failpoint("purge_begun");
    for (const Stage& stage : kit_.stages()) {
      reading_.waiting();
      if (outcome_.purged_scn == 0 || target_.columns_of(stage.layout.name).empty()) continue;
      const std::optional<std::vector<Partition>> partitions = partitions_of(target_, stage.layout);
      partitions ? drop_partitions(*partitions) : delete_rows(stage.layout);
    }
    return outcome_;
  }

 private:
  /// A kept table that has been dropped needs no rows, and its consumer goes.
  std::optional<Consumer> slowest() {
    for (const Consumer& consumer : kit_.consumers().all()) {
      if (!consumer.revision || !target_.columns_of(kept_by(consumer.name)).empty()) return consumer;
      target_.execute(
          fmt::format("DELETE FROM adit_consumers WHERE pipeline = :1 AND name = :2 AND low_scn = {}",
                      consumer.low_scn),
          {kit_.pipeline(), consumer.name});
    }
    return std::nullopt;
  }

  void advance(std::optional<Milliseconds> age) {
    const Extent held = kit_.consumers().extent();
    Scn goal = held.applied_scn;
    const auto stop_at_slowest = [&] {
      const std::optional<Consumer> consumer = slowest();
      if (!consumer && !age) goal = 0;
      if (!consumer || consumer->low_scn >= goal) return;
      goal = consumer->low_scn;
      outcome_.held_by = consumer->name;
    };
    stop_at_slowest();
    if (age) {
      const Scn old =
          kit_.position_at(timestamp_now() - age->count() * 1000, held.purged_scn, goal, reading_);
      if (std::exchange(goal, old) != old) outcome_.held_by.clear();
    }
    target_.begin();
    run_phrase(target_, "lock_purge", reading_);
    stop_at_slowest();  // Again, now that no new one is on its way.
    target_.execute(
        fmt::format("UPDATE adit_position SET purged_scn = {0} WHERE pipeline = :1 AND purged_scn < {0}",
                    goal),
        {kit_.pipeline()});
    target_.commit();
    outcome_.purged_scn = std::max(goal, held.purged_scn);
  }

  void delete_rows(const Layout& layout) {
    Blanks blanks = {{"table", dialect_.sql_name(layout.name)},
                     {"scn", dialect_.sql_name(layout.column(Metadata::CommitScn).name)},
                     {"seq", dialect_.sql_name(layout.column(Metadata::ChangeSeq).name)},
                     {"purged", std::to_string(outcome_.purged_scn)},
                     {"skipped", std::to_string(rows_per_batch - 1)}};
    // Each batch starts where the last one ended, since deleted rows stay in an index for a while.
    std::vector<std::string> done = {"0", "0"};
    while (true) {
      blanks["rest"] = fill_in(
          fmt::format("({{scn}}, {{seq}}) > ({}, {}) AND {{scn}} <= {{purged}}", done[0], done[1]), blanks);
      const Target::Rows edge = target_.query(
          fill_in("SELECT {scn}, {seq} FROM {table} WHERE {rest} ORDER BY 1, 2 LIMIT 1 OFFSET {skipped}",
                  blanks),
          2);
      // PostgreSQL ends a scan only by the first of two columns that are compared as one.
      const std::string batch =
          edge.empty() ? "{rest}"
          : edge[0][0] == done[0]
              ? fmt::format("{{scn}} = {} AND {{seq}} > {} AND {{seq}} <= {}", done[0], done[1], edge[0][1])
              : fmt::format("{{rest}} AND {{scn}} <= {0} AND ({{scn}}, {{seq}}) <= ({0}, {1})", edge[0][0],
                            edge[0][1]);
      const Clock::time_point begun = Clock::now();
      outcome_.rows += target_.run(fill_in("DELETE FROM {table} WHERE " + batch, blanks), reading_);
      if (edge.empty()) return;
      done = edge[0];
      failpoint("purge_batch");
      reading_.waiting();
      // Apply has the database for as long as the batch had it.
      if (dialect_.has_one_writer)
        pause_or_give_up(std::chrono::duration_cast<Milliseconds>(Clock::now() - begun));
    }
  }

  void drop_partitions(const std::vector<Partition>& partitions) {
    for (const Partition& partition : partitions) {
      if (partition.high - 1 > outcome_.purged_scn) continue;
      try {
        target_.begin();
        run_phrase(target_, "wait_briefly");
        target_.run("DROP TABLE IF EXISTS " + dialect_.sql_name(partition.name), reading_);
        target_.commit();
        ++outcome_.partitions;
      } catch (const Error& error) {
        if (error.fault() != Fault::Busy) throw;
        target_.roll_back();
        return log::warn(fmt::format("{} is left for the next purge, because its stage table is in use",
                                     dialect_.sql_name(partition.name)));
      }
    }
  }

  Kit& kit_;
  Target& target_;
  const Dialect& dialect_;
  PurgeOutcome outcome_;
  Target::Reading reading_;
};

}  // namespace

PurgeOutcome purge_stage(Kit& kit, std::optional<Milliseconds> age,
                         const std::function<void(const PurgeOutcome&)>& meanwhile) {
  return Purge(kit, meanwhile).run(age);
}

void purge_for_retention(const DatabaseUrl& url, const std::string& pipeline, Milliseconds age,
                         const std::stop_token& stop) {
  try {
    const std::unique_ptr<Target> target = open_target(url);
    if (target->columns_of({"", "adit_revisions"}).empty()) return;
    Kit kit(*target, pipeline);
    const PurgeOutcome outcome = purge_stage(kit, age, [&](const PurgeOutcome&) {
      if (stop.stop_requested() || stop_requested())
        throw Error(Fault::Interrupted, "apply is ending", "start it again");
    });
    if (outcome.rows + outcome.partitions == 0) return;
    log::info(fmt::format("purged {} stage rows and {} partitions, up to SCN {}", outcome.rows,
                          outcome.partitions, outcome.purged_scn));
  } catch (const std::exception& failure) {
    const Error error = Error::from(failure);
    if (error.fault() != Fault::Interrupted)
      log::warn(error.within("STAGE_RETENTION purged nothing more").what());
  }
}

std::jthread keep_purging(const DatabaseUrl& url, const std::string& pipeline, Milliseconds age) {
  return std::jthread([=](const std::stop_token& stop) {
    const Milliseconds period = std::clamp<Milliseconds>(age / 10, Milliseconds(1000), Milliseconds(600'000));
    std::mutex mutex;
    std::condition_variable_any never;
    for (std::unique_lock lock(mutex); !stop.stop_requested();
         never.wait_for(lock, stop, period, [] { return false; }))
      purge_for_retention(url, pipeline, age, stop);
  });
}

}  // namespace adit::etl
