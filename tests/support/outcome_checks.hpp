#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "tests/support/process.hpp"

namespace adit::test {

// `CHECK(outcome == Refusal{1, {"word"}})`: the program ended with that status, and its standard error has an
// `ERR-nnnn: cause; cure` message and each of the words, in any case.
struct Refusal {
  int status;
  std::vector<std::string> words;
};

bool operator==(const Outcome& outcome, const Refusal& refusal);
std::ostream& operator<<(std::ostream& out, const Refusal& refusal);

// `CHECK(outcome == Success{})`: the program ended with status 0.
struct Success {};

bool operator==(const Outcome& outcome, Success success);
std::ostream& operator<<(std::ostream& out, Success success);

std::ostream& operator<<(std::ostream& out, const Outcome& outcome);

}  // namespace adit::test
