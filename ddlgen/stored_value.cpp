#include "ddlgen/stored_value.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "base/text.hpp"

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
  const Form form = form_of(type.kind);
  if (cell.form == form || form == Form::Text) return stored_as_text(cell, scratch);
  std::string widened;
  append_parsed(widened, form, stored_as_text(cell, scratch).bytes);
  return stored_as_text({form, widened}, scratch);
}

std::string sql_literal(const Cell& cell, const Type& type, const Dialect& dialect) {
  std::string scratch;
  const Cell stored = as_stored(cell, type, dialect, scratch);
  std::string text;
  append_text(text, stored);
  switch (stored.form) {
    case Form::Null: return "NULL";
    case Form::Int64: return text;
    case Form::Float64:
      if (std::isinf(stored.float64())) return stored.float64() < 0 ? "-9e999" : "9e999";
      return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
    case Form::Bytes: return fmt::format("X'{}'", text.substr(2));
    case Form::RawText: return fmt::format("CAST(X'{}' AS TEXT)", text.substr(2));
    default: return enquote(text, '\'');
  }
}

}  // namespace adit
