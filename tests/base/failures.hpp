#pragma once

#include <ostream>
#include <string>

#include "base/error.hpp"

namespace adit::test {

/// The fault that `action` throws; `Fault{}`, which is none of them, if it returns.
template <typename Action>
Fault fault_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.fault();
  }
  return Fault{};
}

/// The message that `action` throws; empty if it returns.
template <typename Action>
std::string message_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

inline bool mentions(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

}  // namespace adit::test
