#include "tests/support/stored_form.hpp"

#include <cstdlib>
#include <optional>

namespace adit::test {

namespace {

// Whether PostgreSQL takes the bytes as text: UTF-8 without NUL, overlong forms or surrogates.
bool is_clean_text(const std::string& bytes) {
  for (size_t at = 0; at < bytes.size();) {
    const auto lead = static_cast<unsigned char>(bytes[at++]);
    if (lead == 0 || (lead >= 0x80 && lead < 0xc2) || lead > 0xf4) return false;
    if (lead < 0x80) continue;
    const int following = lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
    unsigned code = lead & (0x3fU >> following);
    for (int count = 0; count < following; ++count, ++at) {
      if (at == bytes.size() || (bytes[at] & 0xc0) != 0x80) return false;
      code = code << 6 | (bytes[at] & 0x3fU);
    }
    const unsigned least = following == 1 ? 0x80 : following == 2 ? 0x800 : 0x10000;
    if (code < least || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) return false;
  }
  return true;
}

// PostgreSQL's shortest decimal is not always the shortest, so a float's text is read and spelled again.
Value nearest_double(const std::string& decimal) {
  return {Kind::real, spell_real(std::strtod(decimal.c_str(), nullptr))};
}

Value postgres_in_sqlite(const Value& value) {
  switch (value.kind) {
    case Kind::boolean: return {Kind::integer, value.text == "t" ? "1" : "0"};
    case Kind::real: return value.text == "NaN" ? Value{Kind::text, "NaN"} : nearest_double(value.text);
    case Kind::decimal: return {Kind::text, value.text};
    default: return value;
  }
}

// A datetime has no zone, so that is left out on both sides.
Value without_zone(Value value) {
  if (value.text.size() > 19 && value.text[4] == '-' && value.text.ends_with("+00"))
    value.text.resize(value.text.size() - 3);
  return value;
}

Value server_value_in_mysql(const Value& value, Kind column) {
  if (value.kind == Kind::boolean && column == Kind::integer) return postgres_in_sqlite(value);
  if (column == Kind::real) return nearest_double(value.text);
  const bool as_hex = value.kind == Kind::text && !is_clean_text(value.text);
  return without_zone({column, as_hex ? spell_blob(value.text) : value.text});
}

// A value that its column cannot hold keeps its own kind, and so equals nothing found there.
Value sqlite_in_typed_column(const Value& value, Kind column) {
  if (column == Kind::text) {
    const bool as_hex = value.kind == Kind::text && !is_clean_text(value.text);
    return {Kind::text, as_hex ? spell_blob(value.text) : value.text};
  }
  if (column == Kind::decimal && (value.kind == Kind::integer || value.kind == Kind::real)) {
    return {Kind::decimal, without_exponent(value.text)};
  }
  return value;
}

// The values for which a column of another engine widens to text. The zero timestamp has no zone.
std::optional<Value> widening_mysql_value(const Value& value, Store store) {
  if (value.kind != Kind::text) return std::nullopt;
  if (value.text == "0000-00-00 00:00:00+00") return Value{Kind::text, "0000-00-00 00:00:00"};
  const bool as_hex = (store == Store::postgres || store == Store::csv) && !is_clean_text(value.text);
  return as_hex ? std::optional(Value{Kind::text, spell_blob(value.text)}) : std::nullopt;
}

}  // namespace

Value StoredForm::expected(const Value& source_value) const {
  if (source_value.kind == Kind::null) return source_value;
  if (source == Engine::mysql && store != Store::mysql) {
    if (const std::optional<Value> widening = widening_mysql_value(source_value, store)) return *widening;
  }
  if (source == Engine::sqlite) {
    return store == Store::sqlite ? source_value : sqlite_in_typed_column(source_value, column);
  }
  if (store == Store::mysql) return server_value_in_mysql(source_value, column);
  return store == Store::sqlite ? postgres_in_sqlite(source_value) : Value{column, source_value.text};
}

Value StoredForm::found(const Value& stored_value) const {
  if (store == Store::mysql && source != Engine::sqlite) return without_zone(stored_value);
  const bool respell =
      source == Engine::sqlite && store == Store::postgres && stored_value.kind == Kind::real;
  return respell ? nearest_double(stored_value.text) : stored_value;
}

}  // namespace adit::test
