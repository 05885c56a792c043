#include "mine/postgresql/stream.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/log.hpp"
#include "mine/postgresql/slot_stream.hpp"
#include "mine/postgresql/wal/engine.hpp"
#include "mine/postgresql/watcher.hpp"

namespace adit::postgresql {
namespace {

constexpr Milliseconds poll_period{10'000};
constexpr Milliseconds report_period{2000};
constexpr int64_t no_end = std::numeric_limits<int64_t>::max();

constexpr Milliseconds shortest_detour{10'000};
constexpr Milliseconds longest_detour{600'000};
/// For each stretch the server decodes again from the slot's restart point. One counts as a unit of strain,
/// and so do these many bytes of that. With more than the most strain in a period, staying logical costs the
/// server less.
constexpr int64_t bytes_per_strain = int64_t{16} << 20;
constexpr int64_t most_strain = 10;
constexpr Milliseconds strain_period{10'000};

/// At most one engine reads at a time: the logical one if it is open.
class LogStream : public Stream {
 public:
  LogStream(Capture& capture, Catalog& catalog, Types& types, Lessons& lessons)
      : capture_(capture),
        catalog_(catalog),
        types_(types),
        lessons_(lessons),
        settings_(capture.settings()),
        name_(object_name(capture.registry().pipeline)),
        wants_wal_(settings_.word("MINE_ENGINE") == "WAL"),
        watcher_(capture, catalog) {
    const int64_t position = capture.position().log;
    const Slot slot = check_slot(catalog, name_, position);
    capture.reach(position);
    watcher_.look(true);
    if (!wants_wal_ || Clock::now() < lessons.next_try) {
      open_logical(no_end);
    } else if (slot.confirmed < position) {
      open_logical(position);  // It checks that the trail has this server's history.
    } else {
      steer();
    }
    save_report();
  }

  bool read(Milliseconds budget) override {
    if (!capture_.in_transaction()) {
      if (poll_.due()) poll();
      steer();
    }
    if (logical_) {
      const bool caught_up = logical_->read(budget);
      if (logical_->has_arrived()) steer();
      return caught_up;
    }
    try {
      const bool caught_up = direct_->read(budget);
      lessons_.report.decoded += direct_->take_count();
      return caught_up;
    } catch (const wal::Obstacle& obstacle) {
      give_way(obstacle.what());
      return false;
    }
  }

  void wait(Milliseconds timeout) override { reader().wait(timeout); }

  void confirm(bool last) override {
    if (last || report_.due()) save_report();
    try {
      reader().confirm(last);
    } catch (const wal::Obstacle& obstacle) {
      give_way(obstacle.what());
    }
  }

  void aim_for(int64_t log) override { reader().aim_for(log); }
  bool answers() const override { return reader().answers(); }

 private:
  Stream& reader() const { return logical_ ? static_cast<Stream&>(*logical_) : *direct_; }

  void poll() {
    if (!logical_) check_slot(catalog_, name_, capture_.position().log);  // Nothing holds it meanwhile.
    watcher_.look(false);
  }

  /// Changes engines, between transactions.
  void steer() {
    if (!wants_wal_) return;
    try {
      if (!logical_ && direct_) {
        if (const std::optional<int64_t> end = direct_->stretch()) begin_stretch(*end);
      } else if (!logical_ ||
                 (until_ == no_end ? Clock::now() >= lessons_.next_try && logical_->knows_history()
                                   : logical_->has_arrived())) {
        go_direct();
      }
    } catch (const wal::Obstacle& obstacle) {
      give_way(obstacle.what());
    }
  }

  void begin_stretch(int64_t end) {
    direct_->suspend();
    if (strain_timer_.due()) strain_ = 0;
    const int64_t again =
        capture_.position().log - check_slot(catalog_, name_, capture_.position().log).restart;
    const int64_t before = std::exchange(strain_, strain_ + 1 + again / bytes_per_strain);
    if (before > 0 && strain_ > most_strain) throw wal::Obstacle("schema changes come too often");
    log::debug(fmt::format("the logical engine reads up to SCN {}", end));
    ++lessons_.report.stretches;
    open_logical(end);
    lessons_.report.reason = "a table may have changed in this stretch of the log";
  }

  void go_direct() {
    // A logical engine that is to go on stays open until the other is known to start.
    if (until_ != no_end) close_logical();
    if (direct_) direct_->resume();
    if (!direct_) direct_ = std::make_unique<wal::Engine>(capture_, catalog_, types_, lessons_.needs_text);
    close_logical();
    if (until_ == no_end && !lessons_.report.reason.empty()) log::info("mine uses the WAL engine again");
    lessons_.report.reason.clear();
  }

  void give_way(const std::string& reason) {
    direct_.reset();
    // After a long time without an obstacle, this one is a new matter.
    if (Clock::now() > lessons_.next_try + longest_detour) lessons_.wait = {};
    lessons_.wait = std::clamp(lessons_.wait * 2, shortest_detour, longest_detour);
    lessons_.next_try = Clock::now() + lessons_.wait;
    if (std::exchange(lessons_.report.reason, reason) != reason)
      log::warn(fmt::format("mine uses the logical engine, since {}", reason));
    if (capture_.in_transaction())
      throw Error(Fault::Busy, reason + ", so the log is opened again", "start mine again");
    if (logical_) return;
    capture_.sync(true);
    open_logical(no_end);
  }

  void open_logical(int64_t until) {
    logical_ = open_slot(capture_, catalog_, types_, lessons_.needs_text, until);
    until_ = until;
  }

  void close_logical() {
    if (!logical_) return;
    capture_.sync(true);
    logical_->confirm(true);
    logical_.reset();
  }

  void save_report() {
    if (!wants_wal_ || lessons_.report == saved_) return;
    lessons_.report.save(settings_);
    saved_ = lessons_.report;
  }

  Capture& capture_;
  Catalog& catalog_;
  Types& types_;
  Lessons& lessons_;
  Settings settings_;
  std::string name_;
  bool wants_wal_;
  Watcher watcher_;

  /// It is suspended while the logical engine reads a stretch for it.
  std::unique_ptr<wal::Engine> direct_;
  std::unique_ptr<SlotStream> logical_;
  int64_t until_ = no_end;
  int64_t strain_ = 0;
  std::optional<EngineReport> saved_;
  Interval poll_{poll_period};
  Interval report_{report_period};
  Interval strain_timer_{strain_period};
};

}  // namespace

std::unique_ptr<Stream> open_log(Capture& capture, Catalog& catalog, Types& types, Lessons& lessons) {
  return std::make_unique<LogStream>(capture, catalog, types, lessons);
}

}  // namespace adit::postgresql
