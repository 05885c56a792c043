#pragma once

#include <map>
#include <string>
#include <string_view>

namespace adit {

/// The files of schemas/, built into the program, by their path below that folder.
const std::map<std::string, std::string_view>& embedded_files();

}  // namespace adit
