#include "apply/apply.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <unordered_map>

#include "apply/conflicts.hpp"
#include "apply/etl/purge.hpp"
#include "apply/ledger.hpp"
#include "apply/outbox.hpp"
#include "apply/partitions.hpp"
#include "apply/seat.hpp"
#include "apply/stage_tables.hpp"
#include "base/failpoint.hpp"
#include "base/log.hpp"
#include "channel/receiver.hpp"
#include "config/registry.hpp"
#include "ddlgen/stage_row.hpp"
#include "trail/reader.hpp"
#include "trail/tally.hpp"

namespace adit {
namespace {

/// Under a backlog, one target transaction takes in source transactions for this long; and longer for each
/// table that it writes, since a commit costs a statement for each.
constexpr Milliseconds transaction_time{1000};
constexpr Milliseconds time_for_each_table{5};
constexpr Milliseconds idle_wait{200};
/// Finding a refused change takes two passes, unless an earlier one turns up on the way.
constexpr int most_passes = 8;

struct Suspects {
  ChangeRange range;
  /// Known once the range is one change that was sent alone.
  std::optional<Conflict> conflict;
  std::string stage_row;
  Scn commit_before = 0;
};

trail::Reader open_reader(const trail::Folder& folder, const std::string& name, const Ledger& ledger) {
  // A reader that is on record is owed the whole trail, and meets a gap where a new one would begin late.
  if (ledger.is_latecomer()) make_folders(folder.reader_status(name).parent_path());
  return {folder, name, ledger.applied_scn()};
}

/// One connection's worth of applying. Rows and position share each target transaction, which ends only
/// between source transactions; so after any fault, a new Applier goes on from the target's position.
class Applier {
 public:
  /// Changes within `suspects` are sent one by one, to find the one that the target refuses. Once that is
  /// known, only the commits before it are applied.
  Applier(const Settings& settings, const std::string& name, Target& target,
          std::optional<Suspects>& suspects)
      : target_(target),
        outbox_(target),
        suspects_(suspects),
        registry_file_(settings),
        registry_(registry_file_.load()),
        share_(Share::of(settings, name), registry_),
        ledger_(target, registry_.pipeline, name, Share::of(settings, name)),
        stage_tables_(target, registry_.pipeline),
        reader_(open_reader({settings.data_dir(), registry_.pipeline}, name, ledger_)),
        tally_({settings.data_dir(), registry_.pipeline}, name, ledger_.applied_scn()) {
    Conflicts conflicts(target, registry_.pipeline);
    for (const Conflict& conflict : conflicts.all()) {
      if (conflict.change.first <= ledger_.applied_scn()) continue;
      if (conflict.resolution == "DISCARD") discarded_.insert(conflict.change);
      // Starting again is one.
      if (conflict.resolution.empty() && share_.has_named(conflict.table))
        conflicts.resolve(conflict.id, "RETRY");
    }
    log::info(fmt::format("applying to {} after SCN {}", settings.target(name).shown, ledger_.applied_scn()));
  }

  /// `receiver` is null unless the trail comes from another machine.
  void run(channel::Receiver* receiver) {
    if (suspects_ && suspects_->conflict && ledger_.applied_scn() >= suspects_->commit_before) return;
    for (bool begun = false; !stop_requested();) {
      const trail::Item item = reader_.next();
      if (!begun && (item != trail::Item::End || reader_.commit_scn() > 0)) {
        ledger_.begin_after(reader_.commit_scn());
        begun = true;
      }
      switch (item) {
        case trail::Item::Definition: take_definition(); break;
        case trail::Item::Change: take_change(); break;
        case trail::Item::Event:
          if (!share_.has(reader_.table().id)) {
            ledger_.pass_event(reader_.transaction());
            break;
          }
          begin();
          outbox_.flush();
          ledger_.record(reader_.transaction(), reader_.table(), reader_.event());
          if (reader_.event().needs_reload) note_flaw(Flaw::Unseen, reader_.event().description);
          break;
        case trail::Item::Commit:
          if (suspects_ && suspects_->conflict && reader_.commit_scn() >= suspects_->commit_before)
            return commit();
          if (Clock::now() - begun_ >= transaction_time + time_for_each_table * outbox_.tables()) commit();
          break;
        case trail::Item::End:
          commit();
          if (receiver != nullptr) receiver->check();
          reader_.wait(idle_wait);
          take_rules();
          break;
      }
    }
    if (!reader_.in_transaction()) commit();
  }

 private:
  using Flaw = Lineage::Flaw;

  struct Output {
    Table defined;
    const Layout* layout;
    StageRow row;
    Outbox::Lane lane;
    /// The last commit that the stage table held before; an adopted table may have rows of its own.
    Scn floor;
    /// The commit SCN from which it may need another partition.
    Scn provided_until = 0;
    /// Where the source has the columns of a key that may be NULL.
    std::vector<size_t> nullable_key;
  };

