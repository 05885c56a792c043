#include "publish/json_text.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "base/text.hpp"

namespace adit {
namespace {

constexpr std::array<bool, 256> needs_json_escape = [] {
  std::array<bool, 256> needs{};
  for (size_t byte = 0; byte < needs.size(); ++byte) needs[byte] = byte < ' ' || byte == '"' || byte == '\\';
  return needs;
}();

void append_in_quotes(std::string& out, Cell cell) {
  out += '"';
  append_text(out, cell);
  out += '"';
}

void append_json_float(std::string& out, Cell cell) {
  if (!std::isfinite(cell.form == Form::Float32 ? cell.float32() : cell.float64()))
    return append_in_quotes(out, cell);
  const size_t start = out.size();
  append_text(out, cell);
  // Readers take a number without a point for an integer, and -0 for 0.
  if (out.find_first_of(".e", start) == std::string::npos) out += ".0";
}

/// In a column that also holds text, a string could not tell the two apart.
void append_json_bytes(std::string& out, Cell cell, Kind kind) {
  const bool plain = kind == Kind::Bytes && cell.form == Form::Bytes;
  if (!plain) out += cell.form == Form::Bytes ? R"({"bytes":)" : R"({"text_bytes":)";
  out += "\"\\";
  append_text(out, cell);
  out += plain ? "\"" : "\"}";
}

}  // namespace

void append_json_string(std::string& out, std::string_view text) {
  out += '"';
  size_t begin = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (!needs_json_escape[static_cast<uint8_t>(c)]) continue;
    out.append(text.data() + begin, at - begin) += '\\';
    begin = at + 1;
    if (const size_t known = std::string_view("\"\\\n\r\t").find(c); known != std::string_view::npos) {
      out += "\"\\nrt"[known];
    } else {
      fmt::format_to(std::back_inserter(out), "u{:04x}", static_cast<int>(c));
    }
  }
  out.append(text.data() + begin, text.size() - begin) += '"';
}

void append_iso_string(std::string& out, Cell cell) {
  out += '"';
  const size_t start = out.size();
  append_text(out, cell.form == Form::Date ? cell : Cell{Form::Timestamp, cell.bytes});
  if (!out.ends_with("infinity")) {
    const size_t digits = out.find('-', start) - start;
    if (out.ends_with(" BC")) {
      out.resize(out.size() - 3);
      const int64_t year = to_integer(std::string_view(out).substr(start, digits)).value_or(1) - 1;
      out.replace(start, digits, fmt::format("{}{:04}", year == 0 ? "" : "-", year));
    } else if (digits > 4) {
      out.insert(start, "+");
    }
    if (cell.form != Form::Date) out[out.find(' ', start)] = 'T';
    if (cell.form == Form::TimestampTz) out += 'Z';
  }
  out += '"';
}

void append_json_value(std::string& out, Cell cell, Kind kind) {
  switch (cell.form) {
    case Form::Null:
    case Form::NotSent: out += "null"; return;
    case Form::Boolean: out += cell.integer() != 0 ? "true" : "false"; return;
    case Form::Int16:
    case Form::Int32:
    case Form::Int64: return append_text(out, cell);
    case Form::Float32:
    case Form::Float64: return append_json_float(out, cell);
    case Form::Date:
    case Form::Timestamp:
    case Form::TimestampTz: return append_iso_string(out, cell);
    case Form::Time:
    case Form::Uuid:
    case Form::Decimal: return append_in_quotes(out, cell);
    case Form::Text: return append_json_string(out, cell.bytes);
    case Form::Bytes:
    case Form::RawText: return append_json_bytes(out, cell, kind);
  }
}

}  // namespace adit
