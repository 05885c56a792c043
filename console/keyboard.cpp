#include "console/keyboard.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

namespace adit {

Keyboard::Keyboard() {
  sigset_t taken;
  sigemptyset(&taken);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH}) sigaddset(&taken, signal);
  ::sigprocmask(SIG_BLOCK, &taken, &before_);
  signals_ = Descriptor(::signalfd(-1, &taken, SFD_CLOEXEC));
}

Keyboard::~Keyboard() {
  ::sigprocmask(SIG_SETMASK, &before_, nullptr);
}

Keyboard::Event Keyboard::next(Milliseconds timeout) {
  while (true) {
    pollfd watched[] = {{signals_.number(), POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};
    if (::poll(watched, 2, static_cast<int>(timeout.count())) <= 0) return {Event::Type::Timeout};
    signalfd_siginfo news{};
    if (watched[0].revents != 0 && ::read(signals_.number(), &news, sizeof news) > 0)
      return {Event::Type::Signal, 0, static_cast<int>(news.ssi_signo)};
    char byte = 0;
    if (::read(STDIN_FILENO, &byte, 1) != 1) return {Event::Type::End};
    wchar_t key = 0;
    const size_t size = std::mbrtowc(&key, &byte, 1, &state_);
    if (size == static_cast<size_t>(-2)) continue;
    state_ = {};
    return {Event::Type::Key, size > 1 ? L'\uFFFD' : key};
  }
}

void Keyboard::deliver(int signal) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, signal);
  ::raise(signal);
  ::sigprocmask(SIG_UNBLOCK, &one, nullptr);
  ::sigprocmask(SIG_BLOCK, &one, nullptr);
}

}  // namespace adit
