#pragma once

#include <string>
#include <vector>

namespace adit {

struct ProgramOption {
  /// As in `--ddcfile FILE`.
  std::string syntax;
  std::string meaning;
};

/// adit(1) in roff, from the tables of commands and settings.
std::string man_page(const std::string& version, const std::vector<ProgramOption>& options);

}  // namespace adit
