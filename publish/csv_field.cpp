#include "publish/csv_field.hpp"

#include <algorithm>

namespace adit {
namespace {

/// Only text can hold a character that CSV gives a meaning to.
void append_text_field(std::string& out, std::string_view text) {
  const auto special = [](char c) { return c == ',' || c == '"' || c == '\n' || c == '\r'; };
  if (!text.empty() && std::ranges::none_of(text, special)) {
    out += text;
    return;
  }
  out += '"';
  for (size_t quote = text.find('"'); quote != std::string_view::npos; quote = text.find('"')) {
    out.append(text.substr(0, quote + 1)).push_back('"');
    text.remove_prefix(quote + 1);
  }
  out.append(text).push_back('"');
}

}  // namespace

void append_csv_record(std::string& out, std::span<const Cell> cells) {
  for (const Cell& cell : cells) {
    if (&cell != cells.data()) out += ',';
    if (cell.form == Form::Text) {
      append_text_field(out, cell.bytes);
    } else {
      append_text(out, cell);
    }
  }
  out += "\r\n";
}

}  // namespace adit
