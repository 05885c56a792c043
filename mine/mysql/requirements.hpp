#pragma once

#include "mine/mysql/catalog.hpp"

/// Each throws what is lacking, with the SQL or the lines of configuration that supply it.
namespace adit::mysql {

/// The server's version and settings, and the rights to read its log. Returns the log's end as a position
/// without an epoch.
SourcePosition require_binlog(Catalog& catalog);

/// That the log leaves out none of the schemas that the registry captures.
void require_logged_schemas(Catalog& catalog, const Registry& registry);

/// The rights to load these entries.
void require_load_rights(Catalog& catalog, const Registry& registry, const std::vector<TableId>& loaded);

/// Those of the entries that a foreign key may change unseen.
std::vector<TableName> cascading_among(Catalog& catalog, const Registry& registry,
                                       const std::vector<TableId>& ids);
constexpr const char* cascade_cause =
    " has a foreign key with CASCADE or SET NULL, and what that changes is not in the binary log";
constexpr const char* cascade_cure =
    "change the rows in the application or in a trigger, or run COMPARE and RELOAD now and then";

}  // namespace adit::mysql
