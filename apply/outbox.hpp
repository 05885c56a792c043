#pragma once

#include <optional>
#include <vector>

#include "apply/conflicts.hpp"
#include "apply/target.hpp"
#include "base/error.hpp"

namespace adit {

/// Some of one table's changes, with both ends included.
struct ChangeRange {
  TableId table{};
  ChangeKey first;
  ChangeKey last;

  bool operator==(const ChangeRange&) const = default;
  bool contains(TableId id, ChangeKey key) const { return id == table && key >= first && key <= last; }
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
  /// How many tables have had rows since the last flush.
  size_t tables() const { return lanes_.size(); }

 private:
  void send(Lane& lane);
  void settle();

  Target& target_;
  std::vector<Lane*> lanes_;
  size_t size_ = 0;
  std::optional<ChangeRange> in_flight_;
};

}  // namespace adit
