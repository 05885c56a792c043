#include "mine/mine.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/failpoint.hpp"
#include "base/log.hpp"
#include "channel/broker_feeder.hpp"
#include "channel/far_readers.hpp"
#include "channel/link.hpp"
#include "mine/capture.hpp"
#include "mine/loader.hpp"
#include "mine/sampler.hpp"
#include "publish/bookmark.hpp"
#include "publish/csv_publisher.hpp"
#include "publish/publishers.hpp"

namespace adit {
namespace {

/// Under a backlog, one sync of the trail serves this much reading.
constexpr Milliseconds read_budget{100};
constexpr Milliseconds idle_wait{200};
constexpr Milliseconds load_wait{10};
/// How often a position that moved without a commit is recorded, and old files are deleted.
constexpr Milliseconds housekeeping_period{1000};

/// How long mine waits when the source has nothing more.
class Pace {
 public:
  explicit Pace(const Settings& settings) {
    if (settings.source().engine != "sqlite") return;  // A server sends its changes unasked.
    busy_ = settings.duration("POLL_INTERVAL");
    idle_ = settings.duration("POLL_IDLE_INTERVAL");
  }

  /// After a look that has left mine at `log`.
  Milliseconds wait_at(int64_t log) {
    idle_looks_ = std::exchange(log_, log) == log ? idle_looks_ + 1 : 0;
    return idle_looks_ < 10 ? busy_ : idle_;
  }

 private:
  Milliseconds busy_ = idle_wait;
  Milliseconds idle_ = idle_wait;
  int64_t log_ = 0;
  int64_t idle_looks_ = 0;
};

class Mine {
 public:
  explicit Mine(const MineJob& job)
      : job_(job),
        settings_(job.load_config().settings),
        registry_file_(settings_),
        readers_(trail_readers(settings_)),
        folder_(settings_.data_dir(), registry_file_.load().pipeline) {}

  void run() {
    sync_folder(settings_.data_dir());  // The registry may have been saved by a process that was killed.
    folder_.expect(readers_);
    for (const std::string& reader : folder_.known_readers()) {
      if (std::ranges::count(readers_, reader) > 0 || channel::is_far_reader(reader) ||
          reads_messages(reader))
        continue;
      log::warn(fmt::format(
          "the trail is kept for {}, which is no longer set; if it is gone for good, run FORGET READER {}",
          reader, reader));
    }
    Publishers publishers(settings_, job_.load_config, job_.supervision.patience);
    std::optional<channel::BrokerFeeder> feeder;
    if (settings_.has("TRAIL_BROKER")) {
      feeder.emplace(settings_, folder_, job_.supervision, [this] {
        return open_source(settings_.source())->present(RegistryFile(settings_).load());
      });
    }
    run_with_retries(job_.supervision, [this](const std::function<void()>& connected) {
      while (!stop_requested() && !read_log(connected)) wait_for_room();
    });
    if (csv_) csv_->finish();
    if (feeder) feeder->finish();
    const std::optional<Error> failure = publishers.finish();
    if (failure && job_.until != MineJob::Until::Drained) throw Error(*failure);
    if (failure) log::warn("not every change has been published: " + failure->cause());
  }

