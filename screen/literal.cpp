#include "screen/literal.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "base/text.hpp"
#include "change/table_json.hpp"
#include "screen/order.hpp"

namespace adit {
namespace {

/// `14:30` means `14:30:00`.
std::string with_seconds(std::string time) {
  if (time.find(':') == time.rfind(':')) time += ":00";
  return time;
}

/// Takes `Z`, `+02`, `+0200` or `+02:00` off the end of a time, and returns it in microseconds.
std::optional<int64_t> take_zone(std::string& time) {
  const size_t start = time.find_first_of("Zz+-");
  if (start == std::string::npos) return std::nullopt;
  const std::string zone = replace_all(time.substr(start), ":", "");
  time = trim(time.substr(0, start));
  if (same_ignoring_case(zone, "Z")) return 0;
  const auto digits = to_integer(zone.substr(1) + (zone.size() == 3 ? "00" : ""));
  if ((zone.size() != 3 && zone.size() != 5) || std::isalpha(zone[0]) != 0 || digits.value_or(-1) < 0 ||
      *digits >= 1600 || *digits % 100 >= 60) {
    throw_malformed("a time zone is malformed");
  }
  return (zone[0] == '-' ? -1 : 1) * (*digits / 100 * 60 + *digits % 100) * 60'000'000;
}

/// ISO text, with or without the time, its seconds and a zone. Without a zone it is UTC.
std::string timestamp_bytes(const std::string& text, bool takes_zone) {
  std::string bytes;
  if (text.ends_with("infinity")) {
    append_parsed(bytes, Form::Timestamp, text);
    return bytes;
  }
  const size_t split = std::min(text.find_first_of(" Tt"), text.size());
  std::string time = split < text.size() ? text.substr(split + 1) : "00:00";
  const std::optional<int64_t> zone = take_zone(time);
  append_parsed(bytes, Form::Timestamp, text.substr(0, split) + " " + with_seconds(time));
  int64_t instant = 0;
  if ((zone && !takes_zone) ||
      __builtin_sub_overflow(load<int64_t>(bytes.data()), zone.value_or(0), &instant))
    throw_malformed("a time zone is out of place");
  store(bytes.data(), instant);
  return bytes;
}

const char* example_for(Family family) {
  switch (family) {
    case Family::Number: return "write a number, such as 100 or -0.5";
    case Family::Boolean: return "write TRUE or FALSE";
    case Family::Bytes: return "write bytes as in x'00ff'";
    case Family::Date: return "write a date as in '2024-12-31'";
    case Family::Time: return "write a time as in '23:59:30'";
    case Family::Timestamp: return "write a time without a zone, as in '2024-12-31 23:59:30'";
    case Family::TimestampTz: return "write a time as in '2024-12-31 23:59:30+01'; without a zone it is UTC";
    case Family::Uuid: return "write a UUID in single quotes, with its hyphens";
    case Family::Opaque: return "only the source can compare such values; match their text with LIKE";
    default: return "put a text in single quotes";
  }
}

}  // namespace

Family family_of(const Type& type) {
  switch (type.kind) {
    case Kind::Boolean: return Family::Boolean;
    case Kind::Date: return Family::Date;
    case Kind::Time: return Family::Time;
    case Kind::Timestamp: return Family::Timestamp;
    case Kind::TimestampTz: return Family::TimestampTz;
    case Kind::Uuid: return Family::Uuid;
    case Kind::Text: return Family::Text;
    case Kind::Bytes: return Family::Bytes;
    case Kind::Any: return Family::Any;
    default: return is_numeric(form_of(type.kind)) ? Family::Number : Family::Opaque;
  }
}

std::string type_phrase(const Type& type) {
  return "of type " + (type.native.empty() ? kind_name(type.kind) : type.native);
}

Literal::Literal(const Operand& operand, const Column& column, bool loose) {
  const Family family = family_of(column.type);
  const bool takes_numbers = family == Family::Number || family == Family::Any;
  bool fits = true;
  switch (operand.sort) {
    case Operand::Sort::Boolean:
      fits = (family == Family::Boolean || (loose && takes_numbers)) && read(Form::Boolean, operand.text);
      break;
    case Operand::Sort::Number:
      fits = (takes_numbers || (family == Family::Boolean && (operand.text == "0" || operand.text == "1"))) &&
             read_number(operand.text);
      break;
    case Operand::Sort::Bytes:
      fits = family == Family::Bytes || family == Family::Any;
      form_ = Form::Bytes;
      bytes_ = operand.text;
      break;
    case Operand::Sort::Text:
      // Outside SQLite, a column that has widened holds only text.
      fits = family == Family::Any && !loose ? read(Form::Text, operand.text)
                                             : read_text(operand.text, column.type);
      break;
    default: break;
  }
  if (fits) return;
  const std::string_view shown = cut_to(operand.text, 40);
  throw Error(Fault::BadRule,
              fmt::format("{}, {}, cannot be compared with {}", column.name, type_phrase(column.type),
                          operand.sort == Operand::Sort::Text     ? enquote(shown, '\'')
                          : operand.sort == Operand::Sort::Number ? std::string(shown)
                          : operand.sort == Operand::Sort::Bytes  ? "bytes"
                                                                  : "TRUE or FALSE"),
              example_for(family));
}

bool Literal::read_text(const std::string& text, const Type& type) {
  const std::string word = lower(trim(text));
  switch (family_of(type)) {
    case Family::Text: return read(Form::Text, text);
    case Family::Number: return read_number(word) || read_number(text);
    case Family::Boolean: return read(Form::Boolean, word == "true" ? "t" : word == "false" ? "f" : word);
    case Family::Bytes: return read(Form::Bytes, word);
    case Family::Date: return read(Form::Date, word) || read(Form::Date, text);
    case Family::Time: return read(Form::Time, with_seconds(word));
    case Family::Uuid: return read(Form::Uuid, word);
    case Family::Opaque: return false;
    case Family::Any:
      // As SQLite does, by the column's affinity; so a column reads a literal alike after it has widened.
      if (type.native == "BLOB") return read(Form::Bytes, word) || read(Form::Text, text);
      return (!type.native.empty() && type.native != "TEXT" && read_number(word)) || read(Form::Text, text);
    default: break;
  }
  try {
    form_ = form_of(type.kind);
    bytes_ = timestamp_bytes(word, type.kind == Kind::TimestampTz);
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool Literal::read(Form form, std::string_view text) {
  try {
    form_ = form;
    bytes_.clear();
    append_parsed(bytes_, form, text);
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool Literal::read_number(const std::string& text) {
  if (!read(Form::Decimal, text)) return false;
  if (const std::optional<int64_t> integer = to_integer(text)) put(int64_, *integer);
  put(float32_, std::bit_cast<uint32_t>(std::strtof(text.c_str(), nullptr)));
  put(float64_, std::bit_cast<uint64_t>(std::strtod(text.c_str(), nullptr)));
  return true;
}

Cell Literal::beside(Form form) const {
  if (form_ != Form::Decimal || form == Form::Decimal) return cell();
  if (is_float(form)) return {form, form == Form::Float32 ? float32_ : float64_};
  return int64_.empty() ? cell() : Cell{Form::Int64, int64_};
}

}  // namespace adit
