#include "ddlgen/stored_value.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "base/text.hpp"
#include "ddlgen/mysql.hpp"
#include "ddlgen/sql_literal.hpp"

namespace adit {
namespace {

Cell stored_as_text(const Cell& cell, std::string& scratch) {
  if (cell.form == Form::Text) return cell;
  scratch.clear();
  append_text(scratch, cell);
  return {Form::Text, scratch};
}

Cell stored_as_number(Form form, int64_t bits, std::string& scratch) {
  scratch.clear();
  put(scratch, bits);
  return {form, scratch};
}

Cell in_storage_class(const Cell& cell, std::string& scratch) {
  switch (cell.form) {
    case Form::Boolean:
    case Form::Int16:
    case Form::Int32:
    case Form::Int64: return stored_as_number(Form::Int64, cell.integer(), scratch);
    case Form::Float32:
    case Form::Float64: {
      const double value = as_double(cell);
      return std::isnan(value) ? stored_as_text(cell, scratch)
                               : stored_as_number(Form::Float64, std::bit_cast<int64_t>(value), scratch);
    }
    case Form::Bytes:
    case Form::RawText: return cell;
    default: return stored_as_text(cell, scratch);
  }
}

Cell in_column_form(const Cell& cell, Form form, std::string& scratch) {
  if (cell.form == form || form == Form::Text) return stored_as_text(cell, scratch);
  std::string widened;
  append_parsed(widened, form, stored_as_text(cell, scratch).bytes);
  return stored_as_text({form, widened}, scratch);
}

Cell in_mysql_column(const Cell& cell, const Type& type, std::string& scratch) {
  const Form form = form_of(type.kind);
  if (form == Form::Bytes) return cell;
  if (form == Form::Boolean) return {Form::Text, cell.integer() != 0 ? "1" : "0"};
  if (form == Form::Float32 || form == Form::Float64) {
    const bool is_float = cell.form == Form::Float32 || cell.form == Form::Float64;
    const double value = is_float ? as_double(cell) : static_cast<double>(cell.integer());
    return stored_as_number(Form::Float64, std::bit_cast<int64_t>(value), scratch);
  }
  // A date or time of a MySQL source comes as text where Adit's own forms cannot hold it, and the column can.
  const bool holds_more = !type.native.empty() && form >= Form::Date && form <= Form::TimestampTz;
  Cell text = holds_more && cell.form == Form::Text ? cell : in_column_form(cell, form, scratch);
  // A datetime has no zone.
  if ((form == Form::TimestampTz || !type.native.empty()) && text.bytes.ends_with("+00"))
    text.bytes.remove_suffix(3);
  return text;
}

/// It has the column's type, so that a CASE which chooses between the two has too.
std::string mysql_literal(const Cell& stored, const std::string& text, const Type& type,
                          const Dialect& dialect) {
  const std::string name = dialect.type_name(type);
  if (stored.form == Form::Float64 && std::isfinite(stored.float64()))
    return text.find('e') == std::string::npos ? text + "e0" : text;
  if (name.find("int") != std::string::npos && text.find_first_not_of("-0123456789") == std::string::npos)
    return text;
  std::string literal = text_literal(text, dialect);
  return name == "longtext" || name.starts_with("varchar") ? literal
                                                           : fmt::format("CAST({} AS {})", literal, name);
}

}  // namespace

double as_double(const Cell& cell) {
  if (cell.form == Form::Float64) return cell.float64();
  std::string text;
  append_text(text, cell);
  double written = 0;
  std::from_chars(text.data(), text.data() + text.size(), written);
  return static_cast<float>(written) == cell.float32() ? written : cell.float32();
}

Cell as_stored(const Cell& cell, const Type& type, const Dialect& dialect, std::string& scratch) {
  if (!cell.has_value()) return {};
  if (dialect.has_storage_classes) return in_storage_class(cell, scratch);
  if (mysql::is_dialect(dialect)) return in_mysql_column(cell, type, scratch);
  return in_column_form(cell, form_of(type.kind), scratch);
}

std::string text_literal(const std::string& text, const Dialect& dialect) {
  // What a backslash means to MySQL depends on sql_mode.
  if (!mysql::is_dialect(dialect) || text.find('\\') == std::string::npos) return enquote(text, '\'');
  std::string hex;
  append_text(hex, {Form::Bytes, text});
  return fmt::format("_utf8mb4 X'{}'", hex.substr(2));
}

std::string sql_literal(const Cell& cell, const Type& type, const Dialect& dialect) {
  std::string scratch;
  const Cell stored = as_stored(cell, type, dialect, scratch);
  std::string text;
  append_text(text, stored);
  if (mysql::is_dialect(dialect) && stored.has_value() && stored.form != Form::Bytes)
    return mysql_literal(stored, text, type, dialect);
  std::string literal;
  // Without storage classes, only bytes are not text by now, and X'…' is standard SQL.
  const bool as_sqlite = dialect.has_storage_classes || stored.form == Form::Bytes;
  as_sqlite ? append_sqlite_literal(literal, stored) : append_postgresql_literal(literal, stored);
  return literal;
}

}  // namespace adit
