#pragma once

#include <optional>
#include <string>

#include "config/settings.hpp"

namespace adit::postgresql {

/// What LIST STATUS says of a mine with MINE_ENGINE WAL. It is about its present run, or its last.
struct EngineReport {
  /// Why the logical engine reads; empty while the WAL engine does.
  std::string reason;
  /// Rows that the WAL engine has decoded, and stretches that it has left to the logical one.
  uint64_t decoded = 0;
  uint64_t stretches = 0;

  bool operator==(const EngineReport&) const = default;

  /// Nothing if the settings do not ask for that engine, or no such mine has run.
  static std::optional<EngineReport> load(const Settings& settings);
  void save(const Settings& settings) const;
  std::string text() const;
};

}  // namespace adit::postgresql
