#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "config/settings.hpp"

namespace adit::web {

/// In PEM.
struct Certificate {
  std::string certificate;
  std::string key;
};

/// Self-signed, for a server with these names and IP addresses, for ten years. It can sign no other.
Certificate make_certificate(const std::vector<std::string>& hosts);

/// The time that is left to the first certificate in NETWORK_CERTIFICATE. Throws if it cannot be read or,
/// `with_key`, if NETWORK_KEY is not its key.
std::chrono::hours certificate_expiry(const Settings& settings, bool with_key);

/// With OpenSSL's reason after `what`.
Error tls_error(const std::string& what);

}  // namespace adit::web
