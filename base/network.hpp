#pragma once

#include <string>
#include <string_view>

namespace adit {

/// Where a server listens.
struct Address {
  /// A name, an IPv4 address, or an IPv6 address without its brackets; in lower case.
  std::string host;
  int port = 0;

  /// Reads `host:port` or `[IPv6]:port`. The port may be left out if there is a `usual_port`. `what` names
  /// the text in the error.
  static Address parse(std::string_view text, const std::string& what, int usual_port = 0);

  bool operator==(const Address&) const = default;
  std::string text() const;
  /// Whether only this machine can reach it, judging by its spelling alone.
  bool is_loopback() const;
  /// Whether it stands for every interface.
  bool is_wildcard() const { return host == "0.0.0.0" || host == "::"; }
};

bool is_ip_address(const std::string& host);
/// Whether it is an IP address, or could be a name in the DNS.
bool is_host(const std::string& host);

/// This machine's, in lower case.
std::string host_name();

}  // namespace adit
