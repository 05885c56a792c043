#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "console/report.hpp"
#include "console/web/route.hpp"

namespace adit::web {

/// Runs console commands on the site's pipeline in a new `adit --json`, and gives the array of their
/// documents, which ends at the first that failed. No line may hold a line break.
///
/// The page never opens a database or takes a lock in mine itself: file locks belong to the whole process,
/// and a database that hangs must not keep mine from ending. The console is interrupted after `patience`, or
/// on a request to stop, and that throws.
Json run_in_console(const Site& site, const std::vector<std::string>& lines, Milliseconds patience,
                    const std::stop_token& stop = {});

}  // namespace adit::web
