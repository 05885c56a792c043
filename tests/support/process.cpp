#include "tests/support/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <grp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <stdexcept>

#include "tests/support/wait.hpp"

namespace adit::test {

namespace {

Descriptor memory_file() {
  return {memfd_create("adit-test", MFD_CLOEXEC), "memfd_create"};
}

std::string contents(const Descriptor& file) {
  std::string bytes;
  std::array<char, 16384> block{};
  ssize_t count = 0;
  while ((count = pread(file.get(), block.data(), block.size(), static_cast<off_t>(bytes.size()))) > 0) {
    bytes.append(block.data(), count);
  }
  return bytes;
}

// The strings as `execve` takes them, followed by those of `more`. The first of two equal names wins.
std::vector<char*> pointers(const std::vector<std::string>& strings, char** more = nullptr) {
  std::vector<char*> list;
  list.reserve(strings.size() + 1);
  for (const auto& string : strings) list.push_back(const_cast<char*>(string.c_str()));
  for (; more != nullptr && *more != nullptr; ++more) list.push_back(*more);
  list.push_back(nullptr);
  return list;
}

// Runs between fork and exec while other threads may hold locks, so it makes system calls only.
bool set_up_child(const Command& command, std::array<int, 3> streams) {
  if (!command.terminal.empty()) {
    if (setsid() < 0) return false;
    streams.fill(open(command.terminal.c_str(), O_RDWR | O_CLOEXEC));
  }
  for (int stream = 0; stream < 3; ++stream) {
    if (dup2(streams[stream], stream) < 0) return false;
  }
  if (const auto& account = command.account) {
    if (setgroups(0, nullptr) != 0 || setgid(account->group) != 0 || setuid(account->user) != 0) return false;
  }
  if (!command.folder.empty() && chdir(command.folder.c_str()) != 0) return false;
  // Last, because a change of user clears it.
  return prctl(PR_SET_PDEATHSIG, command.last_signal) == 0;
}

}  // namespace

std::string Outcome::describe() const {
  return fmt::format("status {}\n--- standard output\n{}--- standard error\n{}", status, out, err);
}

Process::Process(const Command& command)
    : name_(fmt::format("{}", fmt::join(command.words, " "))),
      last_signal_(command.last_signal),
      out_(memory_file()),
      err_(memory_file()) {
  if (access(command.words.at(0).c_str(), X_OK) != 0) {
    throw std::system_error(errno, std::generic_category(), command.words[0]);
  }
  const Descriptor in = memory_file();
  if (pwrite(in.get(), command.input.data(), command.input.size(), 0) != std::ssize(command.input)) {
    throw std::system_error(errno, std::generic_category(), "pwrite");
  }
  const auto words = pointers(command.words);
  const auto environment = pointers(command.environment, environ);
  id_ = fork();
  if (id_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (id_ == 0) {
    if (set_up_child(command, {in.get(), out_.get(), err_.get()})) {
      execve(words[0], words.data(), environment.data());
    }
    _exit(127);
  }
}

Process::~Process() {
  if (!running()) return;
  kill(id_, last_signal_);
  waitpid(id_, nullptr, 0);
}

bool Process::running() {
  int state = 0;
  if (!status_ && waitpid(id_, &state, WNOHANG) == id_) {
    status_ = WIFEXITED(state) ? WEXITSTATUS(state) : 128 + WTERMSIG(state);
  }
  return !status_;
}

std::string Process::output() const {
  return contents(out_) + contents(err_);
}

Outcome Process::wait() {
  if (!eventually([this] { return !running(); })) {
    throw std::runtime_error(fmt::format("`{}` did not end; it printed:\n{}", name_, output()));
  }
  return {*status_, contents(out_), contents(err_)};
}

void Process::send(int signal) {
  if (running()) kill(id_, signal);
}

Outcome Process::stop(int signal) {
  send(signal);
  return wait();
}

Outcome run(const Command& command) {
  return Process(command).wait();
}

std::string run_or_throw(const Command& command) {
  Outcome outcome = run(command);
  if (outcome.status != 0) {
    throw std::runtime_error(fmt::format("`{}` failed\n--- standard input\n{}\n--- {}",
                                         fmt::join(command.words, " "), command.input, outcome.describe()));
  }
  return std::move(outcome.out);
}

}  // namespace adit::test
