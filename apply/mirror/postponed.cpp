#include "apply/mirror/postponed.hpp"

namespace adit::mirror {
namespace {

constexpr size_t most_postponed_bytes = size_t{64} << 20;
/// So many are far more likely real duplicates, of which a person should soon hear.
constexpr size_t most_postponed_insertions = 1000;

}  // namespace

bool Postponed::is_full() const {
  return size_ >= most_postponed_bytes || insertions_ > most_postponed_insertions;
}

void Postponed::add(const Held& change) {
  insertions_ += change.old_row.empty() ? 1 : 0;
  const auto copy =
      changes_.insert(changes_.end(), {change, std::string(change.old_row), std::string(change.new_row)});
  if (!copy->new_row.empty()) by_new_row_.emplace(copy->new_row, copy);
  size_ += sizeof(Copy) + change.old_row.size() + change.new_row.size();
}

void Postponed::merge(const Held& change) {
  const auto found = by_new_row_.find(change.old_row);
  const auto copy = found->second;
  by_new_row_.erase(found);
  size_ = size_ - copy->new_row.size() + change.new_row.size();
  copy->new_row = change.new_row;
  copy->held.alone = copy->held.alone || change.alone;
  if (!copy->new_row.empty()) {
    by_new_row_.emplace(copy->new_row, copy);
  } else if (!copy->old_row.empty()) {
    copy->held.operation = Operation::Delete;
  } else {
    size_ -= sizeof(Copy);
    changes_.erase(copy);
  }
}

std::vector<Held> Postponed::all() const {
  std::vector<Held> changes;
  changes.reserve(changes_.size());
  for (const Copy& copy : changes_) {
    changes.push_back(copy.held);
    changes.back().old_row = copy.old_row;
    changes.back().new_row = copy.new_row;
  }
  return changes;
}

}  // namespace adit::mirror
