#pragma once

#include <optional>

#include "mine/postgresql/catalog.hpp"
#include "mine/postgresql/pgoutput.hpp"
#include "mine/postgresql/replication.hpp"

/// Where the pipeline's slot stands, and what follows from that for reading it.
namespace adit::postgresql {

struct Slot {
  int64_t confirmed = 0;
  /// Each reading of the slot decodes again from here.
  int64_t restart = 0;
  /// The end of the log that can be decoded.
  int64_t flushed = 0;
  bool in_use = false;
  /// Every transaction that the slot has yet to send sees what older ones did to the catalogue.
  uint32_t catalog_xmin = 0;
};

/// Throws if the slot cannot serve a trail that ends at `position`.
Slot check_slot(Catalog& catalog, const std::string& name, int64_t position);

/// Likewise, and gives the server a moment to let go of it after a connection has ended.
Slot await_free_slot(Catalog& catalog, const std::string& name, int64_t position);

/// Has the server stream the slot. From 0, it starts where the slot stands.
void start_slot(Replication& connection, const std::string& name, int64_t from, bool binary);

/// Where the next batch of a backlog should end; nothing if streaming is cheaper. `limit` is in bytes of log.
std::optional<int64_t> plan_batch(const Slot& slot, int64_t position, int64_t limit);

/// A slot may stand behind the trail, since a server forgets confirmations in a crash. Then it sends
/// transactions again, and they must end with the trail's last one: a server that was restored from a
/// backup, and has since written past the trail's position, sends others.
class Overlap {
 public:
  Overlap(const SourcePosition& position, int64_t confirmed);

  bool open() const { return open_; }
  /// These throw if the histories differ.
  void see(const pgoutput::Begin& begin);
  /// The transaction has something that either engine would have read. One without that may follow the
  /// trail's last, since the WAL engine cannot see a table that was published, not captured, and dropped.
  void see_content() const;
  void reach(int64_t log);

 private:
  [[noreturn]] void throw_diverged() const;

  SourcePosition position_;
  int64_t last_commit_;
  bool open_;
  bool last_seen_;
  bool past_last_ = false;
};

}  // namespace adit::postgresql
