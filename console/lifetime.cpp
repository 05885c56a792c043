#include "console/lifetime.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>

#include "apply/apply.hpp"
#include "console/ddc_file.hpp"
#include "trail/load.hpp"

namespace adit {
namespace {

constexpr Milliseconds watch_period{1000};

bool is_copying_a_load(const trail::Folder& folder) {
  return std::ranges::any_of(folder.load_streams(), [&](uint32_t stream) {
    const Path file = folder.load_file(stream);
    return !std::filesystem::exists(file) && !list_folder(file.parent_path()).empty();
  });
}

}  // namespace

log::Options log_options(const Settings& settings, const std::string& process) {
  // A file takes at least one line, whatever its size.
  return {settings.word(settings.key_for(process, "LOG_LEVEL")),
          std::max<uint64_t>(settings.size(settings.key_for(process, "LOG_FILE_SIZE")), 1),
          settings.count(settings.key_for(process, "LOG_FILE_COUNT"))};
}

Lifetime::Lifetime(const Settings& settings, const Process& process, const Supervision& supervision)
    : process_(process),
      supervision_(supervision),
      data_dir_(settings.data_dir()),
      state_{.phase = Phase::Connecting, .follows = !supervision.patience, .starter = process.starter},
      memory_(process.memory),
      wanted_(settings),
      log_options_(log_options(settings, process.name)),
      begun_with_(settings.fingerprint(process.name)),
      farewell_(::eventfd(0, EFD_CLOEXEC)) {
  try {
    socket_.emplace(run_file(settings, process.name, ".sock"));
  } catch (const Error& error) {
    log::warn(error.cause() + "; PAUSE and MEMORY_SET cannot reach this process");
  }
  thread_ = std::thread([this] { listen(); });
}

Lifetime::~Lifetime() {
  ::eventfd_write(farewell_.number(), 1);
  thread_.join();
}

void Lifetime::run() {
  while (const std::optional<Settings> settings = await_turn()) {
    try {
      process_.work(*settings, supervision_for(*settings));
      const std::lock_guard lock(mutex_);
      if (!broken_off_) return;
    } catch (const std::exception& failure) {
      const std::lock_guard lock(mutex_);
      if (connected_with_.value_or(begun_with_) == begun_with_ || !end_break()) throw;
      if (broken_off_) continue;
      state_.phase = Phase::Stalled;
      state_.trouble = Error::from(failure);
      log::warn(fmt::format("waiting for other settings, or for RESUME: {}", state_.trouble->what()));
    }
  }
}

std::optional<Settings> Lifetime::await_turn() {
  for (;; wait_readable(-1, std::chrono::hours(1))) {
    const std::lock_guard lock(mutex_);
    if (!end_break()) return std::nullopt;
    if (!std::exchange(broken_off_, false) && state_.phase == Phase::Stalled) continue;
    state_.trouble.reset();
    if (pause_wanted_) {
      if (std::exchange(state_.phase, Phase::Paused) != Phase::Paused) log::info("paused");
      continue;
    }
    state_.phase = Phase::Connecting;
    state_.behind = state_.loading = false;
    begun_with_ = wanted_.fingerprint(process_.name);
    return wanted_;
  }
}

Supervision Lifetime::supervision_for(const Settings& settings) {
  const auto on_outage = [this](const Error* error) {
    const std::lock_guard lock(mutex_);
    state_.trouble = error != nullptr ? std::optional(*error) : std::nullopt;
  };
  const auto on_up = [this, fingerprint = settings.fingerprint(process_.name)] {
    const std::lock_guard lock(mutex_);
    if (!broken_off_) state_.phase = Phase::Working;
    state_.trouble.reset();
    if (!std::exchange(connected_with_, fingerprint) && supervision_.on_up) supervision_.on_up();
  };
  return {on_up, supervision_.patience, on_outage, connected_with_.has_value()};
}

void Lifetime::listen() {
  Interval watch(watch_period);
  while (true) {
    pollfd watched[] = {{farewell_.number(), POLLIN, 0}, {socket_ ? socket_->descriptor() : -1, POLLIN, 0}};
    ::poll(watched, 2, static_cast<int>(watch_period.count()));
    if (watched[0].revents != 0) return;
    try {
      if (watched[1].revents != 0) {
        socket_->serve([this](const Json& request) -> Json {
          const std::lock_guard lock(mutex_);
          return answer(request.get<ControlRequest>());
        });
      }
      if (!watch.due()) continue;
      const std::lock_guard lock(mutex_);
      watch_file();
      trace();
    } catch (const std::exception& failure) {
      log::debug(fmt::format("control: {}", failure.what()));
    }
  }
}

ProcessState Lifetime::answer(const ControlRequest& request) {
  using Order = ControlRequest::Kind;
  if (request.kind == Order::Pause && !std::exchange(pause_wanted_, true)) {
    state_.phase = Phase::Pausing;
    break_off();
  } else if (request.kind == Order::Resume &&
             (std::exchange(pause_wanted_, false) || state_.phase == Phase::Stalled)) {
    log::info("resumed");
    reload();
    break_off();
  } else if (request.kind == Order::Reload || request.kind == Order::Remember) {
    memory_.erase(request.key);
    if (request.kind == Order::Remember) {
      Settings(wanted_).set(request.key, request.value);
      memory_[request.key] = request.value;
    }
    reload();
    // Whoever asks may have resolved it, or mended the target, and wants to know at once.
    if (state_.phase == Phase::Working && state_.trouble && waits_at_conflict(*state_.trouble)) break_off();
  }
  if (state_.loading) take_settings();
  return state_;
}

/// A file is read once it has stayed the same for a while, since an editor may be half way through it.
void Lifetime::watch_file() {
  const std::string before = std::exchange(seen_stamp_, file_stamp(wanted_.ddc_file()));
  if (seen_stamp_ == before && seen_stamp_ != read_stamp_) reload();
  if (state_.loading) take_settings();
}

void Lifetime::reload() {
  if (!state_.follows) return;
  read_stamp_ = file_stamp(wanted_.ddc_file());
  std::string refusal;
  try {
    Settings settings = DdcFile(wanted_.ddc_file(), memory_).config().settings;
    if (read_stamp_.empty() || settings.data_dir() != data_dir_) {
      throw Error(Fault::BadSetting,
                  read_stamp_.empty() ? "the DDC file is gone" : "DATA_DIR cannot change while it runs", "");
    }
    if (log::Options options = log_options(settings, process_.name); options != log_options_) {
      log::configure(options);
      log_options_ = std::move(options);
    }
    wanted_ = std::move(settings);
  } catch (const std::exception& failure) {
    refusal = Error::from(failure).cause();
  }
  if (!refusal.empty() && refusal != state_.refusal) log::warn("keeping the earlier settings: " + refusal);
  state_.refusal = refusal;
  take_settings();
}

void Lifetime::take_settings() {
  state_.behind = wanted_.fingerprint(process_.name) != begun_with_;
  state_.loading = false;
  if (!state_.behind || pause_wanted_ || broken_off_) return;
  // A break would throw away what the load has copied.
  state_.loading = process_.name == mine_process && state_.phase == Phase::Working && !state_.trouble &&
                   is_copying_a_load({data_dir_, ""});
  if (state_.loading) return;
  log::info("taking up new settings");
  break_off();
}

void Lifetime::break_off() {
  if (!pause_wanted_) state_.phase = Phase::Connecting;
  state_.trouble.reset();
  broken_off_ = true;
  request_break();
}

void Lifetime::trace() {
  if (log_options_.level != "DEBUG") return;
  const trail::Progress progress = trail::known_progress(status_file({data_dir_, ""}, process_.name));
  std::string line =
      fmt::format("at commit SCN {}, source position {}, trail file {}, offset {}", progress.commit_scn,
                  progress.source.log, progress.place.file, progress.place.offset);
  if (line != traced_) log::debug(line);
  traced_ = std::move(line);
}

}  // namespace adit
