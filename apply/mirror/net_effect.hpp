#pragma once

#include <unordered_map>
#include <vector>

#include "apply/mirror/held.hpp"

namespace adit::mirror {

/// What a run of one table's changes comes to: for each key, the row that must be there before and the row
/// that is there after. If the target has just those earlier rows, the changes one by one would meet no
/// conflict.
class NetEffect {
 public:
  struct Entry {
    Row before;
    Row after;
    /// Without a key: how many copies of `before` go, and how many of `after`, the same row, then come.
    int64_t removed = 0;
    int64_t added = 0;
    /// The commit whose insertion of `after` is all that has happened to the key; otherwise 0.
    Scn inserted_in = 0;
    /// The last row that has left the key.
    Row passer;
  };

  /// The shape must outlive it, and so must the changes' rows.
  explicit NetEffect(const Shape& shape) : shape_(shape) {}

  /// False, with nothing changed, if it does not follow from those before it, or must not be merged with
  /// them.
  bool add(const Held& change);

  const std::vector<Entry>& entries() const { return entries_; }

 private:
  bool add_by_key(const Held& change);
  bool add_by_value(const Held& change);
  Entry* find(Row key);
  Entry& make(Row key, const Entry& entry);

  const Shape& shape_;
  std::vector<Entry> entries_;
  std::unordered_map<Row, size_t> places_;
};

}  // namespace adit::mirror
