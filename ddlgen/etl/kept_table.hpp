#pragma once

#include <optional>
#include <set>

#include "ddlgen/etl/script.hpp"

/// The scripts that keep `_current` and `_history` tables. Each such table has a consumer, whose position
/// moves in the transaction that changes the table, and holds the purge back.
namespace adit::etl {

/// Where DDL commits by itself, a kept table has this column while it is being altered.
constexpr const char* unfinished_mark = "adit_unfinished";

/// A kept table, as its target has it now.
struct KeptTable {
  Kept kind = Kept::Current;
  Stage stage;
  TableName name;
  /// The revision that its columns are of, with that layout; unset if the table has yet to be made.
  std::optional<std::pair<int64_t, Layout>> made_from;
  /// The columns that it really has.
  std::set<std::string> present;
  /// Whether the stage table has had the same key ever since then, or since it was created.
  bool has_steady_key = true;
  /// The name that it still has, if the stage table has been renamed.
  std::optional<TableName> former_name;
};

/// `taken` has the names of the other tables in its schema that must be avoided.
TableName kept_name(const Layout& layout, Kept kind, const Dialect& dialect,
                    const std::set<std::string>& taken);
/// Each is the other's reverse.
std::string consumer_of(const TableName& kept);
TableName kept_by(const std::string& consumer);

/// One transaction that brings the tables, of which there is at least one, to the same commit: the last that
/// has been applied, or `until`. A table that is past `until` stays as it is. Where DDL commits by
/// itself, the tables are made and altered before that transaction.
Script keeping_script(const std::vector<KeptTable>& tables, std::optional<Scn> until = std::nullopt);

}  // namespace adit::etl
