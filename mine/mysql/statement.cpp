#include "mine/mysql/statement.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "mine/mysql/types.hpp"

namespace adit::binlog {
namespace {

using Verb = Statement::Verb;
using EditAction = ColumnEdit::Action;

bool is_narrow_charset(const std::string& name) {
  return !name.starts_with("utf8mb4") && !name.starts_with("utf16") && !name.starts_with("utf32");
}

class StatementParser {
 public:
  StatementParser(std::string_view text, const StatementContext& context)
      : lexer_(text, context.sql_mode), context_(context) {}

  Statement parse() && {
    if (lexer_.accept({"set", "statement"})) {
      while (!lexer_.done() && !lexer_.accept("for")) lexer_.skip();
    }
    const Token first = lexer_.take();
    if (first.is("create")) create();
    if (first.is("alter")) alter();
    if (first.is("rename") && accept_table()) rename();
    if (first.is("drop")) drop();
    if (first.is("truncate")) {
      lexer_.accept("table");
      statement_ = {Verb::Truncate, {table_name()}};
    }
    if (first.is_any({"insert", "replace", "load", "update", "delete", "with", "select", "do", "call"}))
      write(first);
    return std::move(statement_);
  }

 private:
  bool accept_table() { return lexer_.accept("table") || lexer_.accept("tables"); }
  bool accept_if() { return lexer_.accept({"if", "exists"}) || lexer_.accept({"if", "not", "exists"}); }
  bool at_item_end() const { return lexer_.done() || lexer_.peek().is_any({",", ")"}); }

  void skip_wait() {
    if (!lexer_.accept("nowait") && lexer_.accept("wait")) lexer_.take();
  }

  std::string folded(const std::string& name) const { return context_.folds_names ? lower(name) : name; }

  TableName table_name() {
    lexer_.accept(".");
    const std::string first = folded(lexer_.take().text);
    return lexer_.accept(".") ? TableName{first, folded(lexer_.take().text)}
                              : TableName{folded(context_.schema), first};
  }

  void create() {
    const bool replaces = lexer_.accept({"or", "replace"});
    if (replaces && (lexer_.accept("database") || lexer_.accept("schema"))) return drop_schema();
    if (!lexer_.accept("table")) return;
    statement_.verb = Verb::Create;
    statement_.if_not_exists = accept_if();
    statement_.tables = {table_name()};
    if (lexer_.accept("like") || lexer_.accept({"(", "like"})) {
      statement_.like = table_name();
      return;
    }
    if (lexer_.accept("(")) definitions();
    while (!lexer_.done()) {
      statement_.selects =
          statement_.selects || lexer_.peek().is_any({"select", "as"}) || lexer_.accept({"(", "select"});
      if (statement_.selects) return;
      option();
    }
    for (ColumnEdit& edit : statement_.edits) {
      edit.key = edit.key || key_.contains(lower(edit.name));
      if (binary_table_ && !own_charset_.contains(edit.name)) edit.type = as_binary(edit.type);
    }
  }

  /// After the opening parenthesis of a list of columns and constraints.
  void definitions() {
    statement_.selects = lexer_.peek().is("select");
    do {
      if (!statement_.selects) definition();
      while (!at_item_end()) lexer_.skip();
    } while (lexer_.accept(","));
    lexer_.accept(")");
  }

  void definition() {
    if (lexer_.accept("constraint")) {
      if (!lexer_.peek().is("primary")) lexer_.skip();
      if (!lexer_.peek().is("primary")) return;
    }
    if (lexer_.accept({"primary", "key"})) return key_columns();
    if (!is_no_column()) column({.action = EditAction::Add});
  }

  /// The words are reserved, so no column can have them as its bare name.
  bool is_no_column() {
    const auto comes = [&](std::initializer_list<std::string_view> words) {
      return Lexer(lexer_).accept(words);
    };
    if (lexer_.peek().is("vector"))
      return comes({"vector", "index"}) || comes({"vector", "key"}) || comes({"vector", "("});
    return lexer_.peek().is_any({"constraint", "primary", "unique", "key", "index", "foreign", "fulltext",
                                 "spatial", "check", "partition"}) ||
           comes({"period", "for"}) || comes({"period", "if"}) || comes({"system", "versioning"});
  }

  void key_columns() {
    while (!at_item_end() && !lexer_.peek().is("(")) lexer_.take();
    if (!lexer_.accept("(")) return;
    do {
      if (!at_item_end()) key_.insert(lower(lexer_.take().text));
      while (!at_item_end()) lexer_.skip();
    } while (lexer_.accept(","));
    lexer_.accept(")");
  }

