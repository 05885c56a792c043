#pragma once

#include <map>
#include <string>
#include <vector>

namespace adit {

/// `nats://[user:password@ | token@]host[:port][,host…][/subject][?option=value&…]`, or the same with
/// `kafka://` and a topic.
struct BrokerUrl {
  /// "nats" or "kafka".
  std::string scheme;
  /// These, and the values of the options, are as typed; `resolved` gives what they stand for.
  std::string user;
  std::string password;
  std::vector<std::string> hosts;
  /// The subject or topic; empty if there is none.
  std::string queue;
  std::map<std::string, std::string> options;
  /// The URL as typed, without secrets.
  std::string shown;

  bool operator==(const BrokerUrl&) const = default;

  /// Checks the form only, and needs neither a broker nor the environment. Hosts get their default port.
  static BrokerUrl parse(const std::string& text);

  /// Whether one connection can serve both.
  bool same_access(const BrokerUrl& other) const {
    return broker() == other.broker() && user == other.user && password == other.password &&
           options == other.options;
  }

  /// A part with each `%XX` decoded and each `${NAME}` read from the environment.
  std::string resolved(const std::string& part) const;
  /// The resolved hosts, with commas between them.
  std::string resolved_hosts() const;
  /// `scheme://hosts`, in one spelling for one set of hosts, for messages and as the broker's identity.
  std::string broker() const;
  /// A client library's or a server's words, with `***` for every secret of this URL.
  std::string scrubbed(std::string text) const;
};

}  // namespace adit
