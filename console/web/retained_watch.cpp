#include "console/web/retained_watch.hpp"

#include "console/web/spawned_console.hpp"

namespace adit::web {
namespace {

constexpr Milliseconds retained_period{15'000};
constexpr std::chrono::minutes retained_interest{5};
constexpr Milliseconds first_answer_patience{2000};

}  // namespace

RetainedWatch::RetainedWatch(const Site& site)
    : site_(site), thread_([this](const std::stop_token& stop) { run(stop); }) {}

Json RetainedWatch::document() {
  std::unique_lock lock(mutex_);
  if (!std::exchange(asked_, Clock::now())) {
    changed_.notify_all();
    changed_.wait_for(lock, first_answer_patience, [this] { return !document_.empty(); });
  }
  return document_;
}

void RetainedWatch::run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return asked_.has_value(); }) && !stop.stop_requested()) {
    lock.unlock();
    Json document;
    try {
      document = run_in_console(site_, {"LIST RETAINED"}, retained_period, stop).back();
    } catch (const std::exception& failure) {
      document = {{"error", error_json(Error::from(failure))}};
    }
    lock.lock();
    document_ = std::move(document);
    changed_.notify_all();
    changed_.wait_for(lock, stop, retained_period, [] { return false; });
    if (asked_ < Clock::now() - retained_interest) {
      asked_.reset();
      document_ = Json::object();
    }
  }
}

}  // namespace adit::web
