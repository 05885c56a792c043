#pragma once

#include <string>
#include <vector>

#include "base/broker_url.hpp"
#include "config/name.hpp"

namespace adit {

/// A PUBLISH line: a mapping from a table to a queue. Of those for one table and queue, the last decides.
struct Publication {
  Subject subject;
  /// As typed, so it may hold a secret.
  std::string url_text;
  BrokerUrl url;
  /// Empty for all.
  std::vector<Name> columns;
  /// JSON, DEBEZIUM, SQL or DELIMITED.
  std::string format = "JSON";
  std::string delimiter;

  bool operator==(const Publication&) const = default;

  /// The command that parses back to it, with that spelling of its URL.
  std::string command(const std::string& typed_url) const;
};

/// Whether two URLs name one subject or topic of one broker, whatever their credentials and options.
inline bool same_queue(const BrokerUrl& a, const BrokerUrl& b) {
  return a.queue == b.queue && a.broker() == b.broker();
}

/// Throws if values joined by it could not be told apart again.
void check_delimiter(const std::string& delimiter);

}  // namespace adit
