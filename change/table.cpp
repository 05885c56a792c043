#include "change/table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "change/table_json.hpp"

namespace adit {
namespace {

std::string describe(const Type& type) {
  return type.native.empty() ? kind_name(type.kind) : type.native;
}

}  // namespace

Form form_of(Kind kind) {
  switch (kind) {
    case Kind::Boolean: return Form::Boolean;
    case Kind::Int16: return Form::Int16;
    case Kind::Int32: return Form::Int32;
    case Kind::Int64: return Form::Int64;
    case Kind::Float32: return Form::Float32;
    case Kind::Float64: return Form::Float64;
    case Kind::Decimal: return Form::Decimal;
    case Kind::Date: return Form::Date;
    case Kind::Time: return Form::Time;
    case Kind::Timestamp: return Form::Timestamp;
    case Kind::TimestampTz: return Form::TimestampTz;
    case Kind::Uuid: return Form::Uuid;
    case Kind::Bytes: return Form::Bytes;
    default: return Form::Text;
  }
}

const Column* Table::column(uint32_t column_id) const {
  const auto found = std::ranges::find(columns, column_id, &Column::id);
  return found == columns.end() ? nullptr : &*found;
}

std::vector<std::string> describe_differences(const Table& before, const Table& after) {
  std::vector<std::string> steps;
  if (before.name != after.name) {
    steps.push_back(fmt::format("table {} renamed to {}", before.name.text(), after.name.text()));
  }
  for (const Column& column : before.columns) {
    if (!column.excluded && after.column(column.id) == nullptr)
      steps.push_back(fmt::format("column {} dropped", column.name));
  }
  for (const Column& column : after.columns) {
    const Column* old = before.column(column.id);
    if (column.excluded || (old != nullptr && old->excluded)) continue;
    if (old == nullptr) {
      steps.push_back(fmt::format("column {} added, of type {}{}", column.name, describe(column.type),
                                  column.backfill ? ", default " + enquote(*column.backfill, '\'') : ""));
      continue;
    }
    if (old->name != column.name)
      steps.push_back(fmt::format("column {} renamed to {}", old->name, column.name));
    if (describe(old->type) != describe(column.type)) {
      steps.push_back(fmt::format("column {} changed type from {} to {}", column.name, describe(old->type),
                                  describe(column.type)));
    } else if (old->type.kind != column.type.kind) {
      steps.push_back(fmt::format("column {} widened from {} to {} to hold a value of another type",
                                  column.name, kind_name(old->type.kind), kind_name(column.type.kind)));
    }
  }
  return steps;
}

}  // namespace adit
