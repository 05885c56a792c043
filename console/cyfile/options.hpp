#pragma once

#include <optional>
#include <string>

#include "base/file.hpp"

namespace adit::cyfile {

struct Options {
  /// `Reset` is `--reset` without `--start`.
  enum class Task { Help, Start, Stop, Status, Info, Reset, Encrypt, Unprepare };

  Task task = Task::Help;
  /// Absolute.
  Path conf_file;
  bool names_conf = false;
  std::optional<std::string> group;
  std::optional<std::string> reset;
  std::optional<std::string> password;
  std::optional<std::string> key;
  bool silent = false;
};

/// `arguments` begins with the word `cyfile`. The password and the key are wiped where they lie, which is
/// what `ps` shows, and no error repeats them.
Options parse_options(int count, char** arguments);

extern const char* const usage;

}  // namespace adit::cyfile
