#include "tests/support/nats_client.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <stdexcept>

#include "tests/support/text.hpp"
#include "tests/support/wait.hpp"

namespace adit::test {
namespace {

constexpr int64_t nats_patience = std::chrono::milliseconds(patience).count();

void require_nats(natsStatus status) {
  if (status != NATS_OK) throw std::runtime_error(fmt::format("NATS: {}", natsStatus_GetText(status)));
}

// Takes ownership.
StoredMessage stored_message(natsMsg* message) {
  const std::shared_ptr<natsMsg> owned(message, natsMsg_Destroy);
  StoredMessage stored{natsMsg_GetSubject(message)};
  if (natsMsg_GetDataLength(message) > 0)
    stored.body.assign(natsMsg_GetData(message), natsMsg_GetDataLength(message));
  const char** names = nullptr;
  int count = 0;
  natsMsgHeader_Keys(message, &names, &count);
  for (int index = 0; index < count; ++index) {
    const char* value = nullptr;
    require_nats(natsMsgHeader_Get(message, names[index], &value));
    stored.headers[names[index]] = value;
  }
  std::free(static_cast<void*>(names));
  return stored;
}

std::string answer_to(natsConnection* connection, const std::string& subject, const std::string& body,
                      int64_t milliseconds) {
  natsMsg* answer = nullptr;
  const natsStatus status =
      natsConnection_RequestString(&answer, connection, subject.c_str(), body.c_str(), milliseconds);
  return status == NATS_OK ? stored_message(answer).body : "";
}

}  // namespace

NatsClient::NatsClient(const std::string& url) {
  natsConnection* connection = nullptr;
  require_nats(natsConnection_ConnectTo(&connection, url.c_str()));
  connection_.reset(connection, natsConnection_Destroy);
}

std::string NatsClient::try_request(const std::string& subject, const std::string& body) const {
  return answer_to(connection_.get(), subject, body, 1000);
}

std::string NatsClient::request(const std::string& subject, const std::string& body) const {
  std::string answer = answer_to(connection_.get(), subject, body, nats_patience);
  if (answer.empty() || answer == Containing{"\"error\""})
    throw std::runtime_error(subject + " failed: " + answer);
  return answer;
}

void NatsClient::add_stream(const std::string& name, const std::string& subject,
                            const std::string& settings) const {
  request("$JS.API.STREAM.CREATE." + name,
          fmt::format(R"({{"name":"{}","subjects":["{}"]{}}})", name, subject, settings));
}

std::int64_t NatsClient::count(const std::string& subject) const {
  const std::string list = try_request("$JS.API.STREAM.LIST", fmt::format(R"({{"subject":"{}"}})", subject));
  const std::string member = "\"messages\":";
  const size_t at = list.find(member);
  return at == std::string::npos ? 0 : std::stoll(list.substr(at + member.size()));
}

std::vector<StoredMessage> NatsClient::messages(const std::string& subject) const {
  jsCtx* context = nullptr;
  require_nats(natsConnection_JetStream(&context, connection_.get(), nullptr));
  const std::shared_ptr<jsCtx> owned_context(context, jsCtx_Destroy);
  jsSubOptions options;
  jsSubOptions_Init(&options);
  options.Config.AckPolicy = js_AckNone;
  natsSubscription* subscription = nullptr;
  require_nats(js_SubscribeSync(&subscription, context, subject.c_str(), nullptr, &options, nullptr));
  const std::shared_ptr<natsSubscription> owned(subscription, natsSubscription_Destroy);
  natsSubscription_SetPendingLimits(subscription, -1, -1);
  jsConsumerInfo* info = nullptr;
  require_nats(natsSubscription_GetConsumerInfo(&info, subscription, nullptr, nullptr));
  const uint64_t total = info->Delivered.Consumer + info->NumPending;
  jsConsumerInfo_Destroy(info);
  std::vector<StoredMessage> all;
  while (all.size() < total) {
    natsMsg* message = nullptr;
    require_nats(natsSubscription_NextMsg(&message, subscription, nats_patience));
    all.push_back(stored_message(message));
  }
  return all;
}

}  // namespace adit::test
