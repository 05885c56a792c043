#include "mine/loader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/failpoint.hpp"
#include "base/log.hpp"
#include "change/calendar.hpp"

namespace adit {

using Phase = CaptureState::Phase;
using trail::LoadOutcome;

Loader::Loader(Source& source, Stream& stream, Capture& capture, trail::Writer& writer, Limits limits)
    : source_(source), stream_(stream), capture_(capture), writer_(writer), limits_(limits) {
  record_outcomes();
}

Loader::~Loader() {
  cancel();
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
  short_of_room_ = short_of_room_ && busy();
  if (!snapshot_ && caught_up && Clock::now() >= next_try_ && busy() && has_room()) take_snapshot();
  if (!thread_.joinable()) return;
  if (!done_) return watch();

  thread_.join();
  log::progress("");
  copiers_.clear();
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

bool Loader::has_room() {
  const bool room = writer_.folder().loads_size() <= limits_.room;
  if (!room && !short_of_room_)
    log::warn(
        "the load streams have reached TRAIL_MAX_SIZE; further loads wait until every reader has taken them");
  if (!room) next_try_ = Clock::now() + Milliseconds(200);
  short_of_room_ = !room;
  return room;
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
    jobs_.emplace_back(*capture_.table(id), trail::LoadWriter(writer_.folder(), load));
    capture_.tally().load_begun(id, load.truncates);
    writer_.add(load);
  }
  capture_.sync(true);
  failpoint("load_begun");
  add_copiers();
  if (copiers_.size() > 1)
    log::info(fmt::format("loading {} tables in {} streams", jobs_.size(), copiers_.size()));
  done_ = failed_ = false;
  next_job_ = 0;
  bytes_ = writer_.folder().loads_size();
  thread_ = std::thread([this] { copy_all(); });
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

void Loader::add_copiers() {
  copiers_.emplace_back().snapshot = snapshot_.get();
  try {
    while (copiers_.size() < std::min<uint64_t>(limits_.streams, jobs_.size())) {
      std::unique_ptr<Snapshot> twin = snapshot_->twin();
      if (!twin) return;
      copiers_.emplace_back().snapshot = twin.get();
      copiers_.back().twin = std::move(twin);
    }
  } catch (const Error& error) {
    if (error.fault() == Fault::Interrupted) throw;
    log::warn(
        fmt::format("loading in {} of {} LOAD_STREAMS: {}", copiers_.size(), limits_.streams, error.cause()));
  }
}

void Loader::copy_all() {
  std::vector<std::jthread> others;
  for (size_t index = 1; index < copiers_.size(); ++index)
    others.emplace_back([this, index] { copy_rows(copiers_[index]); });
  copy_rows(copiers_.front());
  others.clear();
  done_ = true;
}

void Loader::copy_rows(Copier& copier) {
  try {
    // Jobs that are left over are cancelled, and asked for again.
    for (size_t index = 0; bytes_ <= limits_.room && (index = next_job_++) < jobs_.size();) {
      Job& job = jobs_[index];
      copier.progress.rows = 0;
      copier.progress.expected = 0;
      copier.passed = 0;
      copier.job = &job;
      LoadSink sink(job.out, copier.passed);
      copier.snapshot->copy(job.table, sink, copier.progress);
      capture_.tally().load_read(job.table.id, copier.passed.load());
      job.out.finish();
      copier.job = nullptr;
      job.finished = true;
      bytes_ += job.out.size();
      log::info(fmt::format("{}: loaded {} rows", job.table.name.text(), copier.passed.load()));
    }
  } catch (const std::exception&) {
    if (!failed_.exchange(true)) failure_ = std::current_exception();
    cancel();  // This one keeps its lock on the source until all have ended.
  }
}

void Loader::cancel() {
  for (Copier& copier : copiers_) copier.progress.cancelled = true;
}

void Loader::watch() {
  if (std::exchange(watched_generation_, capture_.generation()) != capture_.generation()) {
    for (const Job& job : jobs_) {
      const Table* now = job.finished ? nullptr : capture_.table(job.table.id);
      if (now != nullptr && now->screening != job.table.screening &&
          !screening_events(job.table, *now).empty())
        cancel();
    }
  }
  if (!lock_check_.due()) return;

  constexpr uint64_t width = 30;
  std::string line;
  for (const Copier& copier : copiers_) {
    const Job* job = copier.job;
    if (job == nullptr) continue;
    if (copier.snapshot->blocks_others()) cancel();
    if (const uint64_t passed = copier.passed; job == copier.job)
      capture_.tally().load_read(job->table.id, passed);
    const uint64_t rows = copier.progress.rows;
    const uint64_t expected = std::max<uint64_t>({copier.progress.expected, rows, 1});
    line = fmt::format("Loading {} ({} of {}) [{:<{}}] {} of about {} rows", job->table.name.text(),
                       std::min(next_job_.load(), jobs_.size()), jobs_.size(),
                       std::string(width * rows / expected, '#'), width, rows, expected);
  }
  if (!line.empty() && !log::progress(line) && report_.due()) log::info(line);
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
