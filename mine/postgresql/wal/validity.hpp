#pragma once

#include "mine/postgresql/wal/descriptors.hpp"

namespace adit::wal {

/// Finds the point of the log from which descriptors hold, which may lie far before their snapshot. A
/// catalogue row that the snapshot shows has been the current one ever since its author committed. So they
/// hold once the scan has passed the commit of every author.
class Validity {
 public:
  /// Transactions before `settled` ended before all that is to be decoded.
  Validity(const Descriptors& descriptors, Xid settled);

  /// They hold only from `read_at` on: for new ones, and for what no row can show, such as a dropped table.
  void await_snapshot(int64_t read_at);

  /// The scan has come to these. A record is seen before what it says.
  void see(const Record& record) {
    if (!holds() && record.lsn >= read_at_) end_waiting();
    if (record.xid != 0 && (!newest_ || precedes(*newest_, record.xid))) newest_ = record.xid;
  }
  void see(const Outcome& commit);
  void see(const Running& running);

  bool holds() const { return awaited_.empty() && !awaits_snapshot_; }
  /// Whether they have held for all that this transaction wrote.
  bool covers(Xid xid) const { return holds() && (!last_early_ || precedes(*last_early_, xid)); }

 private:
  void end_waiting();

  std::set<Xid> awaited_;
  bool awaits_snapshot_ = false;
  int64_t read_at_;
  std::optional<Xid> newest_;
  /// The newest transaction that had written anything when they came to hold, until all up to it have ended.
  std::optional<Xid> last_early_;
};

/// What a commit may have changed of that which the descriptors come from.
struct Touched {
  Touched(const Outcome& commit, const Descriptors& descriptors, const Format& format);

  /// Tables of the publication, or their TOAST relations.
  std::set<Oid> relations;
  /// Something that is not one table's own.
  bool general = false;
  /// The members of a publication.
  bool membership = false;
};

}  // namespace adit::wal
