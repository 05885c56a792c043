#include "console/web/route.hpp"

#include <openssl/crypto.h>

#include "console/web/trail_routes.hpp"

namespace adit::web {

Settings Site::settings() const {
  const std::lock_guard lock(mutex_);
  return settings_;
}

void Site::set_settings(const Settings& settings) {
  const std::lock_guard lock(mutex_);
  settings_ = settings;
}

Overrides Site::memory() const {
  const Settings current = settings();
  Overrides memory = memory_;
  std::erase_if(memory, [&](const auto& entry) {
    Settings with = current;
    with.set(entry.first, entry.second);
    return with.shown() != current.shown();
  });
  return memory;
}

bool Site::is_token(std::string_view text) const {
  return text.size() == token_.size() && ::CRYPTO_memcmp(text.data(), token_.data(), text.size()) == 0;
}

std::vector<Route> all_routes(const Site& site) {
  using Family = std::vector<Route> (*)(const Site&);
  std::vector<Route> all;
  for (const Family family : std::initializer_list<Family>{page_routes, trail_routes}) {
    for (Route& route : family(site)) all.push_back(std::move(route));
  }
  return all;
}

}  // namespace adit::web