 private:
  /// False if it has closed the log because the trail is full.
  bool read_log(const std::function<void()>& connected) {
    connect();
    trail::Writer writer(folder_, settings_.size("TRAIL_FILE_SIZE"), settings_.duration("TRAIL_FILE_AGE"));
    Capture capture(writer, registry_file_, job_.load_config);
    if (job_.until == MineJob::Until::Drained) capture.set_draining();
    const std::unique_ptr<Stream> stream = source_->open_stream(capture);
    Loader loader(*source_, *stream, capture, writer,
                  {settings_.count("LOAD_STREAMS"), settings_.size("TRAIL_MAX_SIZE")});
    Sampler sampler(*source_, *stream, capture, writer, settings_.data_dir());
    if (job_.until != MineJob::Until::Stopped && !goal_) goal_ = source_->present(capture.registry());
    if (!csv_ && settings_.has("CSV_DIR")) csv_.emplace(settings_);
    log::info(fmt::format("reading {} from SCN {}", settings_.source().shown, capture.position().log));
    connected();

    Interval housekeeping(housekeeping_period);
    Pace pace(settings_);
    const bool loads = !capture.draining();
    uint32_t tidied_file = writer.durable().place.file;
    bool done = false;
    bool full = !has_room();
    while (!done && !full && !stop_requested()) {
      capture.refresh(false);
      stream->aim_for(capture.barrier().value_or(goal_ ? goal_->log : 0));
      const bool caught_up = stream->read(read_budget);
      const bool arrived = goal_ && capture.position().reaches(*goal_) && !stream->has_arrears();
      const bool tidy =
          !capture.in_transaction() && (housekeeping.due() || writer.durable().place.file != tidied_file);
      if (tidy) tidied_file = writer.durable().place.file;
      capture.sync(tidy);
      if (caught_up && stream->answers()) capture.tally().caught_up();
      stream->confirm(false);
      failpoint("source_confirmed");
      if (!capture.in_transaction()) {
        loader.step(loads && (caught_up || arrived) && !sampler.busy());
        sampler.step(loads && !loader.busy());
      }
      awaits_room_for_loads_ = goal_ && loader.short_of_room();
      // A load's outcome is read from its stream, which must stay until that is recorded.
      if (tidy && !loader.copying()) full = !has_room();
      done = arrived && !capture.in_transaction() && !(loads && loader.busy()) && !sampler.busy();
      if (caught_up && !done)
        stream->wait(loader.busy() || sampler.busy() ? load_wait : pace.wait_at(capture.position().log));
    }
    capture.sync(true);
    stream->confirm(true);
    return !full;
  }

  void connect() {
    if (source_) source_->connect();
    if (!source_) source_ = open_source(settings_.source());
    require_same_source(*source_, registry_file_.load());
  }

  bool has_room() const {
    folder_.purge(readers_, channel::keeping_of(settings_));
    return fullest_stream() <= settings_.size("TRAIL_MAX_SIZE");
  }

  uint64_t fullest_stream() const {
    return std::max(folder_.backlog_size(), awaits_room_for_loads_ ? folder_.loads_size() : 0);
  }

  void wait_for_room() {
    const std::string cause = "the trail has reached TRAIL_MAX_SIZE, and the source is keeping its log";
    const std::string cure = "run apply, or raise TRAIL_MAX_SIZE";
    log::warn(cause + "; " + cure);
    uint64_t size = fullest_stream();
    Clock::time_point last_progress = Clock::now();
    while (!stop_requested() && !has_room()) {
      if (csv_) csv_->hurry();
      wait_readable(-1, idle_wait);
      const uint64_t before = std::exchange(size, fullest_stream());
      if (size != before) last_progress = Clock::now();
      const std::optional<Milliseconds>& patience = job_.supervision.patience;
      if (patience && Clock::now() - last_progress > *patience) throw Error(Fault::Limit, cause, cure);
    }
  }

  const MineJob& job_;
  Settings settings_;
  RegistryFile registry_file_;
  std::vector<std::string> readers_;
  trail::Folder folder_;
  std::unique_ptr<Source> source_;
  std::optional<SourcePosition> goal_;
  /// A mine that is to catch up can do nothing else while its loads wait.
  bool awaits_room_for_loads_ = false;
  std::optional<CsvPublisher> csv_;
};

}  // namespace

void run_mine(const MineJob& job) {
  Mine(job).run();
}

std::vector<std::string> trail_readers(const Settings& settings) {
  std::vector<std::string> readers = settings.applies();
  if (settings.has("CSV_DIR")) readers.emplace_back(csv_reader_name);
  if (settings.has("TRAIL_BROKER")) readers.emplace_back(channel::broker_reader_name);
  return readers;
}

}  // namespace adit
