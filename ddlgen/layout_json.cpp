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
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StageColumn, role, source_id, source_name, wanted, name, type, live)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Layout, table, prepared_as, source, wanted, name, one_image, columns)

std::string encode_layout(const Layout& layout) {
  json stored = layout;
  stored["version"] = layout_version;
  return stored.dump(-1, ' ', true);
}

Layout decode_layout(std::string_view text) {
  try {
    const json stored = json::parse(text);
    require_version(stored.at("version").get<int64_t>(), layout_version, "a layout in adit_tables");
    return stored.get<Layout>();
  } catch (const json::exception& error) {
    throw_malformed(fmt::format("a layout in adit_tables is damaged ({})", error.what()));
  }
}

}  // namespace adit
