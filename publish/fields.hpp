#pragma once

#include <span>
#include <string>
#include <vector>

#include "change/table.hpp"

namespace adit {

/// A column that messages carry.
struct Field {
  /// Of its cell in a row.
  size_t place = 0;
  Column column;
  /// `"name":`, as in a JSON object.
  std::string label;
};
using Fields = std::vector<Field>;

Field field_at(const Table& table, size_t place);

/// Every column that is not excluded.
Fields all_fields(const Table& table);

/// The primary key; none if a part of it is excluded.
Fields key_fields(const Table& table);

/// The source's own name for the column's type, or else that of its kind.
std::string type_text(const Column& column);

}  // namespace adit
