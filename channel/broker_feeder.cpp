#include "channel/broker_feeder.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/log.hpp"
#include "channel/broker_stream.hpp"
#include "channel/far_readers.hpp"
#include "channel/sender.hpp"
#include "trail/tally.hpp"

namespace adit::channel {
namespace {

/// Of parcels. One batch is on its way at a time, so this over the round trip bounds the speed.
constexpr size_t usual_batch_size = size_t{2} << 20;
constexpr Milliseconds errands_period{50};
constexpr Milliseconds stream_check_period{1000};

Path broker_status(const Settings& settings) {
  return settings.data_dir() / "broker.fcs";
}

}  // namespace

/// One connection's worth of feeding. It goes on from the last whole batch in the stream.
class BrokerFeeder::Feeding {
 public:
  explicit Feeding(const BrokerFeeder& feeder)
      : feeder_(feeder),
        folder_(feeder.folder_),
        stream_(trail_broker_url(feeder.settings_, "TRAIL_BROKER"),
                feeder.settings_.ddc_file().parent_path()),
        status_(broker_status(feeder.settings_)),
        hold_(folder_.reader_status(broker_reader_name)) {
    stream_.provide();
    stream_.refresh();
    take_up_stream();
    // The mine of a SYNC may be gone before it has got to where it says that the source is.
    if (!feeder.supervision_.patience) greetings_ = stream_.listen(BrokerStream::Topic::Greeting);
    log::info(fmt::format("storing the trail in {} at {}, from file {}, offset {}", stream_.name(),
                          stream_.shown(), end_.holding.place.file, end_.holding.place.offset));
  }

  void run() {
    Sender sender(folder_.root(), Sender::Of::Original, end_.holding);
    try {
      sender.run([&](std::string_view parcel) { return take(parcel, sender.holding()); },
                 [this](Head& head) { head = own_head(); });
    } catch (const Error& error) {
      if (error.fault() != Fault::Gap && error.fault() != Fault::Damaged) throw;
      throw Error(
          error.fault(), fmt::format("the trail cannot go on in {}: {}", stream_.shown(), error.cause()),
          fmt::format("{}; then delete the stream {}, which mine fills again", error.cure(), stream_.name()));
    }
    if (stop_requested() || feeder_.abandoned_) return;
    take_receipts();
    trim_stream();
  }

 private:
  void take_up_stream() {
    if (const std::optional<BrokerStream::Ending> ending = stream_.ending()) {
      if (ending->envelope.pipeline != folder_.pipeline()) {
        throw Error(
            Fault::Identity,
            fmt::format("{} has the trail of another pipeline, {}", stream_.shown(),
                        ending->envelope.pipeline),
            fmt::format(
                "end TRAIL_BROKER with a subject of its own, such as /adit.shop; or, if that pipeline is "
                "gone for good, delete the stream {}",
                stream_.name()));
      }
      // Otherwise the readers have passed all that the stream has, by way of another broker or carrier.
      if (ending->end.holding.place.file >= folder_.first_file()) end_ = ending->end;
      landmark_ = {ending->end.holding.place, ending->envelope.landmark.file_scn};
    }
    stored_ = end_.settled;
    record_progress();
  }

  bool take(std::string_view parcel, const Holding& holding) {
    if (parcel.empty()) {
      const bool stops_here = holding.loads.empty();
      if (stops_here) end_.settled = {holding.place, holding.commit_scn, holding.source};
      end_.holding = holding;
      store_batch();
      // Only a look that began after the request has seen all of the trail.
      if (std::exchange(last_look_, feeder_.finishing_)) return false;
    } else if (parcel.front() == static_cast<char>(Parcel::Head)) {
      stream_.send_news(parcel);
    } else {
      add(parcel, holding);
    }
    if (errands_.due()) run_errands();
    return !stop_requested() && !feeder_.abandoned_;
  }

  void add(std::string_view parcel, const Holding& holding) {
    const auto kind = static_cast<Parcel>(parcel.front());
    if (kind == Parcel::Registry) registry_ = parcel;
    if (kind == Parcel::File) {
      // So that a reader can begin with any file, each begins a batch, after the rules that hold for it.
      store_batch();
      landmark_ = {{holding.place.file, 0}, holding.commit_scn};
      batch_.add(registry_);
    }
    batch_.add(parcel);
    // The sender's holding is ahead while a block is being cut into pieces, all but the last of the largest
    // size.
    if (kind == Parcel::File ||
        (kind == Parcel::Piece && get_piece(parcel.substr(1)).bytes.size() < largest_piece))
      end_.holding = holding;
    if (batch_.size() >= usual_batch_size) store_batch();
  }

