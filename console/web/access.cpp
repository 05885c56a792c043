#include "console/web/access.hpp"

#include <fmt/format.h>
#include <openssl/rand.h>

#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace adit::web {

Address listener_address(const Settings& settings) {
  Address address = settings.address("MINE_LISTEN_INTERFACE");
  const std::string cure =
      "run CREATE CERTIFICATE, or set NETWORK_CERTIFICATE, NETWORK_KEY and NETWORK_TOKEN";
  if (settings.has("NETWORK_CERTIFICATE") != settings.has("NETWORK_KEY"))
    throw Error(Fault::BadSetting, "only one of NETWORK_CERTIFICATE and NETWORK_KEY is set", cure);
  if (!address.is_loopback() && !(uses_tls(settings) && settings.has("NETWORK_TOKEN"))) {
    throw Error(
        Fault::BadSetting,
        fmt::format("{} is not loopback, so mine listens there only with TLS and a token", address.text()),
        cure);
  }
  return address;
}

bool uses_tls(const Settings& settings) {
  return settings.has("NETWORK_CERTIFICATE");
}

std::string listener_url(const Settings& settings) {
  Address address = settings.address("MINE_LISTEN_INTERFACE");
  if (address.is_wildcard()) address.host = host_name();
  return (uses_tls(settings) ? "https://" : "http://") + address.text();
}

std::string access_token(const Settings& settings) {
  if (settings.has("NETWORK_TOKEN")) return settings.secret("NETWORK_TOKEN");
  const Path path = settings.data_dir() / "token";
  const FileLock lock = FileLock::wait_for(settings.data_dir() / "token.lock");
  std::string token(trim(read_file(path).value_or("")));
  if (token.empty()) {
    token = random_token();
    replace_file(path, token + "\n", true);
  }
  return token;
}

std::string random_token() {
  std::array<unsigned char, 32> bytes{};
  if (::RAND_bytes(bytes.data(), bytes.size()) != 1)
    throw Error(Fault::Internal, "the system gave no random bytes", "try again");
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

}  // namespace adit::web
