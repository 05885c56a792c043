#include "mine/postgresql/install.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/log.hpp"
#include "mine/postgresql/audit_triggers.hpp"
#include "mine/postgresql/event_trigger.hpp"
#include "mine/postgresql/marks.hpp"
#include "mine/postgresql/requirements.hpp"

namespace adit::postgresql {
namespace {

/// False if there was none. A reader that has just ended may hold the slot for a moment longer.
bool drop_slot(Catalog& catalog, const std::string& name, Milliseconds lock_wait) {
  const Clock::time_point deadline = Clock::now() + lock_wait;
  while (true) {
    try {
      return !catalog
                  .query(
                      "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name "
                      "= $1",
                      {name})
                  .empty();
    } catch (const Error& error) {
      if (error.fault() != Fault::Busy || Clock::now() >= deadline) throw;
    }
    pause_or_give_up(Milliseconds(100));
  }
}

class Installer {
 public:
  Installer(Catalog& catalog, Registry& registry, const Installation& installation)
      : catalog_(catalog),
        registry_(registry),
        installation_(installation),
        name_(object_name(registry.pipeline)),
        publication_(catalog, name_),
        relations_(catalog.relations(name_)),
        audit_triggers_(catalog, registry, relations_, installation.removed) {}

  void run() {
    check();
    const bool had_publication = publication_.exists();
    try {
      add();
    } catch (const Error& error) {
      if (error.fault() != Fault::Unreachable) undo(had_publication);
      throw;
    }
    // From here, no transaction that commits has written one of the tables before it was published.
    const int64_t now = catalog_.log_end();
    for (const TableId id : installation_.added) registry_.at(id).from = now;
    take_marks();
    std::vector<Relation> leaving;
    for (const TableId id : installation_.removed) {
      registry_.at(id).until = now;
      const std::vector<Relation>& leaves = relations_.leaves_of(registry_.at(id).table.object);
      leaving.insert(leaving.end(), leaves.begin(), leaves.end());
    }
    publication_.withdraw(leaving, installation_.lock_wait);
    if (const std::string left = audit_triggers_.remove(installation_.lock_wait); !left.empty())
      log::warn(left);
    // At an announcement, even of nothing, mine waits for this command and reads the registry.
    if (!installation_.screened.empty()) {
      catalog_.query(
          fmt::format("SELECT pg_logical_emit_message(true, '{}', jsonb_build_object('token', {})::text)",
                      name_, registry_.token));
    }
  }

 private:
  void check() {
    needs_.slot = registry_.source.empty();
    for (const auto* ids : {&installation_.added, &installation_.mended}) {
      for (const TableId id : *ids) {
        const std::vector<Relation>& leaves = relations_.leaves_of(registry_.at(id).table.object);
        needs_.tables.push_back(leaves);
        leaves_.insert(leaves_.end(), leaves.begin(), leaves.end());
      }
    }
    for (const TableId id : installation_.loaded) {
      const std::vector<Relation>& leaves = relations_.leaves_of(registry_.at(id).table.object);
      needs_.reads.insert(needs_.reads.end(), leaves.begin(), leaves.end());
    }
    refuse_column_lists(catalog_, leaves_);
    require_rights(catalog_, publication_, name_, needs_);
    audit_triggers_.require_rights();
  }

  void add() {
    // Before the slot: it cannot decode a change from a time when its publication did not exist.
    if (needs_.slot && !publication_.is_whole()) {
      catalog_.query(publication_.create_statement());
      log::info(fmt::format("Created the publication {}.", name_));
    }
    if (needs_.slot) create_slot();
    if (const std::string comment = publication_.remember_statement(leaves_); !comment.empty())
      catalog_.query(comment);
    for (const std::vector<Relation>& leaves : needs_.tables) {
      if (std::ranges::all_of(leaves, &Relation::ready)) continue;
      publication_.publish(leaves, installation_.lock_wait);
      for (const Relation& leaf : leaves) {
        if (!leaf.published) published_.insert(leaf.oid);
        if (leaf.ready()) continue;
        log::info(fmt::format("{}: {}added to the publication", leaf.name.text(),
                              leaf.identity == 'f' ? "" : "replica identity set to FULL, and "));
      }
    }
    audit_triggers_.add(installation_.lock_wait);
    audit_triggers_.serve_newcomers();
    if (!install_event_triggers(catalog_, registry_, installation_.removed) && needs_.slot) {
      log::info("This role may not create event triggers, so mine will poll for new tables and partitions.");
    }
  }