  /// Takes a column's name and definition.
  void column(ColumnEdit edit) {
    edit.name = lexer_.take().text;
    if (edit.action == EditAction::Redefine && edit.old_name.empty()) edit.old_name = edit.name;
    edit.auto_increment = lexer_.peek().is("serial");
    edit.keeps_zeros = (context_.sql_mode & keeps_zeros_mode) != 0;
    edit.type = parse_type(lexer_);
    if (context_.mariadb && edit.type.kind == Kind::Json) edit.type = parse_type("longtext");
    while (!at_item_end() && !lexer_.peek().is("partition")) attribute(edit);
    statement_.edits.push_back(std::move(edit));
  }

  void attribute(ColumnEdit& edit) {
    if (const std::optional<std::string> name = charset()) {
      own_charset_.insert(edit.name);
      if (name == "binary") edit.type = as_binary(edit.type);
      edit.narrow_charset = is_narrow_charset(*name);
    } else if (lexer_.accept("byte")) {
      edit.type = as_binary(edit.type);
    } else if (lexer_.accept({"not", "null"})) {
      edit.not_null = true;
    } else if (lexer_.accept({"with", "system", "versioning"})) {
      statement_.versioned = true;
    } else if (lexer_.accept("after") || lexer_.accept("references")) {
      table_name();
    } else if (lexer_.accept({"unique", "key"}) || lexer_.accept({"set", "default"})) {
      return;
    } else if (lexer_.accept("default")) {
      default_value(edit);
    } else {
      edit.key = edit.key || lexer_.peek().is("key");
      edit.generated = edit.generated || lexer_.peek().is("as");
      edit.auto_increment = edit.auto_increment || lexer_.peek().is_any({"auto_increment", "serial"});
      lexer_.skip();
    }
  }

  /// The name of a character set or collation, if one comes next.
  std::optional<std::string> charset() {
    if (!lexer_.accept({"character", "set"}) && !lexer_.accept({"char", "set"}) &&
        !lexer_.accept("charset") && !lexer_.accept("collate"))
      return std::nullopt;
    lexer_.accept("=");
    return lower(lexer_.take().text);
  }

  void default_value(ColumnEdit& edit) {
    if (lexer_.accept("null")) return;
    const bool negative = lexer_.accept("-");
    if (!negative) lexer_.accept("+");
    if (lexer_.peek().is_any({"_utf8", "_utf8mb3", "_utf8mb4", "_binary"})) lexer_.take();
    Token value = lexer_.peek();
    if (value.is_any({"true", "false"})) value = {Token::Sort::Number, value.is("true") ? "1" : "0"};
    if (negative) value.text.insert(0, "-");
    const bool plain = value.sort == Token::Sort::Number ||
                       (!negative && (value.sort == Token::Sort::Text || value.sort == Token::Sort::Bytes));
    if (!at_item_end()) lexer_.skip();
    while (value.sort == Token::Sort::Text && lexer_.peek().sort == Token::Sort::Text)
      value.text += lexer_.take().text;
    edit.computed_default = edit.computed_default || !plain;
    if (plain) edit.literal = std::move(value);
  }

  /// Takes one of a table's options, or else one token.
  void option() {
    if (const std::optional<std::string> name = charset()) {
      binary_table_ = name == "binary";
    } else if (lexer_.accept("engine")) {
      lexer_.accept("=");
      statement_.engine = lower(lexer_.take().text);
    } else if (lexer_.accept("comment")) {
      lexer_.accept("=");
      statement_.made_by_adit = lexer_.take().text == adit_comment || statement_.made_by_adit;
    } else if (lexer_.accept({"with", "system", "versioning"})) {
      statement_.versioned = true;
    } else {
      lexer_.skip();
    }
  }

  void alter() {
    lexer_.accept("online");
    if (lexer_.accept("ignore")) statement_.unseen = "ALTER IGNORE TABLE may have deleted rows or cut values";
    lexer_.accept("online");
    if (!lexer_.accept("table")) return;
    accept_if();
    statement_.verb = Verb::Alter;
    statement_.tables = {table_name()};
    skip_wait();
    while (!lexer_.done()) {
      clause();
      while (!lexer_.done() && !lexer_.accept(",")) option();
    }
    for (ColumnEdit& edit : statement_.edits) {
      if (edit.action == EditAction::Drop || key_.erase(lower(edit.name)) == 0) continue;
      edit.key = true;
    }
    for (const std::string& name : key_)
      statement_.edits.push_back({.action = EditAction::Key, .old_name = name, .key = true});
  }

