#include "apply/apply.hpp"

#include <fmt/core.h>

#include <unordered_map>

#include "apply/conflicts.hpp"
#include "apply/ledger.hpp"
#include "apply/stage_tables.hpp"
#include "base/failpoint.hpp"
#include "base/log.hpp"
#include "config/registry.hpp"
#include "ddlgen/stage_row.hpp"
#include "trail/reader.hpp"
#include "trail/tally.hpp"

namespace adit {
namespace {

/// Rows go to the target when this much is buffered, over all tables.
constexpr size_t batch_bytes = size_t{8} << 20;
/// Under a backlog, one target transaction takes in source transactions for this long.
constexpr Milliseconds transaction_time{1000};
constexpr Milliseconds idle_wait{200};
/// Finding a refused change takes two passes, unless an earlier one turns up on the way.
constexpr int most_passes = 8;

/// The target has refused one of the changes in a range. Its transaction is lost.
struct Refusal : Error {
  Refusal(const Error& error, ChangeKey first_change, ChangeKey last_change)
      : Error(error), first(first_change), last(last_change) {}

  ChangeKey first;
  ChangeKey last;
  /// Known once the range is one change that was sent alone.
  std::optional<Conflict> conflict;
  TableId table{};
  std::string stage_row;
  Scn commit_before = 0;
};

/// One connection's worth of applying. Rows and position share each target transaction, which ends only
/// between source transactions; so after any fault, a new Applier goes on from the target's position.
class Applier {
 public:
  /// Changes within `suspects` are sent one by one, to find the one that the target refuses. Once that is
  /// known, only the commits before it are applied.
  Applier(const Settings& settings, const std::string& name, Target& target,
          const std::optional<Refusal>& suspects)
      : target_(target),
        suspects_(suspects),
        registry_file_(settings),
        registry_(registry_file_.load()),
        ledger_(target, registry_.pipeline, name),
        stage_tables_(target, registry_.pipeline),
        reader_({settings.data_dir(), registry_.pipeline}, name, ledger_.applied_scn()),
        tally_({settings.data_dir(), registry_.pipeline}, name, ledger_.applied_scn()) {
    Conflicts conflicts(target, registry_.pipeline);
    for (const Conflict& conflict : conflicts.all()) {
      if (conflict.change.first <= ledger_.applied_scn()) continue;
      if (conflict.resolution == "DISCARD") discarded_.insert(conflict.change);
      if (conflict.resolution.empty()) conflicts.resolve(conflict.id, "RETRY");  // Starting again is one.
    }
    log::info(fmt::format("applying to {} after SCN {}", settings.target(name).shown, ledger_.applied_scn()));
  }

  void run() {
    if (suspects_ && suspects_->conflict && ledger_.applied_scn() >= suspects_->commit_before) return;
    while (!stop_requested()) {
      switch (reader_.next()) {
        case trail::Item::Definition: take_definition(); break;
        case trail::Item::Change: take_change(); break;
        case trail::Item::Event:
          begin();
          ledger_.record(reader_.transaction(), reader_.table(), reader_.event());
          break;
        case trail::Item::Commit:
          if (suspects_ && suspects_->conflict && reader_.commit_scn() >= suspects_->commit_before)
            return commit();
          if (Clock::now() - begun_ >= transaction_time) commit();
          break;
        case trail::Item::End:
          commit();
          reader_.wait(idle_wait);
          take_rules();
          break;
      }
    }
    if (!reader_.in_transaction()) commit();
  }

 private:
  struct Output {
    const Layout* layout;
    StageRow row;
    std::unique_ptr<Inserter> inserter;
    /// The last commit that the stage table held before; an adopted table may have rows of its own.
    Scn floor;
    bool has_unsent = false;
  };

  void begin() {
    if (std::exchange(open_, true)) return;
    target_.begin();
    begun_ = Clock::now();
  }

