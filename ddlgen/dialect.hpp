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
  /// A type for the values of a kind up to a size. Its blanks are `length`, `scale`, and for text the most
  /// `units` of UTF-16 that the characters take.
  struct BoundedType {
    std::string pattern;
    /// With 0, the engine takes any length and scale as they are.
    int max_length = 0;
    int max_scale = 0;
  };

  /// What becomes of the characters of a name that are not ASCII.
  enum class ForeignLetters {
    Keep,
    /// The engine ignores their case too, and takes none beyond U+FFFF.
    Lower,
    /// Unquoted SQL cannot have them.
    Replace,
  };

  /// Throws if there is none of that name, which ignores case. `long_names` matters only to an engine whose
  /// newer versions allow longer names.
  static const Dialect& named(const std::string& name, bool long_names = false);
  static std::vector<std::string> names();

  /// The engine's name, as in a URL.
  std::string name;
  std::string title;
  bool has_schemas = true;
  /// A value is an integer, a real, a text or a blob, whatever its column's type.
  bool has_storage_classes = false;
  /// One transaction that writes keeps all others out.
  bool has_one_writer = false;
  /// The marks before and after a quoted name.
  std::string quotes = "\"\"";
  /// Unquoted names stand for capitals. A layout's names are in lower case all the same.
  bool folds_to_upper = false;
  ForeignLetters foreign_letters = ForeignLetters::Keep;
  /// Goes before a name that begins with a digit; unless it is `_`, also before one that begins with that.
  std::string name_lead = "_";
  /// The schema that every database has, if it is not the default one by definition.
  std::string built_in_schema;
  /// Names that no schema can have. Their tables go to the default one.
  std::set<std::string> barred_schemas;
  size_t max_name_bytes = 0;
  size_t max_columns = 0;
  /// 0 if a row has no limit that a table's shape can break.
  size_t max_row_bytes = 0;
  /// By kind. An empty type declares a column without one.
  std::map<std::string, std::string> types;
  /// By kind. The first that is large enough serves; if none is, the kind's unbounded type does.
  std::map<std::string, std::vector<BoundedType>> bounded_types;
  /// By CDCAUDIT keyword, the lengths of text columns that are better not left unbounded.
  std::map<std::string, int> metadata_lengths;
  /// For Adit's own tables: `bigint`, `integer`, and for text `key`, `text` and `long`. Empty if they can be
  /// made as they are written.
  std::map<std::string, std::string> own_types;
  /// The values that its types cannot hold, by the names in ddlgen/lacks.hpp.
  std::set<std::string> lacks;
  /// Patterns of DDL. A file gives only those that differ from the standard ones in dialect.cpp.
  std::map<std::string, std::string> statements;
  /// Statements that change a column's type and keep its values; empty if the engine has none. Without
  /// `widen_to_text`, only a type's size can change.
  std::string widen;
  std::string widen_to_text;
  /// For a decimal column that has held integers and floats: each gets the text that it would get anew.
  std::string widen_number_to_any;
  /// The parts of the ETL kit's SQL that differ between engines. `exact TYPE` replaces `exact` for one type.
  std::map<std::string, std::string> phrases;
  std::set<std::string> reserved;

  /// Empty if the engine has no need of it.
  std::string phrase(const std::string& phrase_name, const Blanks& blanks = {}) const;
  std::string statement(const std::string& statement_name, const Blanks& blanks = {}) const;
  std::string type_name(const Type& type) const;
  /// The name in SQL: bare if it can be, otherwise quoted.
  std::string sql_name(const std::string& identifier) const;
  /// An empty schema is the connection's default one.
  std::string sql_name(const TableName& table) const;
};

}  // namespace adit
