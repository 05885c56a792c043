#pragma once

#include "ddlgen/layout.hpp"

/// What MariaDB and MySQL ask of a stage table beyond what their dialect's file can say.
namespace adit::mysql {

inline bool is_dialect(const Dialect& dialect) {
  return dialect.name == "mysql";
}

/// For a column of a MySQL source. Few of its types can be staged as they are: the rest depend on a character
/// set, pad or convert their values, or exist on only one of the two servers.
Type stage_type(Type type);

/// The limits on a row: the server's, which leaves out text and blobs, and InnoDB's with 16 KB pages.
constexpr size_t most_declared_bytes = 65'535;
constexpr size_t most_page_bytes = 8125;

struct RowSize {
  size_t declared = 0;
  /// Within a page: what InnoDB reckons with at least, and what the least suitable values take.
  size_t least_in_page = 0;
  size_t most_in_page = 0;
};

RowSize row_size(const std::vector<StageColumn>& columns, const Dialect& dialect);

/// Turns `varchar` pairs into `longtext`, the longest first, for as long as that helps the row to fit.
void fit_row(std::vector<StageColumn>& columns, const Dialect& dialect);

}  // namespace adit::mysql
