// A durable JetStream consumer of Adit's messages. The server remembers what NAME has acknowledged, so it
// catches up after being offline.
//
//     g++ consume.cpp -o consume $(pkg-config --cflags --libs libnats)
//     ./consume {push | pull} nats://localhost:4222 SUBJECT NAME [COUNT]
#include <nats/nats.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

std::atomic<long> left;

void require(natsStatus status) {
  if (status == NATS_OK) return;
  std::fprintf(stderr, "%s\n", nats_GetLastError(nullptr));
  std::_Exit(1);
}

void handle(natsMsg* message) {
  const char* position = "";
  natsMsgHeader_Get(message, "Adit-Position", &position);
  std::printf("%s %.*s\n", position, natsMsg_GetDataLength(message), natsMsg_GetData(message));
  std::fflush(stdout);
  require(natsMsg_AckSync(message, nullptr, nullptr));
  --left;
}

// The server sends each message as it arrives, and the library calls back on a thread of its own.
natsSubscription* push(jsCtx* jetstream, const char* subject, const char* name) {
  jsSubOptions options;
  jsSubOptions_Init(&options);
  options.Config.Durable = name;
  options.ManualAck = true;
  const auto on_message = [](natsConnection*, natsSubscription*, natsMsg* message, void*) {
    if (left > 0) handle(message);
    natsMsg_Destroy(message);
  };
  natsSubscription* subscription = nullptr;
  require(js_Subscribe(&subscription, jetstream, subject, on_message, nullptr, nullptr, &options, nullptr));
  while (left > 0) nats_Sleep(20);
  return subscription;
}

// The application asks for messages when it is ready for them.
natsSubscription* pull(jsCtx* jetstream, const char* subject, const char* name) {
  natsSubscription* subscription = nullptr;
  require(js_PullSubscribe(&subscription, jetstream, subject, name, nullptr, nullptr, nullptr));
  while (left > 0) {
    natsMsgList batch{};
    const natsStatus status = natsSubscription_Fetch(
        &batch, subscription, left < 100 ? static_cast<int>(left) : 100, 1000, nullptr);
    if (status != NATS_TIMEOUT) require(status);
    for (int index = 0; index < batch.Count; ++index) handle(batch.Msgs[index]);
    natsMsgList_Destroy(&batch);
  }
  return subscription;
}

}  // namespace

int main(int count, char** arguments) {
  if (count < 5) {
    std::fputs("Usage: consume {push | pull} URL SUBJECT NAME [COUNT]\n", stderr);
    return 2;
  }
  left = count > 5 ? std::strtol(arguments[5], nullptr, 10) : 1L << 62;
  natsConnection* connection = nullptr;
  jsCtx* jetstream = nullptr;
  require(natsConnection_ConnectTo(&connection, arguments[2]));
  require(natsConnection_JetStream(&jetstream, connection, nullptr));
  natsSubscription* subscription =
      (std::string_view(arguments[1]) == "push" ? push : pull)(jetstream, arguments[3], arguments[4]);
  // Closing comes first, since unsubscribing would delete the consumer that the library has made.
  natsConnection_Close(connection);
  natsSubscription_Destroy(subscription);
  jsCtx_Destroy(jetstream);
  natsConnection_Destroy(connection);
  nats_CloseAndWait(1000);
}
