#pragma once

#include <functional>
#include <memory>

#include "base/broker_url.hpp"
#include "base/file.hpp"
#include "publish/batch.hpp"

namespace adit {

/// A connection to a broker. As the broker stores messages, it moves their queues' positions, but never past
/// one that is not stored. After it has thrown, it is of no more use.
class Sink {
 public:
  virtual ~Sink() = default;

  /// Makes a queue ready. Where the broker can tell what it holds, that corrects the queue's position.
  virtual void open(Queue& queue) = 0;
  /// Begins to send them. They must stay as they are until `settle` has returned.
  virtual void send(std::span<const Message> messages) = 0;
  /// Returns once all that was sent is stored. Throws if the connection is known to be lost.
  virtual void settle() = 0;
};

struct SinkOptions {
  BrokerUrl url;
  /// Where the URL's files count from.
  Path folder;
  std::string pipeline;
  /// Asked during long waits. Once it holds, they end with Fault::Interrupted.
  std::function<bool()> unwanted = [] { return false; };
};

/// Each throws unless the broker answers.
std::unique_ptr<Sink> connect_to_nats(SinkOptions options);
std::unique_ptr<Sink> connect_to_kafka(SinkOptions options);
std::unique_ptr<Sink> connect_sink(SinkOptions options);

/// The same for a console, which must have no thread left afterwards. It changes nothing on the broker.
void probe_broker(const BrokerUrl& url, const Path& folder);

/// `limit` says which one it breaks, and `raise` how to lift that.
Error message_too_large(const Message& message, const std::string& limit, const std::string& raise);
Error publishing_interrupted();
/// One connection keeps a queue in order, so its mappings cannot differ in credentials or options.
Error two_accesses(const BrokerUrl& url);

}  // namespace adit
