#include "apply/sqlite/health.hpp"

#include <fmt/core.h>

#include "base/sqlite.hpp"

namespace adit::sqlite {

std::unique_ptr<Target> check_target(const DatabaseUrl& url, const TargetCheckup& checkup,
                                     Findings& findings) {
  require_writable(url.address);
  // Opening would make the file, or give an empty one its first page.
  if (!std::filesystem::exists(url.address) || std::filesystem::is_empty(url.address)) {
    findings.ok(checkup.label, url.shown + ", which apply will create");
    return nullptr;
  }
  std::unique_ptr<Target> target = open_target(url);
  findings.ok(checkup.label, fmt::format("{}, SQLite {}", url.shown,
                                         target->query("SELECT sqlite_version()", 1).at(0).at(0)));
  if (target->query("PRAGMA journal_mode", 1).at(0).at(0) != "wal") {
    findings.warn(checkup.label + " settings",
                  "it is not in WAL mode, so queries and apply wait for each other",
                  run_sql("run there", {"PRAGMA journal_mode = WAL"}));
  }
  return target;
}

}  // namespace adit::sqlite
