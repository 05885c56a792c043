#pragma once

#include "config/registry.hpp"
#include "mine/postgresql/catalog.hpp"

namespace adit::postgresql {

/// Installs the event triggers, or brings their scope up to date with the registry. Tables in `leaving`
/// count as no longer captured. False if the role may not have them; then nothing is changed.
bool install_event_triggers(Catalog& catalog, const Registry& registry, const std::vector<TableId>& leaving);

/// False if there were none.
bool remove_event_triggers(Catalog& catalog, const std::string& name);

}  // namespace adit::postgresql
