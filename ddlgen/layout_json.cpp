#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "change/table_json.hpp"
#include "ddlgen/layout.hpp"

namespace adit {

using nlohmann::json;

constexpr int layout_version = 1;

NLOHMANN_JSON_SERIALIZE_ENUM(StageColumn::Role, {{StageColumn::Role::Metadata, "metadata"},
                                                 {StageColumn::Role::Old, "old"},
                                                 {StageColumn::Role::New, "new"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Backfill, form, text, until)

// What a stored layout may lack is read with a default.
void to_json(json& stored, const StageColumn& column) {
  stored = {{"role", column.role},     {"source_id", column.source_id}, {"source_name", column.source_name},
            {"wanted", column.wanted}, {"name", column.name},           {"type", column.type},
            {"live", column.live}};
  if (column.key) stored["key"] = true;
  if (column.backfill) stored["backfill"] = *column.backfill;
}

void from_json(const json& stored, StageColumn& column) {
  stored.at("role").get_to(column.role);
  stored.at("source_id").get_to(column.source_id);
  stored.at("source_name").get_to(column.source_name);
  stored.at("wanted").get_to(column.wanted);
  stored.at("name").get_to(column.name);
  stored.at("type").get_to(column.type);
  stored.at("live").get_to(column.live);
  column.key = stored.value("key", false);
  if (stored.contains("backfill")) column.backfill = stored.at("backfill").get<Backfill>();
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Layout, table, prepared_as, source, wanted, name, one_image, columns,
                                   lossy_rule, key_is_excluded, key_had_null, partition_span)

std::string encode_layout(const Layout& layout) {
  json stored = layout;
  stored["version"] = layout_version;
  return stored.dump(-1, ' ', true);
}

Layout decode_layout(std::string_view text) {
  try {
    json stored = {
        {"lossy_rule", ""}, {"key_is_excluded", false}, {"key_had_null", false}, {"partition_span", 0}};
    stored.update(json::parse(text));
    require_version(stored.at("version").get<int64_t>(), layout_version, "a layout in adit_tables");
    return stored.get<Layout>();
  } catch (const json::exception& error) {
    throw_malformed(fmt::format("a layout in adit_tables is damaged ({})", error.what()));
  }
}

}  // namespace adit
