#pragma once

#include <set>
#include <string>
#include <vector>

#include "change/table.hpp"
#include "ddlgen/dialect.hpp"

namespace adit {

/// The value that the rows from before a column was added have in it.
struct Backfill {
  Form form = Form::Null;
  std::string text;
  /// The commit SCN and number of the last change that went without the column.
  std::pair<int64_t, int64_t> until;

  bool operator==(const Backfill&) const = default;
};

struct StageColumn {
  enum class Role { Metadata, Old, New };

  Role role = Role::Metadata;
  /// The source column's id and name; for metadata, 0 and the CDCAUDIT keyword.
  uint32_t source_id = 0;
  std::string source_name;
  /// The name that the rules ask for, and the name that it has in the target.
  std::string wanted;
  std::string name;
  Type type;
  /// False once its source column, or its rule, is gone. It keeps its old rows and gets NULL in new ones.
  bool live = true;
  /// Whether its source column is part of the primary key.
  bool key = false;
  /// For a column that was added to the stage table with a default.
  std::optional<Backfill> backfill;

  bool operator==(const StageColumn&) const = default;
};

/// A stage table's shape, and where each of its columns comes from.
struct Layout {
  TableId table{};
  TableName prepared_as;
  /// The source table's name now.
  TableName source;
  /// The name that the rules ask for, and the name that it has. An empty schema is the default one.
  TableName wanted;
  TableName name;
  /// Whether there are no Old columns, and the New ones take whichever image a change has.
  bool one_image = false;
  /// In the table's order. A later layout only appends, so an index keeps its meaning.
  std::vector<StageColumn> columns;
  /// The rule that keeps the rows from adding up to the table, as it is typed; empty if none does.
  std::string lossy_rule;
  /// The columns marked as the key do not tell rows apart: one more is excluded, or a row had NULL in it.
  bool key_is_excluded = false;
  bool key_had_null = false;
  /// As in the rules, but it stays when the rule goes, since a partitioned table needs partitions.
  int64_t partition_span = 0;

  bool operator==(const Layout&) const = default;

  /// The live column for that metadata, which must have one.
  const StageColumn& column(Metadata metadata) const { return *find(metadata); }
  /// Null if it has none.
  const StageColumn* find(Metadata metadata) const;
};

/// `wanted` as unquoted SQL finds it, with a suffix if it is too long or among `taken`.
std::string fitting_name(const std::string& wanted, const Dialect& dialect,
                         const std::set<std::string>& taken);

/// The layout for a table's definition and rules. `previous` is the layout that its stage table has
/// now, if any: names stay where they can, types only widen, and no column is dropped. `taken` has the
/// names of the pipeline's other stage tables. `last_change` is the last that `previous` has served.
Layout lay_out(const Table& table, const Dialect& dialect, const Layout* previous = nullptr,
               const std::set<TableName>& taken = {}, std::pair<int64_t, int64_t> last_change = {});

/// The form in which a target stores a layout. It carries a version.
std::string encode_layout(const Layout& layout);
Layout decode_layout(std::string_view text);

}  // namespace adit
