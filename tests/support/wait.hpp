#pragma once

#include <chrono>
#include <stdexcept>
#include <string>
#include <thread>

namespace adit::test {

// How long any wait lasts before it is a failure. It only has to tell slow from never.
inline constexpr std::chrono::seconds patience{60};

// Polls until `holds()`, and says whether that happened within `patience`.
template <typename Condition>
[[nodiscard]] bool eventually(const Condition& holds) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  std::chrono::milliseconds pause{1};
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(pause);
    if (pause.count() < 20) ++pause;
  }
  return true;
}

// As `eventually`, but throws "timed out waiting until <what>".
template <typename Condition>
void wait_until(const std::string& what, const Condition& holds) {
  if (!eventually(holds)) throw std::runtime_error("timed out waiting until " + what);
}

}  // namespace adit::test
