#pragma once

#include "mine/health.hpp"
#include "mine/oracle/log_folder.hpp"

/// What the console can tell of an Oracle pipeline, from the folder and the trail.
namespace adit::oracle {

/// How far mine has durably got.
struct Standing {
  Standing(const DatabaseUrl& url, const Registry& registry);

  int64_t scn = 0;
  Position position;
  /// The definitions of the tables that are captured.
  std::map<TableId, Table> tables;

  /// The oldest log that mine may read again; all before it may be deleted. Nothing if no table is prepared,
  /// or the folder does not have the first yet.
  std::optional<uint32_t> oldest_needed(const LogFolder& folder) const;
  /// Whether changes of the table that are in the logs which mine has read have yet to be delivered.
  bool owes(const Table& table) const;
};

/// Whether mine has something to catch up on, although it may have read all logs.
bool has_arrears(const DatabaseUrl& url, const Registry& registry);

void check_source(const DatabaseUrl& url, const SourceCheckup& checkup, Findings& findings);
RetainedLog retained_log(const DatabaseUrl& url, const Registry& registry);

}  // namespace adit::oracle
