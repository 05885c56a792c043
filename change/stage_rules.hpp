#pragma once

#include <array>
#include <cstdint>
#include <map>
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

/// What a table's stage table is called and holds: the outcome of its PREPARE and CDCAUDIT lines.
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

  bool operator==(const StageRules&) const = default;

  /// The column's name, or nothing if the stage table goes without it.
  std::string name_of(const MetadataColumn& column, bool values_can_lack) const;
  bool has_audit_column() const;
};

}  // namespace adit
