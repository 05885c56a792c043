#include <fmt/core.h>
#include <librdkafka/rdkafka.h>

#include <algorithm>

#include "base/failpoint.hpp"
#include "base/wait.hpp"
#include "publish/sink.hpp"

namespace adit {
namespace {

constexpr int kafka_slice_ms = 250;

struct KafkaRelease {
  void operator()(rd_kafka_conf_t* configuration) const { rd_kafka_conf_destroy(configuration); }
  void operator()(rd_kafka_topic_t* topic) const { rd_kafka_topic_destroy(topic); }
  void operator()(rd_kafka_t* producer) const { rd_kafka_destroy(producer); }
};
template <typename T>
using KafkaOwned = std::unique_ptr<T, KafkaRelease>;

/// Adit's choices, and over them the URL's options.
std::map<std::string, std::string> kafka_properties(const SinkOptions& options) {
  const BrokerUrl& url = options.url;
  std::map<std::string, std::string> properties = {{"bootstrap.servers", url.resolved_hosts()},
                                                   {"client.id", "adit"},
                                                   {"enable.idempotence", "true"},
                                                   {"enable.gapless.guarantee", "true"},
                                                   {"message.timeout.ms", "30000"},
                                                   {"partitioner", "murmur2"}};  // As in Java clients.
  if (!url.user.empty()) {
    properties.insert({{"security.protocol", "sasl_ssl"},
                       {"sasl.mechanisms", "PLAIN"},
                       {"sasl.username", url.resolved(url.user)},
                       {"sasl.password", url.resolved(url.password)}});
  }
  for (const auto& [name, value] : url.options) {
    // The first would void the guarantee, and the others run programs.
    for (const char* own : {"bootstrap.servers", "metadata.broker.list", "enable.idempotence",
                            "transactional.id", "delivery.report.only.error", "plugin.library.paths",
                            "ssl.engine.location", "ssl.providers", "sasl.kerberos.kinit.cmd"}) {
      if (name == own)
        throw Error(Fault::BadUrl, fmt::format("the option {} cannot be set", name), "leave it out");
    }
    const std::string text = url.resolved(value);
    const std::string standard = name == "sasl.mechanism"        ? "sasl.mechanisms"
                                 : name == "delivery.timeout.ms" ? "message.timeout.ms"
                                                                 : name;
    properties[standard] =
        name.ends_with(".location") && text != "probe" ? (options.folder / text).string() : text;
  }
  return properties;
}

class KafkaSink : public Sink {
 public:
  explicit KafkaSink(SinkOptions options) : options_(std::move(options)) {
    KafkaOwned<rd_kafka_conf_t> configuration(rd_kafka_conf_new());
    char complaint[512] = "";
    const auto refuse = [&] {
      return Error(Fault::BadUrl, describe("cannot take its options", complaint),
                   "the options are librdkafka's producer properties; correct that one");
    };
    for (const auto& [name, value] : kafka_properties(options_)) {
      if (rd_kafka_conf_set(configuration.get(), name.c_str(), value.c_str(), complaint, sizeof complaint) !=
          RD_KAFKA_CONF_OK)
        throw refuse();
    }
    rd_kafka_conf_set_opaque(configuration.get(), this);
    rd_kafka_conf_set_log_cb(configuration.get(), nullptr);
    rd_kafka_conf_set_error_cb(
        configuration.get(), [](rd_kafka_t*, int code, const char* reason, void* sink) {
          static_cast<KafkaSink*>(sink)->hear(static_cast<rd_kafka_resp_err_t>(code), reason);
        });
    rd_kafka_conf_set_dr_msg_cb(configuration.get(), [](rd_kafka_t*, const rd_kafka_message_t* report,
                                                        void* sink) {
      static_cast<KafkaSink*>(sink)->take_report(*static_cast<const Message*>(report->_private), report->err);
    });
    producer_.reset(rd_kafka_new(RD_KAFKA_PRODUCER, configuration.get(), complaint, sizeof complaint));
    if (!producer_) throw refuse();
    static_cast<void>(configuration.release());  // The producer has taken it.
    await_broker();
  }

  void open(Queue& queue) override {
    queue.handle = topics_.size();
    topics_.emplace_back(rd_kafka_topic_new(producer_.get(), queue.name.c_str(), nullptr));
    if (!topics_.back()) throw failure_of(nullptr, rd_kafka_last_error());
  }

  void send(std::span<const Message> messages) override {
    // What follows a message that the broker refuses may be stored all the same, and again at each new try.
    // So a connection begins with one message alone.
    if (!messages.empty() && !std::exchange(has_begun_, true)) {
      send(messages.first(1));
      settle();
      messages = messages.subspan(1);
    }
    messages_ = messages;
    stored_.assign(messages.size(), false);
    next_ = 0;
    for (const Message& message : messages) {
      rd_kafka_resp_err_t code = produce(message);
      for (; code == RD_KAFKA_RESP_ERR__QUEUE_FULL && !options_.unwanted(); code = produce(message))
        rd_kafka_poll(producer_.get(), kafka_slice_ms);
      if (code == RD_KAFKA_RESP_ERR_NO_ERROR) continue;
      take_report(message, code);
      return;
    }
  }

  void settle() override {
    while (rd_kafka_flush(producer_.get(), kafka_slice_ms) != RD_KAFKA_RESP_ERR_NO_ERROR) {
      if (options_.unwanted()) throw publishing_interrupted();
    }
    if (failed_ != nullptr) throw failure_of(failed_, failure_);
    if (!std::exchange(messages_, {}).empty()) failpoint("messages_stored");
  }

