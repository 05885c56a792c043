#include "base/error.hpp"

#include <fmt/core.h>

#include <system_error>

namespace adit {

constexpr const char* way_out =
    "put back what is missing or damaged, or run RELOAD ALL to go on from the tables as they are now";

Error::Error(Fault fault, const std::string& cause, const std::string& cure)
    : std::runtime_error(fmt::format("ERR-{}: {}; {}", static_cast<int>(fault), cause, cure)),
      fault_(fault),
      cause_(cause),
      cure_(cure) {}

Error Error::from(const std::exception& error) {
  if (const auto* own = dynamic_cast<const Error*>(&error)) return *own;
  if (dynamic_cast<const std::system_error*>(&error) != nullptr) {
    return {Fault::File, error.what(), "check the path, its permissions and the free space"};
  }
  return {Fault::Internal, fmt::format("unexpected fault: {}", error.what()),
          "try again, and report it with the logs in DATA_DIR if it stays"};
}

Error gap(const std::string& cause) {
  return {Fault::Gap, "gap: " + cause, way_out};
}

Error malformed(const std::string& what) {
  return {Fault::Damaged, what, way_out};
}

void throw_malformed(const std::string& what) {
  throw malformed(what);
}

}  // namespace adit
