#include "base/failpoint.hpp"

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "base/text.hpp"

namespace adit {

void failpoint(std::string_view name) {
  static const char* const setting = std::getenv("ADIT_FAILPOINT");
  static std::atomic<int64_t> visits = 0;
  if (setting == nullptr) return;
  const std::string_view wanted = setting;
  const size_t colon = wanted.find(':');
  if (wanted.substr(0, colon) != name) return;
  const int64_t fatal_visit =
      colon == std::string_view::npos ? 1 : to_integer(wanted.substr(colon + 1)).value_or(1);
  if (++visits >= fatal_visit) std::raise(SIGKILL);
}

}  // namespace adit
