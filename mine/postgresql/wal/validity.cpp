#include "mine/postgresql/wal/validity.hpp"

namespace adit::wal {

Validity::Validity(const Descriptors& descriptors, Xid settled) : read_at_(descriptors.read_at) {
  for (const auto& [relation, authors] : descriptors.authors) {
    for (const Xid author : authors) {
      // The ids 1 and 2 stand for "ever", and an id beyond the snapshot is a frozen row's from an earlier
      // round.
      if (author > 2 && !precedes(author, settled) && precedes(author, descriptors.unseen.next))
        awaited_.insert(author);
    }
  }
}

void Validity::await_snapshot(int64_t read_at) {
  awaits_snapshot_ = true;
  read_at_ = read_at;
}

void Validity::end_waiting() {
  awaited_.clear();
  awaits_snapshot_ = false;
  last_early_ = newest_;
}

void Validity::see(const Outcome& commit) {
  if (awaited_.empty()) return;
  awaited_.erase(commit.xid);
  for (const Xid xid : commit.subtransactions) awaited_.erase(xid);
  if (holds()) end_waiting();
}

void Validity::see(const Running& running) {
  if (std::erase_if(awaited_, [&](Xid xid) { return running.has_ended(xid); }) > 0 && holds()) end_waiting();
  if (last_early_ && precedes(*last_early_, running.oldest)) last_early_.reset();
}

Touched::Touched(const Outcome& commit, const Descriptors& descriptors, const Format& format) {
  const Format::Caches& caches = format.caches;
  for (const auto& [cache, database, relation] : commit.invalidations) {
    if (database != descriptors.database && database != 0) continue;
    if (cache == Invalidation::of_relation) {
      general = general || relation == 0;
      if (relation != 0 && descriptors.authors.contains(relation)) relations.insert(relation);
    }
    membership = membership || cache == caches.members;
    general = general || membership || cache == caches.enums || cache == caches.schemas ||
              cache == caches.publications || cache == caches.origins;
  }
}

}  // namespace adit::wal
