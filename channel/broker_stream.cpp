#include "channel/broker_stream.hpp"

#include <fmt/core.h>

#include "base/checksum.hpp"
#include "base/failpoint.hpp"
#include "base/text.hpp"

namespace adit::channel {
namespace {

constexpr size_t largest_part = size_t{512} << 10;
constexpr size_t smallest_payload = 4096;
constexpr size_t longest_trail_subject = 100;
/// More than that wait for the next round.
constexpr int most_receipts_at_once = 256;

/// `adit.trail` gives ADIT_TRAIL. A subject that this would not tell from another gets a suffix.
std::string stream_name_for(const std::string& subject) {
  std::string name = upper(subject);
  for (char& letter : name) {
    if (std::isalnum(static_cast<unsigned char>(letter)) == 0) letter = '_';
  }
  const bool plain = subject.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.") == std::string::npos;
  return plain ? name : fmt::format("{}-{:08x}", name, checksum(subject) >> 32);
}

/// A stream that has been deleted is an outage, which mine ends by making it again.
template <typename Request>
auto on_stream(const nats::Connection& connection, const std::string& stream, const Request& request) {
  try {
    return request();
  } catch (const Error& error) {
    if (error.passing() || error.cause().find("stream not found") == std::string::npos) throw;
    throw Error(Fault::Unreachable, fmt::format("{} has no stream {}", connection.url().broker(), stream),
                "start mine, which makes it");
  }
}

int size_for_nats(std::string_view bytes) {
  return static_cast<int>(bytes.size());
}

}  // namespace

BrokerUrl trail_broker_url(const Settings& settings, const std::string& key) {
  const std::string text = settings.text(key);
  if (!lower(text).starts_with("nats://"))
    throw Error(Fault::BadUrl, key + " does not begin with nats://",
                "write nats://host:port,host:port,host:port");
  BrokerUrl url = BrokerUrl::parse(text);
  if (url.queue.empty()) url.queue = "adit.trail";
  if (url.queue.size() > longest_trail_subject)
    throw Error(Fault::BadUrl, fmt::format("the subject in {} is longer than 100 bytes", key), "shorten it");
  return url;
}

BrokerStream::BrokerStream(const BrokerUrl& url, const Path& folder)
    : connection_(url, folder), name_(stream_name_for(url.queue)), receipts_name_(name_ + "-RECEIPTS") {}

std::string BrokerStream::subject(std::string_view ending) const {
  return fmt::format("{}.{}", connection_.url().queue, ending);
}

void BrokerStream::provide() {
  if (connection_.max_payload() < smallest_payload)
    throw Error(Fault::Limit, shown() + " takes only messages under 4 KB", "raise the servers' max_payload");
  if (!connection_.stream_info(receipts_name_)) make_stream(receipts_name_, subject("receipts.*"), 1);
  if (!connection_.stream_info(name_)) make_stream(name_, subject("batches"), -1);
}

void BrokerStream::make_stream(const std::string& name, const std::string& covered,
                               int64_t most_for_each_subject) const {
  const BrokerUrl& url = connection_.url();
  const bool chosen = url.options.contains("replicas");
  const char* subjects[] = {covered.c_str()};
  jsStreamConfig config;
  jsStreamConfig_Init(&config);
  config.Name = name.c_str();
  config.Subjects = subjects;
  config.SubjectsLen = 1;
  config.MaxMsgsPerSubject = most_for_each_subject;
  config.Replicas = chosen ? to_integer(url.resolved(url.options.at("replicas"))).value_or(0) : 3;
  if (config.Replicas < 1 || config.Replicas > 5)
    throw Error(Fault::BadUrl, "the option replicas is not a number from 1 to 5", "write replicas=3");
  jsErrCode code{};
  natsStatus status = js_AddStream(nullptr, connection_.jetstream(), &config, nullptr, &code);
  if (code == JSStreamReplicasNotSupportedErr && !chosen) {  // It is one server, and no cluster.
    config.Replicas = 1;
    status = js_AddStream(nullptr, connection_.jetstream(), &config, nullptr, &code);
  }
  connection_.check(status, fmt::format("make the stream {} with replicas={}", name, config.Replicas), code);
}

bool BrokerStream::refresh() {
  const nats::Owned<jsStreamInfo> info = connection_.stream_info(name_);
  made_ = info ? info->Created : 0;
  last_ = info ? info->State.LastSeq : 0;
  first_ = info && info->State.Msgs > 0 ? info->State.FirstSeq : last_ + 1;
  if (first_made_ == 0) first_made_ = made_;
  return info != nullptr;
}

BrokerStream::Slot BrokerStream::at(uint64_t sequence) const {
  const nats::Message message =
      on_stream(connection_, name_, [&] { return connection_.message_at(name_, sequence); });
  if (!message) return {};
  std::optional<Envelope> envelope = decode_envelope(nats::data_of(message.get()));
  if (envelope && envelope->postmark.sequence != sequence) envelope.reset();
  return {true, std::move(envelope)};
}

std::optional<Envelope> BrokerStream::last_where(const std::function<bool(const Landmark&)>& early) const {
  std::optional<Envelope> found;
  for (uint64_t low = first_, high = last_ + 1; low < high;) {
    const uint64_t middle = low + (high - low) / 2;
    std::optional<Envelope> envelope;
    for (uint64_t sequence = middle; !envelope && sequence < high; ++sequence)
      envelope = at(sequence).envelope;
    if (envelope && early(envelope->landmark)) {
      low = envelope->postmark.sequence + 1;
      found = std::move(envelope);
    } else {
      high = middle;
    }
  }
  return found;
}

uint64_t BrokerStream::start_of_file(uint32_t file) const {
  const std::optional<Envelope> before =
      last_where([&](const Landmark& mark) { return mark.place.file < file; });
  return before ? before->postmark.sequence + 1 : first_;
}

std::optional<BrokerStream::Ending> BrokerStream::ending() const {
  for (uint64_t sequence = last_; sequence >= first_; --sequence) {
    const std::optional<Envelope> envelope = at(sequence).envelope;
    if (!envelope || !envelope->ends_batch()) continue;
    BatchJoiner joiner;
    for (uint64_t earlier = sequence - envelope->part; earlier < sequence; ++earlier) {
      if (const std::optional<Envelope> part = at(earlier).envelope) joiner.add(*part);
    }
    if (const std::optional<std::string_view> batch = joiner.add(*envelope))
      return Ending{*envelope,
                    read_batch(*batch, [](std::string_view) { return true; }).value_or(BatchEnd{})};
  }
  return std::nullopt;
}

uint64_t BrokerStream::store(const std::string& to, std::string_view bytes) const {
  jsPubAck* acknowledgement = nullptr;
  jsErrCode code{};
  const natsStatus status = js_Publish(&acknowledgement, connection_.jetstream(), to.c_str(), bytes.data(),
                                       size_for_nats(bytes), nullptr, &code);
  const nats::Owned<jsPubAck> owned(acknowledgement);
  connection_.check(status, "store a message under " + to, code);
  return acknowledgement->Sequence;
}

void BrokerStream::append(const std::string& pipeline, const Landmark& landmark, std::string_view batch) {
  // A reader gets it in base64, within an answer that must itself fit into a message.
  const size_t room = std::min(largest_part, connection_.max_payload() / 2 - envelope_size);
  const auto parts = static_cast<uint32_t>((batch.size() + room - 1) / room);
  for (uint32_t part = 0; part < parts; ++part) {
    const Envelope envelope{
        pipeline, {made_, ++last_}, landmark, part, parts, std::string(batch.substr(part * room, room))};
    if (store(subject("batches"), encode_envelope(envelope)) != last_) {
      throw Error(Fault::Busy, fmt::format("the stream {} does not end where mine left it", name_),
                  "let nothing else publish under " + subject("batches"));
    }
    failpoint("broker_stored");
  }
}

void BrokerStream::discard_before(uint64_t sequence) {
  if (sequence <= first_) return;
  jsOptions options;
  jsOptions_Init(&options);
  options.Stream.Purge.Sequence = sequence;
  jsErrCode code{};
  const natsStatus status = js_PurgeStream(connection_.jetstream(), name_.c_str(), &options, &code);
  if (code != JSStreamNotFoundErr)
    connection_.check(status, "delete old messages of the stream " + name_, code);
  first_ = sequence;
}

void BrokerStream::put_receipt(const Receipt& receipt) const {
  store(subject(fmt::format("receipts.{:016x}", checksum(receipt.reader))), to_text(receipt));
}

void BrokerStream::take_receipts(const std::function<void(std::string_view)>& take) const {
  for (int count = 0; count < most_receipts_at_once; ++count) {
    const nats::Message message = on_stream(connection_, receipts_name_, [&] {
      return connection_.last_message(receipts_name_, subject("receipts.*"));
    });
    if (!message) return;
    take(nats::data_of(message.get()));
    jsErrCode code{};
    const natsStatus status = js_DeleteMsg(connection_.jetstream(), receipts_name_.c_str(),
                                           natsMsg_GetSequence(message.get()), nullptr, &code);
    // A newer one may have replaced it.
    if (code != JSStreamMsgDeleteFailed && code != JSSequenceNotFoundErr && code != JSStreamNotFoundErr)
      connection_.check(status, "delete a message of the stream " + receipts_name_, code);
  }
}

nats::Owned<natsSubscription> BrokerStream::listen(Topic topic) const {
  natsSubscription* subscription = nullptr;
  const std::string to = subject(topic == Topic::News ? "news" : "greeting");
  connection_.check(natsConnection_SubscribeSync(&subscription, connection_.handle(), to.c_str()),
                    "listen to " + to);
  return nats::Owned<natsSubscription>(subscription);
}

nats::Message BrokerStream::next(natsSubscription* subscription, Milliseconds time) const {
  natsMsg* message = nullptr;
  const natsStatus status = natsSubscription_NextMsg(&message, subscription, time.count());
  // News that a busy reader has missed is soon followed by more.
  if (status != NATS_TIMEOUT && status != NATS_SLOW_CONSUMER) connection_.check(status, "listen");
  return nats::Message(message);
}

void BrokerStream::send_news(std::string_view text) const {
  connection_.check(
      natsConnection_Publish(connection_.handle(), subject("news").c_str(), text.data(), size_for_nats(text)),
      "send news");
}

std::optional<std::string> BrokerStream::ask_mine(bool asks_source) const {
  const std::string_view question = asks_source ? "present" : "";
  // The servers take minutes to notice that a mine's machine has died, and must not hold its readers up so
  // long.
  const Milliseconds patience = asks_source ? 3 * nats::answer_time : Milliseconds(1000);
  natsMsg* reply = nullptr;
  const natsStatus status =
      natsConnection_Request(&reply, connection_.handle(), subject("greeting").c_str(), question.data(),
                             size_for_nats(question), patience.count());
  const nats::Message owned(reply);
  if (status == NATS_NO_RESPONDERS || (status == NATS_TIMEOUT && !asks_source)) return std::nullopt;
  connection_.check(status, "ask mine");
  return std::string(nats::data_of(reply));
}

void BrokerStream::answer(const natsMsg* question, std::string_view text) const {
  const char* reply = natsMsg_GetReply(question);
  if (reply == nullptr) return;
  connection_.check(natsConnection_Publish(connection_.handle(), reply, text.data(), size_for_nats(text)),
                    "answer a greeting");
}

}  // namespace adit::channel
