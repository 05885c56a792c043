#include "tests/support/terminal.hpp"

#include <fcntl.h>

#include <array>
#include <cstdlib>
#include <stdexcept>

#include "tests/support/wait.hpp"

namespace adit::test {

namespace {

Command attached(Command command, const Descriptor& keyboard) {
  if (grantpt(keyboard.get()) != 0 || unlockpt(keyboard.get()) != 0) {
    throw std::system_error(errno, std::generic_category(), "unlockpt");
  }
  command.terminal = ptsname(keyboard.get());
  command.environment.emplace_back("TERM=dumb");
  command.environment.push_back("XDG_STATE_HOME=" + command.folder.string());
  return command;
}

}  // namespace

Terminal::Terminal(Command command)
    : keyboard_(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK), "posix_openpt"),
      process_(attached(std::move(command), keyboard_)) {}

void Terminal::type(std::string_view keys) {
  if (write(keyboard_.get(), keys.data(), keys.size()) != std::ssize(keys)) {
    throw std::system_error(errno, std::generic_category(), "write to the terminal");
  }
}

std::string Terminal::read_through(const std::string& text) {
  const bool appeared = eventually([&] {
    std::array<char, 4096> block{};
    const ssize_t count = read(keyboard_.get(), block.data(), block.size());
    if (count > 0) unread_.append(block.data(), count);
    return unread_.find(text) != std::string::npos;
  });
  if (!appeared) throw std::runtime_error("the terminal never showed \"" + text + "\", only:\n" + unread_);
  std::string shown = unread_.substr(0, unread_.find(text) + text.size());
  unread_.erase(0, shown.size());
  return shown;
}

}  // namespace adit::test
