#include "mine/postgresql/wal/outcomes.hpp"

#include <algorithm>

namespace adit::wal {
namespace {

/// A count, and that many items.
Cursor take_items(Cursor& cursor, size_t item_size) {
  const size_t count = native<uint32_t>(cursor);
  return Cursor(cursor.take(count * item_size));
}

}  // namespace

bool Outcome::includes(Xid member) const {
  return member == xid || std::ranges::binary_search(subtransactions, member);
}

bool read_outcome(const Record& record, const Format& format, Outcome& outcome) {
  enum : uint8_t {
    Commit = 0,
    Abort = 0x20,
    CommitPrepared = 0x30,
    AbortPrepared = 0x40,
    Unknown = 0x70,
    HasParts = 0x80
  };
  enum : uint32_t {
    Database = 1,
    Children = 2,
    Files = 4,
    Invalidations = 8,
    Prepared = 16,
    Origin = 32,
    Name = 128,
    Statistics = 256
  };
  const int operation = record.info & Unknown;
  if (operation == Unknown) throw_malformed("a transaction record is of a kind that Adit does not know");
  outcome.committed = operation == Commit || operation == CommitPrepared;
  if (!outcome.committed && operation != Abort && operation != AbortPrepared) return false;

  Cursor cursor(record.main_data);
  outcome.lsn = record.lsn;
  outcome.end = record.end;
  outcome.xid = record.xid;
  outcome.origin = record.origin;
  outcome.origin_lsn = 0;
  outcome.time = native<int64_t>(cursor);
  outcome.subtransactions.clear();
  outcome.invalidations.clear();
  const uint32_t parts = (record.info & HasParts) != 0 ? native<uint32_t>(cursor) : 0;
  if (outcome.committed && (parts & Database) == 0) throw_malformed("a commit names no database");
  outcome.database = (parts & Database) != 0 ? native_at<Oid>(cursor.take(8), 0) : 0;
  if ((parts & Children) != 0) {
    for (Cursor items = take_items(cursor, sizeof(Xid)); !items.done();)
      outcome.subtransactions.push_back(native<Xid>(items));
    std::ranges::sort(outcome.subtransactions);
  }
  if ((parts & Files) != 0) take_items(cursor, 12);
  if ((parts & Statistics) != 0) take_items(cursor, format.statistics_size);
  if ((parts & Invalidations) != 0) {
    for (Cursor items = take_items(cursor, 16); !items.done();) {
      const std::string_view item = items.take(16);
      outcome.invalidations.push_back(
          {native_at<int8_t>(item, 0), native_at<Oid>(item, 4), native_at<Oid>(item, 8)});
    }
  }
  if ((parts & Prepared) != 0) {
    outcome.xid = native<Xid>(cursor);
    if ((parts & Name) != 0) cursor.terminated();
  }
  if ((parts & Origin) != 0) {
    outcome.origin_lsn = native<int64_t>(cursor);
    outcome.time = native<int64_t>(cursor);
  }
  if (!cursor.done()) throw_malformed("a transaction record has a part that Adit does not know");
  return true;
}

bool Running::has_ended(Xid xid) const {
  return precedes(xid, oldest) || (listed && precedes(xid, next) && std::ranges::count(*listed, xid) == 0);
}

std::optional<Running> read_running(const Record& record) {
  if (record.manager != Manager::Standby || record.info != 0x10) return std::nullopt;
  Cursor cursor(record.main_data);
  const std::string_view header = cursor.take(24);
  Running running{.oldest = native_at<Xid>(header, 16), .next = native_at<Xid>(header, 12)};
  if (native_at<uint8_t>(header, 8) != 0) return running;
  running.listed.emplace();
  while (!cursor.done()) running.listed->push_back(native<Xid>(cursor));
  return running;
}

}  // namespace adit::wal
