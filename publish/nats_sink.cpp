// Each message is stored once and in order, although thousands are on their way at a time. That needs the
// server to refuse every message that follows one that it has lost or refused, so each names the one before
// it. A round sends such a chain to each stream and takes the answers; what was refused begins the next
// round.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/failpoint.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "publish/nats_resume.hpp"
#include "publish/sink.hpp"

namespace adit {
namespace {

constexpr size_t widest_window = 8192;

struct NatsStream {
  enum class Chain {
    /// By the id of the message before, which holds whoever else writes to the stream.
    Ids,
    /// A replica that has caught up from a snapshot does not know the last id, and would refuse what its
    /// leader stores. So a replicated stream goes by sequence numbers, which holds only for a sole writer.
    Sequences,
    /// One message at a time.
    None,
  };

  std::string name;
  Chain chain = Chain::Ids;
  size_t window = widest_window;
  /// The messages of the batch that it has yet to store.
  std::vector<const Message*> waiting;
  size_t next = 0;
  /// Its last number, if the round before has shown it; otherwise 0.
  uint64_t last_sequence = 0;
};

class NatsSink : public Sink {
 public:
  explicit NatsSink(SinkOptions options)
      : options_(std::move(options)), connection_(options_.url, options_.folder) {
    natsInbox* inbox = nullptr;
    connection_.check(natsInbox_Create(&inbox), "subscribe");
    inbox_ = std::string(inbox) + ".";
    natsInbox_Destroy(inbox);
    natsSubscription* answers = nullptr;
    connection_.check(natsConnection_SubscribeSync(&answers, connection_.handle(), (inbox_ + "*").c_str()),
                      "subscribe");
    answers_.reset(answers);
  }

  void open(Queue& queue) override {
    if (options_.unwanted()) throw publishing_interrupted();
    const nats::Owned<jsStreamInfo> info = stream_of_subject(connection_, queue.name);
    const jsStreamConfig& config = *info->Config;
    const std::string id_prefix = nats_id_prefix(options_.pipeline, queue.name);
    const bool alone = resume_queue(connection_, *info, id_prefix, queue) && config.SubjectsLen == 1 &&
                       config.Subjects[0] == queue.name;
    const auto exclusive = options_.url.options.find("exclusive");
    const bool promised = exclusive != options_.url.options.end() && lower(exclusive->second) == "true";
    auto stream = std::ranges::find(streams_, config.Name, &NatsStream::name);
    if (stream == streams_.end()) stream = streams_.insert(stream, {config.Name});
    if (config.Replicas > 1)
      stream->chain = alone || promised ? NatsStream::Chain::Sequences : NatsStream::Chain::None;
    queue.handle = subjects_.size();
    subjects_.push_back({static_cast<size_t>(stream - streams_.begin()), id_prefix});
  }

  void send(std::span<const Message> messages) override {
    for (NatsStream& stream : streams_) {
      stream.waiting.clear();
      stream.next = stream.last_sequence = 0;
    }
    for (const Message& message : messages)
      streams_[subjects_[message.queue->handle].stream].waiting.push_back(&message);
    send_round();
  }

  void settle() override {
    if (round_.empty() && natsConnection_IsClosed(connection_.handle()))
      connection_.check(NATS_CONNECTION_CLOSED, "publish");
    while (!round_.empty()) {
      take_answers();
      failpoint("messages_stored");
      conclude_round();
      if (std::ranges::all_of(streams_, [](const NatsStream& s) { return s.next == s.waiting.size(); }))
        break;
      if (options_.unwanted()) throw publishing_interrupted();
      send_round();
    }
  }

 private:
  struct Subject {
    size_t stream;
    std::string id_prefix;
  };

  struct Sent {
    NatsStream* stream;
    const Message* message;
    bool answered = false;
    /// Where the stream has it; 0 if it was refused.
    uint64_t sequence = 0;
    bool duplicate = false;
    std::string refusal = {};
  };

