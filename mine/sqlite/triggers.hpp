#pragma once

#include <string>
#include <vector>

#include "mine/sqlite/schema.hpp"

/// The triggers that write the journal, within the application's own transaction.
///
/// A journal row is one image: table id, operation, the number of values, the time, then the values as
/// they are stored. An update is two rows, `O` and `N`; `M` marks a point in the journal.
///
/// REPLACE deletes rows without firing a trigger. So before each write, the rows that it conflicts with
/// are copied to the held table, where real updates and deletes keep them true. After each write, a held
/// row that is gone, or whose identity the new row has taken, was displaced and is journalled as deleted.
/// Copies left by an ignored write are harmless, and go with the next statement.
namespace adit::sqlite {

/// The journal's columns before the values.
constexpr int journal_prefix_columns = 5;
constexpr size_t triggers_per_table = 6;

/// Whether the AFTER DELETE trigger with that SQL copies the first of these columns, in their order. SQLite
/// keeps that true through renames; a trigger carried over to a rebuilt table may not be.
bool copies_leading_columns(std::string_view sql, const std::vector<std::string>& columns);

std::vector<std::string> trigger_statements(const TableSchema& schema, TableId id, const Names& names);

}  // namespace adit::sqlite
