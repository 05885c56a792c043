#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "change/change.hpp"
#include "ddlgen/layout.hpp"

namespace adit {

/// Whether the rules want a row for that operation.
bool keeps(const StageRules& rules, Operation operation);

/// SERIAL is when the session began, but from Oracle it is the session's serial number.
inline Form metadata_form(const MetadataColumn& column, const Table& table) {
  return column.metadata == Metadata::SessionStart && table.engine == "oracle" ? Form::Int64 : column.form;
}

/// Turns one table's changes into rows of its stage table, for every target and for CSV files.
class StageRow {
 public:
  /// `layout` was laid out from `table`.
  StageRow(const Table& table, const Layout& layout);

  /// A cell for each live column of the layout, in its order, each a value or NULL. Empty if the rules
  /// leave the change out. The cells live until the next call, and no longer than the change's own.
  std::span<const Cell> build(const Transaction& transaction, const Change& change, int64_t sequence);

  /// Whether the log lacked a value of the row last built.
  bool lacks_values() const { return lacks_values_; }

 private:
  /// Which stage cell takes which source cell.
  struct Route {
    size_t stage;
    size_t source;
  };

  void fill(const std::vector<Route>& routes, std::span<const Cell> row);
  Cell describe(Metadata metadata, const Transaction& transaction, const Change& change, int64_t sequence);
  Cell changed_columns(const Change& change);
  Cell missing_columns();

  StageRules rules_;
  bool one_image_;
  /// The source's column names, as they stand in a list.
  std::vector<std::string> names_;
  std::vector<Route> old_routes_;
  std::vector<Route> new_routes_;
  std::vector<std::pair<size_t, Metadata>> metadata_routes_;

  std::vector<Cell> cells_;
  std::span<const Cell> old_row_;
  std::span<const Cell> new_row_;
  bool lacks_values_ = false;
  char operation_ = 0;
  std::array<Scalar, std::tuple_size_v<decltype(metadata_columns)>> scalars_;
  std::array<Form, std::tuple_size_v<decltype(metadata_columns)>> forms_{};
  std::string changed_;
  std::string missing_;
};

}  // namespace adit