  void send_round() {
    for (NatsStream& stream : streams_) {
      const bool single = stream.chain == NatsStream::Chain::None ||
                          (stream.chain == NatsStream::Chain::Sequences && stream.last_sequence == 0);
      const size_t count = std::min(stream.waiting.size() - stream.next, single ? 1 : stream.window);
      for (size_t index = 0; index < count; ++index) {
        const Message& message = *stream.waiting[stream.next + index];
        const natsStatus status = publish(message, stream, index);
        round_.push_back({&stream, &message, status == NATS_MAX_PAYLOAD});
        if (status == NATS_MAX_PAYLOAD) break;
        connection_.check(status, "publish");
      }
    }
  }

  /// `index` is its place in the chain.
  natsStatus publish(const Message& message, const NatsStream& stream, size_t index) {
    const std::string& prefix = subjects_[message.queue->handle].id_prefix;
    id_.swap(previous_id_);
    id_ = prefix;
    append_position(id_, message.position);
    reply_ = inbox_;
    append_integer(reply_, static_cast<int64_t>(round_.size()));
    if (message.body.size() > connection_.max_payload()) return NATS_MAX_PAYLOAD;
    natsMsg* made = nullptr;
    connection_.check(natsMsg_Create(&made, message.queue->name.c_str(), reply_.c_str(), message.body.data(),
                                     static_cast<int>(message.body.size())),
                      "publish");
    const nats::Message owned(made);
    const auto set = [&](const char* name, const char* value) {
      connection_.check(natsMsgHeader_Set(made, name, value), "publish");
    };
    const char operation[] = {message.operation, '\0'};
    set(nats_id_header, id_.c_str());
    set(operation_header, operation);
    set(position_header, id_.c_str() + prefix.size());
    // The server finds the names of its own headers anywhere among them, also within a value.
    const auto set_text = [&](const char* name, const std::string& text, const char* escaped) {
      text.find("Nats-") == std::string::npos ? set(name, text.c_str())
                                              : set(name, replace_all(text, "Nats-", escaped).c_str());
    };
    set_text(table_header, message.table, "Nats%2D");
    if (!message.key.empty()) set_text("Adit-Key", message.key, "Nats\\u002d");
    if (message.extra_name != nullptr) set_text(message.extra_name, message.extra_value, "Nats\\u002d");
    if (index > 0 && stream.chain == NatsStream::Chain::Ids)
      set("Nats-Expected-Last-Msg-Id", previous_id_.c_str());
    if (stream.chain == NatsStream::Chain::Sequences && stream.last_sequence != 0)
      set("Nats-Expected-Last-Sequence", std::to_string(stream.last_sequence + index).c_str());
    return natsConnection_PublishMsg(connection_.handle(), made);
  }

  void take_answers() {
    auto missing = std::ranges::count(round_, false, &Sent::answered);
    for (Milliseconds silence{0}; missing > 0;) {
      constexpr Milliseconds slice{250};
      natsMsg* answer = nullptr;
      const natsStatus status = natsSubscription_NextMsg(&answer, answers_.get(), slice.count());
      const nats::Message owned(answer);
      if (status == NATS_TIMEOUT && (silence += slice) < nats::answer_time) {
        if (options_.unwanted()) throw publishing_interrupted();
        continue;
      }
      connection_.check(status == NATS_OK && natsMsg_IsNoResponders(answer) ? NATS_NO_RESPONDERS : status,
                        "publish");
      silence = {};
      if (take_answer(answer)) --missing;
    }
  }