  void store_batch() {
    if (batch_.size() == 0) return;
    stream_.append(folder_.pipeline(), landmark_, batch_.finish(end_));
    stream_.send_news("");
    if (end_.holding.place.reaches(landmark_.place)) landmark_.place = end_.holding.place;
    if (end_.holding.loads.empty())
      stored_ = {end_.holding.place, end_.holding.commit_scn, end_.holding.source};
    record_progress();
  }

  /// Until some apply has reported, the whole trail is kept for the first that will.
  void record_progress() {
    status_.write(stored_);
    hold_.write(has_reader_ ? stored_ : trail::Progress{});
  }

  void run_errands() {
    while (const nats::Message question = greetings_ ? stream_.next(greetings_.get(), {}) : nullptr)
      stream_.answer(question.get(), greeting(!nats::data_of(question.get()).empty()));
    take_receipts();
    if (stream_check_.due()) trim_stream();
  }

  Head own_head() const {
    return {.progress = trail::known_progress(folder_.mine_status()),
            .state = "running",
            .as_of = trail::read_counts(folder_, trail::writer_name, [](Scn) { return 0; }).as_of};
  }

  std::string greeting(bool asks_source) const {
    nlohmann::json answer = {{"version", channel_version}};
    try {
      if (asks_source) {
        const SourcePosition present = feeder_.present_();
        answer["present"] = {{"epoch", present.epoch}, {"log", present.log}};
      }
    } catch (const Error& error) {
      answer["trouble"] = error.cause();
    }
    answer["head"] = own_head();
    return answer.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }

  void take_receipts() {
    stream_.take_receipts([this](std::string_view text) {
      try {
        store_receipt(folder_, from_text<Receipt>(text), true);
      } catch (const Error& error) {
        if (error.fault() == Fault::File) throw;
        log::debug("a receipt in the broker is passed over: " + error.cause());
      }
    });
  }

  /// Deletes the files that mine has deleted.
  void trim_stream() {
    const uint64_t last = stream_.last();
    if (!stream_.refresh() || !stream_.is_same_stream() || stream_.last() != last ||
        (last > 0 && stream_.first() > last))
      throw Error(Fault::Busy, fmt::format("the stream {} has been deleted or changed", stream_.name()),
                  "leave it to mine");
    const std::vector<FarReader> readers = far_readers(folder_);
    has_reader_ = !readers.empty();
    record_progress();
    uint32_t needed = std::min(folder_.first_file(), stored_.place.file);
    for (const FarReader& reader : readers) needed = std::min(needed, reader.progress.place.file);
    if (needed <= trimmed_) return;
    stream_.discard_before(stream_.start_of_file(needed));
    trimmed_ = needed;
  }

  const BrokerFeeder& feeder_;
  const trail::Folder& folder_;
  BrokerStream stream_;
  nats::Owned<natsSubscription> greetings_;

  /// Of the batch that is being gathered.
  BatchWriter batch_;
  Landmark landmark_;
  BatchEnd end_;
  /// The latest, as a parcel.
  std::string registry_;
  bool last_look_ = false;

  trail::Progress stored_;
  trail::ProgressFile status_;
  trail::ProgressFile hold_;
  bool has_reader_ = !far_readers(folder_).empty();
  /// The stream has no file before this one.
  uint32_t trimmed_ = 1;
  Interval errands_{errands_period};
  Interval stream_check_{stream_check_period};
};

trail::Progress broker_progress(const Settings& settings) {
  return trail::known_progress(broker_status(settings));
}

BrokerFeeder::BrokerFeeder(const Settings& settings, const trail::Folder& folder,
                           const Supervision& supervision, Present present)
    : settings_(settings),
      folder_(folder),
      supervision_{{}, supervision.patience, supervision.on_outage, true},
      present_(std::move(present)) {
  // A wrong address, login or subject should fail the command that gave it. A cluster that answers, but is
  // choosing a leader, should not.
  std::unique_ptr<Feeding> first;
  try {
    first = std::make_unique<Feeding>(*this);
  } catch (const Error& error) {
    if (!error.passing()) throw;
    if (!supervision.resumed)
      BrokerStream(trail_broker_url(settings, "TRAIL_BROKER"), settings.ddc_file().parent_path());
  }
  thread_ = std::thread([this, feeding = std::move(first)]() mutable {
    try {
      run_with_retries(supervision_, [&](const std::function<void()>& connected) {
        if (abandoned_) return;
        const std::unique_ptr<Feeding> current =
            feeding ? std::move(feeding) : std::make_unique<Feeding>(*this);
        connected();
        current->run();
      });
    } catch (const std::exception&) {
      failure_ = std::current_exception();
      request_stop();
    }
  });
}

BrokerFeeder::~BrokerFeeder() {
  abandoned_ = true;
  if (thread_.joinable()) thread_.join();
}

void BrokerFeeder::finish() {
  finishing_ = true;
  thread_.join();
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace adit::channel
