#pragma once

#include "console/report.hpp"

namespace adit::cyfile {

/// `adit cyfile OPTION ...`. `arguments` begins with the word `cyfile`. Returns the exit status, having
/// reported any error but one in the options.
int run_command(int count, char** arguments, Style style);

}  // namespace adit::cyfile
