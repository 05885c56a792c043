#pragma once

#include <string>
#include <string_view>

#include "tests/support/descriptor.hpp"
#include "tests/support/process.hpp"

namespace adit::test {

// A program running on a pseudo-terminal, with the test at the keyboard. The terminal is a dumb one unless
// the command sets TERM, and the history is kept in the command's folder.
class Terminal {
 public:
  explicit Terminal(Command command);

  void type(std::string_view keys);

  // Waits for `text` to appear, and returns what has appeared since the last call, up to and including it.
  std::string read_through(const std::string& text);

  // Waits for the program to end, and returns its exit status.
  int wait() { return process_.wait().status; }

 private:
  Descriptor keyboard_;
  Process process_;
  std::string unread_;
};

}  // namespace adit::test
