#include "apply/apply.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include "apply/applier.hpp"
#include "apply/conflict_wait.hpp"
#include "apply/etl/purge.hpp"
#include "apply/rehearsal.hpp"
#include "apply/seat.hpp"
#include "base/log.hpp"

namespace adit {
namespace {

/// Finding a refused stage row takes two passes, unless an earlier one turns up on the way.
constexpr int most_refusals = 8;

/// Applies until a stop is requested, or up to the commit before the first conflict that it cannot settle.
std::optional<Halt> apply_until_halt(const Settings& settings, const std::string& name, Target& target,
                                     channel::Receiver* receiver, mesh::Link* link,
                                     const std::function<void()>& connected) {
  Setbacks setbacks;
  ChangeKey doubted;
  for (int refusals = 0; !stop_requested();) {
    try {
      Applier applier(settings, name, target, setbacks, link);
      connected();
      applier.run(receiver);
      break;
    } catch (const Halt& halt) {
      target.roll_back();
      setbacks = {.halt = halt};
    } catch (const RehearsalNeeded& needed) {
      target.roll_back();
      rehearse(settings, name, target, needed.commit_scn);
    } catch (const mirror::StaleShape& stale) {
      // The next pass looks at the mirror anew, and can tell what is wrong with it.
      if (std::exchange(doubted, stale.change) == stale.change) throw;
      target.roll_back();
    } catch (const CompareHold::Overshot&) {
      target.roll_back();
    } catch (const RefusedRows& refused) {
      target.roll_back();
      if (++refusals > most_refusals) throw;  // No one row is to blame.
      setbacks.suspects = refused.range;
    }
  }
  return setbacks.halt;
}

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
    const std::unique_ptr<mesh::Link> link = mesh::Link::of(*target, settings, name, pipeline, supervision);
    std::string news = fmt::format("applying to {} after SCN {}", settings.target(name).shown,
                                   Ledger::position_in(*target, pipeline, Share::of(settings, name)));
    // It is logged only once a lost connection would be retried.
    const auto begun = [&] {
      if (!news.empty()) log::info(std::exchange(news, {}));
      connected();
    };
    ConflictWait wait(settings, name, *target, supervision);
    while (const std::optional<Halt> halt =
               apply_until_halt(settings, name, *target, receiver.get(), link.get(), begun)) {
      if (!wait.sit_out(*halt)) return;
    }
  });
}

}  // namespace adit
