#pragma once

#include <optional>

#include "change/table.hpp"
#include "mine/oracle/redo/record.hpp"

namespace adit::oracle {

/// A DDL statement, which takes effect when its transaction commits.
struct Ddl {
  /// Oracle's numbers, as in AUDIT_ACTIONS.
  enum Command : uint16_t { CreateTable = 1, DropTable = 12, Truncate = 85 };

  Xid xid;
  uint16_t command = 0;
  /// Oracle ran it for itself, or on a temporary object.
  bool internal = false;
  /// 0 if the log does not say.
  uint32_t object = 0;
  TableName name;
  /// Its start, if it is long. Bytes that are not UTF-8 are question marks.
  std::string text;

  /// Nothing for the later parts of a long statement.
  static std::optional<Ddl> of(const Vector& vector);

  /// Whether it leaves a table's columns and segments as they are, as GRANT and COMMENT do.
  bool is_harmless() const;
  /// Whether it adds or removes rows without logging them, as DROP PARTITION does.
  bool moves_rows() const;
  bool has_password() const;
  /// The old and the new name, for RENAME COLUMN.
  std::optional<std::pair<std::string, std::string>> renamed_column() const;
};

}  // namespace adit::oracle
