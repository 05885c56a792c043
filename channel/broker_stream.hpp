#pragma once

#include <functional>

#include "base/nats.hpp"
#include "channel/broker_message.hpp"
#include "config/settings.hpp"

namespace adit::channel {

/// The URL in TRAIL_BROKER or APPLY_FROM, with the default subject if it has none. Throws if it is not
/// NATS's.
BrokerUrl trail_broker_url(const Settings& settings, const std::string& key);

/// One connection to the two JetStream streams of a trail: its messages, and the far sides' receipts.
///
/// The broker keeps no state for a reader, and is asked to check nothing. So a change of leader is only an
/// outage, after which each side looks where the stream stands. Any call may throw a passing Error.
class BrokerStream {
 public:
  /// The files that the URL's options name count from `folder`.
  BrokerStream(const BrokerUrl& url, const Path& folder);

  /// For messages.
  std::string shown() const { return connection_.url().broker() + "/" + connection_.url().queue; }
  const std::string& name() const { return name_; }

  /// Makes whichever stream is missing.
  void provide();
  /// Looks at what the stream holds now, which the calls below go by. False if there is no such stream.
  bool refresh();
  /// `first` is past `last` if it is empty.
  uint64_t first() const { return first_; }
  uint64_t last() const { return last_; }
  /// Whether it is the stream that it was at the first `refresh`.
  bool is_same_stream() const { return made_ == first_made_; }

  struct Slot {
    bool stored = false;
    /// Nothing if the message does not count.
    std::optional<Envelope> envelope;
  };
  Slot at(uint64_t sequence) const;

  /// The last envelope whose landmark is `early`, which holds up to some point of the stream and not after.
  std::optional<Envelope> last_where(const std::function<bool(const Landmark&)>& early) const;
  /// Where the batches of that file and later ones begin.
  uint64_t start_of_file(uint32_t file) const;

  struct Ending {
    /// The last envelope of the last whole batch.
    Envelope envelope;
    BatchEnd end;
  };
  std::optional<Ending> ending() const;

  /// Returns once a majority of the replicas has the batch. Throws if anything else has been stored between.
  void append(const std::string& pipeline, const Landmark& landmark, std::string_view batch);
  void discard_before(uint64_t sequence);

  /// A reader's receipt replaces one that mine has not taken yet.
  void put_receipt(const Receipt& receipt) const;
  /// Gives each to `take`, and then deletes it.
  void take_receipts(const std::function<void(std::string_view)>& take) const;

  /// What is not stored: mine's news, and its answers to greetings.
  enum class Topic { News, Greeting };
  nats::Owned<natsSubscription> listen(Topic topic) const;
  /// Null if none comes in that time.
  nats::Message next(natsSubscription* subscription, Milliseconds time) const;
  void send_news(std::string_view text) const;
  /// Nothing if no mine is there to answer. One that is slow to answer is an outage only if `asks_source`.
  std::optional<std::string> ask_mine(bool asks_source) const;
  void answer(const natsMsg* question, std::string_view text) const;

 private:
  std::string subject(std::string_view ending) const;
  void make_stream(const std::string& name, const std::string& covered, int64_t most_for_each_subject) const;
  uint64_t store(const std::string& to, std::string_view bytes) const;

  nats::Connection connection_;
  std::string name_;
  std::string receipts_name_;
  int64_t made_ = 0;
  int64_t first_made_ = 0;
  uint64_t first_ = 1;
  uint64_t last_ = 0;
};

}  // namespace adit::channel
