#pragma once

#include <string>
#include <vector>

#include "mine/sqlite/schema.hpp"

/// The triggers that write the journal, within the application's own transaction.
///
/// A journal row is one image: table id, operation, the table's highest column id, the time, then each
/// value as it is stored, in the slot of its column's id. A rowid that is no column has the next slot. An
/// update is two rows, `O` and `N`; `M` marks a point in the journal. After the operation's letter come the
/// ids of the columns that were left out, each after a space.
///
/// A column that mine does not need is left out, so that it can be dropped. A seventh trigger, which does
/// nothing, names it after UPDATE OF: SQLite follows a rename there, and does not mind a drop.
///
/// REPLACE deletes rows without firing a trigger. So before each write, the rows that it conflicts with
/// are copied to the held table, where real updates and deletes keep them true. After each write, a held
/// row that is gone, or whose identity the new row has taken, was displaced and is journalled as deleted.
/// Copies left by an ignored write are harmless, and go with the next statement.
namespace adit::sqlite {

/// The places of the journal's columns, and the number of those before the values.
constexpr int journal_id = 0;
constexpr int journal_table = 1;
constexpr int journal_operation = 2;
constexpr int journal_last_column = 3;
constexpr int journal_time = 4;
constexpr int journal_prefix_columns = 5;
constexpr size_t triggers_per_table = 6;

/// They depend on the screening of the schema's table.
std::vector<std::string> trigger_statements(const TableSchema& schema, TableId id, const Names& names);
/// Whether the table has exactly those, and they fire before the application's.
bool has_current_triggers(const TableSchema& schema, TableId id, const Names& names);

}  // namespace adit::sqlite
