#include "tests/support/outcome_checks.hpp"

#include <algorithm>

#include "tests/support/text.hpp"

namespace adit::test {

namespace {

bool has_cause_and_cure(const std::string& errors) {
  const size_t start = errors.find("ERR-");
  if (start == std::string::npos) return false;
  const size_t colon = errors.find_first_not_of("0123456789", start + 4);
  return colon == start + 8 && errors.compare(colon, 2, ": ") == 0 &&
         errors.find("; ", colon) != std::string::npos;
}

}  // namespace

bool operator==(const Outcome& outcome, const Refusal& refusal) {
  const std::string errors = lower_case(outcome.err);
  return outcome.status == refusal.status && has_cause_and_cure(outcome.err) &&
         std::all_of(refusal.words.begin(), refusal.words.end(),
                     [&](const std::string& word) { return errors == Containing{lower_case(word)}; });
}

std::ostream& operator<<(std::ostream& out, const Refusal& refusal) {
  out << "status " << refusal.status << " and `ERR-nnnn: cause; cure`";
  for (const auto& word : refusal.words) out << " with \"" << word << '"';
  return out;
}

bool operator==(const Outcome& outcome, Success /*success*/) {
  return outcome.status == 0;
}

std::ostream& operator<<(std::ostream& out, Success /*success*/) {
  return out << "status 0";
}

std::ostream& operator<<(std::ostream& out, const Outcome& outcome) {
  return out << outcome.describe();
}

}  // namespace adit::test
