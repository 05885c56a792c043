#pragma once

#include <functional>

#include "apply/etl/kit.hpp"
#include "config/config.hpp"
#include "console/words.hpp"

/// What the ETL kit's commands share.
namespace adit {

/// `[ON process]`; empty if it is not there.
std::string parse_on(Words& words);

Name parse_consumer_name(Words& words);

/// The applies that a command is about: the one named, or else all. Throws if there is none.
std::vector<std::string> applies_named(const Settings& settings, const std::string& process);

/// Connects to an apply's target, makes Adit's own tables if need be, and runs `work`. While the target is
/// busy it begins again, for up to LOCK_WAIT.
void with_kit(const Settings& settings, const std::string& apply, const std::function<void(etl::Kit&)>& work);

/// The stage tables that the subject means. Throws if there is none.
std::vector<etl::Stage> stages_named(const Config& config, const etl::Kit& kit, const Subject& subject);

/// Shows what a long command is doing: on a terminal in one line, and otherwise in a remark now and then.
class Activity {
 public:
  Activity() = default;
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();

  /// Throws if a stop is requested.
  void show(const std::string& line);

 private:
  Interval drawn_{Milliseconds(200)};
  Interval remarked_{Milliseconds(5000)};
};

}  // namespace adit
