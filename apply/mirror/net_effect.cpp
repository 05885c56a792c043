#include "apply/mirror/net_effect.hpp"

namespace adit::mirror {

bool NetEffect::add(const Held& change) {
  return shape_.key_size > 0 ? add_by_key(change) : add_by_value(change);
}

NetEffect::Entry* NetEffect::find(Row key) {
  const auto found = key.empty() ? places_.end() : places_.find(key);
  return found == places_.end() ? nullptr : &entries_[found->second];
}

NetEffect::Entry& NetEffect::make(Row key, const Entry& entry) {
  places_.emplace(key, entries_.size());
  return entries_.emplace_back(entry);
}

bool NetEffect::add_by_key(const Held& change) {
  const auto key_of = [&](Row row) { return row.empty() ? row : prefix_of(row, shape_.key_size); };
  const Row old_key = key_of(change.old_row);
  const Row new_key = key_of(change.new_row);
  Entry* from = find(old_key);
  if (old_key == new_key) {
    if (from != nullptr && (shape_.every_change || from->after != change.old_row)) return false;
    (from != nullptr ? *from : make(old_key, {change.old_row})).after = change.new_row;
    return true;
  }
  Entry* to = find(new_key);
  if (shape_.every_change && (from != nullptr || to != nullptr)) return false;
  if (to != nullptr && !to->after.empty()) return false;
  // Under a deferrable key, a row may come before the one that it replaces has gone.
  const bool overtaken = from != nullptr && from->after != change.old_row;
  if (overtaken && from->inserted_in != change.key.first) return false;

  if (from != nullptr) {
    *from = overtaken ? Entry{change.old_row, from->after}
                      : Entry{.before = from->before, .passer = change.old_row};
  }
  if (to != nullptr) to->after = change.new_row;
  if (from == nullptr && !old_key.empty()) make(old_key, {change.old_row});
  if (to == nullptr && !new_key.empty())
    make(new_key, {.after = change.new_row, .inserted_in = change.key.first});
  return true;
}

bool NetEffect::add_by_value(const Held& change) {
  const auto entry_of = [&](Row row) -> Entry& {
    Entry* entry = find(row);
    return entry != nullptr ? *entry : make(row, {row, row});
  };
  if (!change.old_row.empty()) {
    Entry& entry = entry_of(change.old_row);
    if (entry.added > 0 && shape_.every_change) return false;
    entry.added > 0 ? --entry.added : ++entry.removed;
  }
  if (!change.new_row.empty()) ++entry_of(change.new_row).added;
  return true;
}

}  // namespace adit::mirror