  /// False for what is not a stream's first answer to a message: any subscriber may reply too.
  bool take_answer(const natsMsg* answer) {
    const auto index =
        static_cast<size_t>(to_integer(natsMsg_GetSubject(answer) + inbox_.size()).value_or(-1));
    const std::string_view text = nats::data_of(answer);
    if (index >= round_.size() || round_[index].answered) return false;
    Sent& sent = round_[index];
    // Parsing each as a document would cost as much as making the message.
    constexpr std::string_view member = R"("seq":)";
    if (text.find(R"("error":)") != std::string_view::npos) {
      sent.refusal = text;
    } else if (const size_t at = text.find(member); at != std::string_view::npos) {
      const std::string_view digits = trim(text.substr(at + member.size()));
      std::from_chars(digits.data(), digits.data() + digits.size(), sent.sequence);
      sent.duplicate = digits.find("duplicate") != std::string_view::npos;
      if (sent.sequence == 0)
        sent.refusal = R"({"error":{"code":503,"description":"it has not stored it yet"}})";
    } else {
      return false;
    }
    return sent.answered = true;
  }

  void conclude_round() {
    const Sent* failed = nullptr;
    for (auto begin = round_.begin(), end = begin; begin != round_.end(); begin = end) {
      NatsStream& stream = *begin->stream;
      end = std::find_if(begin, round_.end(), [&](const Sent& sent) { return sent.stream != &stream; });
      const auto refused = std::find_if(begin, end, [](const Sent& sent) { return sent.sequence == 0; });
      for (auto sent = begin; sent != refused; ++sent) {
        sent->message->queue->position = sent->message->position;
        sent->message->queue->stored_as = sent->sequence;
      }
      const auto stored = static_cast<size_t>(refused - begin);
      const bool conditional = stream.chain == NatsStream::Chain::Sequences && stream.last_sequence != 0;
      if (stored == 0 && !conditional && failed == nullptr) failed = &*begin;
      if (conditional &&
          std::any_of(refused, end, [](const Sent& sent) { return sent.sequence != 0 && !sent.duplicate; })) {
        log::warn(
            fmt::format("somebody else writes to the replicated stream {}, which has put a message out of "
                        "order; give Adit a stream of its own",
                        stream.name));
        stream.chain = NatsStream::Chain::None;
      }
      stream.next += stored;
      stream.last_sequence = refused == end && !(end - 1)->duplicate ? (end - 1)->sequence : 0;
      // Beside another writer, long chains would mostly be sent in vain.
      stream.window =
          refused == end ? std::min(2 * stream.window, widest_window) : std::max<size_t>(stored, 1);
    }
    if (failed != nullptr) throw refusal_of(*failed);
    round_.clear();
  }

  Error refusal_of(const Sent& sent) const {
    if (sent.refusal.empty()) {
      return message_too_large(*sent.message,
                               fmt::format("the server's max_payload of {}", connection_.max_payload()),
                               "raise max_payload in the configuration of nats-server");
    }
    const nlohmann::json error = nlohmann::json::parse(sent.refusal).at("error");
    const int code = error.value("err_code", 0);
    if (code == JSStreamMessageExceedsMaximumErr) {
      return message_too_large(*sent.message, "the max_msg_size of the stream " + sent.stream->name,
                               "raise that limit");
    }
    const std::string cause =
        fmt::format("{}: the stream {} refuses a message to {}: {}", options_.url.broker(), sent.stream->name,
                    sent.message->queue->name, error.value("description", ""));
    if (code == JSStreamStoreFailedErr || code == JSInsufficientResourcesErr ||
        code == JSAccountResourcesExceededErr)
      return {Fault::Limit, cause, "make room in the stream, or raise its limits; nothing is lost meanwhile"};
    return {error.value("code", 0) == 503 ? Fault::Unreachable : Fault::Refused, cause,
            "check the stream's configuration, and the server's log"};
  }

  SinkOptions options_;
  nats::Connection connection_;
  std::string inbox_;
  nats::Owned<natsSubscription> answers_;
  std::vector<NatsStream> streams_;
  /// By a queue's handle.
  std::vector<Subject> subjects_;
  /// Stream by stream. A message's place here ends the subject of its answer.
  std::vector<Sent> round_;
  std::string id_;
  std::string previous_id_;
  std::string reply_;
};

}  // namespace

std::unique_ptr<Sink> connect_to_nats(SinkOptions options) {
  return std::make_unique<NatsSink>(std::move(options));
}

}  // namespace adit
