#include "ddlgen/dialect.hpp"

#include <fmt/args.h>
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "change/table_json.hpp"
#include "schemas/embedded.hpp"

namespace adit {
namespace {

using nlohmann::json;

/// A blank that ends in `_text` is the same name as a literal. `qualified` is a table's whole new name, or a
/// column's whole old one. `mark` and `table_options` are parts of CREATE TABLE: its last constraint, and
/// what follows its parenthesis.
std::map<std::string, std::string> standard_statements() {
  return {{"create_schema", "CREATE SCHEMA IF NOT EXISTS {schema}"},
          {"mark", "CONSTRAINT adit_made CHECK (1 = 1)"},
          {"table_options", ""},
          {"drop_table", "DROP TABLE IF EXISTS {table}"},
          {"rename_table", "ALTER TABLE {table} RENAME TO {name}"},
          {"move_table", "ALTER TABLE {table} SET SCHEMA {schema}"},
          {"rename_column", "ALTER TABLE {table} RENAME COLUMN {column} TO {name}"},
          {"add_column", "ALTER TABLE {table} ADD COLUMN {declaration}"}};
}

std::vector<Dialect::BoundedType> read_bounded_types(const json& data) {
  if (data.is_string()) return {{data.get<std::string>()}};
  std::vector<Dialect::BoundedType> types;
  for (const json& entry : data) {
    const int length = entry.at("max_length").get<int>();
    types.push_back({entry.at("type").get<std::string>(), length, entry.value("max_scale", length)});
  }
  return types;
}

void read_naming(const json& data, Dialect& dialect) {
  using Letters = Dialect::ForeignLetters;
  static const std::map<std::string, Letters> letters = {
      {"keep", Letters::Keep}, {"lower", Letters::Lower}, {"replace", Letters::Replace}};
  data.at("has_schemas").get_to(dialect.has_schemas);
  data.at("max_name_bytes").get_to(dialect.max_name_bytes);
  data.at("reserved").get_to(dialect.reserved);
  dialect.quotes = data.value("quotes", dialect.quotes);
  dialect.folds_to_upper = data.value("folds_to_upper", false);
  dialect.foreign_letters = letters.at(data.value("foreign_letters", "keep"));
  dialect.name_lead = data.value("name_lead", dialect.name_lead);
  dialect.built_in_schema = data.value("built_in_schema", "");
  dialect.barred_schemas = data.value("barred_schemas", dialect.barred_schemas);
}

Dialect read_dialect(const std::string& name, const json& data) {
  Dialect dialect;
  dialect.name = name;
  read_naming(data, dialect);
  data.at("title").get_to(dialect.title);
  dialect.max_columns = data.value("max_columns", SIZE_MAX);
  data.at("types").get_to(dialect.types);
  const json bounded = data.value("bounded_types", json::object());
  for (const auto& entry : bounded.items())
    dialect.bounded_types[entry.key()] = read_bounded_types(entry.value());
  dialect.metadata_lengths = data.value("metadata_lengths", dialect.metadata_lengths);
  dialect.own_types = data.value("own_types", dialect.own_types);
  dialect.lacks = data.value("lacks", dialect.lacks);
  dialect.statements = data.value("statements", dialect.statements);
  dialect.statements.merge(standard_statements());
  dialect.phrases = data.value("phrases", dialect.phrases);
  dialect.has_storage_classes = data.value("has_storage_classes", false);
  dialect.has_one_writer = data.value("has_one_writer", false);
  dialect.max_row_bytes = data.value("max_row_bytes", size_t{0});
  dialect.widen = data.value("widen", "");
  dialect.widen_to_text = data.value("widen_to_text", "");
  dialect.widen_number_to_any = data.value("widen_number_to_any", "");
  return dialect;
}

/// By name; the second of each pair has long names.
const std::map<std::string, std::pair<Dialect, Dialect>>& all_dialects() {
  static const auto dialects = [] {
    std::map<std::string, std::pair<Dialect, Dialect>> read;
    for (const auto& [path, text] : embedded_files()) {
      if (!path.starts_with("dialects/")) continue;
      const json data = json::parse(text);
      auto& [plain, roomy] = read[Path(path).stem()];
      plain = roomy = read_dialect(Path(path).stem(), data);
      roomy.max_name_bytes = data.value("max_long_name_bytes", plain.max_name_bytes);
    }
    return read;
  }();
  return dialects;
}

}  // namespace

std::string fill_in(std::string_view pattern, const Blanks& blanks) {
  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (const auto& [name, value] : blanks) arguments.push_back(fmt::arg(name.c_str(), value));
  return fmt::vformat(pattern, arguments);
}

std::string Dialect::phrase(const std::string& phrase_name, const Blanks& blanks) const {
  const auto found = phrases.find(phrase_name);
  return found == phrases.end() ? "" : fill_in(found->second, blanks);
}

std::string Dialect::statement(const std::string& statement_name, const Blanks& blanks) const {
  return fill_in(statements.at(statement_name), blanks);
}

const Dialect& Dialect::named(const std::string& name, bool long_names) {
  if (const auto found = all_dialects().find(lower(name)); found != all_dialects().end())
    return long_names ? found->second.second : found->second.first;
  std::vector<std::string> choices = names();
  for (std::string& choice : choices) choice = upper(choice);
  throw Error(Fault::Syntax, "there is no dialect " + name,
              suggestion(upper(name), choices) + "use one of " + join(choices, ", "));
}

std::vector<std::string> Dialect::names() {
  std::vector<std::string> all;
  for (const auto& entry : all_dialects()) all.push_back(entry.first);
  return all;
}

std::string Dialect::type_name(const Type& type) const {
  if (!type.native.empty()) return type.native;
  const auto bounded = bounded_types.find(kind_name(type.kind));
  if (type.length == 0 || bounded == bounded_types.end()) return types.at(kind_name(type.kind));
  for (const BoundedType& choice : bounded->second) {
    int length = type.length;
    int scale = type.scale;
    if (choice.max_length != 0) {
      // A scale may be negative, or exceed the digits; the zeros that it implies then need room.
      length = std::max(length - std::min(scale, 0), scale);
      scale = std::max(scale, 0);
      if (length > choice.max_length || scale > choice.max_scale) continue;
    }
    return fmt::format(fmt::runtime(choice.pattern), fmt::arg("length", length), fmt::arg("scale", scale),
                       fmt::arg("units", 2 * int64_t{length}));
  }
  return types.at(kind_name(type.kind));
}

std::string Dialect::sql_name(const std::string& identifier) const {
  const bool bare =
      !identifier.empty() && (identifier[0] < '0' || identifier[0] > '9') && !reserved.contains(identifier) &&
      identifier.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
  const std::string spelled = folds_to_upper ? upper(identifier) : identifier;
  return bare ? spelled : quotes[0] + enquote(spelled, quotes[1]).substr(1);
}

std::string Dialect::sql_name(const TableName& table) const {
  return (table.schema.empty() ? "" : sql_name(table.schema) + ".") + sql_name(table.table);
}

}  // namespace adit