  /// Just before the change that is being taken, if one is.
  Moment now(bool taking) const {
    if (!reader_.in_transaction())
      return Moment::after(std::max(reader_.commit_scn(), ledger_.applied_scn()));
    const Scn scn = reader_.transaction().commit_scn;
    return {{scn, reader_.sequence() - (taking ? 1 : 0)}, scn};
  }

  void begin() {
    if (std::exchange(open_, true)) return;
    target_.begin();
    begun_ = Clock::now();
  }

  void commit() {
    if (open_ || reader_.commit_scn() > ledger_.applied_scn()) {
      begin();
      const Scn scn = std::max(reader_.commit_scn(), ledger_.applied_scn());
      outbox_.flush_with([&] {
        tally_.commit(scn, reader_.transaction().commit_time);
        failpoint("apply_written");
        ledger_.commit_at(scn);
      });
      failpoint("apply_committed");
      tally_.settle(ledger_.applied_scn());
      open_ = false;
    }
    reader_.acknowledge();
  }

  void take_rules() {
    if (!registry_file_.changed()) return;
    const Registry before = std::exchange(registry_, registry_file_.load());
    std::erase_if(outputs_, [&](const auto& output) {
      return before.find(output.first) == nullptr || registry_.find(output.first) == nullptr ||
             before.find(output.first)->table.rules != registry_.find(output.first)->table.rules ||
             before.find(output.first)->table.screening != registry_.find(output.first)->table.screening;
    });
  }

  void take_definition() {
    const Table& table = reader_.table();
    // Each table's first change brings a definition that says no more than that.
    if (const auto known = outputs_.find(table.id); known != outputs_.end()) {
      known->second.defined.state.fed = table.state.fed;
      if (known->second.defined == table) return;
    }
    outbox_.flush();
    take_rules();
    if (!share_.has(table.id)) return;
    outputs_.erase(table.id);
    // NODDL keeps a stage table as it is until the reload.
    if (registry_.is_active(table.id) && table.state.phase != CaptureState::Phase::Stopped)
      output_for(table, false);
  }

  Output& output_for(const Table& defined, bool taking) {
    if (const auto found = outputs_.find(defined.id); found != outputs_.end()) return found->second;
    outbox_.flush();
    begin();
    const Table table = registry_.with_current_rules(defined);
    // A table that was prepared or made again takes over its predecessor's stage table.
    if (floors_.contains(table.prepared_as)) {
      std::erase_if(outputs_, [&](const auto& output) {
        return output.second.layout->prepared_as == table.prepared_as;
      });
    }
    const Layout& layout = stage_tables_.provide(table, now(taking));
    if (!floors_.contains(table.prepared_as)) {
      floors_[table.prepared_as] = stage_tables_.last_commit_in(layout);
    }
    const Scn floor = floors_.at(table.prepared_as);
    Output output{defined, &layout, {table, layout}, {target_.inserter(layout), {table.id}}, floor};
    for (size_t place = 0; place < table.columns.size() && table.engine == "sqlite"; ++place) {
      if (table.columns[place].key && !layout.key_had_null && !layout.key_is_excluded)
        output.nullable_key.push_back(place);
    }
    return outputs_.emplace(table.id, std::move(output)).first->second;
  }

  void take_change() {
    if (!share_.has(reader_.table().id)) return;
    Output& output = output_for(reader_.table(), true);
    const ChangeKey key{reader_.transaction().commit_scn, reader_.sequence()};
    const std::span<const Cell> row = output.row.build(reader_.transaction(), reader_.change(), key.second);
    if (discarded_.contains(key)) return note_flaw(Flaw::Unseen, "a change was discarded");
    note_lineage(output, key);
    tally_.count(reader_.table().id);
    if (row.empty()) return;
    if (key.first <= output.floor) throw_out_of_order(output);
    begin();
    if (key.first >= output.provided_until) {
      if (output.layout->partition_span != 0) outbox_.flush();
      output.provided_until = provide_partitions(target_, *output.layout, key.first);
    }
    if (suspects_ && suspects_->range.contains(reader_.table().id, key)) return send_alone(output, key, row);
    outbox_.add(output.lane, key, row);
  }

  Lineage& lineage_to_write() {
    outbox_.flush();
    begin();
    return stage_tables_.lineage();
  }

  void note_flaw(Flaw flaw, const std::string& description) {
    const TableName& table = reader_.table().prepared_as;
    if (!stage_tables_.lineage().has(table, flaw))
      lineage_to_write().add(table, flaw, reader_.transaction().commit_scn, description);
  }

