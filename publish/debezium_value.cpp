#include "publish/debezium_value.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <limits>
#include <map>

#include "change/calendar.hpp"
#include "publish/json_text.hpp"
#include "publish/position.hpp"

namespace adit {
namespace {

constexpr std::string_view unavailable_value = "__debezium_unavailable_value";
/// What PostgreSQL's JDBC driver, and so Debezium, gives for the infinite timestamps.
constexpr int64_t jdbc_infinity = 9'223'372'036'825'200'000;
constexpr int64_t jdbc_minus_infinity = -9'223'372'036'832'400'000;

/// `type` is an array's, such as `numeric(5,2)[]`.
Kind element_kind(const std::string& type) {
  static const std::map<std::string, Kind> kinds = {
      {"boolean", Kind::Boolean}, {"smallint", Kind::Int64}, {"integer", Kind::Int64},
      {"bigint", Kind::Int64},    {"real", Kind::Float32},   {"double precision", Kind::Float64},
      {"numeric", Kind::Decimal}, {"date", Kind::Date},      {"bytea", Kind::Bytes}};
  if (type.starts_with("timestamp"))
    return type.find("without") == std::string::npos ? Kind::TimestampTz : Kind::Timestamp;
  if (type.starts_with("time") && type.find("without") != std::string::npos) return Kind::Time;
  const auto found = kinds.find(type.substr(0, type.find_first_of("([")));
  return found == kinds.end() ? Kind::Text : found->second;
}

void append_debezium_decimal(std::string& out, Cell cell) {
  out += '"';
  const size_t start = out.size();
  append_text(out, cell);
  if (out.back() > '9') {
    const char first = out[start];
    out.resize(start);
    out += first == 'N' ? "NAN" : first == '-' ? "NEGATIVE_INFINITY" : "POSITIVE_INFINITY";
  }
  out += '"';
}

void append_debezium_timestamp(std::string& out, int64_t microseconds, bool coarse) {
  constexpr int64_t shift = unix_epoch_days * microseconds_per_day;
  if (microseconds == std::numeric_limits<int64_t>::max()) return append_integer(out, jdbc_infinity);
  if (microseconds == std::numeric_limits<int64_t>::min()) return append_integer(out, jdbc_minus_infinity);
  if (coarse) return append_integer(out, microseconds / 1000 + shift / 1000);
  if (microseconds < 0) return append_integer(out, microseconds + shift);
  // The last thirty years that PostgreSQL holds are beyond a signed count from 1970.
  out += fmt::format_int(static_cast<uint64_t>(microseconds) + shift).c_str();
}

}  // namespace

void append_base64_string(std::string& out, std::string_view bytes) {
  const size_t start = out.size() + 1;
  // The encoder ends with a NUL, in the place of the last quote.
  out.resize(start + (bytes.size() + 2) / 3 * 4 + 1, '"');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(out.data() + start),
                  reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()));
  out.back() = '"';
}

DebeziumValue::DebeziumValue(const Type& type) : kind_(type.kind) {
  const size_t open = type.native.find('(');
  const bool few_places = open != std::string::npos && type.native[open + 1] <= '3';
  // MySQL's TIME, whose name ends with its places, is always in microseconds.
  coarse_ = type.native.starts_with("datetime")
                ? few_places || open == std::string::npos
                : type.native.starts_with("time") && few_places && !type.native.ends_with(')');
  // Only boxes are separated by something other than a comma.
  if (kind_ == Kind::Native && type.native.ends_with("[]") && type.native != "box[]")
    element_ = element_kind(type.native);
}

void DebeziumValue::append(std::string& out, Cell cell) {
  if (element_ && cell.form == Form::Text && append_array(out, cell.bytes)) return;
  if (cell.form == Form::NotSent) cell = {kind_ == Kind::Bytes ? Form::Bytes : Form::Text, unavailable_value};
  append_scalar(out, cell, kind_);
}

void DebeziumValue::append_scalar(std::string& out, Cell cell, Kind kind) const {
  if (cell.form == Form::Decimal || (kind == Kind::Decimal && cell.has_value() && cell.form != Form::Text))
    return append_debezium_decimal(out, cell);
  switch (cell.form) {
    case Form::Date: {
      const int64_t days = cell.integer();
      const bool infinite =
          days == std::numeric_limits<int32_t>::max() || days == std::numeric_limits<int32_t>::min();
      return append_integer(out, infinite ? days : days + unix_epoch_days);
    }
    case Form::Time: return append_integer(out, cell.integer() / (coarse_ ? 1000 : 1));
    case Form::Timestamp: return append_debezium_timestamp(out, cell.integer(), coarse_);
    case Form::Bytes:
      if (kind == Kind::Bytes) return append_base64_string(out, cell.bytes);
      [[fallthrough]];
    default: return append_json_value(out, cell, kind);
  }
}

bool DebeziumValue::append_array(std::string& out, std::string_view text) {
  if (!text.starts_with('{') || !text.ends_with('}')) return false;
  const Kind kind = element_.value_or(Kind::Text);
  for (size_t at = 0; at < text.size();) {
    if (const size_t mark = std::string_view("{},").find(text[at]); mark != std::string_view::npos) {
      out += "[],"[mark];
      ++at;
      continue;
    }
    const bool quoted = text[at] == '"';
    text_.clear();
    for (at += quoted ? 1 : 0; at + 1 < text.size(); ++at) {
      if (quoted ? text[at] == '"' : text[at] == ',' || text[at] == '}') break;
      if (text[at] == '\\') ++at;
      text_ += text[at];
    }
    at += quoted ? 1 : 0;
    const Form form = !quoted && text_ == "NULL" ? Form::Null : form_of(kind);
    bytes_.clear();
    append_parsed(bytes_, form, text_);
    append_scalar(out, {form, bytes_}, kind);
  }
  return true;
}

}  // namespace adit
