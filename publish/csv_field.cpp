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
  append_doubling_quotes(out, text);
  out += '"';
}

bool looks_like_formula(std::string_view text) {
  const size_t first = text.find_first_not_of("' \n");
  return first != std::string_view::npos &&
         std::string_view("=+-@\t\r").find(text[first]) != std::string::npos;
}

void append_spreadsheet_text(std::string& out, std::string_view text) {
  const bool guarded = looks_like_formula(text);
  // Some spreadsheets also end a field at a semicolon or a tab, and a formula could follow that.
  if (!guarded && text.find_first_of(";\t") == std::string_view::npos) return append_text_field(out, text);
  out += guarded ? "\"'" : "\"";
  append_doubling_quotes(out, text);
  out += '"';
}

}  // namespace

void append_doubling_quotes(std::string& out, std::string_view text) {
  for (size_t quote = text.find('"'); quote != std::string_view::npos; quote = text.find('"')) {
    out.append(text.substr(0, quote + 1)).push_back('"');
    text.remove_prefix(quote + 1);
  }
  out.append(text);
}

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

void append_spreadsheet_record(std::string& out, std::span<const Cell> cells) {
  for (const Cell& cell : cells) {
    if (&cell != cells.data()) out += ',';
    if (cell.form == Form::Text) {
      append_spreadsheet_text(out, cell.bytes);
      continue;
    }
    const size_t start = out.size();
    append_text(out, cell);
    // Of all that begins with a minus sign, only the infinities are no numbers.
    if (out.size() > start + 1 && out[start] == '-' && out[start + 1] > '9') out.insert(start, 1, '\'');
  }
  out += "\r\n";
}

}  // namespace adit
