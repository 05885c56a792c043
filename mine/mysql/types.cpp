#include "mine/mysql/types.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.hpp"

namespace adit::binlog {
namespace {

constexpr std::array<std::string_view, 4> blob_sizes = {"tiny", "", "medium", "long"};
constexpr std::array<std::string_view, 8> geometry_names = {
    "geometry",   "point",           "linestring",   "polygon",
    "multipoint", "multilinestring", "multipolygon", "geometrycollection"};

/// A type, in the parts that SQL gives.
struct Declared {
  std::string name;
  std::optional<int> length;
  int scale = 0;
  bool is_unsigned = false;
  std::vector<std::string> labels;
  /// It has a second number, to which a FLOAT or DOUBLE rounds its values.
  bool has_scale = false;
};

Type labelled_type(const Declared& declared) {
  std::vector<std::string> labels;
  for (const std::string& label : declared.labels) {
    const std::string shown = is_clean_text(label) ? label : "?";
    labels.push_back(
        enquote(replace_all(shown.substr(0, shown.find_last_not_of(' ') + 1), "\\", "\\\\"), '\''));
  }
  return {.kind = Kind::Text, .native = fmt::format("{}({})", declared.name, join(labels, ","))};
}

Type declared_type(const Declared& declared) {
  static const std::map<std::string, std::pair<Kind, Kind>> integers = {
      {"tinyint", {Kind::Int16, Kind::Int16}},
      {"smallint", {Kind::Int16, Kind::Int32}},
      {"mediumint", {Kind::Int32, Kind::Int32}},
      {"int", {Kind::Int32, Kind::Int64}},
      {"bigint", {Kind::Int64, Kind::Decimal}}};
  static const std::map<std::string, Kind> others = {{"year", Kind::Int16},
                                                     {"float", Kind::Float32},
                                                     {"double", Kind::Float64},
                                                     {"date", Kind::Date},
                                                     {"time", Kind::Time},
                                                     {"datetime", Kind::Timestamp},
                                                     {"timestamp", Kind::TimestampTz},
                                                     {"json", Kind::Json},
                                                     {"uuid", Kind::Uuid},
                                                     {"inet4", Kind::Text},
                                                     {"inet6", Kind::Text}};
  const std::string& name = declared.name;
  const auto sized = [&](int length) { return fmt::format("{}({})", name, length); };
  if (const auto found = integers.find(name); found != integers.end()) {
    const Kind kind = declared.is_unsigned ? found->second.second : found->second.first;
    return {kind, kind == Kind::Decimal ? 20 : 0, 0, declared.is_unsigned ? name + " unsigned" : name};
  }
  if (const auto found = others.find(name); found != others.end()) {
    if (declared.has_scale)
      return {.kind = found->second,
              .native = fmt::format("{}({},{})", name, declared.length.value_or(0), declared.scale)};
    const bool has_fraction = name.find("time") != std::string::npos && declared.length.value_or(0) > 0;
    return {.kind = found->second, .native = has_fraction ? sized(declared.length.value_or(0)) : name};
  }
  if (name == "decimal") {
    const int digits = declared.length.value_or(0) > 0 ? declared.length.value_or(0) : 10;
    return {Kind::Decimal, digits, declared.scale, fmt::format("decimal({},{})", digits, declared.scale)};
  }
  const int length = declared.length.value_or(name == "vector" ? 2048 : 1);
  if (name == "enum" || name == "set") return labelled_type(declared);
  if (name == "char" || name == "varchar") return {Kind::Text, length, 0, sized(length)};
  if (name.ends_with("text")) return {.kind = Kind::Text, .native = name};
  const bool has_size = name.ends_with("binary") || name == "bit" || name == "vector";
  return {.kind = Kind::Bytes, .native = has_size ? sized(length) : name};
}

std::string take_type_name(Lexer& lexer) {
  static const std::map<std::string, std::string> aliases = {{"bool", "tinyint"},
                                                             {"boolean", "tinyint"},
                                                             {"int1", "tinyint"},
                                                             {"int2", "smallint"},
                                                             {"int3", "mediumint"},
                                                             {"middleint", "mediumint"},
                                                             {"int4", "int"},
                                                             {"integer", "int"},
                                                             {"int8", "bigint"},
                                                             {"dec", "decimal"},
                                                             {"numeric", "decimal"},
                                                             {"fixed", "decimal"},
                                                             {"number", "decimal"},
                                                             {"float4", "float"},
                                                             {"float8", "double"},
                                                             {"character", "char"},
                                                             {"nchar", "char"},
                                                             {"nvarchar", "varchar"},
                                                             {"varcharacter", "varchar"},
                                                             {"varchar2", "varchar"},
                                                             {"raw", "varbinary"},
                                                             {"clob", "longtext"},
                                                             {"geomcollection", "geometrycollection"},
                                                             {"sql_tsi_year", "year"}};
  lexer.accept("national");
  std::string name = lower(lexer.take().text);
  if (lexer.accept(".")) name = lower(lexer.take().text);  // MariaDB's mariadb_schema.date
  if (const auto found = aliases.find(name); found != aliases.end()) name = found->second;
  if (name == "real") name = (lexer.sql_mode() & real_as_float_mode) != 0 ? "float" : "double";
  if (name == "double") lexer.accept("precision");
  if (name == "char" && (lexer.accept("varying") || lexer.accept("varchar"))) return "varchar";
  if (name != "long") return name;
  if (lexer.accept("varbinary")) return "mediumblob";
  if (!lexer.accept("varchar")) lexer.accept({"char", "varying"});
  return "mediumtext";
}

Declared take_declared(Lexer& lexer) {
  Declared declared{take_type_name(lexer)};
  if (lexer.accept("(")) {
    for (Token token = lexer.take(); token.sort != Token::Sort::End && !token.is(")"); token = lexer.take()) {
      const auto number =
          static_cast<int>(std::clamp<int64_t>(to_integer(token.text).value_or(0), 0, INT32_MAX));
      if (token.sort == Token::Sort::Text || token.sort == Token::Sort::Bytes)
        declared.labels.push_back(token.text);
      if (token.sort != Token::Sort::Number) continue;
      declared.has_scale = declared.length.has_value();
      (declared.has_scale ? declared.scale : declared.length.emplace()) = number;
    }
  }
  while (lexer.peek().is_any({"signed", "unsigned", "zerofill"}))
    declared.is_unsigned = !lexer.take().is("signed") || declared.is_unsigned;
  if (declared.name == "serial") return {.name = "bigint", .is_unsigned = true};
  const int length = declared.length.value_or(0);
  // One number alone counts bits.
  if (declared.name == "float" && length > 24 && !declared.has_scale) declared.name = "double";
  if ((declared.name == "blob" || declared.name == "text") && length > 0) {
    // A text's size is in characters, and its table map will tell if they are narrower.
    const int64_t bytes = int64_t{length} * (declared.name == "text" ? 4 : 1);
    declared.name.insert(0, blob_sizes[bytes < 1 << 8 ? 0 : bytes < 1 << 16 ? 1 : bytes < 1 << 24 ? 2 : 3]);
  }
  return declared;
}

Declared declared_as(const Type& type) {
  Lexer lexer(type.native, 0);
  return take_declared(lexer);
}

std::optional<std::string> exact_number(const Type& type, std::string text) {
  const size_t point = std::min(text.find('.'), text.size());
  const bool negative = text.starts_with('-');
  std::string fraction = text.substr(std::min(point + 1, text.size()));
  if (fraction.find_first_not_of('0', type.scale) != std::string::npos) return std::nullopt;
  fraction.resize(type.scale, '0');
  text =
      fmt::format("{}0{}{}{}", negative ? "-" : "", text.substr(negative ? 1 : 0, point - (negative ? 1 : 0)),
                  fraction.empty() ? "" : ".", fraction);
  return text.find_first_of("eE") == std::string::npos ? std::optional(text) : std::nullopt;
}

std::optional<std::string> default_text(const Declared& declared, const std::optional<Token>& literal) {
  if (declared.name.starts_with("inet") || declared.name == "json") return std::nullopt;
  if (!literal) return declared.name == "enum" && !declared.labels.empty() ? declared.labels.front() : "";
  std::string text = literal->text;
  const bool labelled = declared.name == "enum" || declared.name == "set";
  if (literal->sort != Token::Sort::Text &&
      (labelled || std::to_string(to_integer(text).value_or(0)) != text))
    return std::nullopt;
  if (declared.name == "char") text.erase(text.find_last_not_of(' ') + 1);
  if (labelled && !text.empty() && std::ranges::count(declared.labels, text) == 0) return std::nullopt;
  return is_clean_text(text) ? std::optional(text) : std::nullopt;
}

std::optional<std::string> default_bytes(const Declared& declared, const std::optional<Token>& literal) {
  std::string bytes = literal ? literal->text : "";
  const auto length = static_cast<size_t>(declared.length.value_or(0));
  if (length > 65'535) return std::nullopt;
  if (literal && literal->sort == Token::Sort::Number) {
    const std::optional<int64_t> number = to_integer(bytes);
    if (declared.name != "bit" || !number) return std::nullopt;
    bytes.clear();
    put(bytes, *number);
  }
  // A text has been converted from the client's character set, and its bytes are no longer known.
  if (literal && literal->sort == Token::Sort::Text &&
      std::ranges::any_of(bytes, [](char c) { return (c & 0x80) != 0; }))
    return std::nullopt;
  if (declared.name == "binary") bytes.resize(length);
  if (declared.name != "bit") return bytes;
  bytes.insert(0, (length + 7) / 8, '\0');
  return bytes.substr(bytes.size() - (length + 7) / 8);
}

/// What the server would print for a default that is a number, a date or a time.
std::optional<std::string> printed_default(const Type& type, const Declared& declared,
                                           const std::optional<Token>& literal) {
  const Form form = form_of(type.kind);
  if (form >= Form::Date && form <= Form::Uuid) {
    if (!literal) return form == Form::Time ? std::optional("00:00:00") : std::nullopt;
    // Only the plainest spellings. A TIMESTAMP depends on the session's time zone.
    std::string pattern = literal->text;
    std::ranges::replace_if(
        pattern, [](char c) { return c >= '0' && c <= '9'; }, '0');
    const bool plain = form == Form::Date   ? pattern == "0000-00-00"
                       : form == Form::Time ? pattern == "00:00:00"
                                            : form == Form::Timestamp && (pattern == "0000-00-00" ||
                                                                          pattern == "0000-00-00 00:00:00");
    return plain ? std::optional(literal->text) : std::nullopt;
  }
  if (!literal) return exact_number(type, "0");
  if (literal->sort == Token::Sort::Bytes || (declared.name == "year" && literal->text.size() != 4))
    return std::nullopt;
  if (form != Form::Float32 && form != Form::Float64) return exact_number(type, literal->text);
  return declared.has_scale ? exact_number({.scale = declared.scale}, literal->text) : literal->text;
}

}  // namespace

Type parse_type(Lexer& lexer) {
  return declared_type(take_declared(lexer));
}

Type parse_type(std::string_view text) {
  Lexer lexer(text, 0);
  return parse_type(lexer);
}

Type as_binary(const Type& type) {
  Declared declared = declared_as(type);
  declared.name = replace_all(replace_all(declared.name, "char", "binary"), "text", "blob");
  return declared_type(declared);
}

Type mapped_type(const MappedColumn& column, const CharsetFinder& charsets) {
  static const std::map<Storage, std::string> names = {{Storage::Tiny, "tinyint"},
                                                       {Storage::Short, "smallint"},
                                                       {Storage::Medium, "mediumint"},
                                                       {Storage::Long, "int"},
                                                       {Storage::LongLong, "bigint"},
                                                       {Storage::Year, "year"},
                                                       {Storage::Float, "float"},
                                                       {Storage::Double, "double"},
                                                       {Storage::Decimal, "decimal"},
                                                       {Storage::Date, "date"},
                                                       {Storage::Time, "time"},
                                                       {Storage::OldTime, "time"},
                                                       {Storage::Datetime, "datetime"},
                                                       {Storage::OldDatetime, "datetime"},
                                                       {Storage::Timestamp, "timestamp"},
                                                       {Storage::OldTimestamp, "timestamp"},
                                                       {Storage::Bit, "bit"},
                                                       {Storage::Char, "char"},
                                                       {Storage::Varchar, "varchar"},
                                                       {Storage::CompressedVarchar, "varchar"},
                                                       {Storage::Blob, "text"},
                                                       {Storage::CompressedBlob, "text"},
                                                       {Storage::Enum, "enum"},
                                                       {Storage::Set, "set"},
                                                       {Storage::Json, "json"},
                                                       {Storage::Vector, "vector"},
                                                       {Storage::Geometry, "geometry"}};
  Declared declared{names.at(column.storage), static_cast<int>(column.length), column.scale,
                    column.is_unsigned};
  if (declared.name.find("time") != std::string::npos) declared.length = column.scale;
  if (declared.name == "text") declared.name.insert(0, blob_sizes.at(column.prefix - 1));
  if (declared.name == "geometry" && column.length < geometry_names.size())
    declared.name = geometry_names.at(column.length);
  if (column.collation == binary_collation) {
    declared.labels = column.labels;
    return as_binary(declared_type(declared));
  }
  Charset& charset = charsets(column.collation);
  if (declared.name.ends_with("char")) declared.length = static_cast<int>(column.length) / charset.width();
  std::string scratch;
  for (const std::string& label : column.labels)
    declared.labels.emplace_back(charset.text(label, scratch).bytes);
  return declared_type(declared);
}

bool maps_as(const Type& known, const Type& mapped) {
  if (known.native == mapped.native) return true;
  const Declared was = declared_as(known);
  if (was.name == "uuid" || was.name == "inet6") return mapped.native == "binary(16)";
  if (was.name == "float" || was.name == "double") return mapped.native == was.name;
  if (was.name == "inet4") return mapped.native == "binary(4)";
  if (was.name == "vector")
    return mapped.native == fmt::format("varbinary({})", int64_t{4} * was.length.value_or(0));
  // The catalogue shows a question mark for a character beyond three bytes.
  const Declared is = declared_as(mapped);
  return !was.labels.empty() && was.name == is.name && was.labels.size() == is.labels.size() &&
         known.native.find('?') != std::string::npos;
}

bool keeps_values(const Type& before, const Type& after, bool strict) {
  if (before.native == after.native) return true;
  const Declared was = declared_as(before);
  const Declared is = declared_as(after);
  const Type old_type = declared_type(was);
  const Type new_type = declared_type(is);
  const auto is_exact = [](const Declared& declared) {
    return declared.name.ends_with("int") ? !declared.name.ends_with("point") : declared.name == "decimal";
  };
  if (is_exact(was) && is_exact(is)) {
    const bool wider = new_type.kind > old_type.kind && new_type.kind != Kind::Decimal &&
                       (was.is_unsigned || !is.is_unsigned);
    return old_type.scale == new_type.scale &&
           (strict || wider ||
            (was.name == "decimal" && is.name == "decimal" && new_type.length >= old_type.length));
  }
  if (!is.labels.empty()) {
    const auto stays = [&](const std::string& label) { return std::ranges::count(is.labels, label) > 0; };
    // A set is printed in the order of its labels.
    return was.name == is.name &&
           (is.name == "enum" ? std::ranges::all_of(was.labels, stays)
                              : after.native.starts_with(before.native.substr(0, before.native.size() - 1)));
  }
  const auto room = [](const Declared& declared) -> int64_t {
    if (!declared.name.ends_with("text") && !declared.name.ends_with("blob"))
      return declared.length.value_or(INT32_MAX);
    const std::string_view size = std::string_view(declared.name).substr(0, declared.name.size() - 4);
    return int64_t{64} << 8 * (std::ranges::find(blob_sizes, size) - blob_sizes.begin());
  };
  const bool varies = is.name.starts_with("var") || is.name.ends_with("text") || is.name.ends_with("blob");
  // A BIT turns into the digits of its number.
  if (old_type.kind != new_type.kind || was.name == "bit") return false;
  if (is.name == "float" || is.name == "double")
    return !is.has_scale || (was.has_scale && is.scale == was.scale && (strict || is.length >= was.length));
  if (varies || (is.name == "char" && was.name == "char")) return strict || room(is) >= room(was);
  return is.name == was.name && is.name.find("time") != std::string::npos &&
         is.length.value_or(0) >= was.length.value_or(0);
}

std::optional<std::string> value_of_default(const Type& type, const std::optional<Token>& literal) {
  const Declared declared = declared_as(type);
  const Form form = form_of(type.kind);
  if (form == Form::Text) return default_text(declared, literal);
  const std::optional<std::string> value =
      form == Form::Bytes ? default_bytes(declared, literal) : printed_default(type, declared, literal);
  if (!value) return std::nullopt;
  try {
    CellRoom room;
    const Cell cell = form == Form::Bytes ? Cell{form, *value} : printed_cell(*value, form, room);
    std::string text;
    append_text(text, cell);
    return cell.form == form ? std::optional(text) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // The server reads more spellings than Adit does.
  }
}

}  // namespace adit::binlog