 private:
  void await_broker() {
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR__TIMED_OUT;
    for (int wait = kafka_slice_ms; wait <= 4000 && !all_down_ && !denied_; wait *= 2) {
      const rd_kafka_metadata_t* metadata = nullptr;
      code = rd_kafka_metadata(producer_.get(), 0, nullptr, &metadata, wait);
      if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return rd_kafka_metadata_destroy(metadata);
      rd_kafka_poll(producer_.get(), 0);
      if (options_.unwanted()) throw publishing_interrupted();
    }
    throw Error(denied_ ? Fault::Refused : Fault::Unreachable,
                describe("cannot connect", heard_.empty() ? rd_kafka_err2str(code) : heard_),
                "check that Kafka runs there, and the URL's options for TLS and SASL");
  }

  rd_kafka_resp_err_t produce(const Message& message) {
    position_.clear();
    append_position(position_, message.position);
    rd_kafka_headers_t* headers = rd_kafka_headers_new(4);
    const auto add = [&](const char* name, std::string_view value) {
      rd_kafka_header_add(headers, name, -1, value.data(), std::ssize(value));
    };
    add(operation_header, {&message.operation, 1});
    add(position_header, position_);
    add(table_header, message.table);
    if (message.extra_name != nullptr) add(message.extra_name, message.extra_value);
    // Messages without a key share the first partition, which keeps their order.
    const int32_t partition = message.key.empty() ? 0 : RD_KAFKA_PARTITION_UA;
    const char* key = message.key.empty() ? nullptr : message.key.data();
    const char* body = message.tombstone ? nullptr : message.body.data();
    const rd_kafka_resp_err_t code = rd_kafka_producev(
        producer_.get(), RD_KAFKA_VTYPE_RKT, topics_[message.queue->handle].get(), RD_KAFKA_VTYPE_PARTITION,
        partition, RD_KAFKA_VTYPE_MSGFLAGS, RD_KAFKA_MSG_F_COPY, RD_KAFKA_VTYPE_KEY, key, message.key.size(),
        RD_KAFKA_VTYPE_VALUE, body, message.body.size(), RD_KAFKA_VTYPE_HEADERS, headers,
        RD_KAFKA_VTYPE_OPAQUE, &message, RD_KAFKA_VTYPE_END);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) rd_kafka_headers_destroy(headers);
    return code;
  }

  void hear(rd_kafka_resp_err_t code, const char* reason) {
    all_down_ = all_down_ || code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;
    denied_ = denied_ || code == RD_KAFKA_RESP_ERR__AUTHENTICATION || code == RD_KAFKA_RESP_ERR__SSL;
    if (code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) heard_ = reason;
  }

  void take_report(const Message& message, rd_kafka_resp_err_t code) {
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
      // One failure makes the library give up the other messages too.
      const auto follows = [](rd_kafka_resp_err_t one) {
        return one == RD_KAFKA_RESP_ERR__PURGE_QUEUE || one == RD_KAFKA_RESP_ERR__PURGE_INFLIGHT ||
               one == RD_KAFKA_RESP_ERR__FATAL;
      };
      if (failed_ == nullptr || (follows(failure_) && !follows(code))) {
        failed_ = &message;
        failure_ = code;
      }
      return;
    }
    stored_[&message - messages_.data()] = true;
    for (; next_ < messages_.size() && stored_[next_]; ++next_)
      messages_[next_].queue->position = messages_[next_].position;
  }

  Error failure_of(const Message* message, rd_kafka_resp_err_t code) const {
    if (message != nullptr && code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) {
      return message_too_large(
          *message, "Kafka's limit",
          "raise the topic's max.message.bytes, and add ?message.max.bytes=N to the URL");
    }
    const std::string what = "cannot publish" + (message == nullptr ? "" : " to " + message->queue->name);
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART || code == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC)
      return {Fault::Refused, describe(what, rd_kafka_err2str(code)), "create the topic"};
    if (code == RD_KAFKA_RESP_ERR__MSG_TIMED_OUT || code == RD_KAFKA_RESP_ERR__TIMED_OUT)
      return {Fault::Unreachable, describe(what, heard_.empty() ? rd_kafka_err2str(code) : heard_),
              "check that Kafka runs there"};
    char fatal[512] = "";
    rd_kafka_fatal_error(producer_.get(), fatal, sizeof fatal);
    return {Fault::Refused, describe(what, fatal[0] != '\0' ? fatal : rd_kafka_err2str(code)),
            "check the topic's settings and rights, and the broker's log"};
  }

  std::string describe(const std::string& what, const std::string& reason) const {
    return fmt::format("{}: {}: {}", options_.url.broker(), what, options_.url.scrubbed(reason));
  }

  SinkOptions options_;
  /// The library's last complaint.
  std::string heard_;
  bool all_down_ = false;
  bool denied_ = false;
  bool has_begun_ = false;
  std::span<const Message> messages_;
  std::vector<bool> stored_;
  /// All messages before this one are stored.
  size_t next_ = 0;
  const Message* failed_ = nullptr;
  rd_kafka_resp_err_t failure_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  std::string position_;
  KafkaOwned<rd_kafka_t> producer_;
  /// By a queue's handle.
  std::vector<KafkaOwned<rd_kafka_topic_t>> topics_;
};

}  // namespace

std::unique_ptr<Sink> connect_to_kafka(SinkOptions options) {
  return std::make_unique<KafkaSink>(std::move(options));
}

}  // namespace adit
