#include "mine/mysql/health.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "mine/mysql/requirements.hpp"

namespace adit::mysql {
namespace {

void check_binlog_settings(Catalog& catalog, const SourceCheckup& checkup, Findings& findings) {
  require_binlog(catalog);
  require_logged_schemas(catalog, checkup.planned);
  findings.ok("source settings", "the binary log has whole rows with their columns' names, and can be read");
  if (const LogStatus status = catalog.log_status(); !status.only.empty() || !status.ignored.empty()) {
    findings.warn("source DDL",
                  "binlog_do_db or binlog_ignore_db is set, which drops a schema change or TRUNCATE from the "
                  "log by its "
                  "session's default database",
                  "take them out of the server's option file, or run such statements only after USE");
  }
}

void check_binlog_retention(Catalog& catalog, const SourceCheckup& checkup, Findings& findings) {
  constexpr int64_t day = 86'400;
  const int64_t expiry = to_integer(catalog.setting("binlog_expire_logs_seconds")).value_or(0);
  std::string detail = expiry == 0 ? "the binary log's files do not expire"
                                   : fmt::format("the binary log's files expire after {:.3g} days",
                                                 static_cast<double>(expiry) / day);
  uint64_t unmined = 0;
  if (checkup.mined) {
    catalog.require_position(*checkup.mined);
    for (const auto& [file, size] : catalog.log_files())
      unmined += std::clamp<int64_t>(binlog::position_of(file, size) - *checkup.mined, 0, size);
    detail += fmt::format(", and {} of it is not mined yet", size_text(unmined));
  }
  if (unmined > checkup.most_retained) {
    findings.fault("source log", detail, "run mine, or raise HEALTH_MAX_RETAINED");
  } else if (expiry != 0 && expiry < day) {
    findings.warn("source log", detail + ", whether mine has read them or not",
                  run_sql("allow for a longer outage", {"SET GLOBAL binlog_expire_logs_seconds = 604800"}));
  } else {
    findings.ok("source log", detail);
  }
}

void check_binlog_tables(Catalog& catalog, const Registry& registry, Findings& findings) {
  const size_t before = findings.all().size();
  std::vector<TableId> active;
  for (const CapturedTable& entry : registry.tables) {
    if (entry.active()) active.push_back(entry.table.id);
  }
  for (const TableName& name : cascading_among(catalog, registry, active))
    findings.warn("source capture", name.text() + cascade_cause, cascade_cure);
  if (findings.all().size() == before)
    findings.ok("source capture", "no table is changed unseen by a foreign key");
}

}  // namespace

void check_source(const DatabaseUrl& url, const SourceCheckup& checkup, Findings& findings) {
  Catalog catalog(url);
  const unsigned long version = catalog.version();
  findings.ok("source", fmt::format("{}, {} {}.{}.{}", url.shown, catalog.is_mariadb() ? "MariaDB" : "MySQL",
                                    version / 10'000, version / 100 % 100, version % 100));
  const bool readable =
      findings.attempt("source settings", [&] { check_binlog_settings(catalog, checkup, findings); });
  if (!checkup.installation.loaded.empty()) {
    findings.attempt("source rights", [&] {
      require_load_rights(catalog, checkup.planned, checkup.installation.loaded);
      findings.ok("source rights", catalog.account() + " may load the tables");
    });
  }
  if (!readable || checkup.registry.source.empty()) return;
  findings.attempt("source log", [&] { check_binlog_retention(catalog, checkup, findings); });
  findings.attempt("source capture", [&] { check_binlog_tables(catalog, checkup.registry, findings); });
}

RetainedLog retained_log(const DatabaseUrl& url, const Registry& /*registry*/) {
  // The server keeps nothing for a pipeline. The caller still learns whether it answers.
  Catalog(url).log_status();
  return {};
}

}  // namespace adit::mysql
