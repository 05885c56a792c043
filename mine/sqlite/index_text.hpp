#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace adit::sqlite {

/// What no pragma tells about an index: the SQL of its terms and of its WHERE clause.
struct IndexText {
  /// Without ASC or DESC.
  std::vector<std::string> terms;
  /// Empty unless the index is partial.
  std::string condition;
};

/// Takes apart a CREATE INDEX statement that SQLite has accepted. Comments, and qualifiers before column
/// names, are left out, so that the parts can stand in any query on the table.
IndexText parse_index(std::string_view sql);

}  // namespace adit::sqlite
