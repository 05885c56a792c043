#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apply/etl/row_matcher.hpp"
#include "console/target_view.hpp"
#include "ddlgen/etl/row_shape.hpp"
#include "mine/sample.hpp"

namespace adit {

/// A row that differs. Values are text, and unset for NULL.
struct Difference {
  using Value = std::optional<std::string>;
  struct Column {
    std::string name;
    Value source;
    Value target;
  };

  /// "missing" from the target, "extra" there, or "changed".
  std::string kind;
  /// For a table without a key, the whole row.
  std::vector<std::pair<std::string, Value>> key;
  std::vector<Column> columns;
  int64_t copies = 1;
};

/// Sets one `_current` table or mirror beside one table of a sample.
class Comparison {
 public:
  /// `columns` are the key's, then the others.
  Comparison(TableName table, std::vector<RowColumn> columns, size_t key_size, const Dialect& dialect,
             const Path& scratch, Activity& activity);

  /// With the kept table's rows read; null if it does not stand at `scn`, because another job has moved it
  /// on.
  static std::unique_ptr<Comparison> of(etl::Kit& kit, const etl::KeptTable& kept, Scn scn,
                                        const Path& scratch, Activity& activity);

  /// `sql` selects the columns.
  void read_target(Target& target, const std::string& sql);
  /// Throws a passing fault if the sample's columns are not the target's.
  void read_source(const Sample& sample, TableId table, Scn scn);
  /// Keeps the first `most` differences that it finds, and counts all.
  void match(size_t most);

  int64_t source_rows() const { return source_rows_; }
  int64_t target_rows() const { return target_rows_; }
  int64_t differing() const { return differing_; }
  const std::vector<Difference>& differences() const { return differences_; }

 private:
  std::vector<size_t> places_in(const Table& table) const;
  Difference describe(const etl::RowMatcher::Mismatch& mismatch) const;
  void count(int64_t& rows, const char* side);

  TableName table_;
  const Dialect& dialect_;
  Activity& activity_;
  size_t key_size_;
  std::vector<RowColumn> columns_;
  etl::RowMatcher matcher_;
  int64_t source_rows_ = 0;
  int64_t target_rows_ = 0;
  int64_t differing_ = 0;
  std::vector<Difference> differences_;
};

}  // namespace adit
