#pragma once

#include <string>

#include "ddlgen/layout.hpp"

namespace adit {

/// Throws if the target cannot hold the stage table, or a row of it with a value in every column.
/// Returns a warning if it depends on the values; otherwise nothing.
std::string check_limits(const Layout& layout, const StageRules& rules, const Dialect& dialect);

}  // namespace adit
