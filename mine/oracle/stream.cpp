#include "mine/oracle/stream.hpp"

#include <fmt/core.h>

#include "base/log.hpp"
#include "change/calendar.hpp"
#include "mine/oracle/rounds.hpp"

namespace adit::oracle {
namespace {

constexpr int64_t quarter_hour = 900'000'000;
/// How many records or changes go by between two looks at the clock.
constexpr int steps_per_look = 512;

class RedoStream : public Stream {
 public:
  RedoStream(const DatabaseUrl& url, Dictionary dictionary, Capture& capture)
      : capture_(capture),
        position_(Position::decode(capture.position().detail)),
        logs_(url, dictionary),
        assembler_(url.data_dir),
        follower_(capture, position_),
        rounds_(url, std::move(dictionary), capture, position_, follower_, logs_) {
    position_.reviewed = 0;
  }

  bool read(Milliseconds budget) override {
    try {
      const Clock::time_point deadline = Clock::now() + budget;
      if (!delivering_) review();
      bool idle = !position_.has_begun();
      while (!idle && Clock::now() < deadline) {
        for (int steps = 0; steps < steps_per_look && !idle; ++steps) idle = !step();
      }
      if (delivering_) return false;
      if (review()) idle = false;
      record_position();
      if (idle) rounds_.warn_of_holds();
      return idle;
    } catch (const Error& error) {
      // What came before the trouble is delivered.
      if (error.fault() != Fault::File) capture_.sync(false);
      throw;
    }
  }

  void wait(Milliseconds timeout) override { logs_.wait(timeout); }
  void confirm(bool last) override {
    if (last) rounds_.warn_of_holds();
  }
  void aim_for(int64_t log) override { goal_ = log; }
  bool answers() const override { return !logs_.is_stuck(); }
  bool has_arrears() const override { return position_.reviewed == 0; }

 private:
  /// True if reading begins again.
  bool review() {
    capture_.reach(capture_.position().log);
    bool again = rounds_.review(goal_) || (!reading_ && position_.has_begun());
    if (again || std::exchange(interest_generation_, capture_.generation()) != capture_.generation()) {
      follower_.refresh();
      Interest interest = follower_.interest(rounds_.dictionary());
      again = position_.has_begun() && (again || !assembler_.interest().covers(interest));
      if (again) begin_again(std::move(interest));
      if (again)
        logs_.seek(position_.cursor.restart, position_.front.mark.group.sequence, position_.first_scn);
    }
    if (again) position_.reviewed = 0;
    return again;
  }

  void begin_again(Interest interest) {
    assembler_.reset(std::move(interest));
    records_ = {};
    taken_ = 0;
    in_group_ = false;
    reading_ = true;
  }

  /// False if the logs have no more for now.
  bool step() {
    if (delivering_) {
      deliver();
    } else if (taken_ < records_.size()) {
      take(records_[taken_++]);
    } else {
      return next_group();
    }
    return true;
  }

  bool next_group() {
    if (std::exchange(in_group_, false)) {
      advance({logs_.place()}, logs_.log().header->first_scn);
      capture_.reach(highest_scn_ = std::max(highest_scn_, group_.highest_scn()));
    }
    records_ = {};
    taken_ = 0;
    place_ = logs_.place();
    const bool awaited = goal_ > capture_.position().log || Mark{place_} < position_.front.mark;
    switch (logs_.next(group_, awaited)) {
      case LogReader::Step::Group:
        records_ = group_.records();
        in_group_ = true;
        return true;
      case LogReader::Step::End:
        advance({logs_.place()}, logs_.log().header->next_scn);
        capture_.reach(logs_.log().header->next_scn);
        highest_scn_ = 0;
        return true;
      default:
        if (const LogFile& log = logs_.log(); log.header && log.header->is_current())
          capture_.reach(std::max({log.header->first_scn, highest_scn_ + 1}));
        return false;
    }
  }