  void clause() {
    if (partition_clause()) return;
    if (lexer_.accept({"add", "system", "versioning"})) {
      statement_.versioned = true;
    } else if (lexer_.accept({"convert", "to"})) {
      const std::string name = charset().value_or("");
      if (name == "binary" || (is_narrow_charset(name) && (context_.sql_mode & strict_modes) == 0))
        statement_.unseen = "text converted to another character set";
    } else if (lexer_.accept("add")) {
      const bool said = lexer_.accept("column");
      accept_if();
      if (lexer_.accept("(")) return definitions();
      said ? column({.action = EditAction::Add}) : definition();
    } else if (lexer_.accept("drop")) {
      if (!lexer_.accept("column") && is_no_column()) return;
      accept_if();
      statement_.edits.push_back({EditAction::Drop, lexer_.take().text});
    } else if (const bool changes = lexer_.accept("change"); changes || lexer_.accept("modify")) {
      lexer_.accept("column");
      accept_if();
      column({EditAction::Redefine, changes ? lexer_.take().text : ""});
    } else if (lexer_.accept({"rename", "column"})) {
      accept_if();
      ColumnEdit& edit = statement_.edits.emplace_back(ColumnEdit{EditAction::Rename, lexer_.take().text});
      lexer_.accept("to");
      edit.name = lexer_.take().text;
    } else if (lexer_.accept("rename") && !lexer_.peek().is_any({"index", "key"})) {
      if (lexer_.peek().is_any({"to", "as", "="})) lexer_.take();
      statement_.renames = {{statement_.tables.front(), table_name()}};
    }
  }

  /// Takes a clause that moves rows into or out of the table.
  bool partition_clause() {
    if (lexer_.accept({"truncate", "partition"})) {
      statement_.empties = lexer_.accept("all");
      if (!statement_.empties) statement_.unseen = "partition truncated";
    } else if (lexer_.accept({"drop", "partition"})) {
      statement_.unseen = "partition dropped";
    } else if (lexer_.accept({"reorganize", "partition"})) {
      // Ranges must cover what they did before. Lists need not, and the rows that they leave out are deleted.
      while (!lexer_.done() && !lexer_.accept({"values", "in"})) lexer_.take();
      if (!lexer_.done()) statement_.unseen = "list partitions reorganized, which may have deleted rows";
    } else if (lexer_.accept({"exchange", "partition"}) || lexer_.accept({"convert", "partition"})) {
      while (!lexer_.done() && !lexer_.accept("table")) lexer_.take();
      statement_.tables.push_back(table_name());
      statement_.unseen = "rows moved between a partition and another table";
    } else if (lexer_.accept({"convert", "table"})) {
      statement_.absorbed = table_name();
      statement_.unseen = "table attached as a partition";
    } else if (lexer_.accept("discard") || lexer_.accept("import")) {
      statement_.unseen = "tablespace discarded or imported";
    } else {
      return false;
    }
    // A list of partitions may follow, and no other clause can.
    while (!lexer_.done()) lexer_.take();
    return true;
  }

  void rename() {
    statement_.verb = Verb::Rename;
    accept_if();
    do {
      const TableName from = table_name();
      skip_wait();
      lexer_.accept("to");
      statement_.renames.emplace_back(from, table_name());
    } while (lexer_.accept(","));
  }

  void drop() {
    if (lexer_.accept("database") || lexer_.accept("schema")) return drop_schema();
    if (!accept_table()) return;
    statement_.verb = Verb::Drop;
    accept_if();
    do {
      statement_.tables.push_back(table_name());
    } while (lexer_.accept(","));
  }

  void drop_schema() {
    accept_if();
    statement_ = {Verb::DropSchema, {{folded(lexer_.take().text), ""}}};
  }

  /// An insert writes the table that it names first. An update or delete may write any that it names before
  /// its values or condition, and after WITH any at all.
  void write(const Token& first) {
    statement_.verb = Verb::Write;
    if (first.is("load")) {
      while (!lexer_.done() && !lexer_.accept({"into", "table"})) lexer_.take();
    }
    while (lexer_.peek().is_any({"low_priority", "delayed", "high_priority", "quick", "ignore", "into"}))
      lexer_.take();
    if (first.is_any({"insert", "replace", "load"})) statement_.tables.push_back(table_name());
    std::set<TableName> written;
    bool targets = first.is_any({"update", "delete", "with"});
    for (int64_t depth = 0; !lexer_.done();) {
      if (!lexer_.peek().is_name()) {
        const Token token = lexer_.take();
        depth += token.is("(") ? 1 : token.is(")") ? -1 : 0;
        continue;
      }
      if (depth == 0 && !first.is("with") && lexer_.peek().is(first.is("update") ? "set" : "where"))
        targets = false;
      const TableName name = table_name();
      if (targets) written.insert(name);
      if (lexer_.peek().is("(")) statement_.calls.insert({name.schema, lower(name.table)});
    }
    statement_.tables.insert(statement_.tables.end(), written.begin(), written.end());
  }

  Lexer lexer_;
  const StatementContext& context_;
  Statement statement_;
  /// In lower case.
  std::set<std::string> key_;
  bool binary_table_ = false;
  std::set<std::string> own_charset_;
};

}  // namespace

std::vector<TableName> Statement::subjects() const {
  std::vector<TableName> names = tables;
  for (const auto& [from, to] : renames) names.insert(names.end(), {from, to});
  if (absorbed) names.push_back(*absorbed);
  return names;
}

Statement parse_statement(std::string_view text, const StatementContext& context) {
  return StatementParser(text, context).parse();
}

}  // namespace adit::binlog
