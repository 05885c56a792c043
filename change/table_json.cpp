#include "change/table_json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"

namespace adit {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ConflictHandler, action, column)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RuledColumn, id, name)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Exclusion, name, quoted, columns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Filter, operation, condition, columns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Screening, exclusions, filters, former_names)

namespace {

using nlohmann::json;

constexpr std::array<std::string_view, 18> kind_names = {
    "boolean",   "int16",       "int32", "int64", "float32", "float64", "decimal", "date",   "time",
    "timestamp", "timestamptz", "uuid",  "text",  "bytes",   "json",    "jsonb",   "native", "any"};
constexpr std::array<std::string_view, 4> image_names = {"none", "old", "new", "both"};
constexpr std::array<std::string_view, 4> phase_names = {"live", "awaiting_load", "first_load", "stopped"};

template <typename Enum, size_t Count>
Enum named(const std::array<std::string_view, Count>& names, const json& name) {
  const auto found = std::ranges::find(names, name.get<std::string>());
  if (found == names.end()) throw_malformed("a table definition has the unknown word " + name.dump());
  return static_cast<Enum>(found - names.begin());
}

json encode_rules(const StageRules& rules) {
  json stored = {{"schema", rules.schema},
                 {"table", rules.table},
                 {"follows_ddl", rules.follows_ddl},
                 {"inserts", rules.inserts},
                 {"deletes", rules.deletes},
                 {"truncations", rules.truncations},
                 {"updates", image_names.at(static_cast<size_t>(rules.updates))},
                 {"old_prefix", rules.old_prefix},
                 {"new_prefix", rules.new_prefix},
                 {"metadata_names", rules.metadata_names},
                 {"partition_span", rules.partition_span}};
  if (!rules.mirror_on.empty()) stored["mirror_on"] = rules.mirror_on;
  if (!rules.handlers.empty()) stored["handlers"] = rules.handlers;
  return stored;
}

StageRules decode_rules(const json& stored) {
  StageRules rules;
  stored.at("schema").get_to(rules.schema);
  stored.at("table").get_to(rules.table);
  stored.at("follows_ddl").get_to(rules.follows_ddl);
  stored.at("inserts").get_to(rules.inserts);
  stored.at("deletes").get_to(rules.deletes);
  stored.at("truncations").get_to(rules.truncations);
  rules.updates = named<UpdateImages>(image_names, stored.at("updates"));
  stored.at("old_prefix").get_to(rules.old_prefix);
  stored.at("new_prefix").get_to(rules.new_prefix);
  stored.at("metadata_names").get_to(rules.metadata_names);
  rules.partition_span = stored.value("partition_span", int64_t{0});
  rules.mirror_on = stored.value("mirror_on", rules.mirror_on);
  rules.handlers = stored.value("handlers", rules.handlers);
  return rules;
}

json encode_state(const CaptureState& state) {
  return {{"phase", phase_names.at(static_cast<size_t>(state.phase))},
          {"needs_reload", state.needs_reload},
          {"loaded", state.loaded},
          {"load_stream", state.load_stream},
          {"load_request", state.load_request},
          {"fed", state.fed}};
}

CaptureState decode_state(const json& stored) {
  return {named<CaptureState::Phase>(phase_names, stored.at("phase")),
          stored.at("needs_reload").get<bool>(),
          stored.at("loaded").get<uint32_t>(),
          stored.at("load_stream").get<uint32_t>(),
          stored.at("load_request").get<uint32_t>(),
          stored.value("fed", true)};
}

}  // namespace

std::string kind_name(Kind kind) {
  return std::string(kind_names.at(static_cast<size_t>(kind)));
}

void to_json(json& stored, const Type& type) {
  stored = {{"kind", kind_name(type.kind)}};
  if (type.length != 0) stored["length"] = type.length;
  if (type.scale != 0) stored["scale"] = type.scale;
  if (!type.native.empty()) stored["native"] = type.native;
}

void from_json(const json& stored, Type& type) {
  type = {named<Kind>(kind_names, stored.at("kind")), stored.value("length", 0), stored.value("scale", 0),
          stored.value("native", "")};
}

void to_json(json& stored, const TableName& name) {
  stored = json::array({name.schema, name.table});
}

void from_json(const json& stored, TableName& name) {
  name = {stored.at(0).get<std::string>(), stored.at(1).get<std::string>()};
}

void to_json(json& stored, const Table& table) {
  json columns = json::array();
  for (const Column& column : table.columns) {
    columns.push_back({{"id", column.id}, {"name", column.name}, {"type", column.type}});
    if (column.excluded) columns.back()["excluded"] = true;
    if (column.key) columns.back()["key"] = true;
    if (column.backfill) columns.back()["backfill"] = *column.backfill;
    if (column.backfill_form != Form::Null) columns.back()["backfill_form"] = column.backfill_form;
    if (column.source_type != 0) columns.back()["source_type"] = column.source_type;
  }
  stored = {{"id", table.id},
            {"engine", table.engine},
            {"has_schemas", table.has_schemas},
            {"name", table.name},
            {"prepared_as", table.prepared_as},
            {"columns", std::move(columns)},
            {"values_can_lack", table.values_can_lack},
            {"rules", encode_rules(table.rules)},
            {"state", encode_state(table.state)},
            {"object", table.object},
            {"parts", table.parts},
            {"last_column", table.last_column}};
  if (table.screening != Screening()) stored["screening"] = table.screening;
  if (!table.source_notes.empty()) stored["source_notes"] = table.source_notes;
}

void from_json(const json& stored, Table& table) {
  stored.at("id").get_to(table.id);
  stored.at("engine").get_to(table.engine);
  stored.at("has_schemas").get_to(table.has_schemas);
  stored.at("name").get_to(table.name);
  stored.at("prepared_as").get_to(table.prepared_as);
  stored.at("values_can_lack").get_to(table.values_can_lack);
  table.rules = decode_rules(stored.at("rules"));
  table.state = decode_state(stored.at("state"));
  stored.at("object").get_to(table.object);
  stored.at("parts").get_to(table.parts);
  stored.at("last_column").get_to(table.last_column);
  table.screening = stored.value("screening", Screening());
  table.source_notes = stored.value("source_notes", "");
  table.columns.clear();
  for (const json& column : stored.at("columns")) {
    table.columns.push_back({column.at("id").get<uint32_t>(), column.at("name").get<std::string>(),
                             column.at("type").get<Type>(), column.value("key", false)});
    table.columns.back().excluded = column.value("excluded", false);
    if (column.contains("backfill")) table.columns.back().backfill = column.at("backfill").get<std::string>();
    table.columns.back().backfill_form = column.value("backfill_form", Form::Null);
    table.columns.back().source_type = column.value("source_type", uint64_t{0});
  }
}

std::string encode_table(const Table& table) {
  return json(table).dump();
}

Table decode_table(std::string_view text) {
  try {
    return json::parse(text).get<Table>();
  } catch (const json::exception& error) {
    throw_malformed(fmt::format("a table definition is malformed ({})", error.what()));
  }
}

void require_version(int64_t version, int64_t newest, const std::string& what) {
  if (version >= 1 && version <= newest) return;
  throw Error(Fault::NewerFormat,
              fmt::format("{} has format version {}, and this Adit reads up to {}", what, version, newest),
              "use the release of Adit that wrote it, or a later one");
}

}  // namespace adit