  /// What the change at hand means to the ETL kit. For nearly all, that is nothing.
  void note_lineage(Output& output, ChangeKey key) {
    const Change& change = reader_.change();
    const Layout& layout = *output.layout;
    if (change.operation == Operation::Truncate && stage_tables_.lineage().has_any(layout.prepared_as))
      lineage_to_write().truncated(layout.prepared_as, key.first);
    if (change.operation == Operation::Load && key.second == 1)
      lineage_to_write().first_loaded(layout.prepared_as, key.first);
    if (!layout.lossy_rule.empty()) note_flaw(Flaw::Partial, layout.lossy_rule);
    if (output.row.lacks_values()) note_flaw(Flaw::Partial, "the log lacked a value");
    const auto is_null = [&](size_t place) {
      return !change.new_row.empty() && !change.new_row[place].has_value();
    };
    if (std::ranges::none_of(output.nullable_key, is_null)) return;
    output.nullable_key.clear();
    lineage_to_write();
    stage_tables_.note_null_key(registry_.with_current_rules(output.defined), now(true));
  }

  void send_alone(Output& output, ChangeKey key, std::span<const Cell> row) {
    outbox_.flush();
    try {
      outbox_.add(output.lane, key, row);
      outbox_.flush();
    } catch (const RefusedRows& refused) {
      suspects_ = {refused.range, Conflict{0, key, reader_.table().name, refused.cause()},
                   stage_row_json(*output.layout, row), reader_.commit_scn()};
      throw;
    }
  }

  [[noreturn]] void throw_out_of_order(const Output& output) const {
    throw Error(
        Fault::StageTable,
        fmt::format("the stage table {} already has rows up to commit SCN {}, and the next change has {}",
                    target_.dialect().sql_name(output.layout->name), output.floor,
                    reader_.transaction().commit_scn),
        "if they are another pipeline's, move them to another table; if adit_position was lost or set back, "
        "restore its applied_scn");
  }

  Target& target_;
  Outbox outbox_;
  std::optional<Suspects>& suspects_;
  RegistryFile registry_file_;
  Registry registry_;
  ShareOfTables share_;
  Ledger ledger_;
  StageTables stage_tables_;
  trail::Reader reader_;
  trail::Tally tally_;
  std::set<ChangeKey> discarded_;
  std::map<TableName, Scn> floors_;

  std::unordered_map<TableId, Output> outputs_;
  bool open_ = false;
  Clock::time_point begun_;
};

}  // namespace

void run_apply(const Settings& settings, const std::string& name, const Supervision& supervision) {
  // Buffers of a megabyte come and go all the time, and fresh pages from the kernel are dear.
  ::mallopt(M_MMAP_THRESHOLD, 8 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 16 << 20);
  const auto receiver =
      settings.is_far() ? std::make_unique<channel::Receiver>(settings, name, supervision) : nullptr;
  if (receiver && !receiver->await_registry()) return;
  const std::string pipeline = RegistryFile(settings).load().pipeline;
  std::jthread purging;
  if (const std::string retention = setting_key(name, "STAGE_RETENTION"); settings.has(retention)) {
    // An apply that SYNC has started may end at any moment.
    if (supervision.patience) {
      etl::purge_for_retention(settings.target(name), pipeline, settings.duration(retention));
    } else {
      purging = etl::keep_purging(settings.target(name), pipeline, settings.duration(retention));
    }
  }
  run_with_retries(supervision, [&](const std::function<void()>& connected) {
    const std::unique_ptr<Target> target = open_target(settings.target(name));
    const std::function<void(const Error&)> stand_by = [&](const Error& waiting) {
      receiver->rest();
      connected();
      if (supervision.on_outage) supervision.on_outage(&waiting);
    };
    const Seat seat(*target, settings, name, pipeline,
                    receiver && !supervision.patience ? stand_by : nullptr);
    if (receiver && !receiver->await_position(
                        Ledger::position_in(*target, pipeline, Share::of(settings, name)), seat.role()))
      return;
    std::optional<Suspects> suspects;
    for (int pass = 0; !stop_requested(); ++pass) {
      try {
        Applier applier(settings, name, *target, suspects);
        connected();
        applier.run(receiver.get());
        break;
      } catch (const RefusedRows& refused) {
        target->roll_back();
        if (pass == most_passes) throw;  // No one row is to blame.
        // Unless it has just been narrowed down to that change.
        if (!suspects || suspects->range != refused.range) suspects = {refused.range};
      }
    }
    if (!suspects || !suspects->conflict) return;
    const Conflict& conflict = *suspects->conflict;
    const int64_t id = Conflicts(*target, pipeline).record(conflict, suspects->stage_row);
    trail::Tally({settings.data_dir(), pipeline}, name, suspects->commit_before)
        .conflict(suspects->range.table, conflict.change.first, conflict.change.second);
    throw Error(
        Fault::Refused,
        fmt::format("conflict {}: the target refused change {} of commit SCN {} for {}: {}", id,
                    conflict.change.second, conflict.change.first, conflict.table.text(), conflict.detail),
        fmt::format(
            "mend the target and start apply again, or set the row aside with RESOLVE CONFLICT {} AS DISCARD",
            id));
  });
}

}  // namespace adit
