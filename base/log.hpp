#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

/// Until `to_file` is called, messages are a command's remarks: `info` goes to standard output and
/// `warn` to standard error. After it they are a process's log. No message may hold a row's values.
namespace adit::log {

/// Takes a command's remarks in place of the standard streams.
struct Listener {
  virtual ~Listener() = default;
  virtual void hear(bool warning, const std::string& message) = 0;
};

/// Returns the one before. Null means none.
Listener* listen(Listener* listener);

struct Options {
  /// ERROR, WARNING, INFO or DEBUG.
  std::string level;
  uint64_t file_size = 0;
  /// Counts the file being written.
  uint64_t file_count = 0;

  bool operator==(const Options&) const = default;
};

/// Sends this process's messages to a rotating file. Warnings also reach standard error, and so does
/// everything else if `chatty`.
void to_file(const std::filesystem::path& path, const std::string& process, bool chatty,
             const Options& options);
/// Changes the options of that file, while other threads log.
void configure(const Options& options);

/// Reaches only a process's log.
void debug(const std::string& message);
void info(const std::string& message);
void warn(const std::string& message);

/// Shows a line on the terminal, in place of the last such line; an empty one clears it. False if
/// standard error is no terminal.
bool progress(const std::string& line);

/// Records why a process ends. It reaches the file only: the caller reports it to the user.
void fatal(const std::string& message);

}  // namespace adit::log
