#include "ddlgen/mirror/layout.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "change/table_json.hpp"
#include "ddlgen/mirror/phrases.hpp"

namespace adit::mirror {
namespace {

/// Beside the two rows, a work table has a step and a count.
constexpr size_t work_columns = 2;

/// SQLite's rules for what a column makes of a value.
std::string affinity_of(const std::string& declared) {
  const auto has = [&](const char* part) { return declared.find(part) != std::string::npos; };
  if (has("INT")) return "NUMERIC";
  if (has("CHAR") || has("CLOB") || has("TEXT")) return "TEXT";
  if (has("BLOB") || declared.empty() || declared == "ANY") return "";
  return has("REAL") || has("FLOA") || has("DOUB") ? "REAL" : "NUMERIC";
}

bool affinity_suits(const std::string& actual, const Type& type, const Dialect& dialect) {
  const std::string affinity = affinity_of(actual);
  if (affinity.empty() || affinity == affinity_of(dialect.type_name(type))) return true;
  switch (type.kind) {
    case Kind::Float32:
    case Kind::Float64: return affinity == "REAL";
    // None of these reads as a number.
    case Kind::Date:
    case Kind::Time:
    case Kind::Timestamp:
    case Kind::TimestampTz:
    case Kind::Uuid:
    case Kind::Bytes: return true;
    default: return false;
  }
}

std::string_view stem_of(std::string_view type) {
  return type.substr(0, type.find('('));
}

/// Whether it is one of the types that the dialect has for that kind, of any size.
bool is_for_kind(const std::string& actual, Kind kind, const Dialect& dialect) {
  const auto bounded = dialect.bounded_types.find(kind_name(kind));
  return actual == dialect.type_name({kind}) ||
         (bounded != dialect.bounded_types.end() &&
          std::ranges::any_of(bounded->second, [&](const Dialect::BoundedType& type) {
            return stem_of(type.pattern) == stem_of(actual);
          }));
}

/// Where an index takes only so many characters, the key's texts and bytes share them.
void bound_key(Layout& layout, const Dialect& dialect) {
  const Phrases& phrases = Phrases::of(dialect);
  if (!phrases.has("key_length") || key_of(layout).empty()) return;
  std::vector<Type*> unbounded;
  int room = static_cast<int>(to_integer(phrases("key_length")).value_or(0));
  for (StageColumn& column : layout.columns) {
    if (!column.key) continue;
    const bool is_text = column.type.kind == Kind::Text;
    if (is_text && column.type.length > room) column.type = {Kind::Text};
    if (phrases.has("key " + dialect.type_name(column.type))) {
      unbounded.push_back(&column.type);
    } else if (is_text) {
      room -= column.type.length;
    }
  }
  for (Type* type : unbounded) {
    const int64_t length = std::max<int64_t>(room / std::ssize(unbounded), 1);
    type->native = phrases("key " + dialect.type_name(*type), {{"length", std::to_string(length)}});
  }
}

}  // namespace

Layout lay_out(const Table& table, const Dialect& dialect, const std::set<TableName>& taken) {
  Table plain = table;
  plain.rules = {
      .schema = table.rules.schema, .table = table.rules.table, .old_prefix = "", .new_prefix = ""};
  for (const MetadataColumn& column : metadata_columns)
    plain.rules.metadata_names[std::string(column.keyword)];
  Layout layout =
      adit::lay_out(plain, dialect, nullptr, table.rules.table.empty() ? taken : std::set<TableName>());
  bound_key(layout, dialect);
  layout.lossy_rule.clear();
  for (const Filter& filter : table.screening.filters) {
    if (filter.operation != "ALL") layout.lossy_rule = "FILTER " + filter.operation;
  }
  if (table.engine != dialect.name) return layout;
  if (table.rules.schema.empty()) layout.name.schema = layout.wanted.schema;
  if (table.rules.table.empty()) layout.name.table = layout.wanted.table;
  for (StageColumn& column : layout.columns) column.name = column.source_name;
  return layout;
}

std::vector<std::string> key_of(const Layout& layout) {
  std::vector<std::string> key;
  if (layout.key_is_excluded || layout.key_had_null) return key;
  for (const StageColumn& column : layout.columns) {
    if (column.live && column.key) key.push_back(column.name);
  }
  return key;
}

std::string create_statement(const Layout& layout, const Dialect& dialect) {
  std::vector<std::string> lines;
  for (const StageColumn& column : layout.columns) {
    if (column.live)
      lines.emplace_back(
          trim(fmt::format("{} {}", dialect.sql_name(column.name), dialect.type_name(column.type))));
  }
  std::vector<std::string> key = key_of(layout);
  for (std::string& name : key) name = dialect.sql_name(name);
  if (!key.empty()) lines.push_back(fmt::format("PRIMARY KEY ({})", join(key, ", ")));
  return fmt::format("CREATE TABLE {} (\n  {}\n){}", dialect.sql_name(layout.name), join(lines, ",\n  "),
                     Phrases::of(dialect)("table_options"));
}

void check_limits(const Layout& layout, const Dialect& dialect) {
  Phrases::of(dialect);
  const size_t count = std::ranges::count(layout.columns, true, &StageColumn::live);
  const size_t most = (dialect.max_columns - work_columns) / 2;
  if (count > 0 && count <= most) return;
  throw Error(
      Fault::Limit,
      fmt::format("the mirror of {} would have {} columns, and in {} it can have from 1 to {}",
                  layout.prepared_as.text(), count, dialect.title, most),
      "leave columns out with EXCLUDE COLUMN, or the table with EXCLUDE TABLE, or give it a stage table");
}

bool suits(const std::string& actual, const Type& type, const Dialect& dialect) {
  if (actual == dialect.type_name(type)) return true;
  if (dialect.has_storage_classes) return affinity_suits(actual, type, dialect);
  const std::string stems = " " + Phrases::of(dialect)("suits " + kind_name(type.kind)) + " ";
  if (stems.find(fmt::format(" {} ", actual.substr(0, actual.find_first_of("( ")))) != std::string::npos)
    return true;
  const auto is = [&](Kind kind) { return actual == dialect.type_name({kind}); };
  switch (type.kind) {
    case Kind::Int16:
    case Kind::Int32:
    case Kind::Int64: return is(Kind::Int16) || is(Kind::Int32) || is(Kind::Int64) || is(Kind::Decimal);
    case Kind::Decimal:
      return is(Kind::Decimal) || (type.length != 0 && is_for_kind(actual, Kind::Decimal, dialect) &&
                                   actual.ends_with(fmt::format(",{})", type.scale)));
    case Kind::Text: return is_for_kind(actual, Kind::Text, dialect);
    default: return is(type.kind);
  }
}

}  // namespace adit::mirror
