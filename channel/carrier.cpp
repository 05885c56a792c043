#include "channel/carrier.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace adit::channel {
namespace {

struct CarrierKind {
  std::string_view scheme;
  std::unique_ptr<Carrier> (*open)(const Settings&);
};

constexpr CarrierKind carrier_kinds[] = {
    {"https://", open_http_carrier},
    {"http://", open_http_carrier},
    {"nats://", open_broker_carrier},
};

}  // namespace

std::unique_ptr<Carrier> open_carrier(const Settings& settings) {
  const std::string from = settings.text("APPLY_FROM");
  if (from.find("://") == std::string::npos) return open_folder_carrier(settings);
  std::vector<std::string> schemes;
  for (const CarrierKind& kind : carrier_kinds) {
    if (lower(from).starts_with(kind.scheme)) return kind.open(settings);
    schemes.emplace_back(kind.scheme);
  }
  throw Error(Fault::BadUrl, fmt::format("APPLY_FROM cannot be '{}'", mask_secrets(from)),
              "name a folder, or begin it with one of " + join(schemes, ", "));
}

}  // namespace adit::channel
