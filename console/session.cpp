#include "console/session.hpp"

#include <fmt/core.h>

#include <csignal>
#include <iostream>

#include "console/commands.hpp"

namespace adit {

Session::Session(const Path& ddc_file, bool background)
    : ddc_file_(std::filesystem::absolute(ddc_file).lexically_normal()), background_(background) {}

int Session::run_line(const std::string& line, const std::string& place) {
  int status = 0;
  // A command that is interrupted gets to undo its work; between commands a signal simply ends us.
  stop_on_signals();
  try {
    Words words(line);
    if (!words.done()) parse_command(words).run(*this);
  } catch (const std::exception& failure) {
    const Error error = place.empty() ? Error::from(failure) : Error::from(failure).within(place);
    std::fflush(stdout);
    fmt::print(stderr, "{}\n", error.what());
    status = error.exit_status();
  }
  std::signal(SIGINT, SIG_DFL);
  std::signal(SIGTERM, SIG_DFL);
  std::fflush(stdout);
  return status;
}

int Session::run_script(std::istream& input) {
  size_t number = 0;
  for (std::string text; std::getline(input, text);) {
    for (const std::string& line : split_lines(text + "\n")) {
      const int status = run_line(line, fmt::format("line {}", ++number));
      if (status != 0 || ended_ || stop_requested()) return status;
    }
  }
  return 0;
}

int Session::run_prompt() {
  background_ = true;
  fmt::print("Adit, on {}. HELP lists the commands; EXIT leaves.\n", ddc_file_.string());
  while (!ended_) {
    fmt::print("adit> ");
    std::fflush(stdout);
    std::string line;
    if (!std::getline(std::cin, line)) {
      fmt::print("\n");
      break;
    }
    run_line(line);
  }
  return 0;
}

}  // namespace adit
