#include "mine/sqlite/health.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "mine/sqlite/schema.hpp"

namespace adit::sqlite {
namespace {

/// The ids of its first and last row.
std::pair<int64_t, int64_t> ends_of_journal(Database& database, const Names& names) {
  // Apart, each is one step into the index.
  const std::vector<std::string> ends =
      database
          .query(fmt::format("SELECT (SELECT min(id) FROM {0}), (SELECT max(id) FROM {0})", names.journal))
          .at(0);
  return {to_integer(ends[0]).value_or(0), to_integer(ends[1]).value_or(0)};
}

void check_journal(Database& database, const Path& file, const Names& names, const SourceCheckup& checkup,
                   Findings& findings) {
  const auto [first, last] = ends_of_journal(database, names);
  if (checkup.mined && (*checkup.mined < first || *checkup.mined > last))
    throw gap(
        fmt::format("the source's journal does not go on from SCN {}, where the trail ends", *checkup.mined));

  // Measuring the journal reads all of it, so that waits until the file is large enough to hold too much.
  std::string detail =
      fmt::format("the journal keeps {} {}", last - first, last - first == 1 ? "row" : "rows");
  if (std::filesystem::file_size(file) > checkup.most_retained) {
    const auto rows = database.query("SELECT pgsize FROM dbstat('main', 1) WHERE name = ?1", {names.journal});
    const auto size = static_cast<uint64_t>(to_integer(rows.at(0).at(0)).value_or(0));
    detail += " in " + size_text(size);
    if (size > checkup.most_retained)
      return findings.fault("source log", detail, "run mine, or raise HEALTH_MAX_RETAINED");
  }
  findings.ok("source log", detail);
}

void check_triggers(Database& database, const Names& names, const Registry& registry, Findings& findings) {
  std::set<uint64_t> captured;
  std::set<std::string> others;
  for (const SourceTable& table : list_tables(database, names).tables) {
    captured.insert(table.object);
    if (table.object == 0) others.insert(lower(table.name.table));
  }
  bool whole = true;
  for (const CapturedTable& entry : registry.tables) {
    if (!entry.active() || captured.contains(entry.table.object) ||
        !others.contains(lower(entry.last_name.table)))
      continue;
    findings.fault(
        "source capture",
        entry.last_name.text() + " has lost its triggers, because it was rebuilt or they were dropped",
        "run RELOAD TABLE " + typed(entry.table.prepared_as));
    whole = false;
  }
  if (whole) findings.ok("source capture", "every table has its triggers");
}

}  // namespace

void check_source(const DatabaseUrl& url, const SourceCheckup& checkup, Findings& findings) {
  Database database(url);
  const bool has_wal = database.query("PRAGMA journal_mode").at(0).at(0) == "wal";
  findings.ok("source",
              fmt::format("{}, SQLite {}", url.shown, database.query("SELECT sqlite_version()").at(0).at(0)));
  if (!has_wal) {
    findings.warn("source settings", "it is not in WAL mode, so mine and the application wait for each other",
                  run_sql("run there", {"PRAGMA journal_mode = WAL"}));
  }
  findings.attempt("source rights", [&] {
    require_writable(url.address);
    findings.ok("source rights", "the file and its folder can be written");
  });
  if (checkup.registry.source.empty()) return;
  const Names names(checkup.registry.pipeline);
  findings.attempt("source log", [&] { check_journal(database, url.address, names, checkup, findings); });
  findings.attempt("source capture", [&] { check_triggers(database, names, checkup.registry, findings); });
}

RetainedLog retained_log(const DatabaseUrl& url, const Registry& registry) {
  Database database(url);
  const auto [first, last] = ends_of_journal(database, Names(registry.pipeline));
  return {.rows = last - first};
}

}  // namespace adit::sqlite
