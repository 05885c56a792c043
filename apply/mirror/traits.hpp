#pragma once

#include <map>
#include <set>
#include <string>

#include "apply/target.hpp"
#include "ddlgen/mirror/shape.hpp"

namespace adit::mirror {

/// What the target's catalogue says of a table that is to be a mirror.
struct Traits {
  using Names = std::set<std::string>;

  /// It has no columns if there is no such table.
  static Traits of(Target& target, const TableName& table);

  bool exists() const { return !columns.empty(); }
  /// The table's name for a column, which may differ in case; empty if it has none but those `taken`.
  std::string find(const std::string& name, const Names& taken = {}) const;

  /// Each one's type.
  std::map<std::string, std::string> columns;
  /// By the first word of the `traits` phrase's rows: each column's, or the table's own, with a detail.
  std::map<std::string, std::multimap<std::string, std::string>> rows;

  bool has(const std::string& trait, const std::string& column = "") const;
  /// Of the first such row; empty if there is none.
  std::string detail(const std::string& trait, const std::string& column = "") const;
  Names primary_key() const;
};

/// Throws if the table has a trigger that can be neither silenced nor trusted to keep still.
void require_aware_triggers(const Traits& traits, const TableName& table, const Dialect& dialect);

/// Ties the table to its mirror, which has every live column of `layout`. Throws if the target could alter a
/// value without a word, or act on a change twice.
Shape shape_of(const Table& table, const Layout& layout, const Traits& traits, const Dialect& dialect);

}  // namespace adit::mirror
