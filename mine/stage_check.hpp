#pragma once

#include <map>
#include <vector>

#include "config/registry.hpp"
#include "ddlgen/layout.hpp"
#include "mine/source.hpp"

/// Refuses, while it can still be mended by a command, a stage table that apply could not make.
namespace adit {

/// The layouts that apply gives these tables in a target that has none of them yet.
/// Those that are mirrors on that apply are laid out as such.
std::vector<Layout> plan_layouts(const std::vector<Table>& tables, const Dialect& dialect,
                                 const std::string& apply);

/// The definitions, as prepared, of the tables that are captured now.
std::vector<Table> active_tables(const Registry& registry);

/// Throws if a target cannot hold a stage table, or RENAME TO gives two tables one. It touches no
/// database. Doubts about the tables in `warn_of` are warnings.
void check_stage_tables(const Settings& settings, const Registry& registry,
                        const std::vector<TableId>& warn_of);

/// Warns if a metadata column has a name that SQL takes for a function, such as CURRENT_USER.
void warn_of_reserved_name(const std::string& column);

/// Throws if a target is the source's own database and a stage table would be one of the source's tables.
void check_same_database(const Settings& settings, const Registry& registry, Source& source,
                         const Listing& listing);

}  // namespace adit
