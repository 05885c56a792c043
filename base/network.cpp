#include "base/network.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <unistd.h>

#include <climits>

#include "base/database_url.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace adit {

Address Address::parse(std::string_view text, const std::string& what, int usual_port) {
  const bool bracketed = text.starts_with('[') && text.find(']') != std::string_view::npos;
  const size_t end = bracketed ? text.find(']') + 1 : std::min(text.find(':'), text.size());
  const std::string host = lower(bracketed ? text.substr(1, end - 2) : text.substr(0, end));
  const std::string_view rest = text.substr(end);
  const int64_t port = rest.empty()            ? usual_port
                       : rest.starts_with(':') ? to_integer(rest.substr(1)).value_or(0)
                                               : 0;
  if (is_host(host) && port >= 1 && port <= 65'535) return {host, static_cast<int>(port)};
  throw Error(Fault::BadSetting, fmt::format("{} cannot be '{}'", what, mask_secrets(text)),
              "write a host and a port, such as 127.0.0.1:7901, db1.example.com:7901 or [::1]:7901");
}

std::string Address::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

bool Address::is_loopback() const {
  return host == "localhost" || host == "::1" || (host.starts_with("127.") && is_ip_address(host));
}

bool is_ip_address(const std::string& host) {
  in6_addr bytes{};
  return host.find('\0') == std::string::npos && (::inet_pton(AF_INET, host.c_str(), &bytes) == 1 ||
                                                  ::inet_pton(AF_INET6, host.c_str(), &bytes) == 1);
}

bool is_host(const std::string& host) {
  return is_ip_address(host) ||
         (host.size() <= 253 && host.find_first_not_of("0123456789.") != std::string::npos &&
          lower(host).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_") == std::string::npos);
}

std::string host_name() {
  char name[HOST_NAME_MAX + 1] = {};
  ::gethostname(name, HOST_NAME_MAX);
  return lower(name);
}

}  // namespace adit
