#pragma once

#include <string>

#include "base/network.hpp"
#include "config/settings.hpp"

/// Where mine listens, and what it asks of a client. MINE_LISTEN_INTERFACE must be set.
namespace adit::web {

/// Throws if that is off loopback without a certificate and a token, or has half a certificate.
Address listener_address(const Settings& settings);

bool uses_tls(const Settings& settings);

/// `http://host:port` or `https://host:port`, with this machine's name for a wildcard.
std::string listener_url(const Settings& settings);

/// NETWORK_TOKEN. If that is not set, the one in `DATA_DIR/token`, which is made at the first call.
std::string access_token(const Settings& settings);

/// 256 random bits, in hexadecimal digits.
std::string random_token();

}  // namespace adit::web
