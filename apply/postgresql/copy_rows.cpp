#include "apply/postgresql/copy_rows.hpp"

#include <algorithm>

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
  put(out, static_cast<int16_t>(row.size()));
  for (size_t index = 0; index < row.size(); ++index) {
    const Cell& cell = row[index];
    const Slot& slot = slots_[index];
    if (!cell.has_value()) {
      put<int32_t>(out, -1);
    } else if (cell.form == slot.form) {
      put(out, static_cast<int32_t>(cell.bytes.size() + (slot.jsonb ? 1 : 0)));
      if (slot.jsonb) out += '\1';  // Its format's version.
      out += cell.bytes;
    } else {
      // A column that is wider than its value.
      scratch_.clear();
      append_text(scratch_, cell);
      put<int32_t>(out, 0);
      const size_t start = out.size();
      append_parsed(out, slot.form, scratch_);
      store(out.data() + start - sizeof(int32_t), static_cast<int32_t>(out.size() - start));
    }
  }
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
