#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "change/value.hpp"

namespace adit {

/// A stage column that describes the change rather than the row.
enum class Metadata : uint8_t {
  Operation,
  Scn,
  CommitScn,
  ChangeSeq,
  TransactionId,
  ChangeTime,
  CommitTime,
  Changed,
  Missing,
  Origin,
  SessionId,
  SessionStart,
  CurrentUser,
  LoginUser,
  ClientInfo,
  OsUser,
  Machine,
  OsTerminal,
  OsProcess,
  OsProgram,
  TransactionName,
};

/// The audit columns say who made a change, and from where. They are the last of the metadata.
constexpr bool is_audit(Metadata metadata) {
  return metadata >= Metadata::SessionId;
}

/// An audit column's place among them.
constexpr size_t audit_place(Metadata metadata) {
  return static_cast<size_t>(metadata) - static_cast<size_t>(Metadata::SessionId);
}

constexpr size_t audit_count = audit_place(Metadata::TransactionName) + 1;

struct MetadataColumn {
  enum class Presence { Always, On, Off, WhereValuesCanLack };

  Metadata metadata;
  /// Its name in CDCAUDIT, and in stored rules and layouts.
  std::string_view keyword;
  std::string_view default_name;
  Form form;
  Presence presence;
};

/// In the order of the stage table, which is also that of the enumeration.
extern const std::array<MetadataColumn, 21> metadata_columns;

enum class UpdateImages : uint8_t { None, Old, New, Both };

/// What apply does about one kind of conflict in a mirror.
struct ConflictHandler {
  /// RETRY, PAUSE, DISCARD, FORCE, OVERWRITE, NEWER, OLDER or ABORT.
  std::string action = "RETRY";
  /// What NEWER and OLDER compare. An exact match wins over one that differs in letter case.
  std::string column;

  bool operator==(const ConflictHandler&) const = default;
  std::string text() const { return column.empty() ? action : action + " " + column; }
};

/// Among the applies that mirror a table, it stands for all.
constexpr const char* every_apply = "*";

/// What a table's stage table or mirror is called and holds: the outcome of its PREPARE, CDCAUDIT and
/// SET_CONFLICT_HANDLERS lines.
struct StageRules {
  /// From RENAME TO; each is empty where the source's name stays.
  std::string schema;
  std::string table;
  /// False under NODDL.
  bool follows_ddl = true;

  bool inserts = true;
  bool deletes = true;
  bool truncations = true;
  UpdateImages updates = UpdateImages::Both;
  std::string old_prefix = "OLD_";
  std::string new_prefix = "NEW_";
  /// Column names by keyword, where they are not the default. An empty name removes the column.
  std::map<std::string, std::string> metadata_names;
  /// How many SCNs each partition of the stage table covers; 0 for a table without partitions.
  int64_t partition_span = 0;
  /// The applies that keep a mirror of it in place of a stage table.
  std::set<std::string> mirror_on;
  /// Those that are set, by operation and kind, as in `UPDATE MISSING`.
  std::map<std::string, ConflictHandler> handlers;

  bool operator==(const StageRules&) const = default;

  /// The column's name, or nothing if the stage table goes without it.
  std::string name_of(const MetadataColumn& column, bool values_can_lack) const;
  bool has_audit_column() const;
  bool is_mirror_on(const std::string& apply) const {
    return !mirror_on.empty() && (mirror_on.contains(every_apply) || mirror_on.contains(apply));
  }
};

}  // namespace adit
