// The slot is read in legs, each on a connection of its own. A WAL sender makes a system call for every
// message, which suits a live tail. A backlog is several times cheaper through SQL, in batches that only
// peek: the slot moves on once the trail has been synced, by the same confirmation as when streaming.
#include "mine/postgresql/slot_stream.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/log.hpp"
#include "mine/postgresql/changes.hpp"
#include "mine/postgresql/replication.hpp"
#include "mine/postgresql/slot.hpp"

namespace adit::postgresql {
namespace {

/// Each confirmation wakes the sender, and nothing waits for it.
constexpr Milliseconds confirm_period{100};
/// A commit older than this, in microseconds, is backlog: then reading on matters more than latency.
constexpr int64_t backlog_age = 1'000'000;
constexpr Milliseconds backlog_nap{1};
/// How often a stream that has fallen behind considers batches.
constexpr Milliseconds replan_period{2000};
/// Compressed values come out of a batch whole. If that makes it this many times its log, it is a burden as a
/// temporary file, and has so few messages that streaming is as fast.
constexpr int64_t most_expansion = 4;
/// In kilobytes; where the role may, and no lower limit holds.
constexpr const char* limit_temporary_files =
    "SELECT set_config(name, '{0}', false) FROM pg_settings WHERE name = 'temp_file_limit' "
    "AND has_parameter_privilege(name, 'SET') AND setting::bigint NOT BETWEEN 0 AND {0}";

class LogicalStream : public SlotStream {
 public:
  LogicalStream(Capture& capture, Catalog& catalog, Types& types, bool& needs_text, int64_t until)
      : capture_(capture),
        catalog_(catalog),
        name_(object_name(capture.registry().pipeline)),
        until_(until),
        batch_limit_(static_cast<int64_t>(capture.settings().size("BACKLOG_BATCH_SIZE"))),
        overlap_(capture.position(), capture.position().log),
        changes_(capture, catalog, types, needs_text) {
    const auto has_native_column = [](const Table& table) {
      return std::ranges::any_of(table.columns,
                                 [](const Column& column) { return column.type.kind == Kind::Native; });
    };
    for (const CapturedTable& entry : capture.registry().tables) {
      const Table* table = capture.table(entry.table.id);
      needs_text = needs_text || (table != nullptr ? has_native_column(*table)
                                                   : entry.active() && has_native_column(entry.table));
    }
    binary_ = !needs_text;
    open_leg(true);
  }

  bool read(Milliseconds budget) override {
    if (!capture_.in_transaction()) steer();
    const Clock::time_point deadline = Clock::now() + budget;
    for (uint32_t count = 1;; ++count) {
      if (has_arrived()) return false;
      if (const std::optional<std::string_view> message = receive()) {
        batch_end_ ? take_row(*message) : take_streamed(*message);
        if ((overdue_ && !capture_.in_transaction()) || (count % 256 == 0 && Clock::now() >= deadline))
          return pause();
        continue;
      }
      if (!connection_->copying()) return end_batch();
      if (!batch_end_ && !capture_.in_transaction() && !in_backlog_) return true;
      if (Clock::now() >= deadline || stop_requested()) return pause();
      // The sender sends each message by itself. Letting them gather spares both sides a wake-up for each.
      if (in_backlog_) wait_readable(-1, backlog_nap);
      connection_->wait(budget);
      if (Clock::now() >= deadline && !capture_.in_transaction()) in_backlog_ = false;
    }
  }

  void wait(Milliseconds timeout) override {
    connection_->wait(confirmed_ != confirmable() ? std::min(timeout, confirm_period) : timeout);
  }

  void confirm(bool last) override {
    if (batch_end_) {
      if (last && !stop_requested()) release_batch();
      return;
    }
    const bool heartbeat = heartbeat_.due();
    if (last || heartbeat || (confirmed_ != confirmable() && confirm_.due())) send_status(heartbeat);
    if (last) connection_->end_copy();
  }

