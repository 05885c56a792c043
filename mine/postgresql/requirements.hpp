#pragma once

#include <vector>

#include "mine/postgresql/publication.hpp"
#include "mine/source.hpp"

/// What must hold before Adit changes anything on a PostgreSQL source.
namespace adit::postgresql {

/// Whether, and why not, a relation can be prepared.
SourceTable assess(const Relation& relation, const Relations& relations);

/// Throws if another publication has a column list on one of the leaves: with a full replica identity,
/// the application's updates of that table would fail.
void refuse_column_lists(Catalog& catalog, const std::vector<Relation>& leaves);

/// Throws, with the SQL for an administrator, unless the server and the role allow for the slot `name`.
void require_server(Catalog& catalog, const std::string& name);

struct Needs {
  bool slot = false;
  /// The leaves of each table to publish.
  std::vector<std::vector<Relation>> tables;
  /// Leaves to load.
  std::vector<Relation> reads;
};

/// Throws, with the exact SQL for an administrator, if a setting or a right is missing.
void require_rights(Catalog& catalog, Publication& publication, const std::string& name, const Needs& needs);

}  // namespace adit::postgresql
