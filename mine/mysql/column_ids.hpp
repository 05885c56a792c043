#pragma once

#include "config/registry.hpp"

/// Commands tie rules to column ids, which only mine can follow through the log. It leaves them in the
/// registry, by name. A column that it has not met yet gets a provisional id, which it replaces when it gets
/// there.
namespace adit::mysql {

/// Gives a table as the catalogue shows it the ids of its entry.
void identify_columns(Table& table, const CapturedTable& entry);

/// Notes the ids of the table's latest shape, and replaces provisional ones in the entry's rules.
void record_columns(CapturedTable& entry, const Table& shape);

/// For an entry that begins now, with a shape from `identify_columns`: makes its provisional ids its own.
/// Throws if an excluded column may have been renamed in a part of the log that will never be read.
void settle_columns(CapturedTable& entry);

/// Whether it has been through `settle_columns`, rather than been taken in by mine.
bool is_prepared_by_command(const CapturedTable& entry);

/// What stands for the server's id of a table that has that name at that position.
uint64_t object_for(const TableName& name, int64_t position);

}  // namespace adit::mysql
