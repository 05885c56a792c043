#pragma once

#include <filesystem>
#include <string>

/// Until `to_file` is called, messages are a command's remarks: `info` goes to standard output and
/// `warn` to standard error. After it they are a process's log. No message may hold a row's values.
namespace adit::log {

/// Sends this process's messages to a rotating file. Warnings also reach standard error, and so does
/// everything else if `chatty`.
void to_file(const std::filesystem::path& path, const std::string& process, bool chatty);

void info(const std::string& message);
void warn(const std::string& message);

/// Shows a line on the terminal, in place of the last such line; an empty one clears it. False if
/// standard error is no terminal.
bool progress(const std::string& line);

/// Records why a process ends. It reaches the file only: the caller reports it to the user.
void fatal(const std::string& message);

}  // namespace adit::log
