#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "apply/conflicts.hpp"
#include "apply/target.hpp"
#include "base/error.hpp"

namespace adit {

/// Changes from one to another, both included.
struct ChangeRange {
  /// Only this table's; with 0, every table's.
  TableId table{};
  ChangeKey first;
  ChangeKey last;

  bool operator==(const ChangeRange&) const = default;
  bool contains(TableId id, ChangeKey key) const {
    return (table == TableId{} || id == table) && key >= first && key <= last;
  }
};

/// The target has refused one of the changes in a range. Its transaction is lost.
struct RefusedRows : Error {
  RefusedRows(const Error& error, ChangeRange among) : Error(error), range(std::move(among)) {}

  ChangeRange range;
};

/// Holds stage rows back until a table has enough to be worth a statement, in bounded memory. The target
/// works on one table's rows while the next are being encoded. Refusals are thrown as RefusedRows.
class Outbox {
 public:
  /// One table's way into the target. Once it has rows, it must stay in place until `flush`.
  struct Lane {
    std::unique_ptr<Inserter> inserter;
    ChangeRange unsent;
    size_t size = 0;
    bool listed = false;
  };

  explicit Outbox(Target& target) : target_(target) {}

  void add(Lane& lane, ChangeKey key, std::span<const Cell> row);
  /// Returns when the target has taken every row. Call it before any other use of the target.
  void flush();
  /// The same, with a call of `Target::commit_with` that need not wait for queued rows.
  void flush_with(const std::function<void()>& commit);
  /// How many tables have had rows since the last flush.
  size_t tables() const { return lanes_.size(); }

 private:
  void send(Lane& lane);
  void send_all();
  void settle();

  Target& target_;
  std::vector<Lane*> lanes_;
  size_t size_ = 0;
  std::optional<ChangeRange> in_flight_;
  /// Whether those rows are only queued.
  bool queued_ = false;
};

}  // namespace adit
