#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/sqlite.hpp"
#include "mine/source.hpp"

namespace adit::sqlite {

/// The schema name that stands in for the one that SQLite's tables do not have.
constexpr const char* main_schema = "main";

/// The names of what a pipeline installs.
struct Names {
  explicit Names(const std::string& pipeline)
      : prefix("adit_" + pipeline + "_"),
        journal(prefix + "journal"),
        held(prefix + "held"),
        seal(prefix + "seal") {}

  std::string triggers_of(TableId id) const {
    return prefix + std::to_string(static_cast<uint32_t>(id)) + "_";
  }

  std::string prefix;
  std::string journal;
  std::string held;
  /// A view that is made anew after any of the triggers. The schema keeps views and triggers in the order of
  /// their making, also through VACUUM, so a trigger that stands after it was made again by someone else.
  std::string seal;
};

/// A row of sqlite_schema.
struct SchemaObject {
  std::string type;
  std::string name;
  std::string sql;

  bool operator==(const SchemaObject&) const = default;
};

/// sqlite_schema as of one moment. It has no index, so it is read once for all tables.
class SchemaText {
 public:
  SchemaText() = default;
  explicit SchemaText(Database& database);

  /// The table with its indexes and triggers, in the order of their making.
  std::vector<SchemaObject> of(const std::string& table) const;

 private:
  /// By the table's name in lower case.
  std::map<std::string, std::vector<SchemaObject>> objects_;
};

struct UniqueKey {
  struct Term {
    /// The column's place in the table; or, if negative, `expression`.
    int column = -1;
    std::string expression;
    std::string collation;
    bool descending = false;
  };

  std::vector<Term> terms;
  /// Of a partial index.
  std::string condition;
};

/// All that the triggers need to know of a table.
struct TableSchema {
  /// Without id, rules or object. The parts stand for the unique indexes, and the application's own triggers
  /// that write the table: what the triggers were built to allow for.
  Table table;
  /// For each column, the default that REPLACE puts in place of a NULL; otherwise empty.
  std::vector<std::string> null_replacements;
  /// A name by which SQL reaches the rowid; empty in a WITHOUT ROWID table.
  std::string rowid;
  /// The place of the INTEGER PRIMARY KEY, which is the rowid under another name.
  std::optional<size_t> rowid_column;
  /// In a WITHOUT ROWID table, the first is the primary key.
  std::vector<UniqueKey> keys;
  std::vector<SchemaObject> objects;

  bool goes_by_hidden_rowid() const { return !rowid.empty() && !rowid_column; }
  /// Where the journal has a row's rowid.
  uint32_t rowid_slot() const {
    return rowid_column ? table.columns[*rowid_column].id : table.last_column + 1;
  }
};

/// A table's object is the id in the names of its triggers; 0 unless it has them all, as Adit made them.
Listing list_tables(Database& database, const Names& names);
/// A column has the id that the table's triggers give it; any other, the next that is free.
TableSchema read_schema(Database& database, const SchemaText& text, const std::string& name,
                        const Names& names);

/// Gives a column that was added the value that older rows have in it, and a kind that holds that.
void find_backfill(Database& database, const std::string& table, Column& column);

/// `table` with the name, columns and parts of `shape`. Columns stay as wide as they have become.
Table with_shape(Table table, const Table& shape);

}  // namespace adit::sqlite
