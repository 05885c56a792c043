#include "publish/json_format.hpp"

#include <utility>

#include "publish/json_text.hpp"

namespace adit {

void append_json_row(std::string& out, const Fields& fields, std::span<const Cell> row) {
  char before = '{';
  for (const Field& field : fields) {
    if (row[field.place].form == Form::NotSent) continue;
    out += std::exchange(before, ',');
    out += field.label;
    append_json_value(out, row[field.place], field.column.type.kind);
  }
  out += before == '{' ? "{}" : "}";
}

JsonFormat::JsonFormat(const Table& table, Fields fields)
    : fields_(std::move(fields)), names_(R"(","schema":)") {
  append_json_string(names_, table.name.schema);
  names_ += R"(,"table":)";
  append_json_string(names_, table.name.table);
  names_ += R"(,"position":")";
}

void JsonFormat::append_head(std::string& out, char operation, const Transaction& transaction,
                             const Position& position) {
  if (std::exchange(commit_scn_, transaction.commit_scn) != transaction.commit_scn) {
    commit_ = R"(,"transaction_id":)";
    append_json_value(commit_, {transaction.id.empty() ? Form::Null : Form::Text, transaction.id},
                      Kind::Text);
    commit_ += R"(,"commit_time":)";
    append_iso_string(commit_, Scalar().set(Form::TimestampTz, transaction.commit_time));
  }
  out += R"({"operation":")";
  out += operation;
  out += names_;
  append_position(out, position);
  out += R"(","commit_scn":)";
  append_integer(out, position.commit_scn);
  out += R"(,"change_seq":)";
  append_integer(out, position.sequence);
  out += commit_;
}

void JsonFormat::append_change(std::string& out, const Transaction& transaction, const Change& change,
                               int64_t sequence) {
  append_head(out, static_cast<char>(change.operation), transaction, {transaction.commit_scn, sequence});
  out += has_old_row(change.operation) ? R"(,"old":)" : R"(,"old":null)";
  if (has_old_row(change.operation)) append_json_row(out, fields_, change.old_row);
  out += has_new_row(change.operation) ? R"(,"new":)" : R"(,"new":null)";
  if (has_new_row(change.operation)) append_json_row(out, fields_, change.new_row);
  out += '}';
}

void JsonFormat::append_event(std::string& out, const Transaction& transaction, const TableEvent& event,
                              const Position& position) {
  append_head(out, 'S', transaction, position);
  out += R"(,"old":null,"new":null,"description":)";
  append_json_string(out, event.description);
  out += event.needs_reload ? R"(,"needs_reload":true,"columns":[)" : R"(,"needs_reload":false,"columns":[)";
  for (const Field& field : fields_) {
    out += &field == fields_.data() ? R"({"name":)" : R"(,{"name":)";
    append_json_string(out, field.column.name);
    out += R"(,"type":)";
    append_json_string(out, type_text(field.column));
    if (field.column.backfill) append_json_string(out += R"(,"default":)", *field.column.backfill);
    out += field.column.key ? R"(,"key":true})" : R"(,"key":false})";
  }
  out += "]}";
}

}  // namespace adit
