#include "ddlgen/sql_literal.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>

namespace adit {
namespace {

void append_sql_string(std::string& out, Cell cell) {
  out += '\'';
  if (cell.form != Form::Text) append_text(out, cell);
  std::string_view text = cell.form == Form::Text ? cell.bytes : "";
  for (size_t quote = text.find('\''); quote != std::string_view::npos; quote = text.find('\'')) {
    out.append(text.substr(0, quote + 1)) += '\'';
    text.remove_prefix(quote + 1);
  }
  out.append(text) += '\'';
}

void append_sqlite_blob(std::string& out, Cell cell) {
  const size_t start = out.size();
  append_text(out, {Form::Bytes, cell.bytes});
  out.replace(start, 2, "x'") += '\'';
}

/// SQLite reads a number in extended precision and then rounds again, so the shortest digits can give a
/// neighbour where they lie nearly halfway to it. More digits lie closer to the value itself.
void append_sqlite_digits(std::string& out, double value) {
  const size_t start = out.size();
  append_text(out, Scalar().set(value));
  if (out.find_first_of(".e", start) == std::string::npos) out += ".0";
  const long double error = std::abs(std::strtold(out.c_str() + start, nullptr) - value);
  if (error <= 0.4L * std::abs(value - std::nextafter(value, 0.0))) return;
  out.resize(start);
  out += fmt::format("{:#.19g}", value);
}

void append_sqlite_real(std::string& out, double value) {
  if (std::isinf(value)) {
    out += value < 0 ? "-9e999" : "9e999";
  } else if (value == 0 || std::abs(value) > 1e-280) {
    append_sqlite_digits(out, value);
  } else {
    // It reads the smallest numbers less exactly still, but multiplying by a power of two is exact.
    constexpr int shift = 500;
    out += '(';
    append_sqlite_digits(out, std::ldexp(value, shift));
    out += " * ";
    append_sqlite_digits(out, std::ldexp(1.0, -shift));
    out += ')';
  }
}

}  // namespace

void append_postgresql_literal(std::string& out, Cell cell) {
  switch (cell.form) {
    case Form::Null:
    case Form::NotSent: out += "NULL"; return;
    case Form::Boolean: out += cell.integer() != 0 ? "TRUE" : "FALSE"; return;
    case Form::Int16:
    case Form::Int32:
    case Form::Int64: return append_text(out, cell);
    case Form::Decimal: {
      const size_t start = out.size();
      append_text(out, cell);
      if (out.back() > '9') out.insert(start, 1, '\'') += '\'';  // NaN or an infinity.
      return;
    }
    // A float is in quotes too: bare, it would be a numeric first, which has no -0.
    default: return append_sql_string(out, cell);
  }
}

void append_sqlite_literal(std::string& out, Cell cell) {
  switch (cell.form) {
    case Form::Float64: return append_sqlite_real(out, cell.float64());
    case Form::Bytes: return append_sqlite_blob(out, cell);
    case Form::Text:
      // The sqlite3 shell takes a carriage return for part of a line's end.
      if (cell.bytes.find('\r') == std::string_view::npos) return append_sql_string(out, cell);
      [[fallthrough]];
    case Form::RawText:
      out += "CAST(";
      append_sqlite_blob(out, cell);
      out += " AS TEXT)";
      return;
    default: return append_postgresql_literal(out, cell);
  }
}

}  // namespace adit
