#pragma once

#include <sys/types.h>

#include <csignal>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/descriptor.hpp"

namespace adit::test {

struct Account {
  uid_t user;
  gid_t group;
};

struct Command {
  std::vector<std::string> words;        // the program's path, then its arguments
  std::string input;                     // all of standard input
  std::filesystem::path folder;          // where it runs; empty for the test's own folder
  std::vector<std::string> environment;  // NAME=value, added to the test's own
  std::optional<Account> account;        // whom it runs as; only root may choose
  std::string terminal;                  // if set, the device that serves as all three standard streams
  int last_signal = SIGKILL;             // what ends it if its Process, or the test program, goes first
};

struct Outcome {
  int status;  // the exit status, or 128 plus the number of the signal that ended it
  std::string out;
  std::string err;

  // All three, for a failure message.
  std::string describe() const;
};

// A child process, which never outlives this object. Its output goes to memory files, so it cannot block on
// a full pipe, and a daemon that it leaves behind cannot hold up `wait`.
// Start it on the main thread: it gets its last signal when the starting thread ends.
class Process {
 public:
  explicit Process(const Command& command);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  bool running();

  // Standard output, then standard error, so far.
  std::string output() const;

  // Waits for the end. Throws, quoting the output, if that takes longer than `patience`.
  Outcome wait();

  // Sends the signal, unless the process has ended.
  void send(int signal);

  // Sends the signal and waits for the end.
  Outcome stop(int signal = SIGTERM);

 private:
  std::string name_;
  int last_signal_;
  Descriptor out_;
  Descriptor err_;
  pid_t id_ = 0;
  std::optional<int> status_;
};

// Runs the command to its end.
Outcome run(const Command& command);

// Runs the command and returns its standard output. Throws unless the status is 0.
std::string run_or_throw(const Command& command);

}  // namespace adit::test
