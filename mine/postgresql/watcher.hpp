#pragma once

#include <set>

#include "mine/capture.hpp"
#include "mine/postgresql/marks.hpp"
#include "mine/postgresql/publication.hpp"

namespace adit::postgresql {

/// Polls the catalogue for what no event trigger has dealt with: new tables and partitions, drops,
/// renames, rewrites, altered types, and tampering with the publication. It changes no definition itself. It
/// leaves the same announcement in the log as the trigger would, so that each change has one place among the
/// rows.
class Watcher {
 public:
  Watcher(Capture& capture, Catalog& catalog);

  /// Throws on a gap. If `patient`, it tries for a while to get a lock; otherwise the next look does.
  void look(bool patient);

 private:
  void check(const Table& table, const Relations& relations, Milliseconds lock_wait);
  void compare_marks(const Relations& relations, const CatalogMarks& marks);
  void mend_audit_triggers(Milliseconds lock_wait);
  void announce(const Relation& root, const Relations& relations, const std::vector<uint64_t>& known,
                Milliseconds lock_wait);
  std::string emit_statement(const std::string& members) const;

  Capture& capture_;
  Catalog& catalog_;
  std::string name_;
  Publication publication_;
  std::set<Oid> warned_of_;
  std::string audit_trouble_;
};

}  // namespace adit::postgresql
