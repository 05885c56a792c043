#pragma once

#include <doctest/doctest.h>
#include <rapidcheck.h>

#include <functional>
#include <sstream>
#include <string>
#include <vector>

namespace adit::test {

/// Checks a rapidcheck property on the same cases in every run, and reports the smallest that fails.
inline void check_property(int cases, const std::function<void()>& property) {
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  parameters.maxSuccess = cases;
  const rc::detail::TestResult result =
      rc::detail::checkTestable([&] { property(); }, rc::detail::TestMetadata(), parameters);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  INFO(report.str());
  CHECK(result.is<rc::detail::SuccessResult>());
}

/// Within a property: a number from `least` to `greatest`. The whole range is in play from the first case.
inline int64_t any_between(int64_t least, int64_t greatest) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<int64_t>(least, greatest + 1));
}

/// Within a property: 64 bits, with short and long numbers of either sign equally likely.
inline int64_t any_integer() {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<int64_t>()) >> any_between(0, 63);
}

inline bool any_flag() {
  return any_between(0, 1) == 1;
}

template <typename T>
T any_of(const std::vector<T>& choices) {
  return choices.at(any_between(0, std::ssize(choices) - 1));
}

inline std::string any_bytes(int64_t count) {
  std::string bytes;
  for (; count > 0; --count) bytes += static_cast<char>(any_between(0, 255));
  return bytes;
}

/// Within a property: from `least` to `most` of the pieces, joined.
inline std::string any_text(const std::vector<std::string>& pieces, int64_t least, int64_t most) {
  std::string text;
  for (int64_t count = any_between(least, most); count > 0; --count) text += any_of(pieces);
  return text;
}

}  // namespace adit::test
