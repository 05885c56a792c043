#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "change/table_json.hpp"
#include "channel/broker_stream.hpp"
#include "channel/carrier.hpp"

namespace adit::channel {
namespace {

/// Mine's news wakes a reader. Without any, it looks this often.
constexpr Milliseconds news_wait{200};
/// A mine that has been silent for this long counts as not running.
constexpr Milliseconds mine_silence{2000};
constexpr Milliseconds stream_look_period{1000};

/// One connection's worth of reading.
class BrokerReading {
 public:
  BrokerReading(BrokerStream& stream, const Take& take)
      : stream_(stream), take_(take), news_(stream.listen(BrokerStream::Topic::News)) {}

  void run(const Holding& from) {
    while (!stream_.refresh() || stream_.first() > stream_.last()) {
      if (!give_head({.awaited = "mine to store its trail in " + stream_.shown()}) || !take_news(news_wait))
        return;
    }
    next_ = start_for(from);
    if (const std::optional<BrokerStream::Ending> ending = stream_.ending()) settled_ = ending->end.settled;
    for (bool wanted = true; wanted;) {
      const BrokerStream::Slot slot = stream_.at(next_);
      if (slot.stored) ++next_;
      if (slot.envelope && !take_envelope(*slot.envelope)) return;
      if (!slot.stored && look_.due()) look_at_stream();
      wanted = (slot.stored || take_("")) && take_news(slot.stored ? Milliseconds(0) : news_wait);
    }
  }

 private:
  /// Earlier than need be does no harm, since a replica passes over what it has had.
  uint64_t start_for(const Holding& from) const {
    if (from.place.file != 0) {
      const auto before =
          stream_.last_where([&](const Landmark& mark) { return !mark.place.reaches(from.place); });
      return before ? before->postmark.sequence - before->part : stream_.first();
    }
    const auto within =
        stream_.last_where([&](const Landmark& mark) { return mark.file_scn <= from.commit_scn; });
    // Several files may begin after one commit, and the last of them will do.
    return within ? stream_.start_of_file(within->landmark.place.file) : stream_.first();
  }

  bool take_envelope(const Envelope& envelope) {
    if (envelope.postmark.stream != made_.value_or(envelope.postmark.stream)) throw replaced();
    made_ = envelope.postmark.stream;
    const std::optional<std::string_view> batch = joiner_.add(envelope);
    if (!batch) return true;
    const std::optional<BatchEnd> end = read_batch(*batch, take_);
    if (end && end->settled.place.reaches(settled_.place)) settled_ = end->settled;
    return end.has_value();
  }

  /// A message that is missing is stepped over. If it mattered, the replica names the gap.
  void look_at_stream() {
    if (!stream_.refresh() || !stream_.is_same_stream() || stream_.last() + 1 < next_) throw replaced();
    next_ = std::max(next_, stream_.first());
    while (next_ <= stream_.last() && !stream_.at(next_).stored) ++next_;
  }

  Error replaced() const {
    return {Fault::Unreachable, fmt::format("the stream {} has been deleted or set back", stream_.name()),
            "start mine, which fills it again"};
  }

  bool take_news(Milliseconds wait) {
    while (const nats::Message news = stream_.next(news_.get(), std::exchange(wait, {}))) {
      const std::string_view parcel = nats::data_of(news.get());
      if (!parcel.starts_with(static_cast<char>(Parcel::Head))) continue;
      heard_ = Clock::now();
      if (!take_(parcel)) return false;
    }
    return next_ == 0 || Clock::now() - heard_ < mine_silence || give_head({settled_});
  }

  bool give_head(const Head& head) const { return take_(static_cast<char>(Parcel::Head) + to_text(head)); }

  BrokerStream& stream_;
  const Take& take_;
  nats::Owned<natsSubscription> news_;
  Clock::time_point heard_;
  Interval look_{stream_look_period};

  uint64_t next_ = 0;
  std::optional<int64_t> made_;
  BatchJoiner joiner_;
  trail::Progress settled_;
};

class BrokerCarrier : public Carrier {
 public:
  explicit BrokerCarrier(const Settings& settings)
      : url_(trail_broker_url(settings, "APPLY_FROM")), folder_(settings.ddc_file().parent_path()) {}

  Greeting greet(bool asks_source) override {
    BrokerStream stream(url_, folder_);
    Greeting greeting;
    if (const std::optional<std::string> answer = stream.ask_mine(asks_source))
      take_answer(*answer, stream, greeting);
    const std::optional<BrokerStream::Ending> ending = stream.refresh() ? stream.ending() : std::nullopt;
    if (ending) greeting.registry = registry_of(stream, ending->envelope.landmark.place.file);
    if (ending && greeting.head.state.empty()) greeting.head.progress = ending->end.settled;
    if (greeting.registry.empty()) greeting.head.awaited = "mine to store its trail in " + stream.shown();
    return greeting;
  }

  void carry(const Holding& from, const Take& take) override {
    BrokerStream stream(url_, folder_);
    BrokerReading(stream, take).run(from);
  }

  void acknowledge(const Receipt& receipt) override {
    // A connection that has failed is not used again.
    std::unique_ptr<BrokerStream> stream = std::move(receipts_);
    if (!stream) stream = std::make_unique<BrokerStream>(url_, folder_);
    stream->put_receipt(receipt);
    receipts_ = std::move(stream);
  }

 private:
  static void take_answer(const std::string& text, const BrokerStream& stream, Greeting& greeting) {
    try {
      const nlohmann::json answer = nlohmann::json::parse(text);
      require_version(answer.at("version").get<int64_t>(), channel_version, "mine's greeting");
      if (answer.contains("trouble")) {
        throw Error(Fault::Unreachable, "mine cannot ask its source: " + answer["trouble"].get<std::string>(),
                    "try again, or use SYNC APPLY for what the trail has");
      }
      answer.at("head").get_to(greeting.head);
      if (answer.contains("present"))
        greeting.present = {answer["present"].at("epoch").get<uint32_t>(),
                            answer["present"].at("log").get<int64_t>()};
    } catch (const nlohmann::json::exception&) {
      throw Error(Fault::BadUrl, "what answers at " + stream.shown() + " is not Adit", "check APPLY_FROM");
    }
  }

  /// As it was when that file began. Later ones arrive with the trail.
  static std::string registry_of(const BrokerStream& stream, uint32_t file) {
    std::string registry;
    BatchJoiner joiner;
    for (uint64_t sequence = stream.start_of_file(file); registry.empty() && sequence <= stream.last();
         ++sequence) {
      const std::optional<Envelope> envelope = stream.at(sequence).envelope;
      const std::optional<std::string_view> batch = envelope ? joiner.add(*envelope) : std::nullopt;
      if (!batch) continue;
      read_batch(*batch, [&](std::string_view parcel) {
        if (parcel.front() == static_cast<char>(Parcel::Registry)) registry = parcel.substr(1);
        return true;
      });
    }
    return registry;
  }

  const BrokerUrl url_;
  const Path folder_;
  std::unique_ptr<BrokerStream> receipts_;
};

}  // namespace

std::unique_ptr<Carrier> open_broker_carrier(const Settings& settings) {
  return std::make_unique<BrokerCarrier>(settings);
}

}  // namespace adit::channel
