#include "mine/postgresql/stream.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "change/calendar.hpp"
#include "mine/postgresql/changes.hpp"
#include "mine/postgresql/replication.hpp"
#include "mine/postgresql/watcher.hpp"

namespace adit::postgresql {
namespace {

constexpr Milliseconds status_period{5000};
constexpr Milliseconds poll_period{10'000};
/// A commit older than this, in microseconds, is backlog: then reading on matters more than latency.
constexpr int64_t backlog_age = 1'000'000;
constexpr Milliseconds backlog_nap{1};

/// Where the slot stands. Throws if it cannot serve the capture's position.
int64_t check_slot(Catalog& catalog, const std::string& name, int64_t position) {
  const std::vector<Row> rows = catalog.query(
      "SELECT confirmed_flush_lsn, wal_status, pg_current_wal_insert_lsn() FROM pg_replication_slots "
      "WHERE slot_name = $1 AND database = current_database()",
      {name});
  if (rows.empty()) {
    throw gap(
        fmt::format("the replication slot {} is gone: it was dropped, or the source was restored from a "
                    "backup or has failed over",
                    name));
  }
  if (rows[0][1] == "lost") {
    throw gap(fmt::format(
        "the replication slot {} is lost: the server removed log that it needed (see max_slot_wal_keep_size)",
        name));
  }
  const int64_t confirmed = parse_lsn(rows[0][0]);
  if (confirmed > position) {
    throw gap(
        fmt::format("the replication slot {} is at SCN {}, but the trail ends at SCN {}: something else has "
                    "read the slot, or the "
                    "trail was deleted or restored from a backup",
                    name, confirmed, position));
  }
  if (parse_lsn(rows[0][2]) < position) {
    throw gap(fmt::format(
        "the source's log ends before SCN {}, which the trail has: the source was restored from a backup",
        position));
  }
  return confirmed;
}

/// A slot may stand behind the trail, since a server forgets confirmations in a crash. Then it sends
/// transactions again, and they must end with the trail's last one: a server that was restored from a
/// backup, and has since written past the trail's position, sends others.
class Overlap {
 public:
  Overlap(const SourcePosition& position, int64_t confirmed)
      : position_(position),
        last_commit_(position.detail.empty() ? 0 : Cursor(position.detail).get<int64_t>()),
        open_(confirmed < position.log),
        last_seen_(last_commit_ < confirmed) {}

  bool open() const { return open_; }

  void see(const pgoutput::Begin& begin) {
    reach(begin.commit_lsn);
    if (!open_ || begin.commit_lsn < last_commit_) return;
    if (Changes::detail_of(begin) != position_.detail) throw_diverged();
    last_seen_ = true;
  }

  void reach(int64_t log) {
    if (!open_ || log < position_.log) return;
    if (!last_seen_) throw_diverged();
    open_ = false;
  }

 private:
  [[noreturn]] void throw_diverged() const {
    throw gap(fmt::format(
        "the source's log before SCN {} is not the one that was mined: the source was restored from a backup",
        position_.log));
  }

  SourcePosition position_;
  int64_t last_commit_;
  bool open_;
  bool last_seen_;
};

class SlotStream : public Stream {
 public:
  SlotStream(Capture& capture, Catalog& catalog, Types& types, bool& needs_text)
      : capture_(capture),
        url_(catalog.url()),
        name_(object_name(capture.registry().pipeline)),
        overlap_(capture.position(), check_slot(catalog, name_, capture.position().log)),
        watcher_(capture, catalog),
        changes_(capture, catalog, types, needs_text),
        connection_(catalog.url()) {
    capture.reach(capture.position().log);
    watcher_.look(true);
    const auto has_native_column = [](const Table& table) {
      return std::ranges::any_of(table.columns,
                                 [](const Column& column) { return column.type.kind == Kind::Native; });
    };
    for (const CapturedTable& entry : capture.registry().tables) {
      const Table* table = capture.table(entry.table.id);
      needs_text = needs_text || (table != nullptr ? has_native_column(*table)
                                                   : entry.active() && has_native_column(entry.table));
    }
    connection_.run(
        fmt::format("START_REPLICATION SLOT {0} LOGICAL 0/0 (proto_version '1', publication_names '{0}', "
                    "messages 'true', binary '{1}')",
                    name_, !needs_text),
        PGRES_COPY_BOTH);
  }

  bool read(Milliseconds budget) override {
    if (!capture_.in_transaction() && poll_.due()) watcher_.look(false);
    const Clock::time_point deadline = Clock::now() + budget;
    for (uint32_t count = 1;; ++count) {
      if (const std::optional<std::string_view> message = connection_.receive()) {
        take(*message);
        if ((overdue_ && !capture_.in_transaction()) || (count % 256 == 0 && Clock::now() >= deadline))
          return pause();
        continue;
      }
      if (!connection_.copying()) throw statement_error(url_, "", "the server ended the stream");
      if (!capture_.in_transaction() && !in_backlog_) return true;
      if (Clock::now() >= deadline || stop_requested()) return pause();
      if (!in_backlog_) {
        connection_.wait(budget);
        continue;
      }
      // The server sends each message by itself. Letting them gather spares both sides a wake-up for each.
      wait_readable(-1, backlog_nap);
      connection_.wait(budget);
      in_backlog_ = Clock::now() < deadline || capture_.in_transaction();
    }
  }

  void wait(Milliseconds timeout) override { connection_.wait(timeout); }

  void confirm(bool last) override {
    if (confirmed_ != confirmable() || status_.due()) send_status(false);
    if (last) connection_.end_copy();
  }

  void aim_for(int64_t log) override {
    if ((overlap_.open() || capture_.position().log < log) && ask_.due()) send_status(true);
  }

 private:
  /// The caller has work that must wait for the end of a transaction, which a backlog's pauses rarely hit
  /// by chance. So a pause within one is followed by another at its end.
  bool pause() {
    overdue_ = capture_.in_transaction();
    return false;
  }

  void take(std::string_view bytes) {
    Cursor cursor(bytes);
    const auto tag = cursor.get<char>();
    const auto lsn = cursor.get<int64_t>();
    cursor.take(8);
    if (tag == 'k') return take_keepalive(lsn, cursor.get<uint8_t>() != 0);
    if (tag != 'w') throw_malformed("the server sent a replication message that Adit does not know");
    const auto sent_at = cursor.get<int64_t>();
    pgoutput::Message message = decoder_.decode(cursor.rest());
    if (const auto* begin = std::get_if<pgoutput::Begin>(&message)) {
      overlap_.see(*begin);
      in_backlog_ = sent_at - begin->commit_time > backlog_age;
    }
    if (!overlap_.open() || std::holds_alternative<pgoutput::Relation>(message)) changes_.take(message, lsn);
  }

  /// `sent` is how far the server has decoded.
  void take_keepalive(int64_t sent, bool wants_reply) {
    if (!capture_.in_transaction()) {
      overlap_.reach(sent);
      if (!overlap_.open()) capture_.reach(sent);
      in_backlog_ = false;
    }
    if (!wants_reply) return;
    // A server that is shutting down waits until all that it has sent is confirmed.
    capture_.sync(true);
    send_status(false);
  }

  /// Nothing is confirmed before the overlap has shown that this is the same history.
  int64_t confirmable() const { return overlap_.open() ? 0 : capture_.durable_log(); }

  void send_status(bool wants_reply) {
    confirmed_ = confirmable();
    std::string message = "r";
    for (const int64_t field : {confirmed_, confirmed_, confirmed_, timestamp_now()}) put(message, field);
    put<uint8_t>(message, wants_reply ? 1 : 0);
    connection_.send(message);
    status_.restart();
  }

  Capture& capture_;
  DatabaseUrl url_;
  std::string name_;
  Overlap overlap_;
  Watcher watcher_;
  Changes changes_;
  pgoutput::Decoder decoder_;
  Replication connection_;

  int64_t confirmed_ = 0;
  bool in_backlog_ = false;
  bool overdue_ = false;
  Interval status_{status_period};
  Interval poll_{poll_period};
  Interval ask_{Milliseconds(100)};
};

}  // namespace

std::unique_ptr<Stream> open_slot(Capture& capture, Catalog& catalog, Types& types, bool& needs_text) {
  return std::make_unique<SlotStream>(capture, catalog, types, needs_text);
}

}  // namespace adit::postgresql
