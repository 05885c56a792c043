#pragma once

#include <csignal>
#include <cwchar>

#include "base/wait.hpp"

namespace adit {

/// Standard input and the signals of its terminal as one stream of events, for as long as it lives.
class Keyboard {
 public:
  struct Event {
    enum class Type { Key, Timeout, Signal, End };

    Type type;
    wchar_t key = 0;
    int signal = 0;
  };

  Keyboard();
  Keyboard(const Keyboard&) = delete;
  Keyboard& operator=(const Keyboard&) = delete;
  ~Keyboard();

  /// It reads no further than the key that it returns. Bytes that are not UTF-8 give U+FFFD.
  Event next(Milliseconds timeout);
  /// Lets a signal that came as an event have its usual effect.
  static void deliver(int signal);

 private:
  sigset_t before_{};
  Descriptor signals_;
  std::mbstate_t state_{};
};

}  // namespace adit
