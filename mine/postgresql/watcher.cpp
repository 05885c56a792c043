#include "mine/postgresql/watcher.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"
#include "mine/postgresql/audit_triggers.hpp"
#include "mine/postgresql/requirements.hpp"
#include "mine/postgresql/shape.hpp"

namespace adit::postgresql {

Watcher::Watcher(Capture& capture, Catalog& catalog)
    : capture_(capture),
      catalog_(catalog),
      name_(object_name(capture.registry().pipeline)),
      publication_(catalog, name_) {}

void Watcher::look(bool patient) {
  const Milliseconds lock_wait(patient ? 3000 : 0);
  bool whole = false;
  Relations relations;
  std::optional<CatalogMarks> marks;
  // The catalogue and the registry agree only if no command ran while they were read.
  for (std::optional<Registry> registry; registry != capture_.registry();) {
    capture_.refresh(true);
    registry = capture_.registry();
    whole = publication_.is_whole();
    relations = catalog_.relations(name_);
    marks.emplace(catalog_, name_);
    capture_.refresh(true);
  }
  if (!whole)
    throw gap(fmt::format("the publication {} was dropped, or no longer publishes every operation", name_));

  if (capture_.draining()) return;
  for (const CapturedTable& entry : capture_.registry().tables) {
    if (entry.active()) check(capture_.latest_shape(entry), relations, lock_wait);
  }
  compare_marks(relations, *marks);
  if (!AuditTriggers(catalog_, capture_.registry(), relations).in_order()) mend_audit_triggers(lock_wait);
  for (const Relation& relation : relations.all) {
    if (!capture_.registry().in_scope(relation.name)) continue;
    const SourceTable table = assess(relation, relations);
    try {
      if (capture_.is_newcomer(table)) announce(relation, relations, {}, lock_wait);
      if (!table.cure.empty()) throw Error(Fault::UnsupportedTable, "it " + table.obstacle, table.cure);
    } catch (const Error& error) {
      if (error.fault() == Fault::Unreachable || error.fault() == Fault::Interrupted) throw;
      if (!warned_of_.insert(relation.oid).second) continue;
      log::warn(fmt::format("{} is not captured: {}; {}", relation.name.text(), error.cause(), error.cure()));
    }
  }
}

void Watcher::check(const Table& table, const Relations& relations, Milliseconds lock_wait) {
  const Relation* root = relations.find(table.object);
  if (root == nullptr) {
    catalog_.query(emit_statement(fmt::format("'dropped', jsonb_build_array({})", table.object)));
    return;
  }
  if (root->root != root->oid) return;  // It has become a partition of another table.
  const std::vector<Relation>& leaves = relations.leaves_of(table.object);
  bool differs = root->name != table.name || leaves.size() != table.parts.size() ||
                 root->last_column != table.last_column;
  for (const Relation& leaf : leaves) {
    const bool known = std::ranges::binary_search(table.parts, leaf.oid);
    if (known && (!leaf.published || leaf.filtered)) {
      const std::string obstacle = assess(*root, relations).obstacle;
      throw Error(Fault::Gap,
                  fmt::format("gap: {} {} in the publication {}{}", leaf.name.text(),
                              leaf.filtered ? "has a row filter or column list" : "is no longer", name_,
                              obstacle.empty() ? "" : ": it " + obstacle),
                  fmt::format("run RELOAD TABLE {0} or UNPREPARE TABLE {0}", typed(table.prepared_as)));
    }
    differs = differs || !known || !leaf.ready();
  }
  if (!differs) return;
  if (const SourceTable assessed = assess(*root, relations); !assessed.obstacle.empty()) {
    throw Error(Fault::UnsupportedTable,
                fmt::format("{} can no longer be captured: it {}", table.name.text(), assessed.obstacle),
                fmt::format("{}, or run UNPREPARE TABLE {}", assessed.cure, typed(table.prepared_as)));
  }
  try {
    announce(*root, relations, table.parts, lock_wait);
  } catch (const Error& error) {
    // A refused statement most likely names a table that has just been renamed or dropped.
    if (error.fault() != Fault::Busy && error.fault() != Fault::Statement) throw;
    log::warn(fmt::format("a change of {} is not followed yet: {}", table.name.text(), error.cause()));
  }
}

void Watcher::compare_marks(const Relations& relations, const CatalogMarks& marks) {
  std::map<TableId, std::pair<Marks, Marks>> changed;
  for (const CapturedTable& entry : capture_.registry().tables) {
    if (!entry.active()) continue;
    Marks now = marks.of(relations.leaves_of(entry.table.object));
    if (now == entry.marks) continue;
    for (const std::string& change : unseen_changes(entry.marks, now)) {
      catalog_.query(emit_statement(fmt::format("'marked', {}, 'unseen', $1::text", entry.table.object)),
                     {change});
    }
    changed[entry.table.id] = {entry.marks, std::move(now)};
  }
  if (changed.empty()) return;
  // After the announcements, so that a crash can only repeat them. A RELOAD may have taken newer marks.
  capture_.change_registry([&](Registry& registry) {
    for (const auto& [id, change] : changed) {
      if (registry.at(id).marks == change.first) registry.at(id).marks = change.second;
    }
  });
}

void Watcher::mend_audit_triggers(Milliseconds lock_wait) {
  std::string trouble;
  // Under the registry's lock and from a fresh view, since a command may be changing them.
  capture_.change_registry([&](const Registry& registry) {
    AuditTriggers triggers(catalog_, registry, catalog_.relations(name_));
    try {
      triggers.require_rights();
      triggers.add(lock_wait);
      trouble = triggers.remove(lock_wait);
    } catch (const Error& error) {
      if (error.fault() == Fault::Unreachable || error.fault() == Fault::Interrupted) throw;
      trouble = fmt::format("some audit columns are NULL for now: {}; {}", error.cause(), error.cure());
    }
  });
  if (std::exchange(audit_trouble_, trouble) != trouble && !trouble.empty()) log::warn(trouble);
}

void Watcher::announce(const Relation& root, const Relations& relations, const std::vector<uint64_t>& known,
                       Milliseconds lock_wait) {
  const std::vector<Relation>& leaves = relations.leaves_of(root.oid);
  std::vector<std::string> emptiness = {"true"};
  std::vector<std::string> parts;
  for (const Relation& leaf : leaves) {
    if (!std::ranges::binary_search(known, leaf.oid))
      emptiness.push_back(fmt::format("pg_relation_size({}) = 0", leaf.oid));
    parts.push_back(std::to_string(leaf.oid));
  }
  if (!std::ranges::all_of(leaves, &Relation::ready)) {
    refuse_column_lists(catalog_, leaves);
    require_rights(catalog_, publication_, name_, {.tables = {leaves}});
    if (const std::string comment = publication_.remember_statement(leaves); !comment.empty())
      catalog_.query(comment);
  }
  // The lock keeps the shape true until this commits. If the partitions have changed since the catalogue
  // was read, nothing is announced, and the next look starts again.
  const std::string lock =
      root.readable ? fmt::format("LOCK ONLY {} IN ACCESS SHARE MODE;", root.sql_name()) : "";
  const std::string emit =
      emit_statement(fmt::format("'shape', shape, 'empty', {}, 'late', true, 'has_older_parts', {}",
                                 join(emptiness, " AND "), !known.empty()));
  publication_.publish(
      leaves, lock_wait,
      fmt::format("{0} {1} FROM {2} s(shape) WHERE shape->'parts' <@ '[{3}]' AND shape->'parts' @> '[{3}]'",
                  lock, emit, shape_expression(std::to_string(root.oid)), join(parts, ",")));
}

std::string Watcher::emit_statement(const std::string& members) const {
  return fmt::format("SELECT pg_logical_emit_message(true, '{}', jsonb_build_object('token', {}, {})::text)",
                     name_, capture_.registry().token, members);
}

}  // namespace adit::postgresql
