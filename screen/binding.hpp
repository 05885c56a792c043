#pragma once

#include "config/registry.hpp"

/// Ties the names in a table's EXCLUDE COLUMN and FILTER lines to its columns.
namespace adit {

/// What is known of the table's columns from when its lines were last tied to them.
struct Precedent {
  Screening screening;
  /// Whether its ids are those of this table; not so after it was made again or restored.
  bool same_ids = false;
};

/// Whether `screening` came from these very lines.
bool has_lines(const Screening& screening, const ScreenLines& lines);

enum class Strictness {
  /// For mine, which must go on: a line that does not suit is tied to nothing, with a warning, and lets
  /// no row through.
  Lenient,
  /// A new or changed line must suit the table, as must one that has lost track of its column.
  NewLines,
  /// Every line must, since the table is about to be loaded or captured afresh.
  AllLines,
};

/// Gives `table` its screening. A line that the precedent has keeps its columns, whatever they are called
/// now.
void bind_screening(Table& table, const ScreenLines& lines, const Precedent& precedent,
                    Strictness strictness);

/// The lines that hold for a table: those under its prepared name, its present one, and its former ones.
ScreenLines screen_lines_of(const Table& table, const TableName& present_name, const Rules& rules);

/// Gives its screening to a table that is about to be captured. `object` is the source's id for it, or 0 if
/// the registry's ids are another database's. If it was captured before, it keeps the lines that it had.
void screen_newcomer(Table& table, const Registry& registry, uint64_t object, const Rules& rules,
                     Strictness strictness);

/// For a name in `owner`, a command, that is no column of the table.
Error unknown_column(const Table& table, const Name& name, const char* owner, const std::string& cure);

/// Null if the table has no such column. An exact match wins; two equally good ones are an error.
const Column* find_named_column(const Table& table, const Name& name);

}  // namespace adit
