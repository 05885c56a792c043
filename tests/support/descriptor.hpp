#pragma once

#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace adit::test {

// Owns a file descriptor.
class Descriptor {
 public:
  // Takes what the system call named `call` returned, and throws if that was a failure.
  Descriptor(int number, const char* call) : number_(number) {
    if (number < 0) throw std::system_error(errno, std::generic_category(), call);
  }
  ~Descriptor() { close(number_); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int get() const { return number_; }

 private:
  int number_;
};

}  // namespace adit::test
