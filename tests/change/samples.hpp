#pragma once

#include <span>
#include <string>
#include <vector>

#include "change/change.hpp"

namespace adit::test {

/// The bytes that pairs of hexadecimal digits stand for. Spaces between pairs mean nothing.
inline std::string from_hex(std::string_view hex) {
  std::string bytes;
  for (size_t at = hex.find_first_not_of(' '); at < hex.size(); at = hex.find_first_not_of(' ', at + 2)) {
    bytes += static_cast<char>(std::stoi(std::string(hex.substr(at, 2)), nullptr, 16));
  }
  return bytes;
}

inline Cell text_cell(std::string_view text) {
  return {Form::Text, text};
}

/// The cells as text, joined by `|`, with `NULL`, and `?` for one that was not sent.
inline std::string spell_cells(std::span<const Cell> cells) {
  std::string text;
  for (const Cell& cell : cells) {
    if (&cell != cells.data()) text += '|';
    if (!cell.has_value()) text += cell.form == Form::Null ? "NULL" : "?";
    append_text(text, cell);
  }
  return text;
}

/// The PostgreSQL table `shop.items` with text columns of those names, whose ids count from 1.
inline Table sample_table(const std::vector<std::string>& columns, uint32_t id = 1) {
  Table table{
      .id = TableId{id}, .engine = "postgresql", .name = {"shop", "items"}, .prepared_as = {"shop", "items"}};
  for (const std::string& name : columns) table.columns.push_back({++table.last_column, name, {}});
  return table;
}

}  // namespace adit::test
