#include "publish/fields.hpp"

#include "change/table_json.hpp"
#include "publish/json_text.hpp"

namespace adit {

Field field_at(const Table& table, size_t place) {
  Field field{place, table.columns[place]};
  append_json_string(field.label, field.column.name);
  field.label += ':';
  return field;
}

Fields all_fields(const Table& table) {
  Fields fields;
  for (size_t place = 0; place < table.columns.size(); ++place) {
    if (!table.columns[place].excluded) fields.push_back(field_at(table, place));
  }
  return fields;
}

Fields key_fields(const Table& table) {
  Fields fields;
  for (size_t place = 0; place < table.columns.size(); ++place) {
    if (!table.columns[place].key) continue;
    if (table.columns[place].excluded) return {};
    fields.push_back(field_at(table, place));
  }
  return fields;
}

std::string type_text(const Column& column) {
  return column.type.native.empty() ? kind_name(column.type.kind) : column.type.native;
}

}  // namespace adit
