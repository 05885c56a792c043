#pragma once

#include <nats/nats.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace adit::test {

struct StoredMessage {
  std::string subject;
  std::string body;
  std::map<std::string, std::string> headers;
};

// An application's connection to NATS, through libnats. Failures throw.
class NatsClient {
 public:
  // `nats://[user:password@]host:port[,host:port…]`.
  explicit NatsClient(const std::string& url);

  // The answer; empty if there is none within a second.
  std::string try_request(const std::string& subject, const std::string& body = "") const;
  // The same, but no answer, or one with an error, throws.
  std::string request(const std::string& subject, const std::string& body = "") const;

  // `settings` are further members of the stream's configuration, each after a comma.
  void add_stream(const std::string& name, const std::string& subject,
                  const std::string& settings = "") const;

  // How many messages the stream for that subject holds; 0 if there is no such stream.
  std::int64_t count(const std::string& subject) const;
  // All that is stored under a subject, which may have wildcards, in order.
  std::vector<StoredMessage> messages(const std::string& subject) const;

 private:
  std::shared_ptr<natsConnection> connection_;
};

}  // namespace adit::test
