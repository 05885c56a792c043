#include "mine/postgresql/health.hpp"

#include <fmt/core.h>

#include "mine/postgresql/audit_triggers.hpp"
#include "mine/postgresql/replication.hpp"
#include "mine/postgresql/requirements.hpp"
#include "mine/postgresql/slot.hpp"
#include "mine/postgresql/wal/descriptors.hpp"

namespace adit::postgresql {
namespace {

constexpr int newest_tested_version = 18;

struct SlotUse {
  RetainedLog log;
  /// Its wal_status; "lost" also if there is no such slot.
  std::string status;
};

SlotUse use_of_slot(Catalog& catalog, const std::string& name) {
  const std::vector<Row> slots = catalog.query(R"(
      SELECT pg_current_wal_insert_lsn() - restart_lsn, pg_current_wal_insert_lsn() - confirmed_flush_lsn,
             safe_wal_size, wal_status
      FROM pg_replication_slots WHERE slot_name = $1)",
                                               {name});
  if (slots.empty()) return {{}, "lost"};
  const auto size = [&](size_t column) -> std::optional<uint64_t> {
    if (slots[0][column].empty()) return std::nullopt;
    return std::max<int64_t>(number(slots[0][column]), 0);
  };
  return {{size(0), size(1), size(2)}, slots[0][3]};
}

class SourceDoctor {
 public:
  SourceDoctor(const DatabaseUrl& url, const SourceCheckup& checkup, Findings& findings)
      : checkup_(checkup),
        findings_(findings),
        catalog_(url),
        name_(object_name(checkup.registry.pipeline)),
        role_(catalog_.value("SELECT quote_ident(current_user)")),
        request_("have an administrator run this in the database " +
                 catalog_.value("SELECT current_database()")),
        publication_(catalog_, name_),
        relations_(catalog_.relations(name_)) {}

  void run() {
    const std::string server = fmt::format("{}, PostgreSQL {}.{}", catalog_.url().shown,
                                           catalog_.version() / 10'000, catalog_.version() % 10'000);
    if (catalog_.version() / 10'000 <= newest_tested_version) {
      findings_.ok("source", server);
    } else {
      findings_.warn("source", server + ", which is newer than any that Adit was tested with",
                     "upgrade Adit");
    }
    const bool installed = !checkup_.registry.source.empty();
    if (!installed) findings_.attempt("source settings", [&] { check_settings(); });
    findings_.attempt("source rights", [&] { check_rights(installed); });
    findings_.attempt("source audit", [&] { check_audit_triggers(installed); });
    check_event_triggers(installed);
    if (checkup_.wal_engine) check_wal_engine();
    if (!installed) return;
    findings_.attempt("source log", [&] { check_retention(); });
    findings_.attempt("source capture", [&] { check_tables(); });
  }

 private:
  void check_settings() {
    require_server(catalog_, name_);
    const Replication trial(catalog_.url());
    findings_.ok("source settings",
                 "logical decoding is on, a slot is free, and a replication connection works");
  }

  void check_wal_engine() {
    const auto warn = [&](const std::string& cause, const std::string& cure) {
      findings_.warn("source engine", "mine will use the logical engine, since " + cause,
                     cure + "; or run SET MINE_ENGINE LOGICAL");
    };
    try {
      wal::inspect_server(catalog_);
      const Replication trial(catalog_.url(), Replication::Mode::Physical);
      findings_.ok("source engine", "Adit knows this server's WAL, and a physical connection works");
    } catch (const wal::Obstacle& obstacle) {
      warn(obstacle.what(), "see what the WAL engine needs in wal.md in the manual");
    } catch (const Error& error) {
      warn(error.cause(),
           "allow " + role_ + " the database `replication` in pg_hba.conf, and a free WAL sender");
    }
  }

  void check_rights(bool installed) {
    const Installation& installation = checkup_.installation;
    if (installed && installation.added.empty() && installation.loaded.empty()) return;
    if (!installed && installation.added.empty() &&
        !catalog_.holds("SELECT has_database_privilege(current_database(), 'CREATE')")) {
      return findings_.warn(
          "source rights", role_ + " may not create a publication",
          "name the tables with PREPARE OFFLINE, and HEALTHCHECK prints the SQL that does it for them");
    }
    const auto leaves_of = [&](TableId id) {
      return relations_.leaves_of(checkup_.planned.find(id)->table.object);
    };
    Needs needs;
    std::vector<Relation> all;
    for (const TableId id : installation.added) {
      const std::vector<Relation>& leaves = needs.tables.emplace_back(leaves_of(id));
      all.insert(all.end(), leaves.begin(), leaves.end());
    }
    for (const TableId id : installation.loaded) {
      for (Relation& leaf : leaves_of(id)) needs.reads.push_back(std::move(leaf));
    }
    refuse_column_lists(catalog_, all);
    require_rights(catalog_, publication_, name_, needs);
    findings_.ok("source rights",
                 role_ + (all.empty() ? " may publish the tables that it owns" : " may prepare the tables"));
  }

