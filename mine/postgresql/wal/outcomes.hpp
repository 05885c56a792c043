#pragma once

#include <vector>

#include "mine/postgresql/wal/records.hpp"

/// The records that tell how transactions have ended.
namespace adit::wal {

/// A catalogue entry that a transaction has changed.
struct Invalidation {
  static constexpr int8_t of_relation = -2;

  /// The number of a catalogue cache, or `of_relation`.
  int8_t cache = 0;
  /// 0 for what all databases share.
  Oid database = 0;
  /// With `of_relation`: which, or 0 for all.
  Oid relation = 0;
};

/// A commit or a rollback, also of a prepared transaction; or the rollback of a subtransaction.
struct Outcome {
  bool committed = false;
  int64_t lsn = 0;
  int64_t end = 0;
  Xid xid = 0;
  Oid database = 0;
  /// With an origin, the time of the commit there.
  int64_t time = 0;
  uint16_t origin = 0;
  int64_t origin_lsn = 0;
  /// Those that end with it, in ascending order of their plain values.
  std::vector<Xid> subtransactions;
  std::vector<Invalidation> invalidations;

  bool includes(Xid member) const;
};

/// For a record of Manager::Transaction. False if it ends none.
bool read_outcome(const Record& record, const Format& format, Outcome& outcome);

/// Which transactions had not ended at some moment.
struct Running {
  Xid oldest = 0;
  Xid next = 0;
  /// Unset if the list is not known in full.
  std::optional<std::vector<Xid>> listed;

  bool has_ended(Xid xid) const;
};

/// The server writes such a record every 15 seconds while it is busy, and a slot can restart only at one.
std::optional<Running> read_running(const Record& record);

}  // namespace adit::wal
