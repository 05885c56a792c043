// The server keeps nothing for a pipeline, and needs no confirmation. The trail's position is a file and an
// offset between two groups, and its detail is that file's stamp: a server begins a new file at every start,
// so the same stamp means the same history.
#include "mine/mysql/stream.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/checksum.hpp"
#include "change/calendar.hpp"
#include "mine/mysql/player.hpp"

namespace adit::mysql {
namespace {

/// For the group at hand, and again for all prepared XA transactions.
constexpr size_t most_held_bytes = 16 << 20;
/// In a backlog, letting events gather spares a wake-up for each.
constexpr Milliseconds gathering_nap{1};
/// The server sends a heartbeat each second.
constexpr Milliseconds overdue_silence{3000};
constexpr Milliseconds fatal_silence{60'000};
/// An event older than this, in microseconds, is backlog.
constexpr int64_t stale_event_age = 2'000'000;

uint32_t replica_id_of(const Registry& registry) {
  return static_cast<uint32_t>(checksum(registry.pipeline)) | least_replica_id;
}

class BinlogStream : public Stream {
 public:
  BinlogStream(Capture& capture, Catalog& catalog)
      : capture_(capture),
        catalog_(catalog),
        from_(capture.position().log),
        end_at_start_(catalog.log_status().end),
        tail_(catalog, from_, replica_id_of(capture.registry())),
        framer_(binlog::askable(from_)),
        player_(capture, catalog) {
    // Nothing may be written to the trail before the log has shown that it is the same.
    while (!verified_) {
      if (const std::optional<binlog::Event> event = next_event()) {
        take(*event);
      } else {
        require_heartbeat();
        pause_or_give_up(gathering_nap);
      }
    }
    capture.refresh(true);
    capture.reach(from_);
  }

  bool read(Milliseconds budget) override {
    const Clock::time_point deadline = Clock::now() + budget;
    for (uint32_t count = 1, naps = 0;; ++count) {
      if (player_.busy()) {
        // The caller has work that must wait for the end of a transaction, so a pause within one is followed
        // by another there.
        const bool finished = player_.play(deadline);
        if (std::exchange(overdue_, !finished) || !finished) return false;
      }
      if (count % 64 == 0 && Clock::now() >= deadline) return false;
      if (const std::optional<binlog::Event> event = next_event()) {
        take(*event);
        naps = 0;
        continue;
      }
      const bool behind = capture_.position().log < end_at_start_;
      if (!behind && !grouper_.is_open() && (!stale_ || ++naps > 3)) return rest();
      require_heartbeat();
      if (Clock::now() >= deadline || stop_requested()) return false;
      behind || stale_ ? void(wait_readable(-1, gathering_nap)) : tail_.wait(budget);
    }
  }

  void wait(Milliseconds timeout) override { tail_.wait(timeout); }
  void confirm(bool /*last*/) override {}
  bool answers() const override { return Clock::now() - heard_ < overdue_silence; }

 private:
  std::optional<binlog::Event> next_event() {
    while (true) {
      if (std::optional<binlog::Event> event = framer_.next()) return event;
      if (packets_.done()) {
        packets_ = {};
        if (!tail_.take(batch_)) return std::nullopt;
        packets_ = Cursor(batch_);
        heard_ = Clock::now();
        // A command that took its position before these events were written has then saved the registry.
        if (verified_) capture_.refresh(true);
      }
      framer_.feed(packets_.sized());
    }
  }

  void take(const binlog::Event& event) {
    if (event.sort == binlog::Sort::Format) take_format(event);
    if (event.end <= from_) return;
    if (grouper_.take(event) == binlog::Grouper::Step::Outside) return capture_.reach(event.end);
    if (grouper_.is_open()) return;
    binlog::Group& group = grouper_.group();
    stale_ = timestamp_now() - (binlog::unix_epoch + group.commit_time) > stale_event_age;
    using Ending = binlog::Group::Ending;
    if (group.ending == Ending::Commit || (group.ending == Ending::Rollback && group.has_statements))
      return player_.start(group, group);
    if (group.ending == Ending::XaCommit || group.ending == Ending::XaRollback) {
      if (group.ending == Ending::XaCommit && !prepared_.contains(group.xid)) find_prepared(group);
      auto found = prepared_.extract(group.xid);
      finishing_ = found.empty() ? binlog::Group() : std::move(found.mapped());
      prepared_bytes_ -= finishing_.held.size();
      if (group.ending == Ending::XaRollback) finishing_.undo();
      if (group.ending == Ending::XaCommit || finishing_.has_statements)
        return player_.start(finishing_, group);
    }
    if (group.ending == Ending::XaPrepare) remember(group);
    capture_.reach(group.end);
  }

  void take_format(const binlog::Event& event) {
    const std::string stamp = file_stamp_of(event);
    if (std::exchange(verified_, true)) return record(event.end, stamp);
    if (stamp == capture_.position().detail) return;
    throw gap(fmt::format(
        "the trail ends in {}, but the binary log has {}: it was reset, or the source was replaced or "
        "restored from a backup",
        capture_.position().detail, stamp));
  }

  /// Makes mine record that position at its next sync.
  void record(int64_t log, const std::string& stamp) {
    capture_.begin({log, timestamp_now()});
    capture_.commit(log, stamp);
    recorded_ = log;
  }

  void remember(const binlog::Group& group) {
    binlog::Group& kept = prepared_[group.xid];
    prepared_bytes_ -= kept.held.size();
    kept = group;
    if (prepared_bytes_ + kept.held.size() > most_held_bytes) kept.let_go();
    kept.held.shrink_to_fit();
    prepared_bytes_ += kept.held.size();
  }

  /// For an XA transaction that was prepared before this stream began: searches back, file by file.
  void find_prepared(const binlog::Group& commit) {
    const std::map<int64_t, int64_t> files = catalog_.log_files();
    while (!prepared_.contains(commit.xid)) {
      const int64_t file = (searched_from_ - binlog::first_offset - 1) / binlog::file_span;
      if (!files.contains(file) || searched_from_ <= binlog::first_offset) break;
      search(binlog::position_of(file, binlog::first_offset));
    }
    if (prepared_.contains(commit.xid)) return;
    throw gap(
        fmt::format("the XA transaction that commits at SCN {} was prepared in a part of the binary log that "
                    "has been purged",
                    commit.start));
  }

  void search(int64_t from) {
    LogReader reader(catalog_, from);
    binlog::Grouper grouper(0);
    std::map<std::string, binlog::Group> open;
    for (std::optional<binlog::Event> event; (event = reader.next()) && event->end <= searched_from_;) {
      if (stop_requested()) pause_or_give_up({});
      if (grouper.take(*event) == binlog::Grouper::Step::Outside || grouper.is_open()) continue;
      const binlog::Group& group = grouper.group();
      open.erase(group.xid);
      if (group.ending == binlog::Group::Ending::XaPrepare) open.emplace(group.xid, group);
    }
    prepared_.merge(open);
    searched_from_ = from;
  }

  void require_heartbeat() const {
    if (Clock::now() - heard_ < fatal_silence) return;
    throw Error(Fault::Unreachable, "the source has sent nothing for a minute, not even a heartbeat",
                "check the server and the network");
  }

  bool rest() {
    require_heartbeat();
    stale_ = false;
    // Someone may be waiting for mine to get past what did not concern it.
    if (recorded_ != capture_.position().log && recording_.due())
      record(capture_.position().log, capture_.position().detail);
    // After a reset, a server may go on sending heartbeats for the file that it has deleted.
    if (reset_check_.due() && catalog_.log_status().end < capture_.position().log)
      catalog_.require_position(capture_.position().log);
    return true;
  }

  Capture& capture_;
  Catalog& catalog_;
  const int64_t from_;
  const int64_t end_at_start_;
  Tail tail_;
  std::string batch_;
  Cursor packets_;
  binlog::Framer framer_;
  binlog::Grouper grouper_{most_held_bytes};
  Player player_;

  /// By their XIDs.
  std::map<std::string, binlog::Group> prepared_;
  size_t prepared_bytes_ = 0;
  /// Every transaction that was prepared from here on, and is still open, is among them.
  int64_t searched_from_ = from_;
  binlog::Group finishing_;

  bool verified_ = false;
  bool overdue_ = false;
  bool stale_ = false;
  int64_t recorded_ = from_;
  Clock::time_point heard_ = Clock::now();
  Interval recording_{Milliseconds(100)};
  Interval reset_check_{Milliseconds(2000)};
};

}  // namespace

std::unique_ptr<Stream> open_binlog(Capture& capture, Catalog& catalog) {
  catalog.require_position(capture.position().log);
  return std::make_unique<BinlogStream>(capture, catalog);
}

}  // namespace adit::mysql
