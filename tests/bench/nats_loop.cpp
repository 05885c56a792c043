// The bare loop that publishing is measured against.
//
//     adit_bench_nats_loop URL FROM TO
//
// Reads every message of the subject FROM into memory, then publishes each to TO with its headers, through
// libnats' own asynchronous JetStream call. Prints how many there were, and the microseconds until all were
// stored.
#include <fmt/core.h>

#include <cstdio>

#include "base/nats.hpp"

namespace adit {
namespace {

struct CopiedMessage {
  std::string body;
  std::vector<std::pair<const char*, std::string>> headers;
};

std::vector<CopiedMessage> read_subject(const nats::Connection& connection, const std::string& subject) {
  const uint64_t count = connection.stream_info(connection.stream_for(subject).value_or("none"))->State.Msgs;
  jsSubOptions options;
  jsSubOptions_Init(&options);
  options.Ordered = true;
  natsSubscription* made = nullptr;
  connection.check(
      js_SubscribeSync(&made, connection.jetstream(), subject.c_str(), nullptr, &options, nullptr), "read");
  const nats::Owned<natsSubscription> subscription(made);
  std::vector<CopiedMessage> messages(count);
  for (CopiedMessage& copy : messages) {
    natsMsg* next = nullptr;
    connection.check(natsSubscription_NextMsg(&next, made, 60'000), "read");
    const nats::Message message(next);
    copy.body = nats::data_of(next);
    // Without the condition that keeps Adit's messages in order, which is part of Adit's cost.
    for (const char* name : {"Nats-Msg-Id", "Adit-Operation", "Adit-Position", "Adit-Table", "Adit-Key"}) {
      if (const std::string_view value = nats::header_of(next, name); !value.empty())
        copy.headers.emplace_back(name, value);
    }
  }
  return messages;
}

void publish_copies(const nats::Connection& connection, const std::vector<CopiedMessage>& messages,
                    const std::string& subject) {
  jsOptions options;
  jsOptions_Init(&options);
  options.PublishAsync.MaxPending = 8192;
  options.PublishAsync.StallWait = 60'000;
  jsCtx* made = nullptr;
  connection.check(natsConnection_JetStream(&made, connection.handle(), &options), "publish");
  const nats::Owned<jsCtx> jetstream(made);
  for (const CopiedMessage& copy : messages) {
    natsMsg* message = nullptr;
    natsMsg_Create(&message, subject.c_str(), nullptr, copy.body.data(), static_cast<int>(copy.body.size()));
    for (const auto& [name, value] : copy.headers) natsMsgHeader_Set(message, name, value.c_str());
    connection.check(js_PublishMsgAsync(made, &message, nullptr), "publish");
  }
  connection.check(js_PublishAsyncComplete(made, nullptr), "publish");
}

}  // namespace
}  // namespace adit

int main(int count, char** arguments) try {
  if (count != 4) throw std::runtime_error("usage: adit_bench_nats_loop URL FROM TO");
  const adit::nats::Connection connection(adit::BrokerUrl::parse(arguments[1]), {});
  const std::vector<adit::CopiedMessage> messages = adit::read_subject(connection, arguments[2]);
  connection.add_stream(arguments[3], arguments[3]);
  const adit::Clock::time_point began = adit::Clock::now();
  adit::publish_copies(connection, messages, arguments[3]);
  const auto time = std::chrono::duration_cast<std::chrono::microseconds>(adit::Clock::now() - began);
  fmt::print("{} {}\n", connection.stream_info(arguments[3])->State.Msgs, time.count());
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
