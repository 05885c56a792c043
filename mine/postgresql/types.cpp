#include "mine/postgresql/types.hpp"

namespace adit::postgresql {
namespace {

constexpr const char* type_query = R"(
  SELECT t.typtype, t.typname, t.typnamespace = 'pg_catalog'::regnamespace, t.typbasetype, t.typtypmod,
         (SELECT e.oid FROM pg_type e WHERE e.oid = t.typelem AND e.typarray = t.oid), format_type(t.oid, $2)
  FROM pg_type t WHERE t.oid = $1)";

Kind kind_of(const std::string& name) {
  static const std::map<std::string, Kind> kinds = {{"bool", Kind::Boolean},
                                                    {"int2", Kind::Int16},
                                                    {"int4", Kind::Int32},
                                                    {"int8", Kind::Int64},
                                                    {"float4", Kind::Float32},
                                                    {"float8", Kind::Float64},
                                                    {"numeric", Kind::Decimal},
                                                    {"date", Kind::Date},
                                                    {"time", Kind::Time},
                                                    {"timestamp", Kind::Timestamp},
                                                    {"timestamptz", Kind::TimestampTz},
                                                    {"uuid", Kind::Uuid},
                                                    {"text", Kind::Text},
                                                    {"varchar", Kind::Text},
                                                    {"bpchar", Kind::Text},
                                                    {"name", Kind::Text},
                                                    {"bytea", Kind::Bytes},
                                                    {"json", Kind::Json},
                                                    {"jsonb", Kind::Jsonb}};
  const auto found = kinds.find(name);
  return found == kinds.end() ? Kind::Native : found->second;
}

/// Values of the others name objects of the source, or cannot be typed in at all.
bool is_portable(const std::string& name) {
  if (name == "pg_lsn" || name == "pg_snapshot") return true;
  return !name.starts_with("reg") && !name.starts_with("pg_") && name != "aclitem" && name != "gtsvector";
}

/// Lower ids are the server's own, and are never dropped.
constexpr Oid first_user_oid = 16384;

}  // namespace

Column Types::column(std::string name, Oid type, int32_t modifier) {
  return {.name = std::move(name),
          .type = of(type, modifier),
          .source_type = type < first_user_oid ? 0 : uint64_t{type} << 32 | static_cast<uint32_t>(modifier)};
}

void Types::remember(const Table& table) {
  for (const Column& column : table.columns) {
    if (column.source_type == 0) continue;
    known_.try_emplace({static_cast<Oid>(column.source_type >> 32), static_cast<int32_t>(column.source_type)},
                       column.type);
  }
}

const Type& Types::of(Oid type, int32_t modifier) {
  const auto found = known_.find({type, modifier});
  return found != known_.end()
             ? found->second
             : known_.emplace(std::pair(type, modifier), look_up(type, modifier)).first->second;
}

Type Types::look_up(Oid type, int32_t modifier) {
  catalog_.await_streamed();
  const std::vector<Row> rows = catalog_.query(type_query, {std::to_string(type), std::to_string(modifier)});
  if (rows.empty()) return {Kind::Native};
  const Row& row = rows.front();
  const std::string& name = row[1];
  if (row[0] == "d") return of(static_cast<Oid>(number(row[3])), static_cast<int32_t>(number(row[4])));
  if (row[0] == "e") return {.kind = Kind::Text, .native = "text"};
  if (!row[5].empty()) {
    const std::string element = of(static_cast<Oid>(number(row[5])), modifier).native;
    return {.kind = Kind::Native, .native = element.empty() || element.ends_with("[]") ? "" : element + "[]"};
  }
  if (row[2] != "t" || row[0] == "c" || row[0] == "p" || !is_portable(name)) return {Kind::Native};

  Type result{.kind = kind_of(name), .native = row[6]};
  constexpr int32_t header = 4;  // Modifiers count the length word of a stored value.
  if (modifier >= header && result.kind == Kind::Text) result.length = modifier - header;
  if (modifier >= header && result.kind == Kind::Decimal) {
    result.length = (modifier - header) >> 16;
    result.scale = (((modifier - header) & 0x7ff) ^ 0x400) - 0x400;  // Eleven bits, signed.
  }
  return result;
}

}  // namespace adit::postgresql
