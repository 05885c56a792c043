#include "apply/postgresql/copy_rows.hpp"

#include <algorithm>

#include "base/appender.hpp"

namespace adit::postgresql {
namespace {

using namespace std::string_view_literals;

void append_escaped(std::string& out, std::string_view text) {
  const auto special = [](char c) { return c == '\\' || c == '\t' || c == '\n' || c == '\r'; };
  while (true) {
    const auto plain = static_cast<size_t>(std::ranges::find_if(text, special) - text.begin());
    out += text.substr(0, plain);
    if (plain == text.size()) return;
    const char c = text[plain];
    out += '\\';
    out += c == '\t' ? 't' : c == '\n' ? 'n' : c == '\r' ? 'r' : c;
    text.remove_prefix(plain + 1);
  }
}

}  // namespace

CopyRows::CopyRows(const Layout& layout) {
  for (const StageColumn& column : layout.columns) {
    if (!column.live) continue;
    slots_.push_back({form_of(column.type.kind), column.type.kind == Kind::Jsonb});
    if (column.type.kind == Kind::Native && !column.type.native.empty()) binary_ = false;
  }
}

std::string_view CopyRows::header() const {
  return binary_ ? "PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0"sv : ""sv;
}

std::string_view CopyRows::trailer() const {
  return binary_ ? "\377\377"sv : ""sv;
}

void CopyRows::append(std::string& out, std::span<const Cell> row) {
  binary_ ? append_binary(out, row) : append_as_text(out, row);
}

void CopyRows::append_binary(std::string& out, std::span<const Cell> row) {
  size_t most = sizeof(int16_t);
  for (size_t index = 0; index < row.size(); ++index) {
    const Cell& cell = row[index];
    if (cell.has_value() && cell.form != slots_[index].form) return append_binary(out, widened(row));
    most += sizeof(int32_t) + 1 + cell.bytes.size();
  }
  Appender appender(out, most);
  appender.put(static_cast<int16_t>(row.size()));
  for (size_t index = 0; index < row.size(); ++index) {
    const Cell& cell = row[index];
    if (!cell.has_value()) {
      appender.put<int32_t>(-1);
      continue;
    }
    const bool jsonb = slots_[index].jsonb;
    appender.put(static_cast<int32_t>(cell.bytes.size() + (jsonb ? 1 : 0)));
    if (jsonb) appender.put('\1');  // Its format's version.
    appender.bytes(cell.bytes);
  }
}

std::span<const Cell> CopyRows::widened(std::span<const Cell> row) {
  widened_.assign(row.begin(), row.end());
  widened_bytes_.resize(row.size());
  for (size_t index = 0; index < row.size(); ++index) {
    const Form form = slots_[index].form;
    if (!row[index].has_value() || row[index].form == form) continue;
    scratch_.clear();
    append_text(scratch_, row[index]);
    widened_bytes_[index].clear();
    append_parsed(widened_bytes_[index], form, scratch_);
    widened_[index] = {form, widened_bytes_[index]};
  }
  return widened_;
}

void CopyRows::append_as_text(std::string& out, std::span<const Cell> row) {
  for (const Cell& cell : row) {
    if (!cell.has_value()) {
      out += "\\N";
    } else if (cell.form == Form::Text) {
      append_escaped(out, cell.bytes);
    } else {
      if (cell.form == Form::Bytes || cell.form == Form::RawText) out += '\\';  // For that of its \x.
      append_text(out, cell);
    }
    out += '\t';
  }
  out.back() = '\n';
}

}  // namespace adit::postgresql