  void commit() {
    if (open_ || reader_.commit_scn() > ledger_.applied_scn()) {
      begin();
      flush();
      ledger_.advance(std::max(reader_.commit_scn(), ledger_.applied_scn()));
      tally_.commit(ledger_.applied_scn(), reader_.transaction().commit_time);
      failpoint("apply_written");
      target_.commit();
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
    flush();
    take_rules();
    outputs_.erase(table.id);
    // NODDL keeps a stage table as it is until the reload.
    if (registry_.is_active(table.id) && table.state.phase != CaptureState::Phase::Stopped) output_for(table);
  }

  Output& output_for(const Table& defined) {
    if (const auto found = outputs_.find(defined.id); found != outputs_.end()) return found->second;
    flush();
    begin();
    const Table table = registry_.with_current_rules(defined);
    // A table that was prepared or made again takes over its predecessor's stage table.
    std::erase_if(outputs_,
                  [&](const auto& output) { return output.second.layout->prepared_as == table.prepared_as; });
    const Layout& layout = stage_tables_.provide(table);
    if (!floors_.contains(table.prepared_as)) {
      floors_[table.prepared_as] = stage_tables_.last_commit_in(layout);
    }
    const Scn floor = floors_.at(table.prepared_as);
    return outputs_.emplace(table.id, Output{&layout, {table, layout}, target_.inserter(layout), floor})
        .first->second;
  }

  void take_change() {
    Output& output = output_for(reader_.table());
    const ChangeKey key{reader_.transaction().commit_scn, reader_.sequence()};
    const std::span<const Cell> row = output.row.build(reader_.transaction(), reader_.change(), key.second);
    if (discarded_.contains(key)) return;
    tally_.count(reader_.table().id);
    if (row.empty()) return;
    if (key.first <= output.floor) throw_out_of_order(output);
    begin();
    const bool suspect = suspects_ && key >= suspects_->first && key <= suspects_->last;
    if (suspect) flush();
    if (unsent_.empty()) first_unsent_ = key;
    last_unsent_ = key;
    if (!std::exchange(output.has_unsent, true)) unsent_.push_back(&output);
    try {
      guarded([&] { buffered_ += output.inserter->add(row); }, key);
      if (suspect || buffered_ >= batch_bytes) flush();
    } catch (Refusal& refusal) {
      if (!suspect) throw;
      refusal.conflict = {0, key, reader_.table().name, refusal.cause()};
      refusal.table = reader_.table().id;
      refusal.stage_row = stage_row_json(*output.layout, row);
      refusal.commit_before = reader_.commit_scn();
      throw;
    }
  }

  void flush() {
    for (Output* output : std::exchange(unsent_, {})) {
      guarded([&] { output->inserter->flush(); }, first_unsent_);
      output->has_unsent = false;
    }
    buffered_ = 0;
  }

  template <typename Send>
  void guarded(const Send& send, ChangeKey first) {
    try {
      send();
    } catch (const Error& error) {
      if (error.fault() != Fault::Refused) throw;
      throw Refusal(error, first, last_unsent_);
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
  const std::optional<Refusal>& suspects_;
  RegistryFile registry_file_;
  Registry registry_;
  Ledger ledger_;
  StageTables stage_tables_;
  trail::Reader reader_;
  trail::Tally tally_;
  std::set<ChangeKey> discarded_;
  std::map<TableName, Scn> floors_;

  std::unordered_map<TableId, Output> outputs_;
  std::vector<Output*> unsent_;
  ChangeKey first_unsent_;
  ChangeKey last_unsent_;
  size_t buffered_ = 0;
  bool open_ = false;
  Clock::time_point begun_;
};

}  // namespace

void run_apply(const Settings& settings, const std::string& name, const Supervision& supervision) {
  const std::string pipeline = RegistryFile(settings).load().pipeline;
  run_with_retries(supervision, [&](const std::function<void()>& connected) {
    const std::unique_ptr<Target> target = open_target(settings.target(name));
    target->claim(pipeline);
    std::optional<Refusal> suspects;
    for (int pass = 0; !stop_requested(); ++pass) {
      try {
        Applier applier(settings, name, *target, suspects);
        connected();
        applier.run();
        break;
      } catch (const Refusal& refusal) {
        target->roll_back();
        if (pass == most_passes) throw;  // No one row is to blame.
        suspects = refusal;
      }
    }
    if (!suspects || !suspects->conflict) return;
    const Conflict& conflict = *suspects->conflict;
    const int64_t id = Conflicts(*target, pipeline).record(conflict, suspects->stage_row);
    trail::Tally({settings.data_dir(), pipeline}, name, suspects->commit_before)
        .conflict(suspects->table, conflict.change.first, conflict.change.second);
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
