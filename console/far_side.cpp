#include "console/far_side.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "change/calendar.hpp"
#include "channel/far_readers.hpp"
#include "channel/link.hpp"
#include "console/process.hpp"
#include "trail/backlog.hpp"
#include "trail/load.hpp"

namespace adit {
namespace {

Error late_file(const std::string& awaited, Milliseconds timeout) {
  return {Fault::TimedOut,
          fmt::format("nothing has arrived for {}{}", duration_text(timeout),
                      awaited.empty() ? "" : ", and " + awaited + " is missing, incomplete or out of date"),
          "let the copy finish, and mine its loads; then run the command again, or raise NETWORK_TIMEOUT"};
}

}  // namespace

ProcessStatus status_of_far_mine(const Settings& settings, const trail::Folder& folder) {
  const channel::Link link = channel::read_link(settings);
  const trail::Progress arrived = trail::known_progress(folder.mine_status());
  ProcessStatus status{mine_process, "remote"};
  status.progress = arrived.place.reaches(link.head.progress.place) ? arrived : link.head.progress;
  status.remark = "Its trail comes from " + channel::shown_origin(settings);
  if (!FileLock::holder(settings.data_dir() / "receiver.lock")) return status;
  if (!link.trouble.empty()) status.troubles.push_back("Apply keeps trying: " + link.trouble);
  if (!link.trouble.empty() || age_of(link.heard) > settings.duration("NETWORK_TIMEOUT")) return status;
  if (!link.head.state.empty()) status.state = link.head.state;
  if (link.head.as_of != 0) status.lag = age_of(link.head.as_of);
  if (!link.head.trouble.empty()) status.troubles.push_back("It reports: " + link.head.trouble);
  if (!link.head.awaited.empty()) status.remark += "; waiting for " + link.head.awaited;
  return status;
}

std::vector<ProcessStatus> statuses_of_far_readers(const Settings& settings, const trail::Folder& folder) {
  std::vector<ProcessStatus> statuses;
  for (const channel::FarReader& reader : channel::far_readers(folder)) {
    const bool in_touch = reader.in_touch(settings.duration("NETWORK_TIMEOUT"));
    ProcessStatus& status = statuses.emplace_back();
    status.name = reader.name;
    status.state = in_touch ? "running" : reader.running ? "silent" : "stopped";
    status.progress = reader.progress;
    status.waits_for_load = trail::waits_for_load(folder, reader.progress);
    const std::vector<trail::Waiting> next = trail::waiting_after(folder, reader.progress, 1, false);
    status.lag = next.empty() ? Milliseconds(0) : age_of(next.front().transaction.commit_time);
    if (!in_touch)
      status.remark = fmt::format("It was last heard from {} ago", duration_text(reader.silence));
  }
  return statuses;
}

FarGoal::FarGoal(const Settings& settings, bool asks_source, const std::function<void()>& rest)
    : settings_(settings), begun_(timestamp_now()) {
  const std::unique_ptr<channel::Carrier> carrier = channel::open_carrier(settings);
  const Milliseconds timeout = settings.duration("NETWORK_TIMEOUT");
  try {
    for (Interval patience(timeout);
         (greeting_ = channel::greet_and_learn(*carrier, settings, asks_source)).registry.empty(); rest()) {
      if (patience.due()) throw late_file(greeting_.head.awaited, timeout);
    }
  } catch (const Error& error) {
    // What has arrived can still be applied.
    if (!error.passing() || !RegistryFile(settings).exists()) throw;
    outage_ = error;
  }
  moved_ = Clock::now();
}

std::optional<trail::Progress> FarGoal::reached() const {
  const trail::Folder folder(settings_.data_dir(), "");
  const trail::Progress arrived = trail::known_progress(folder.mine_status());
  const auto is_on_its_way = [&](uint32_t stream) {
    return std::filesystem::exists(trail::draft_of(folder.load_file(stream)));
  };
  if (outage_ || !arrived.place.reaches(greeting_.head.progress.place) ||
      !arrived.source.reaches(greeting_.present.value_or(SourcePosition{})) ||
      std::ranges::any_of(folder.load_streams(), is_on_its_way)) {
    return std::nullopt;
  }
  return arrived;
}

std::optional<Error> FarGoal::obstacle() {
  if (outage_) return outage_;
  const trail::Folder folder(settings_.data_dir(), "");
  const channel::Link link = channel::read_link(settings_);
  const bool fresh = link.heard > begun_ && link.trouble.empty();
  if (fresh && (link.head.state == "paused" || link.head.state == "stalled") &&
      trail::known_progress(folder.mine_status()).place.reaches(link.head.progress.place)) {
    return Error(Fault::Process, "MINE is " + link.head.state, "run RESUME MINE on its machine");
  }
  // A mine that answers is at work, however long that takes.
  std::string motion = fmt::format("{} {}", link.moved, link.head.state.empty() ? 0 : link.heard);
  for (const std::string& apply : settings_.applies())
    motion += std::to_string(trail::known_progress(folder.reader_status(apply)).commit_scn);
  if (std::exchange(motion_, motion) != motion) moved_ = Clock::now();
  const Milliseconds timeout = settings_.duration("NETWORK_TIMEOUT");
  if (Clock::now() - moved_ <= timeout) return std::nullopt;
  if (link.trouble.empty()) return late_file(link.head.awaited, timeout);
  return Error(Fault::Unreachable, link.trouble, "run the command again once mine can be reached");
}

}  // namespace adit
