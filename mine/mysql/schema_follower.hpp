#pragma once

#include "mine/capture.hpp"
#include "mine/mysql/catalog.hpp"
#include "mine/mysql/shapes.hpp"
#include "mine/mysql/statement_reach.hpp"

namespace adit::mysql {

/// Keeps the capture's definitions true to each point of the log, where a table has only its name. Statements
/// say what became of tables and columns; table maps have the last word on their types. Every call but
/// `named` is within the transaction of a group, and `end` is where that ends.
class SchemaFollower {
 public:
  SchemaFollower(Capture& capture, Catalog& catalog) : capture_(capture), catalog_(catalog) {}

  /// The captured table that has that name at this point, if any.
  const Table* named(const TableName& name);
  /// Whether rows of that table could matter.
  bool concerns(const TableName& name) {
    return named(name) != nullptr || capture_.registry().in_scope(name);
  }

  void follow(const binlog::Event& query, int64_t end);
  /// For a statement that was rolled back. A write is then in the log because some table that it wrote cannot
  /// be, and a DROP because a CREATE OR REPLACE has failed after the old table was gone.
  void follow_undone(const binlog::Event& query, int64_t end);
  /// Returns the table that the map's rows are of, in the map's shape; null if it is not captured.
  const Table* follow(const TableName& name, const std::vector<binlog::MappedColumn>& mapped, int64_t end);

  /// The log does not show a change of the table, for that reason. Throws a gap, unless a load is going to
  /// make up for it or the table is being given up.
  void miss_change(const Table& table, const std::string& cause, const std::string& cure);

 private:
  void create(const binlog::Statement& statement, int64_t end);
  void alter(const binlog::Statement& statement, bool strict, const binlog::Event& query, int64_t end);
  void rename(const std::vector<std::pair<TableName, TableName>>& renames, int64_t end);
  void rename(const Table& table, const TableName& name);
  void drop(const TableName& scope, int64_t end);
  void truncate(const TableName& name, const binlog::Event& query);
  void miss_statement(const binlog::Statement& statement, int64_t position);

  /// Takes in a table that the log has not shown being made, if it is one to capture. Without `columns` it
  /// has the catalogue's.
  void discover(const TableName& name, std::vector<Column> columns, int64_t end);
  void take_in(Table shape, bool has_rows, int64_t end);
  void reshape(const binlog::Reshaping& reshaping);

  Capture& capture_;
  Catalog& catalog_;
  std::multimap<TableName, TableId> names_;
  uint64_t names_generation_ = 0;
  /// Tables in a prepared schema that were found unfit since the last statement.
  std::set<TableName> passed_over_;
  /// What the catalogue has said since the last statement.
  std::optional<StatementReach> reach_;
  /// Schemas that were written by a statement, with a warning.
  std::set<std::string> warned_of_;
};

}  // namespace adit::mysql
