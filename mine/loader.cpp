#include "mine/loader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/failpoint.hpp"
#include "base/log.hpp"
#include "change/calendar.hpp"

namespace adit {

using Phase = CaptureState::Phase;
using trail::LoadOutcome;

Loader::Loader(Source& source, Stream& stream, Capture& capture, trail::Writer& writer)
    : source_(source), stream_(stream), capture_(capture), writer_(writer) {
  record_outcomes();
}

Loader::~Loader() {
  progress_.cancelled = true;
  if (thread_.joinable()) thread_.join();
  capture_.at(0, nullptr);
  log::progress("");
}

std::vector<TableId> Loader::waiting() const {
  std::vector<TableId> tables;
  for (const auto& [id, table] : capture_.tables()) {
    const Registry& registry = capture_.registry();
    if (registry.is_active(id) && registry.find(id)->load_requests > table.state.loaded) tables.push_back(id);
  }
  return tables;
}

void Loader::step(bool caught_up) {
  if (!snapshot_ && caught_up && Clock::now() >= next_try_ && busy()) take_snapshot();
  if (!thread_.joinable()) return;
  if (!done_) return watch();

  thread_.join();
  log::progress("");
  snapshot_.reset();
  jobs_.clear();
  writer_.end_file();  // So that the load streams can be deleted as soon as they have been read.
  record_outcomes();
  try {
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  } catch (const Error& error) {
    if (error.fault() != Fault::Busy) throw;
    log::warn(error.cause() + "; the load will be taken again");
    next_try_ = Clock::now() + Milliseconds(1000);
  }
}

void Loader::take_snapshot() {
  try {
    snapshot_ = source_.take_snapshot(capture_.registry(), patience_, [this] { stream_.confirm(false); });
  } catch (const Error& error) {
    if (error.fault() != Fault::Busy) throw;
    log::warn("a load is waiting for the source's open transactions to end");
    next_try_ = Clock::now() + patience_;
    patience_ = std::min(patience_ * 2, Milliseconds(600'000));
    return;
  }
  // Only for tables asked for by now: a later request must see a later snapshot.
  std::map<TableId, uint32_t> requests;
  for (const TableId id : waiting()) requests[id] = capture_.registry().find(id)->load_requests;
  capture_.at(snapshot_->log(), [this, requests] { begin_loads(requests); });
  capture_.reach(capture_.position().log);
}

void Loader::begin_loads(const std::map<TableId, uint32_t>& requests) {
  uint32_t stream = trail::free_load_stream(writer_.folder());
  const Transaction transaction{snapshot_->scn(), timestamp_now()};
  for (const auto& [id, request] : requests) {
    if (capture_.table(id) == nullptr) continue;
    const std::optional<Table> shape = snapshot_->shape(*capture_.table(id));
    if (!shape) continue;  // Dropped, as the log is about to say.
    capture_.begin(transaction);
    capture_.reshape(*shape);
    capture_.commit(capture_.position().log, capture_.position().detail);

    CaptureState state = capture_.table(id)->state;
    if (refuses_load(id, request)) continue;
    const bool first = state.phase == Phase::AwaitingLoad;
    state = {first ? Phase::FirstLoad : Phase::Live, false, state.loaded, stream, request, true};
    capture_.set_state(id, state);
    // The draft must exist before a reader can see the record, and the writer may sync at any time.
    const trail::Load load{
        {std::max(transaction.commit_scn, writer_.commit_scn() + 1), transaction.commit_time},
        id,
        stream++,
        !first || capture_.registry().continues_another(id)};
    jobs_.push_back({*capture_.table(id), trail::LoadWriter(writer_.folder(), load)});
    capture_.tally().load_begun(id, load.truncates);
    writer_.add(load);
  }
  capture_.sync(true);
  failpoint("load_begun");
  progress_.cancelled = false;
  done_ = false;
  current_job_ = 0;
  thread_ = std::thread([this] { copy_rows(); });
}

bool Loader::refuses_load(TableId id, uint32_t request) {
  const std::string fault = Screen(*capture_.table(id)).fault();
  if (fault.empty()) return false;
  CaptureState state = capture_.table(id)->state;
  state.phase = Phase::Stopped;
  state.loaded = request;
  capture_.begin({snapshot_->scn(), timestamp_now()});
  capture_.set_state(id, state);
  capture_.note(id, "not loaded: " + fault, true);
  capture_.commit(capture_.position().log, capture_.position().detail);
  return true;
}

void Loader::copy_rows() {
  try {
    for (size_t index = 0; index < jobs_.size(); ++index) {
      Job& job = jobs_[index];
      progress_.rows = 0;
      progress_.expected = 0;
      passed_ = 0;
      current_job_ = index;
      LoadSink sink(job.out, passed_);
      snapshot_->copy(job.table, sink, progress_);
      capture_.tally().load_read(job.table.id, passed_.load());
      job.out.finish();
      log::info(fmt::format("{}: loaded {} rows", job.table.name.text(), passed_.load()));
    }
  } catch (const std::exception&) {
    failure_ = std::current_exception();
  }
  done_ = true;
}

void Loader::watch() {
  if (std::exchange(watched_generation_, capture_.generation()) != capture_.generation()) {
    for (size_t index = current_job_; index < jobs_.size(); ++index) {
      const Table& copied = jobs_[index].table;
      const Table* now = capture_.table(copied.id);
      if (now != nullptr && now->screening != copied.screening && !screening_events(copied, *now).empty())
        progress_.cancelled = true;
    }
  }
  if (!lock_check_.due() || jobs_.empty()) return;
  if (snapshot_->blocks_others()) progress_.cancelled = true;

  constexpr uint64_t width = 30;
  const size_t index = current_job_;
  const uint64_t rows = progress_.rows;
  if (const uint64_t passed = passed_; index == current_job_)
    capture_.tally().load_read(jobs_[index].table.id, passed);
  const uint64_t expected = std::max<uint64_t>({progress_.expected, rows, 1});
  const std::string line =
      fmt::format("Loading {} ({} of {}) [{:<{}}] {} of about {} rows", jobs_[index].table.name.text(),
                  index + 1, jobs_.size(), std::string(width * rows / expected, '#'), width, rows, expected);
  if (!log::progress(line) && report_.due()) log::info(line);
}

void Loader::record_outcomes() {
  for (const auto& [id, table] : capture_.tables()) {
    if (table.state.load_stream == 0) continue;
    CaptureState state = table.state;
    const LoadOutcome outcome = trail::load_outcome(writer_.folder(), state.load_stream);
    if (outcome == LoadOutcome::Finished) state.loaded = state.load_request;
    capture_.tally().load_ended(id, outcome == LoadOutcome::Finished);
    // Only if no reader can have seen any row of the table may the next load go without a truncation.
    if (state.phase == Phase::FirstLoad)
      state.phase = outcome == LoadOutcome::Running ? Phase::AwaitingLoad : Phase::Live;
    state.load_stream = state.load_request = 0;
    capture_.set_state(id, state);
  }
  writer_.sync();
  for (const uint32_t stream : writer_.folder().load_streams()) {
    if (trail::load_outcome(writer_.folder(), stream) == LoadOutcome::Running)
      trail::LoadWriter::cancel(writer_.folder(), stream);
  }
}

}  // namespace adit
