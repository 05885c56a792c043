#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/error.hpp"

namespace adit {

/// The outcome of one of HEALTHCHECK's checks.
struct Finding {
  /// A warning costs something, or may become a fault. A fault keeps changes from flowing, or soon will.
  enum class Level { Ok, Warning, Fault };

  Level level;
  /// What was looked at, such as "source log". Monitoring matches on it.
  std::string check;
  std::string detail;
  /// The statements that mend it, if there are any, follow on lines of their own.
  std::string cure;
};

class Findings {
 public:
  void ok(std::string check, std::string detail) {
    all_.push_back({Finding::Level::Ok, std::move(check), std::move(detail), ""});
  }
  void warn(std::string check, std::string detail, std::string cure) {
    all_.push_back({Finding::Level::Warning, std::move(check), std::move(detail), std::move(cure)});
  }
  void fault(std::string check, std::string detail, std::string cure) {
    all_.push_back({Finding::Level::Fault, std::move(check), std::move(detail), std::move(cure)});
  }

  /// Runs `work`. What it throws becomes a fault of `check`, so that the other checks go on. False then.
  bool attempt(const std::string& check, const std::function<void()>& work);

  const std::vector<Finding>& all() const { return all_; }
  size_t count(Finding::Level level) const;

 private:
  std::vector<Finding> all_;
};

/// A cure that asks for these statements to be run.
std::string run_sql(const std::string& request, const std::vector<std::string>& statements);

/// Rounded for people, as "1.5 GB".
std::string size_text(uint64_t bytes);

}  // namespace adit
