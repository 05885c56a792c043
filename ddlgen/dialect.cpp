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

std::map<std::string, Dialect> load_dialects() {
  std::map<std::string, Dialect> dialects;
  for (const auto& [path, text] : embedded_files()) {
    if (!path.starts_with("dialects/")) continue;
    const auto data = nlohmann::json::parse(text);
    Dialect& dialect = dialects[Path(path).stem()];
    dialect.name = Path(path).stem();
    data.at("title").get_to(dialect.title);
    data.at("has_schemas").get_to(dialect.has_schemas);
    data.at("max_name_bytes").get_to(dialect.max_name_bytes);
    data.at("max_columns").get_to(dialect.max_columns);
    data.at("types").get_to(dialect.types);
    data.at("reserved").get_to(dialect.reserved);
    dialect.phrases = data.value("phrases", dialect.phrases);
    dialect.has_storage_classes = data.value("has_storage_classes", false);
    dialect.has_one_writer = data.value("has_one_writer", false);
    dialect.max_row_bytes = data.value("max_row_bytes", size_t{0});
    dialect.bounded_types = data.value("bounded_types", dialect.bounded_types);
    dialect.widen = data.value("widen", "");
    dialect.widen_to_text = data.value("widen_to_text", "");
    dialect.widen_number_to_any = data.value("widen_number_to_any", "");
  }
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

const Dialect& Dialect::named(const std::string& name) {
  static const std::map<std::string, Dialect> dialects = load_dialects();
  if (const auto found = dialects.find(lower(name)); found != dialects.end()) return found->second;
  std::vector<std::string> names;
  names.reserve(dialects.size());
  for (const auto& entry : dialects) names.push_back(upper(entry.first));
  throw Error(Fault::Syntax, "there is no dialect " + name, "use " + join(names, " or "));
}

std::string Dialect::type_name(const Type& type) const {
  if (!type.native.empty()) return type.native;
  const auto bounded = bounded_types.find(kind_name(type.kind));
  if (type.length == 0 || bounded == bounded_types.end()) return types.at(kind_name(type.kind));
  return fmt::format(fmt::runtime(bounded->second), fmt::arg("length", type.length),
                     fmt::arg("scale", type.scale));
}

std::string Dialect::sql_name(const std::string& identifier) const {
  const bool bare =
      !identifier.empty() && (identifier[0] < '0' || identifier[0] > '9') && !reserved.contains(identifier) &&
      identifier.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
  return bare ? identifier : enquote(identifier, '"');
}

std::string Dialect::sql_name(const TableName& table) const {
  return (table.schema.empty() ? "" : sql_name(table.schema) + ".") + sql_name(table.table);
}

}  // namespace adit