  void take(const Record& record) {
    const Mark mark{place_, static_cast<uint32_t>(taken_)};
    const Pending* transaction = nullptr;
    try {
      transaction = assembler_.take(record, group_.format(), place_);
    } catch (const Error& error) {
      if (error.fault() != Fault::Damaged) throw;
      throw redo_damage(logs_.log().path, fmt::format("record {}: {}", record.address.text(), error.cause()));
    }
    if (transaction == nullptr || mark <= position_.cursor.mark) return;
    capture_.reach(record.scn);
    follower_.refresh();
    commit_ = {record.scn, mark, std::min(transaction->place, assembler_.oldest(place_))};
    commit_.big_endian = group_.format().big_endian;
    if (!transaction->begun && follower_.awaits(commit_)) {
      if (logs_.seek_further_back()) return begin_again(assembler_.interest());
      if (!std::exchange(warned_of_start_, true)) {
        log::warn(
            fmt::format("transaction {} began before the first log, so what it changed there is not known",
                        transaction->xid.text(commit_.big_endian)));
      }
    }
    date(*transaction, record);
    position_.reviewed = 0;
    follower_.begin(*transaction, commit_);
    delivering_ = true;
  }

  /// The log's times are the server's wall clock. A commit that is also dated in UTC shows its zone.
  void date(const Pending& transaction, const Record& record) {
    const int64_t wall = wall_clock(record.time);
    if (transaction.utc_time && std::abs(wall - *transaction.utc_time) < 60 * quarter_hour) {
      zone_ = (wall - *transaction.utc_time + 100 * quarter_hour + quarter_hour / 2) / quarter_hour *
                  quarter_hour -
              100 * quarter_hour;
      commit_.time = *transaction.utc_time;
    } else {
      if (!zone_) {
        const std::optional<int> minutes = rounds_.dictionary().server_zone;
        if (!minutes)
          log::warn(
              "neither the log nor the dictionary gives the server's time zone, so its times are taken for "
              "UTC");
        zone_ = minutes.value_or(0) * (quarter_hour / 15);
      }
      commit_.time = wall - *zone_;
    }
    commit_.zone = *zone_;
  }

  void deliver() {
    if (const RowChange* row = assembler_.next_change()) return follower_.take(*row);
    delivering_ = false;
    advance(commit_.mark, logs_.log().header->first_scn);
    follower_.end();
  }

  /// `first_scn` is that of the mark's log.
  void advance(Mark mark, int64_t first_scn) {
    if (mark <= position_.cursor.mark) return;
    position_.cursor = {mark, assembler_.oldest(mark.group)};
    if (mark < position_.front.mark) return;
    position_.front = position_.cursor;
    position_.first_scn = first_scn;
  }

  /// A transaction without changes moves the position, and leaves nothing else in the trail.
  void record_position() {
    std::string detail = position_.encode();
    if (detail == capture_.position().detail) return;
    capture_.begin({0, commit_.scn != 0 ? commit_.time : timestamp_now()});
    capture_.commit(capture_.position().log, std::move(detail));
  }

  Capture& capture_;
  Position position_;
  LogReader logs_;
  Assembler assembler_;
  Follower follower_;
  Rounds rounds_;
  int64_t goal_ = 0;
  bool reading_ = false;
  uint64_t interest_generation_ = 0;

  Group group_;
  Place place_;
  bool in_group_ = false;
  std::span<const Record> records_;
  size_t taken_ = 0;
  /// Of the log that is being read.
  int64_t highest_scn_ = 0;

  Commit commit_;
  bool delivering_ = false;
  std::optional<int64_t> zone_;
  bool warned_of_start_ = false;
};

}  // namespace

std::unique_ptr<Stream> open_redo(const DatabaseUrl& url, Dictionary dictionary, Capture& capture) {
  return std::make_unique<RedoStream>(url, std::move(dictionary), capture);
}

}  // namespace adit::oracle
