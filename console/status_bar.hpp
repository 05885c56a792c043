#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/registry.hpp"

namespace adit {

class Session;

/// The lines above the prompt. It touches no database, and reads a file again only once it has changed.
class StatusBar {
 public:
  explicit StatusBar(const Session& session) : session_(session) {}

  /// Each fits in `columns`, and together they take at most half of `rows`. Of too many tables it shows those
  /// that are behind or changed last. There are none until a table is prepared.
  std::vector<std::string> lines(size_t columns, size_t rows);

 private:
  std::vector<std::string> whole_lines(size_t room);

  const Session& session_;
  std::string ddc_stamp_;
  Overrides memory_;
  std::optional<Settings> settings_;
  std::optional<RegistryFile> registry_file_;
  Registry registry_;
};

/// As much of UTF-8 text as fits in that many columns, with `?` for what a terminal would not simply show.
std::string fitted(std::string_view text, size_t columns);

}  // namespace adit