  void aim_for(int64_t log) override {
    if (!batch_end_ && (overlap_.open() || capture_.position().log < log) && ask_.due()) send_status(true);
  }

  bool answers() const override { return !asked_ || Clock::now() - *asked_ < answer_wait; }

  bool knows_history() const override { return !overlap_.open(); }

  bool has_arrived() const override {
    return capture_.position().log >= until_ && !capture_.in_transaction() && knows_history();
  }

 private:
  /// The work between transactions.
  void steer() {
    if (batch_end_ && !connection_->copying()) {
      // A batch without a commit lies in other databases' log, or in a huge transaction.
      const bool fruitful = std::exchange(saw_commit_, false);
      release_batch();
      open_leg(fruitful);
    } else if (!batch_end_ && in_backlog_ && !overlap_.open() && replan_.due() && far_behind()) {
      capture_.sync(true);
      confirm(true);
      open_leg(true);
    }
  }

  bool far_behind() {
    const int64_t position = capture_.position().log;
    const Slot slot = check_slot(catalog_, name_, position);
    return slot.flushed - position > batch_limit_ / 8 && plan_batch(slot, position, batch_limit_);
  }

  Slot free_slot() {
    connection_.reset();
    return await_free_slot(catalog_, name_, capture_.position().log);
  }

  void open_leg(bool may_batch) {
    const Slot slot = free_slot();
    overlap_ = Overlap(capture_.position(), slot.confirmed);
    batch_end_ = plan_batch(slot, capture_.position().log, may_batch ? batch_limit_ : 0);
    if (batch_end_) batch_end_ = std::min(*batch_end_, std::max(until_, capture_.position().log));
    in_backlog_ = saw_commit_ = false;
    replan_.restart();
    if (!batch_end_) return start_streaming(0);
    log::debug(fmt::format("reading a batch up to SCN {}, decoded from {}", *batch_end_, slot.restart));
    connection_.emplace(catalog_.url());
    connection_->run(fmt::format(limit_temporary_files, batch_limit_ * most_expansion / 1024),
                     PGRES_TUPLES_OK);
    room_ = (*batch_end_ - slot.restart) * most_expansion;
    connection_->start_copy(fmt::format(
        "COPY (SELECT lsn, data FROM pg_logical_slot_peek_binary_changes('{0}', '{1}', NULL, "
        "'proto_version', "
        "'1', 'publication_names', '{0}', 'messages', 'true', 'binary', '{2}')) TO STDOUT (FORMAT binary)",
        name_, format_lsn(*batch_end_), binary_));
    first_row_ = true;
  }

  void start_streaming(int64_t from) {
    connection_.emplace(catalog_.url());
    start_slot(*connection_, name_, from, binary_);
  }

  bool end_batch() {
    if (!batch_end_ || capture_.in_transaction())
      throw statement_error(catalog_.url(), "", "the server ended the stream");
    if (!first_row_) reach(*batch_end_);  // Otherwise it was refused.
    return false;
  }

  /// A confirmation moves the slot at once, where pg_replication_slot_advance would read the log again.
  void release_batch() {
    capture_.sync(true);
    if (free_slot().confirmed >= confirmable()) return;
    start_streaming(confirmable());
    send_status(false);
    connection_->end_copy();
  }

  std::optional<std::string_view> receive() {
    try {
      return connection_->receive();
    } catch (const Error& error) {
      if (error.fault() == Fault::Refused) {
        throw Error(Fault::Gap, "gap: the server cannot send a change: " + error.cause(),
                    "mend that value in the source, and since the log still holds it, run RELOAD ALL");
      }
      if (!batch_end_ || !first_row_ || error.fault() == Fault::Unreachable) throw;
      log::warn(fmt::format("the backlog will be streamed, which is slower than SQL: {}", error.cause()));
      batch_limit_ = 0;
      return std::nullopt;
    }
  }

