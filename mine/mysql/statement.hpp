#pragma once

#include <optional>
#include <set>

#include "change/table.hpp"
#include "mine/mysql/lexer.hpp"

namespace adit::binlog {

/// The comment of a table that Adit has made.
constexpr std::string_view adit_comment = "Adit";

/// What a statement does to one column.
struct ColumnEdit {
  enum class Action : uint8_t {
    Add,
    Drop,
    Rename,
    Redefine,
    /// The column joins the primary key, and so loses its NULLs.
    Key,
  };

  Action action = Action::Add;
  /// Before the statement; empty for one that is added.
  std::string old_name;
  std::string name;
  Type type;
  bool key = false;
  bool not_null = false;
  /// Its default, if that is a plain value other than NULL.
  std::optional<Token> literal;
  /// It is generated from other columns.
  bool generated = false;
  /// Its default is an expression.
  bool computed_default = false;
  bool auto_increment = false;
  /// The session lets an AUTO_INCREMENT column be 0.
  bool keeps_zeros = false;
  /// It names a character set that lacks some of Unicode.
  bool narrow_charset = false;
};

/// As much of a statement in the log as bears on the tables' shapes and rows. Whatever else it says is passed
/// over, since the next table map has the last word on a shape.
struct Statement {
  enum class Verb : uint8_t { Other, Create, Alter, Rename, Drop, DropSchema, Truncate, Write };

  Verb verb = Verb::Other;
  /// Those that it makes, alters, drops or writes. DropSchema has one without a table's name.
  std::vector<TableName> tables;
  /// In order.
  std::vector<std::pair<TableName, TableName>> renames;
  std::vector<ColumnEdit> edits;

  bool if_not_exists = false;
  /// CREATE TABLE … LIKE.
  std::optional<TableName> like;
  /// CREATE TABLE … SELECT, whose rows are not in the log.
  bool selects = false;
  /// In lower case; empty if it names none.
  std::string engine;
  bool versioned = false;
  bool made_by_adit = false;
  /// ALTER TABLE empties the table.
  bool empties = false;
  /// What else ALTER TABLE does to the rows of all `tables`; empty if nothing.
  std::string unseen;
  /// The table that ALTER TABLE turns into a partition.
  std::optional<TableName> absorbed;
  /// Of a Write: all that it calls, any of which may be a stored function.
  std::set<TableName> calls;

  /// Every table that it names, of those above.
  std::vector<TableName> subjects() const;
};

struct StatementContext {
  std::string schema;
  uint64_t sql_mode = 0;
  bool mariadb = false;
  /// The server takes the names of schemas and tables in lower case.
  bool folds_names = false;
};

/// `text` is UTF-8.
Statement parse_statement(std::string_view text, const StatementContext& context);

}  // namespace adit::binlog
