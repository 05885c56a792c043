#pragma once

#include <string>
#include <vector>

#include "config/name.hpp"
#include "ddlgen/etl/queries.hpp"

/// How ETL AUDIT is told which row: `42`, `7, 'north'` or `id=7 region='north'`.
namespace adit {

struct TypedValue {
  /// Empty for a value that stands for the next column of the key.
  Name column;
  std::string text;
  bool quoted = false;

  bool operator==(const TypedValue&) const = default;
};

/// Commas or spaces part the values. Throws a syntax error.
std::vector<TypedValue> parse_row_argument(const std::string& argument);

/// Throws unless the values suit the table. For one without a key, unnamed values stand for all its columns.
std::vector<etl::SoughtValue> sought_values(const std::vector<TypedValue>& values, const etl::Stage& stage);

}  // namespace adit
