#pragma once

#include <optional>

#include "config/registry.hpp"
#include "console/report.hpp"
#include "trail/glance.hpp"

namespace adit::web {

/// The latest changes, schema changes and loads after number `after`, newest first, for people to read: each
/// value is text, and a long one is marked as cut. Columns that are excluded today are left out. It ends at
/// about a megabyte.
Json feed_json(const trail::Glance& glance, const Registry& registry, uint64_t after,
               const std::optional<TableName>& table);

}  // namespace adit::web
