#include "publish/sink.hpp"

#include <fmt/core.h>

#include "base/nats.hpp"

namespace adit {

std::unique_ptr<Sink> connect_sink(SinkOptions options) {
  return options.url.scheme == "kafka" ? connect_to_kafka(std::move(options))
                                       : connect_to_nats(std::move(options));
}

void probe_broker(const BrokerUrl& url, const Path& folder) {
  if (url.scheme == "kafka") {
    connect_to_kafka({url, folder, "", stop_requested});
    return;
  }
  try {
    nats::Connection(url, folder).stream_for(url.queue);
  } catch (const Error&) {
    nats::release_library();
    throw;
  }
  nats::release_library();
}

Error message_too_large(const Message& message, const std::string& limit, const std::string& raise) {
  std::string position;
  append_position(position, message.position);
  return {
      Fault::Limit,
      fmt::format("the message at {} for {} to {} has {} bytes and its headers, which is larger than {}",
                  position, message.table, message.queue->name, message.body.size(), limit),
      raise + ", or leave the large column out with PUBLISH TABLE … COLUMNS (…); nothing is lost meanwhile"};
}

Error two_accesses(const BrokerUrl& url) {
  return {Fault::BadRule,
          fmt::format("the mappings to {}/{} would differ in their credentials or options", url.broker(),
                      url.queue),
          "give them one URL; to change it for several tables at once, edit the DDC file"};
}

Error publishing_interrupted() {
  return {Fault::Interrupted, "interrupted while waiting for a broker", "run the command again"};
}

}  // namespace adit
