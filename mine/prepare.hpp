#pragma once

#include "config/config.hpp"
#include "config/registry.hpp"
#include "mine/source.hpp"

namespace adit {

/// The names that a command may use: the source's, and those that tables were prepared under.
NameIndex known_names(const Config& config, const Listing& listing, const Registry& registry);

/// The active entry that stands for a table: by the source's id, if `same_ids`; or, for a table that was
/// rebuilt or restored, by name. Null if there is none.
const CapturedTable* entry_of(const SourceTable& table, const Registry& registry, const Listing& listing,
                              bool same_ids = true);

/// Of two names that differ only in case, the one in lower case comes first, and gets the plain stage name.
std::vector<SourceTable> in_preparing_order(std::vector<SourceTable> tables);

/// For a table that has an obstacle.
Error refusal_of(const SourceTable& table);

struct Reconciliation {
  /// Only tables within this are touched; by default, all.
  TableName scope;
  /// Asks for a load of each, installing its capture again if that has been lost.
  bool reload = false;
  /// Brings the rules of captured tables into effect, and neither prepares nor unprepares any.
  bool rules_only = false;
  /// Installs capture anew, in a new epoch with commit SCNs above this one, whatever is there now.
  std::optional<Scn> restart_above;
};

/// Makes the source and the registry agree with a configuration, and returns the registry as saved. All
/// is checked before anything is changed. The caller holds the registry's lock.
Registry reconcile(const Config& config, Source& source, RegistryFile& registry_file,
                   const Reconciliation& request);

/// What `reconcile` would do.
struct Rehearsal {
  Registry registry;
  Installation installation;
};

/// Makes the checks of `reconcile` for the tables within `scope`, but for those of rights, and changes
/// nothing.
Rehearsal rehearse(const Config& config, Source& source, const Registry& before, const TableName& scope);

}  // namespace adit
