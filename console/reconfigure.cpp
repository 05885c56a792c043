#include "console/reconfigure.hpp"
#include "channel/broker_feeder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apply/apply.hpp"
#include "console/session.hpp"
#include "console/sync.hpp"
#include "publish/csv_publisher.hpp"

namespace adit {
namespace {

constexpr Milliseconds control_tick{10};
/// A process has its lock a moment before its socket.
constexpr Milliseconds answer_patience{1000};
/// Longer than a connection may take to fail.
constexpr Milliseconds settling_patience{30'000};

Error ended_error(const Settings& settings, const std::string& process) {
  const std::optional<Error> failure = last_failure(settings, process);
  return failure ? failure->within(process + " has ended")
                 : Error(Fault::Process, process + " is not running", "run START " + process);
}

ProcessState tell_process(const Settings& settings, const std::string& process,
                          const ControlRequest& request) {
  for (Interval patience(answer_patience); !patience.due(); pause_or_give_up(control_tick)) {
    if (std::optional<ProcessState> state = ask_process(settings, process, request)) return std::move(*state);
    if (!running_process(settings, process)) throw ended_error(settings, process);
  }
  throw Error(Fault::Process, process + " does not answer on its control socket",
              "run this as the user who started it, or stop it and start it again");
}

bool cannot_work(const ProcessState& state) {
  return state.trouble &&
         (state.phase == ProcessState::Phase::Stalled || state.trouble->fault() == Fault::Unreachable);
}

/// Its state once it has connected or failed to, or has paused; or as it is when patience ends.
ProcessState settled(const Settings& settings, const std::string& process, ProcessState state) {
  for (Interval patience(settling_patience);
       !patience.due() && !cannot_work(state) &&
       (state.phase == ProcessState::Phase::Connecting || state.phase == ProcessState::Phase::Pausing);) {
    pause_or_give_up(control_tick);
    state = tell_process(settings, process, {});
  }
  return state;
}

void bring_to(const Settings& settings, const std::string& process, const ControlRequest& request) {
  ProcessState before;
  ProcessState told;
  try {
    before = tell_process(settings, process, {});
    told = tell_process(settings, process, request);
  } catch (const Error& error) {
    if (error.fault() == Fault::Interrupted) throw;
    if (running_process(settings, process)) log::warn(error.cause() + ", and may keep the earlier value");
    return;
  }
  if (!told.follows) return log::info(process + " runs for a SYNC, which keeps the earlier value.");
  if (!told.refusal.empty() && before.refusal.empty())
    throw Error(Fault::BadSetting, told.refusal, "stop it with SHUTDOWN first")
        .within(process + " cannot take that value");
  if (!told.refusal.empty()) return log::warn(process + " keeps its earlier settings: " + told.refusal);
  if (!told.behind) return;
  if (told.loading) return log::info(process + " takes the new value once its load has finished.");
  const ProcessState after = settled(settings, process, told);
  if (after.phase == ProcessState::Phase::Paused)
    return log::info(process + " takes the new value when it is resumed.");
  if (after.phase == ProcessState::Phase::Working) return log::info(process + " has taken the new value.");
  if (cannot_work(after) && !cannot_work(before)) {
    throw Error(after.trouble->fault(), process + " cannot work with that value: " + after.trouble->cause(),
                fmt::format("correct it, or to set it regardless, run SHUTDOWN {} first", process));
  }
  log::warn(fmt::format("{} has taken the new value, but is not at work yet{}", process,
                        after.trouble ? ": " + after.trouble->cause() : ""));
}

Starter starter_among(const Settings& settings, const std::vector<std::string>& processes) {
  Starter starter = Starter::Nobody;
  for (const std::string& process : processes)
    starter = std::max(starter, ask_process(settings, process).value_or(ProcessState{}).starter);
  return starter;
}

void start_added(const Session& session, const Settings& settings, const std::string& apply,
                 Starter starter) {
  if (starter == Starter::Console) {
    // It is to live by the DDC file, whatever this console has in memory.
    Process process = apply_as_process(session, apply);
    process.memory.clear();
    process.starter = starter;
    return start_daemon(settings, process);
  }
  for (Interval patience(5 * answer_patience); starter == Starter::Parent && !patience.due();
       pause_or_give_up(control_tick)) {
    const std::optional<ProcessState> state = ask_process(settings, apply);
    if (!state && last_failure(settings, apply)) throw ended_error(settings, apply);
    if (!state) continue;
    settled(settings, apply, *state);
    return log::info(apply + " is running.");
  }
  log::info(fmt::format("{0} is not running yet; START {0} runs it.", apply));
}

void warn_of_kept_trail(const Settings& settings, const std::string& reader) {
  const Path status = trail::Folder(settings.data_dir(), "").reader_status(reader).parent_path();
  if (!std::filesystem::exists(status)) return;
  log::warn(fmt::format(
      "the trail is kept for {}, should it come back; if it is gone for good, run FORGET READER {}", reader,
      reader));
}

}  // namespace

void spread(const Session& session, const Settings& before, const std::string& key) {
  const Settings after = DdcFile(session.ddc_file()).config().settings;
  const std::vector<std::string> running = running_processes(before);
  if (running.empty()) return;
  const Starter starter = starter_among(before, running);
  const std::vector<std::string> earlier = before.enabled_applies();
  const std::vector<std::string> applies = after.enabled_applies();
  const auto has = [](const std::vector<std::string>& names, const std::string& name) {
    return std::ranges::count(names, name) > 0;
  };
  for (const std::string& apply : applies) {
    if (has(earlier, apply) || has(running, apply)) continue;
    start_added(session, after, apply, starter);
  }
  for (const std::string& process : running) {
    if (has(earlier, process) && !has(applies, process)) {
      shut_down(before, process);
      if (!has(after.applies(), process)) warn_of_kept_trail(before, process);
    } else {
      bring_to(before, process, {ControlRequest::Kind::Reload, key});
    }
  }
  const std::vector<uint32_t> files = trail::Folder(before.data_dir(), "").files();
  if (!before.has("CSV_DIR") && after.has("CSV_DIR") && !files.empty() && files.front() > 1)
    log::warn(
        "the CSV files begin with the oldest trail file that is left; RELOAD gives them the rows from "
        "before");
  if (before.has("CSV_DIR") && !after.has("CSV_DIR")) warn_of_kept_trail(before, csv_reader_name);
  if (before.has("TRAIL_BROKER") && !after.has("TRAIL_BROKER"))
    warn_of_kept_trail(before, channel::broker_reader_name);
}

void spread_in_memory(const Settings& settings, const std::string& key, const std::string& value) {
  for (const std::string& process : running_processes(settings))
    bring_to(settings, process, {ControlRequest::Kind::Remember, key, value});
}

void withdraw(const Settings& settings, const std::string& key) {
  for (const std::string& process : running_processes(settings)) {
    const std::optional<ProcessState> state =
        ask_process(settings, process, {ControlRequest::Kind::Reload, key});
    if (state && !stop_requested()) settled(settings, process, *state);
  }
}

void pause_process(const Settings& settings, const std::string& process) {
  const ProcessState::Phase before = tell_process(settings, process, {}).phase;
  if (settled(settings, process, tell_process(settings, process, {ControlRequest::Kind::Pause})).phase !=
      ProcessState::Phase::Paused) {
    throw Error(Fault::Busy, process + " is waiting for its database, and pauses when that has answered",
                "LIST STATUS shows when it has");
  }
  log::info(process + (before == ProcessState::Phase::Paused ? " was already paused." : " is paused."));
}

void resume_process(const Settings& settings, const std::string& process) {
  const ProcessState found = tell_process(settings, process, {});
  if (found.trouble && is_paused_by_conflict(*found.trouble)) throw found.trouble->within(process);
  const ProcessState::Phase before = found.phase;
  if (before == ProcessState::Phase::Working || before == ProcessState::Phase::Connecting)
    return log::info(process + " was not paused.");
  const ProcessState state =
      settled(settings, process, tell_process(settings, process, {ControlRequest::Kind::Resume}));
  if (state.phase == ProcessState::Phase::Stalled)
    throw state.trouble->within(process + " cannot work with its settings");
  log::info(process + " is running.");
  if (state.trouble) log::warn(process + " keeps trying: " + state.trouble->cause());
}

}  // namespace adit
