#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "change/table.hpp"

namespace adit {

/// What stands for each `{name}` of a pattern.
using Blanks = std::map<std::string, std::string>;

/// Fills the blanks in one pass, so that braces within a value stay as they are.
std::string fill_in(std::string_view pattern, const Blanks& blanks);

/// How one kind of target spells things, and what it can hold: a file of schemas/dialects.
struct Dialect {
  /// Throws if there is none of that name, which ignores case.
  static const Dialect& named(const std::string& name);

  /// The engine's name, as in a URL.
  std::string name;
  std::string title;
  bool has_schemas = true;
  /// A value is an integer, a real, a text or a blob, whatever its column's type.
  bool has_storage_classes = false;
  /// One transaction that writes keeps all others out.
  bool has_one_writer = false;
  size_t max_name_bytes = 0;
  size_t max_columns = 0;
  /// 0 if a row has no limit that a table's shape can break.
  size_t max_row_bytes = 0;
  /// By kind. An empty type declares a column without one.
  std::map<std::string, std::string> types;
  std::map<std::string, std::string> bounded_types;
  /// Statements that change a column's type and keep its values; empty if the engine has none.
  std::string widen;
  std::string widen_to_text;
  /// For a decimal column that has held integers and floats: each gets the text that it would get anew.
  std::string widen_number_to_any;
  /// The parts of the ETL kit's SQL that differ between engines. `exact TYPE` replaces `exact` for one type.
  std::map<std::string, std::string> phrases;
  std::set<std::string> reserved;

  /// Empty if the engine has no need of it.
  std::string phrase(const std::string& phrase_name, const Blanks& blanks = {}) const;
  std::string type_name(const Type& type) const;
  /// The name in SQL: bare if it can be, otherwise quoted.
  std::string sql_name(const std::string& identifier) const;
  /// An empty schema is the connection's default one.
  std::string sql_name(const TableName& table) const;
};

}  // namespace adit
