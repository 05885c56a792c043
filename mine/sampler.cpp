#include "mine/sampler.hpp"

#include <fmt/core.h>

#include "base/log.hpp"

namespace adit {
namespace {

constexpr Milliseconds sample_look_period{100};
/// PostgreSQL gives a snapshot once the transactions that are writing have ended. Mine reads no log
/// meanwhile.
constexpr Milliseconds sample_patience{5000};

Error sample_cut_short() {
  return {Fault::Busy, "mine was stopped while it was reading the source's tables", "run COMPARE again"};
}

}  // namespace

Sampler::Sampler(Source& source, Stream& stream, Capture& capture, trail::Writer& writer, Path data_dir)
    : source_(source), stream_(stream), capture_(capture), writer_(writer), data_dir_(std::move(data_dir)) {}

Sampler::~Sampler() {
  if (sample_) end(sample_cut_short());
}

void Sampler::step(bool may_begin) {
  if (!sample_ && !may_begin) return;
  if (done_) return end(failure_);
  if (Clock::now() < next_look_) return;
  next_look_ = Clock::now() + sample_look_period;
  try {
    sample_ ? watch() : begin();
  } catch (const std::exception& failure) {
    end(Error::from(failure));
  }
  // At once, since the log may be there already and send nothing more.
  if (snapshot_ && !scn_) capture_.reach(capture_.position().log);
}

void Sampler::begin() {
  std::optional<Sample> asked = Sample::asked(data_dir_, writer_.folder().pipeline());
  const Sample::Answer answer = asked ? asked->answer() : Sample::Answer{};
  if (!asked || answer.finished || answer.failure) return;
  sample_ = std::move(asked);
  if (answer.scn) throw sample_cut_short();
  try {
    snapshot_ =
        source_.take_snapshot(capture_.registry(), sample_patience, [this] { stream_.confirm(false); });
  } catch (const Error& error) {
    if (error.fault() != Fault::Busy) throw;
    throw Error(Fault::Busy, "the source gives no snapshot until its open transactions have ended",
                "LIST TRANSACTIONS shows them");
  }
  capture_.at(snapshot_->log(), [this] {
    scn_ = writer_.commit_scn();
    capture_.sync(true);
    try {
      start_copying();
    } catch (const std::exception& failure) {
      failure_ = Error::from(failure);
      done_ = true;
    }
  });
}

void Sampler::start_copying() {
  std::vector<Table> tables;
  for (const TableId id : sample_->tables()) {
    const Table* captured = capture_.table(id);
    const std::optional<Table> shape = captured != nullptr ? snapshot_->shape(*captured) : std::nullopt;
    if (!shape) {
      throw Error(Fault::Busy,
                  capture_.registry().find(id)->table.prepared_as.text() + " is no longer captured",
                  "run COMPARE again");
    }
    tables.push_back(capture_.screened(*shape));
  }
  sample_->answer({scn_});
  progress_.cancelled = false;
  progress_.rows = 0;
  thread_ = std::thread([this, tables] { copy(tables); });
}

void Sampler::copy(const std::vector<Table>& tables) {
  try {
    for (const Table& table : tables) {
      trail::LoadWriter out(sample_->folder(), Sample::load_of(table.id, *scn_));
      std::atomic<uint64_t> passed = 0;
      LoadSink sink(out, passed);
      snapshot_->copy(table, sink, progress_);
      out.finish();
    }
  } catch (const std::exception& failure) {
    failure_ = Error::from(failure);
  }
  done_ = true;
}

void Sampler::watch() {
  if (!sample_->is_wanted()) throw Error(Fault::Interrupted, "COMPARE has ended", "run it again");
  if (!thread_.joinable()) return;
  if (snapshot_->blocks_others()) progress_.cancelled = true;
  log::progress(fmt::format("Reading the source: {} rows", progress_.rows.load()));
}

void Sampler::end(std::optional<Error> failure) {
  progress_.cancelled = true;
  if (thread_.joinable()) thread_.join();
  log::progress("");
  if (snapshot_ && !scn_) capture_.at(0, nullptr);
  snapshot_.reset();
  try {
    if (sample_ && sample_->is_wanted()) sample_->answer({scn_, failure, !failure});
    if (sample_ && !FileLock::holder(Sample::lock_file(data_dir_))) Sample::remove(data_dir_);
  } catch (const std::exception& error) {
    failure = Error::from(error);
  }
  if (failure) log::info("gave up reading tables for COMPARE: " + failure->cause());
  sample_.reset();
  scn_.reset();
  failure_.reset();
  done_ = false;
}

}  // namespace adit
