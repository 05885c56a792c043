#pragma once

#include "config/settings.hpp"
#include "console/report.hpp"

namespace adit {

/// Gives the report a row in `links` for each link of the mesh that this pipeline is a node of. Each node is
/// asked about the links that lead into it. Outside a mesh it touches no database, and returns false.
bool report_links(Report& report, const Settings& settings, const std::string& pipeline);

}  // namespace adit
