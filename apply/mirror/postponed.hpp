#pragma once

#include <list>
#include <unordered_map>

#include "apply/mirror/held.hpp"

namespace adit::mirror {

/// The changes of one source transaction that have met a duplicate or a refusal, and wait for its end. Under
/// a deferrable constraint, a later change of that transaction moves the other row out of the way.
class Postponed {
 public:
  bool empty() const { return changes_.empty(); }
  /// Of their transaction.
  Scn commit_scn() const { return changes_.front().held.key.first; }
  /// If so, they should be settled before their transaction's end.
  bool is_full() const;

  void add(const Held& change);
  /// Whether the change's old row is one that waits here.
  bool has_row_of(const Held& change) const { return !empty() && by_new_row_.contains(change.old_row); }
  /// For such a change: makes one of the two.
  void merge(const Held& change);

  /// In order. Their rows live until the next call of another method.
  std::vector<Held> all() const;

 private:
  struct Copy {
    Held held;
    std::string old_row;
    std::string new_row;
  };

  std::list<Copy> changes_;
  std::unordered_multimap<Row, std::list<Copy>::iterator> by_new_row_;
  size_t size_ = 0;
  size_t insertions_ = 0;
};

}  // namespace adit::mirror
