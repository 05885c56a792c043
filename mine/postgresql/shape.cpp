#include "mine/postgresql/shape.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "schemas/embedded.hpp"

namespace adit::postgresql {
namespace {

using nlohmann::json;

Shape to_shape(const json& stored, Types& types) {
  Shape shape;
  Table& table = shape.table;
  table.engine = "postgresql";
  table.name = {stored.at("schema").get<std::string>(), stored.at("table").get<std::string>()};
  stored.at("object").get_to(table.object);
  stored.at("parts").get_to(table.parts);
  stored.at("last_column").get_to(table.last_column);
  for (const json& column : stored.at("columns")) {
    Column made = types.column(column.at("name").get<std::string>(), column.at("type").get<Oid>(),
                               column.at("modifier").get<int32_t>());
    column.at("id").get_to(made.id);
    column.at("key").get_to(made.key);
    if (column.at("backfill").is_string()) made.backfill = column.at("backfill").get<std::string>();
    (column.at("sent").get<bool>() ? table.columns : shape.unsent).push_back(std::move(made));
  }
  return shape;
}

}  // namespace

std::string shape_expression(const std::string& root) {
  return replace_all(trim(embedded_files().at("source/postgresql_shape.sql")), "{root}", root);
}

std::optional<Shape> parse_shape(const std::string& text, Types& types) {
  if (text.empty()) return std::nullopt;
  return to_shape(json::parse(text), types);
}

std::optional<Shape> read_shape(Catalog& catalog, Types& types, uint64_t root) {
  return parse_shape(catalog.value("SELECT " + shape_expression("$1::oid"), {std::to_string(root)}), types);
}

std::string describe_unsent(const Shape& shape, uint32_t after) {
  std::vector<std::string> names;
  for (const Column& column : shape.unsent) {
    if (column.id > after) names.push_back(column.name);
  }
  return names.empty() ? ""
                       : "the server does not send generated columns, so the stage table goes without " +
                             join(names, ", ");
}

Table with_shape(Table table, const Table& shape) {
  std::vector<Column> columns = shape.columns;
  for (Column& column : columns) {
    // The server forgets the default of older rows when it rewrites them.
    const auto known = std::ranges::find(table.columns, column.id, &Column::id);
    if (known != table.columns.end()) column.backfill = known->backfill;
  }
  table.name = shape.name;
  table.columns = std::move(columns);
  table.parts = shape.parts;
  table.last_column = shape.last_column;
  return table;
}

std::optional<Announcement> parse_announcement(std::string_view content, int64_t token, Types& types) {
  // Only a message that holds the token is worth parsing at all.
  if (content.find(std::to_string(token)) == std::string_view::npos) return std::nullopt;
  try {
    const json stored = json::parse(content);
    if (stored.at("token").get<int64_t>() != token) return std::nullopt;
    Announcement announcement{.empty = stored.value("empty", false),
                              .late = stored.value("late", false),
                              .has_older_parts = stored.value("has_older_parts", false),
                              .published = stored.value("published", std::vector<uint64_t>()),
                              .dropped = stored.value("dropped", std::vector<uint64_t>()),
                              .rewritten = stored.value("rewritten", uint64_t{0}),
                              .marked = stored.value("marked", uint64_t{0}),
                              .unseen = stored.value("unseen", "")};
    if (stored.contains("shape") && !stored.at("shape").is_null())
      announcement.shape = to_shape(stored.at("shape"), types);
    return announcement;
  } catch (const json::exception&) {
    return std::nullopt;
  }
}

}  // namespace adit::postgresql
