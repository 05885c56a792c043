#include "mine/postgresql/marks.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "schemas/embedded.hpp"

namespace adit::postgresql {
namespace {

/// A storage mark is the leaf's file, and a sum that any change to a column moves. TRUNCATE, CLUSTER and
/// VACUUM FULL change the first alone; a rewrite by ALTER TABLE changes both.
bool was_rewritten(std::string_view before, std::string_view now) {
  const size_t old_space = before.find(' ');
  const size_t space = now.find(' ');
  return before.substr(0, old_space) != now.substr(0, space) &&
         before.substr(old_space + 1) != now.substr(space + 1);
}

}  // namespace

CatalogMarks::CatalogMarks(Catalog& catalog, const std::string& publication) {
  for (Row& row :
       catalog.query(std::string(embedded_files().at("source/postgresql_marks.sql")), {publication}))
    by_leaf_[static_cast<Oid>(number(row[0]))][row[1]] = std::move(row[2]);
}

Marks CatalogMarks::of(const std::vector<Relation>& leaves) const {
  Marks marks;
  for (const Relation& leaf : leaves) {
    if (const auto found = by_leaf_.find(leaf.oid); found != by_leaf_.end())
      marks.insert(found->second.begin(), found->second.end());
  }
  return marks;
}

std::set<std::string> unseen_changes(const Marks& before, const Marks& now) {
  std::set<std::string> changes;
  for (const auto& [key, value] : now) {
    const auto old = before.find(key);
    if (old == before.end() || old->second == value) continue;
    if (key.starts_with("member")) {
      changes.insert("table taken out of the publication or filtered there, and then put back");
    } else if (key.starts_with("label")) {
      changes.insert(
          fmt::format("enum value {} renamed to {}", enquote(old->second, '\''), enquote(value, '\'')));
    } else if (key.starts_with("fields")) {
      changes.insert("attribute added to or dropped from the composite type of a column");
    } else if (was_rewritten(old->second, value)) {
      changes.insert("rows rewritten, perhaps with new values, which only an event trigger could tell");
    }
  }
  return changes;
}

}  // namespace adit::postgresql
