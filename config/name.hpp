#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "change/table.hpp"

namespace adit {

/// One part of a name, as a user typed it. Unquoted, it matches in any letter case.
struct Name {
  std::string text;
  bool quoted = false;

  bool operator==(const Name&) const = default;
  bool empty() const { return text.empty(); }
  bool matches(const std::string& actual) const;
};

/// As it is typed in a command.
std::string spelled(const Name& name);
/// Whether two names mean the same, judging by their spelling alone.
bool spelled_alike(const Name& a, const Name& b);

/// What a command is about: a table (whose schema may be left out), a schema, or, with neither, all.
struct Subject {
  Name schema;
  Name table;

  bool operator==(const Subject&) const = default;
  bool is_table() const { return !table.empty(); }
  bool is_schema() const { return table.empty() && !schema.empty(); }
  /// The name as it is typed in a command.
  std::string text() const;
};

/// An actual name as it must be typed in a command to mean exactly that table.
std::string typed(const TableName& name);

/// Finds what subjects mean among a set of actual names. An exact match wins over one that differs in
/// letter case; several equally good matches are an error.
class NameIndex {
 public:
  /// `main_alias` is another name for the schema `main`: the stem of an SQLite file.
  explicit NameIndex(std::string main_alias = "") : main_alias_(std::move(main_alias)) {}

  void add(const TableName& name);
  void add_schema(const std::string& schema);

  /// A table subject's table; a schema subject's schema, with an empty table; empty parts for all.
  std::optional<TableName> find(const Subject& subject) const;
  /// The same, but an unknown name is an error that offers the nearest one. `where` ends the sentence
  /// "there is no table x …".
  TableName require(const Subject& subject, const std::string& where) const;

  /// Whether two subjects mean the same, judging by spelling if neither is known.
  bool same(const Subject& a, const Subject& b) const;
  /// Whether all that `inner` means lies within `outer`.
  bool covers(const Subject& outer, const Subject& inner) const;

 private:
  /// By the lower-case table name, which is empty for schemas.
  std::multimap<std::string, TableName> names_;
  std::string main_alias_;
};

/// Whether `scope`, a result of NameIndex::find, takes in `table`.
inline bool within(const TableName& table, const TableName& scope) {
  return scope.schema.empty() ||
         (scope.schema == table.schema && (scope.table.empty() || scope.table == table.table));
}

}  // namespace adit
