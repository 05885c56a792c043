#include "publish/mysql_literal.hpp"

#include "base/text.hpp"

namespace adit {
namespace {

void append_mysql_hex(std::string& out, std::string_view bytes) {
  const size_t start = out.size();
  append_text(out, {Form::Bytes, bytes});
  out.replace(start, 2, "x'") += '\'';
}

}  // namespace

void append_mysql_literal(std::string& out, Cell cell, const Type& type) {
  if (!cell.has_value()) {
    out += "NULL";
  } else if (cell.form == Form::Bytes) {
    append_mysql_hex(out, cell.bytes);
  } else if (cell.form == Form::Float32 || cell.form == Form::Float64) {
    // Without an exponent it would be a decimal, which has no -0. A float is compared as a double.
    const size_t start = out.size();
    append_text(out, Scalar().set(cell.form == Form::Float32 ? cell.float32() : cell.float64()));
    if (out.find('e', start) == std::string::npos) out += "e0";
  } else if (cell.form <= Form::Int64 || cell.form == Form::Decimal) {
    append_text(out, cell);
  } else if (cell.form == Form::RawText ||
             (cell.form == Form::Text && cell.bytes.find_first_of("\\\r") != std::string_view::npos)) {
    append_mysql_hex(out += "_utf8mb4 ", cell.bytes);
  } else {
    std::string text;
    append_text(text, cell);
    if (type.native.starts_with("timestamp") && text.ends_with("+00")) text.resize(text.size() - 3);
    out += enquote(text, '\'');
  }
}

void append_mysql_match(std::string& out, const std::string& column, Cell cell, const Type& type) {
  const bool is_time = type.native.starts_with("time") || type.native.starts_with("date");
  if (cell.form == Form::Bytes) {
    out.append("CAST(").append(column) += " AS BINARY) = ";
  } else if ((cell.form == Form::Text || cell.form == Form::RawText) && !is_time) {
    // A collation may take A for a, and ignore spaces at the end.
    out.append("CAST(CONVERT(").append(column) += " USING utf8mb4) AS BINARY) = ";
  } else {
    out.append(column) += " <=> ";
  }
  append_mysql_literal(out, cell, type);
}

}  // namespace adit