  /// The caller has work that must wait for the end of a transaction, which a backlog's pauses rarely hit
  /// by chance. So a pause within one is followed by another at its end.
  bool pause() {
    overdue_ = capture_.in_transaction();
    return false;
  }

  void take_row(std::string_view bytes) {
    room_ -= std::ssize(bytes);
    if (room_ < 0) batch_limit_ = 0;
    Cursor cursor(bytes);
    if (std::exchange(first_row_, false)) cursor.take(copy_header_size);
    if (cursor.get<int16_t>() == -1) return;
    cursor.take(4);
    const auto lsn = cursor.get<int64_t>();
    cursor.take(4);
    take(cursor.rest(), lsn, 0);
  }

  void take_streamed(std::string_view bytes) {
    asked_.reset();
    Cursor cursor(bytes);
    const auto tag = cursor.get<char>();
    const auto lsn = cursor.get<int64_t>();
    cursor.take(8);
    if (tag == 'k') return take_keepalive(lsn, cursor.get<uint8_t>() != 0);
    if (tag != 'w') throw_malformed("the server sent a replication message that Adit does not know");
    const auto sent_at = cursor.get<int64_t>();
    take(cursor.rest(), lsn, sent_at);
  }

  void take(std::string_view bytes, int64_t lsn, int64_t sent_at) {
    pgoutput::Message message = decoder_.decode(bytes);
    if (const auto* begin = std::get_if<pgoutput::Begin>(&message)) {
      overlap_.see(*begin);
      if (begin->commit_lsn >= until_) return reach(begin->commit_lsn);
      saw_commit_ = true;
      in_backlog_ = sent_at - begin->commit_time > backlog_age;
    }
    if (overlap_.open() && changes_.is_content(message)) overlap_.see_content();
    if (!overlap_.open() || std::holds_alternative<pgoutput::Relation>(message)) changes_.take(message, lsn);
  }

  /// `sent` is how far the server has decoded.
  void take_keepalive(int64_t sent, bool wants_reply) {
    if (!capture_.in_transaction()) {
      reach(sent);
      in_backlog_ = false;
    }
    if (!wants_reply) return;
    // A server that is shutting down waits until all that it has sent is confirmed.
    capture_.sync(true);
    send_status(false);
  }

  void reach(int64_t log) {
    overlap_.reach(log);
    if (!overlap_.open()) capture_.reach(log);
  }

  /// Nothing is confirmed before the overlap has shown that this is the same history.
  int64_t confirmable() const { return overlap_.open() ? 0 : capture_.durable_log(); }

  void send_status(bool wants_reply) {
    confirmed_ = confirmable();
    connection_->send_status(confirmed_, confirmed_, wants_reply);
    if (wants_reply && !asked_) asked_ = Clock::now();
  }

  Capture& capture_;
  Catalog& catalog_;
  std::string name_;
  int64_t until_;
  int64_t batch_limit_;
  Overlap overlap_;
  Changes changes_;
  pgoutput::Decoder decoder_;
  bool binary_ = true;

  std::optional<Replication> connection_;
  /// Set while the leg is a batch.
  std::optional<int64_t> batch_end_;
  int64_t room_ = 0;
  bool first_row_ = false;
  bool saw_commit_ = false;

  int64_t confirmed_ = 0;
  bool in_backlog_ = false;
  bool overdue_ = false;
  std::optional<Clock::time_point> asked_;
  Interval heartbeat_{heartbeat_period};
  Interval confirm_{confirm_period};
  Interval replan_{replan_period};
  Interval ask_{Milliseconds(100)};
};

}  // namespace

std::unique_ptr<SlotStream> open_slot(Capture& capture, Catalog& catalog, Types& types, bool& needs_text,
                                      int64_t until) {
  return std::make_unique<LogicalStream>(capture, catalog, types, needs_text, until);
}

}  // namespace adit::postgresql
