#pragma once

#include <condition_variable>
#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>
#include <thread>

#include "console/report.hpp"
#include "console/web/route.hpp"

namespace adit::web {

/// Runs LIST RETAINED every 15 seconds, for as long as somebody has asked within the last five minutes. It is
/// all that watching a pipeline costs its source, however many watch.
class RetainedWatch {
 public:
  explicit RetainedWatch(const Site& site);

  /// The last document, or an empty object. After a time in which nobody asked, it waits a moment for a new
  /// one.
  Json document();

 private:
  void run(const std::stop_token& stop);

  const Site& site_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<Clock::time_point> asked_;
  Json document_ = Json::object();
  std::jthread thread_;
};

}  // namespace adit::web
