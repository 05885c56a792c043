#include "base/finding.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace adit {

bool Findings::attempt(const std::string& check, const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const std::exception& failure) {
    const Error error = Error::from(failure);
    if (error.fault() == Fault::Interrupted) throw;
    fault(check, error.cause(), error.cure());
    return false;
  }
}

size_t Findings::count(Finding::Level level) const {
  return std::ranges::count(all_, level, &Finding::level);
}

std::string run_sql(const std::string& request, const std::vector<std::string>& statements) {
  return fmt::format("{}:\n  {};", request, join(statements, ";\n  "));
}

std::string size_text(uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} bytes", bytes);
  double size = static_cast<double>(bytes) / 1024;
  const char* unit = "KMGTPE";
  for (; size >= 1024; size /= 1024) ++unit;
  return fmt::format("{:.1f} {}B", size, *unit);
}

}  // namespace adit