  /// What came before is of no consequence to a table that is new, or about to be reloaded.
  void take_marks() {
    const CatalogMarks marks(catalog_, name_);
    for (const auto* ids : {&installation_.added, &installation_.mended}) {
      for (const TableId id : *ids)
        registry_.at(id).marks = marks.of(relations_.leaves_of(registry_.at(id).table.object));
    }
  }

  void create_slot() {
    drop_slot(catalog_, name_, installation_.lock_wait);
    try {
      // This waits for the transactions that are writing now, and holds up none.
      const std::string start =
          catalog_.value(fmt::format("SET LOCAL statement_timeout = {}; SELECT lsn FROM "
                                     "pg_create_logical_replication_slot('{}', 'pgoutput')",
                                     std::max<int64_t>(installation_.lock_wait.count(), 1000), name_));
      registry_.start = {registry_.start.epoch + 1, parse_lsn(start), ""};
    } catch (const Error& error) {
      if (error.fault() != Fault::Busy) throw;
      throw Error(
          Fault::Busy,
          "the replication slot could not be created, because a transaction that has written stayed open",
          "try again when it has ended (see pg_stat_activity and pg_prepared_xacts), or raise LOCK_WAIT");
    }
    registry_.source = fingerprint(catalog_);
    log::info(
        fmt::format("Created the replication slot {}. The server keeps its log until mine has read it; "
                    "UNPREPARE ALL removes the slot.",
                    name_));
  }

  void undo(bool had_publication) {
    std::vector<Relation> added = catalog_.relations(name_).all;
    std::erase_if(added, [&](const Relation& leaf) { return !published_.contains(leaf.oid); });
    if (needs_.slot) drop_slot(catalog_, name_, installation_.lock_wait);
    publication_.withdraw(added, installation_.lock_wait);
    if (!had_publication) catalog_.query("DROP PUBLICATION IF EXISTS " + name_);
    if (needs_.slot || !added.empty()) log::info("The changes above have been undone.");
  }

  Catalog& catalog_;
  Registry& registry_;
  const Installation& installation_;
  std::string name_;
  Publication publication_;
  Relations relations_;
  AuditTriggers audit_triggers_;
  Needs needs_;
  std::vector<Relation> leaves_;
  std::set<Oid> published_;
};

}  // namespace

std::string fingerprint(Catalog& catalog) {
  return catalog.value(
      "SELECT 'postgresql ' || system_identifier || ' ' || (SELECT oid FROM pg_database WHERE datname = "
      "current_database()) "
      "FROM pg_control_system()");
}

void install(Catalog& catalog, Registry& registry, const Installation& installation) {
  Installer(catalog, registry, installation).run();
}

void uninstall(Catalog& catalog, const Registry& registry, Milliseconds lock_wait) {
  const std::string name = object_name(registry.pipeline);
  if (drop_slot(catalog, name, lock_wait)) log::info(fmt::format("Dropped the replication slot {}.", name));
  if (remove_event_triggers(catalog, name))
    log::info(fmt::format("Dropped the schema {} and its event triggers.", name));
  const Registry bare{.pipeline = registry.pipeline};
  if (const std::string left = AuditTriggers(catalog, bare, catalog.relations(name)).remove(lock_wait);
      !left.empty())
    log::warn(left);
  Publication publication(catalog, name);
  if (!publication.exists()) return;
  publication.withdraw(catalog.relations(name).all, lock_wait);
  catalog.query("DROP PUBLICATION " + name);
  log::info(fmt::format("Dropped the publication {}.", name));
}

}  // namespace adit::postgresql
