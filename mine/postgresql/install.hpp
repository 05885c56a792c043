#pragma once

#include "mine/postgresql/catalog.hpp"
#include "mine/source.hpp"

/// What PREPARE and UNPREPARE do to a PostgreSQL source. See Source for the contracts.
namespace adit::postgresql {

/// Tells this database from every other, and stays through restarts and failovers.
std::string fingerprint(Catalog& catalog);

void install(Catalog& catalog, Registry& registry, const Installation& installation);
void uninstall(Catalog& catalog, const Registry& registry, Milliseconds lock_wait);

}  // namespace adit::postgresql
