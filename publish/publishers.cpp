#include "publish/publishers.hpp"

#include <fmt/core.h>
#include <sys/eventfd.h>

#include <algorithm>

#include "base/log.hpp"
#include "publish/output.hpp"

namespace adit {
namespace {

constexpr Milliseconds mapping_period{100};
constexpr Milliseconds longest_retry_delay{3000};

}  // namespace

Publishers::Publishers(Settings settings, std::function<Config()> load_config,
                       std::optional<Milliseconds> patience)
    : settings_(std::move(settings)),
      patience_(patience),
      watch_(settings_.ddc_file(), std::move(load_config)),
      farewell_(::eventfd(0, EFD_CLOEXEC)) {
  for (const std::string& reader : message_readers(settings_)) BookmarkFile(settings_, reader).hold_trail();
  for (const auto& output : *watch_.current()) BookmarkFile(settings_, output.first).hold_trail();
  supervisor_ = std::thread([this] {
    do {
      start_added();
    } while (!wait_readable(farewell_.number(), mapping_period) && !stop_requested());
  });
}

Publishers::~Publishers() {
  finish();
}

std::optional<Error> Publishers::finish() {
  finishing_ = true;
  ::eventfd_write(farewell_.number(), 1);
  if (supervisor_.joinable()) supervisor_.join();
  std::optional<Error> failure;
  for (Worker& worker : workers_) {
    worker.thread.join();
    if (worker.failure && failure) log::warn(worker.failure->what());
    if (!failure) failure = worker.failure;
  }
  workers_.clear();
  return failure;
}

void Publishers::start_added() {
  workers_.remove_if([](Worker& worker) {
    if (!worker.ended || worker.failure) return false;
    worker.thread.join();
    return true;
  });
  const std::shared_ptr<const Outputs> outputs = watch_.current();
  for (const auto& output : *outputs) {
    if (std::ranges::count(workers_, output.first, &Worker::name) > 0) continue;
    Worker& worker = workers_.emplace_back();
    worker.name = output.first;
    worker.thread = std::thread([this, &worker] {
      work(worker);
      worker.ended = true;
    });
  }
}

void Publishers::work(Worker& worker) {
  const BookmarkFile file(settings_, worker.name);
  // A broker that has never answered a SYNC is more likely a mistake than an outage.
  std::optional<Clock::time_point> last_progress;
  std::string reported = "at the start";
  Milliseconds delay = mapping_period;
  const auto on_progress = [&] {
    last_progress = Clock::now();
    delay = mapping_period;
    if (std::exchange(reported, "").empty()) return;
    file.set_trouble(nullptr);
    log::info("publishing to " + worker.name);
  };
  while (!stop_requested()) {
    const std::shared_ptr<const Outputs> outputs = watch_.current();
    if (!outputs->contains(worker.name)) return;
    const Mappings& mappings = outputs->at(worker.name);
    try {
      if (publish(worker.name, mappings, on_progress)) return;
      continue;
    } catch (const std::exception& failure) {
      const Error error = Error::from(failure);
      if (error.fault() == Fault::Interrupted) continue;
      if (patience_ ? !error.passing() || !last_progress || Clock::now() - *last_progress > *patience_
                    : finishing_.load()) {
        worker.failure = error;
        return;
      }
      if (std::exchange(reported, error.what()) != error.what())
        log::warn(fmt::format("{} keeps trying: {}", worker.name, error.what()));
    }
    for (Interval pause(delay); !pause.due() && !stop_requested() && is_current(worker.name, mappings);)
      wait_readable(-1, mapping_period);
    delay = std::min(2 * delay, longest_retry_delay);
  }
}

bool Publishers::publish(const std::string& name, const Mappings& mappings,
                         const std::function<void()>& on_progress) {
  BookmarkFile file(settings_, name);
  make_folders(file.lock_path().parent_path());
  // UNPUBLISH takes this lock before it forgets the output.
  const FileLock lock = FileLock::wait_for(file.lock_path());
  if (!is_current(name, mappings)) return false;
  try {
    file.hold_trail();
    return run_output({settings_, file, mappings, [&] { return is_current(name, mappings); },
                       [this] { return finishing_.load(); }, on_progress});
  } catch (const std::exception& failure) {
    const Error error = Error::from(failure);
    if (error.fault() != Fault::Interrupted) file.set_trouble(&error);
    throw;
  }
}

bool Publishers::is_current(const std::string& name, const Mappings& mappings) {
  const std::shared_ptr<const Outputs> outputs = watch_.current();
  const auto found = outputs->find(name);
  return found != outputs->end() && (&found->second == &mappings || found->second.all == mappings.all);
}

}  // namespace adit
