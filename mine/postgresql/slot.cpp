#include "mine/postgresql/slot.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "mine/postgresql/changes.hpp"

namespace adit::postgresql {

Slot check_slot(Catalog& catalog, const std::string& name, int64_t position) {
  const std::vector<Row> rows = catalog.query(
      "SELECT confirmed_flush_lsn, restart_lsn, pg_current_wal_flush_lsn(), active, wal_status, "
      "pg_current_wal_insert_lsn(), catalog_xmin FROM pg_replication_slots WHERE slot_name = $1 AND database "
      "= "
      "current_database()",
      {name});
  if (rows.empty()) {
    throw gap(
        fmt::format("the replication slot {} is gone: it was dropped, or the source was restored from a "
                    "backup or has failed over",
                    name));
  }
  const Row& row = rows.front();
  if (row[4] == "lost") {
    throw gap(fmt::format(
        "the replication slot {} is lost: the server removed log that it needed (see max_slot_wal_keep_size)",
        name));
  }
  const Slot slot{parse_lsn(row[0]), parse_lsn(row[1]), parse_lsn(row[2]), row[3] == "t",
                  static_cast<uint32_t>(number(row[6]))};
  if (slot.confirmed > position) {
    throw gap(
        fmt::format("the replication slot {} is at SCN {}, but the trail ends at SCN {}: something else has "
                    "read the slot, or the trail was deleted or restored from a backup",
                    name, slot.confirmed, position));
  }
  if (parse_lsn(row[5]) < position) {
    throw gap(fmt::format(
        "the source's log ends before SCN {}, which the trail has: the source was restored from a backup",
        position));
  }
  return slot;
}

Slot await_free_slot(Catalog& catalog, const std::string& name, int64_t position) {
  const Clock::time_point deadline = Clock::now() + Milliseconds(5000);
  for (Milliseconds delay(1);; delay = std::min(delay * 2, Milliseconds(200))) {
    const Slot slot = check_slot(catalog, name, position);
    if (!slot.in_use) return slot;
    if (Clock::now() >= deadline) {
      throw Error(Fault::Busy, fmt::format("the replication slot {} is in use by another connection", name),
                  "end that connection; pg_replication_slots shows its process");
    }
    pause_or_give_up(delay);
  }
}

void start_slot(Replication& connection, const std::string& name, int64_t from, bool binary) {
  connection.run(fmt::format("START_REPLICATION SLOT {0} LOGICAL {1} (proto_version '1', publication_names "
                             "'{0}', messages 'true', binary '{2}')",
                             name, format_lsn(from), binary),
                 PGRES_COPY_BOTH);
}

// The server moves a slot's restart point only every 15 seconds of its log, and never past an open
// transaction. So batches grow with the stretch that each must decode again, which keeps that work in
// proportion; and the first is small, so that apply has something to do. The same bound keeps a huge
// transaction, which the server would put into a temporary file whole, out of any batch.
std::optional<int64_t> plan_batch(const Slot& slot, int64_t position, int64_t limit) {
  const int64_t smallest = limit / 32;
  const int64_t backlog = slot.flushed - position;
  const int64_t again = position - slot.restart;
  if (limit == 0 || backlog < smallest || again > 2 * limit || backlog < again / 8) return std::nullopt;
  const int64_t size = std::clamp(3 * again, smallest, limit);
  return backlog <= std::min(2 * size, limit + smallest) ? slot.flushed : position + size;
}

Overlap::Overlap(const SourcePosition& position, int64_t confirmed)
    : position_(position),
      last_commit_(position.detail.empty() ? 0 : Cursor(position.detail).get<int64_t>()),
      open_(confirmed < position.log),
      last_seen_(last_commit_ < confirmed) {}

void Overlap::see(const pgoutput::Begin& begin) {
  reach(begin.commit_lsn);
  if (!open_ || begin.commit_lsn < last_commit_) return;
  past_last_ = begin.commit_lsn > last_commit_;
  if (past_last_) return;
  if (Changes::detail_of(begin) != position_.detail) throw_diverged();
  last_seen_ = true;
}

void Overlap::see_content() const {
  if (past_last_) throw_diverged();
}

void Overlap::reach(int64_t log) {
  if (!open_ || log < position_.log) return;
  if (!last_seen_) throw_diverged();
  open_ = false;
}

void Overlap::throw_diverged() const {
  throw gap(fmt::format(
      "the source's log before SCN {} is not the one that was mined: the source was restored from a backup",
      position_.log));
}

}  // namespace adit::postgresql
