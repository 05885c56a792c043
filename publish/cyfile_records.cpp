#include "publish/cyfile_records.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/text.hpp"
#include "change/calendar.hpp"
#include "change/table_json.hpp"
#include "publish/csv_field.hpp"

namespace adit {
namespace {

std::string in_quotes(std::string_view text) {
  return enquote(text, '"');
}

void append_count(std::string& out, int64_t number) {
  char digits[24];
  out.append(digits, std::to_chars(digits, digits + sizeof digits, number).ptr);
}

void append_cyfile_value(std::string& out, Cell cell, bool binary) {
  if (!cell.has_value()) {
    out += cell.form == Form::Null ? "NULL" : "UNKNOWN";
    return;
  }
  out += '"';
  const size_t start = out.size();
  cell.form == Form::Text ? append_doubling_quotes(out, cell.bytes) : append_text(out, cell);
  if (binary && cell.form == Form::Bytes) out.erase(start, 2);  // The \x
  out += '"';
}

std::string cyfile_type(const Type& type) {
  if (type.kind == Kind::Any) return "ANY";
  return type.native.empty() ? upper(kind_name(type.kind)) : type.native;
}

}  // namespace

std::string cyfile_opening() {
  constexpr int64_t second = 1'000'000;
  const int64_t now = timestamp_now();
  std::string time;
  append_timestamp(time, now - now % second, "");
  return fmt::format("I,V, 00000000\nI,D,\"{}.{:06}\"\n", time, now % second);
}

std::string cyfile_heading(const std::string& control_file, bool before_values) {
  return fmt::format("I,M,{}\nI,U,{:d}\n", in_quotes(control_file), before_values);
}

std::string cyfile_give_up(const TableName& table, const std::string& reason) {
  return fmt::format("I,G,{},{},{}\n", in_quotes(table.schema), in_quotes(table.table), in_quotes(reason));
}

void append_cyfile_begin(std::string& out, const Transaction& transaction) {
  out += "X,B,\"";
  append_doubling_quotes(out, transaction.id);
  out += "\"\n";
}

void append_cyfile_commit(std::string& out, const Transaction& transaction) {
  out += "X,C,\"";
  append_count(out, transaction.commit_scn);
  out += "\"\n";
}

CyfileTable::CyfileTable(const Table& table, bool before_values)
    : rules_(table.rules),
      before_values_(before_values),
      label_(fmt::format(", {}, {}", in_quotes(table.name.schema), in_quotes(table.name.table))) {
  // What is left of a key without one of its columns no longer tells rows apart.
  const bool has_key =
      std::ranges::any_of(table.columns, &Column::key) &&
      std::ranges::none_of(table.columns, [](const Column& column) { return column.key && column.excluded; });
  std::string column_records;
  for (size_t index = 0; index < table.columns.size(); ++index) {
    const Column& column = table.columns[index];
    if (column.excluded) continue;
    columns_.push_back(
        {index, fmt::format(", {}, ", in_quotes(column.name)), column.type.kind == Kind::Bytes});
    const bool in_key = column.key || !has_key;
    if (in_key) key_.push_back(columns_.back());
    column_records += fmt::format("I,C,{},{},{:d},0,{:d}\n", in_quotes(column.name),
                                  in_quotes(cyfile_type(column.type)), in_key, !column.key);
  }
  description_ = fmt::format("I,T,{},{},{},{}\n{}", in_quotes(table.name.schema), in_quotes(table.name.table),
                             columns_.size(), key_.size(), column_records);
}

bool CyfileTable::changes_key(const Change& change) const {
  return change.operation == Operation::Update && std::ranges::any_of(key_, [&](const Field& field) {
           return change.old_row[field.index] != change.new_row[field.index];
         });
}

void CyfileTable::append(std::string& out, Operation operation, const Change& change) const {
  if (operation == Operation::Load) operation = Operation::Insert;
  out.append("T, ").append(1, static_cast<char>(operation)).append(label_);
  if (has_old_row(operation)) append_key(out, change.old_row);
  if (operation == Operation::Update) append_differences(out, change);
  if (operation == Operation::Insert) {
    for (const Field& field : columns_) {
      const Cell cell = change.new_row[field.index];
      if (cell.form != Form::NotSent) append_cyfile_value(out += field.label, cell, field.binary);
    }
  }
  out += '\n';
}

void CyfileTable::append_key(std::string& out, std::span<const Cell> row) const {
  const auto is_known = [&](const Field& field) { return row[field.index].form != Form::NotSent; };
  append_count(out += ", ", std::ranges::count_if(key_, is_known));
  for (const Field& field : key_) {
    if (is_known(field)) append_cyfile_value(out += field.label, row[field.index], field.binary);
  }
}

void CyfileTable::append_differences(std::string& out, const Change& change) const {
  for (const Field& field : columns_) {
    const Cell before = change.old_row[field.index];
    const Cell after = change.new_row[field.index];
    if (after == before || after.form == Form::NotSent) continue;
    out += field.label;
    if (before_values_) {
      append_cyfile_value(out, before, field.binary);
      out += ", ";
    }
    append_cyfile_value(out, after, field.binary);
  }
}

}  // namespace adit