  void check_audit_triggers(bool installed) {
    AuditTriggers(catalog_, checkup_.planned, relations_, checkup_.installation.removed).require_rights();
    if (installed && !AuditTriggers(catalog_, checkup_.registry, relations_).in_order()) {
      findings_.warn("source audit",
                     "the triggers that fill audit columns are not on the tables that need them",
                     "run mine, which mends that, or says in its log why it cannot");
    }
  }

  void check_event_triggers(bool installed) {
    const std::vector<Row> triggers = catalog_.query(
        "SELECT evtname, evtenabled FROM pg_event_trigger WHERE starts_with(evtname, $1)", {name_});
    std::vector<std::string> statements;
    for (const Row& trigger : triggers) {
      if (trigger[1] == "D")
        statements.push_back(fmt::format("ALTER EVENT TRIGGER {} ENABLE ALWAYS", trigger[0]));
    }
    if (!statements.empty()) {
      findings_.fault("source DDL", "Adit's event triggers are disabled, so schema changes may be missed",
                      run_sql(request_, statements));
    } else if (triggers.empty() &&
               (installed || !catalog_.holds("SELECT current_setting('is_superuser')::boolean"))) {
      findings_.warn("source DDL",
                     installed ? "there are no event triggers, so mine polls for schema changes"
                               : role_ + " is no superuser, so mine may have to poll for schema changes",
                     "postgresql.md in the manual says what that misses; a role that may create event "
                     "triggers avoids it");
    }
  }

  void check_retention() {
    const SlotUse slot = use_of_slot(catalog_, name_);
    // A mine that runs has made this check itself.
    if (checkup_.mined || slot.status == "lost") check_slot(catalog_, name_, checkup_.mined.value_or(0));
    const uint64_t retained = slot.log.bytes.value_or(0);
    const std::string detail =
        fmt::format("the slot {} keeps {} of log, of which {} is not mined yet; {}", name_,
                    size_text(retained), size_text(slot.log.unmined_bytes.value_or(0)),
                    slot.log.room_bytes ? "it is lost after another " + size_text(*slot.log.room_bytes)
                                        : "max_slot_wal_keep_size sets no limit");
    const std::string cure = "run mine, and end any old transaction in pg_stat_activity or pg_prepared_xacts";
    if (slot.status == "unreserved") {
      findings_.fault("source log", detail,
                      cure + "; or raise max_slot_wal_keep_size before the next checkpoint");
    } else if (retained > checkup_.most_retained) {
      findings_.fault("source log", detail, cure + "; or raise HEALTH_MAX_RETAINED");
    } else {
      findings_.ok("source log", detail);
    }
  }

  void check_tables() {
    if (!publication_.is_whole())
      throw gap(fmt::format("the publication {} was dropped, or no longer publishes every operation", name_));
    const size_t before = findings_.all().size();
    for (const CapturedTable& entry : checkup_.registry.tables) {
      if (!entry.active()) continue;
      for (const Relation& leaf : relations_.leaves_of(entry.table.object)) check_leaf(entry.table, leaf);
    }
    if (findings_.all().size() == before)
      findings_.ok("source capture", "every table is published with whole old rows");
  }

  void check_leaf(const Table& table, const Relation& leaf) {
    if (leaf.ready()) return;
    if (leaf.filtered) {
      findings_.fault(
          "source capture",
          fmt::format("{} has a row filter or column list in the publication {}", leaf.name.text(), name_),
          "run RELOAD TABLE " + typed(table.prepared_as));
    } else if (leaf.published) {
      findings_.warn(
          "source capture", leaf.name.text() + " has lost its full replica identity, so old rows lack values",
          run_sql(request_, {fmt::format("ALTER TABLE {} REPLICA IDENTITY FULL", leaf.sql_name())}));
    } else if (leaf.oid == table.object) {
      findings_.fault("source capture",
                      fmt::format("{} is no longer in the publication {}", leaf.name.text(), name_),
                      fmt::format("run RELOAD TABLE {0} or UNPREPARE TABLE {0}", typed(table.prepared_as)));
    } else {
      findings_.warn("source capture", fmt::format("the partition {} is not published yet", leaf.name.text()),
                     "run mine, which takes it in, or says in its log why it cannot");
    }
  }

  const SourceCheckup& checkup_;
  Findings& findings_;
  Catalog catalog_;
  std::string name_;
  std::string role_;
  std::string request_;
  Publication publication_;
  Relations relations_;
};

}  // namespace

void check_source(const DatabaseUrl& url, const SourceCheckup& checkup, Findings& findings) {
  SourceDoctor(url, checkup, findings).run();
}

RetainedLog retained_log(const DatabaseUrl& url, const Registry& registry) {
  Catalog catalog(url);
  const std::string name = object_name(registry.pipeline);
  const SlotUse slot = use_of_slot(catalog, name);
  if (slot.status == "lost") check_slot(catalog, name, 0);
  return slot.log;
}

}  // namespace adit::postgresql
