#include "mine/postgresql/requirements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"

namespace adit::postgresql {
namespace {

/// What is lacking, and the SQL that supplies it.
struct Request {
  std::vector<std::string> causes;
  std::vector<std::string> statements;
  bool restart = false;

  void add(std::string cause, std::string statement) {
    causes.push_back(std::move(cause));
    statements.push_back(std::move(statement));
  }
};

void check_server(Catalog& catalog, const std::string& role, const std::string& name, Request& request) {
  const Row facts = catalog
                        .query(R"(
    SELECT pg_is_in_recovery(), current_setting('wal_level'), current_setting('max_wal_senders'),
           current_setting('max_replication_slots'), (SELECT count(*) FROM pg_replication_slots WHERE slot_name <> $1),
           EXISTS (SELECT FROM pg_roles WHERE (rolname = current_user AND (rolsuper OR rolreplication))
                                           OR (rolname = 'rds_replication' AND pg_has_role(oid, 'USAGE'))))",
                               {name})
                        .at(0);
  if (facts[0] == "t")
    throw Error(Fault::NeedsAdministrator, catalog.url().shown + " is a standby",
                "set MINE_DATABASE to the primary");
  if (facts[1] != "logical") {
    request.add(fmt::format("wal_level is {}, and must be logical", facts[1]),
                "ALTER SYSTEM SET wal_level = logical");
  }
  if (number(facts[2]) == 0) request.add("max_wal_senders is 0", "ALTER SYSTEM SET max_wal_senders = 10");
  if (number(facts[4]) >= number(facts[3])) {
    request.add("no replication slot is free",
                fmt::format("ALTER SYSTEM SET max_replication_slots = {}", number(facts[3]) + 10));
  }
  request.restart = !request.causes.empty();
  if (facts[5] != "t")
    request.add(role + " may not use replication", fmt::format("ALTER ROLE {} REPLICATION", role));
}

void check_publication(Catalog& catalog, Publication& publication, const std::string& role,
                       const std::string& name, const Needs& needs, Request& request) {
  std::vector<Relation> all;
  for (const std::vector<Relation>& leaves : needs.tables)
    all.insert(all.end(), leaves.begin(), leaves.end());
  const auto foreign =
      std::ranges::find_if(all, [](const Relation& leaf) { return !leaf.owned && !leaf.ready(); });
  const bool exists = publication.exists();
  const bool may_create =
      exists || catalog.holds("SELECT has_database_privilege(current_database(), 'CREATE')");
  if (foreign == all.end() && may_create) return;

  // The administrator does these steps in Adit's place, so that the role needs no lasting right over them.
  request.causes.push_back(may_create ? fmt::format("{} does not own {}", role, foreign->name.text())
                                      : role + " may not create a publication");
  request.statements.emplace_back("SET lock_timeout = '1s'");
  if (!exists) {
    request.statements.push_back(publication.create_statement());
    request.statements.push_back(fmt::format("ALTER PUBLICATION {} OWNER TO {}", name, role));
  }
  if (std::string comment = publication.remember_statement(all); !comment.empty())
    request.statements.push_back(std::move(comment));
  for (const std::vector<Relation>& leaves : needs.tables) {
    for (std::string& statement : publication.publish_statements(leaves))
      request.statements.push_back(std::move(statement));
  }
}

void throw_unless_empty(Catalog& catalog, Request& request) {
  if (request.causes.empty()) return;
  request.causes.resize(std::min<size_t>(request.causes.size(), 5));
  throw Error(
      Fault::NeedsAdministrator, join(request.causes, ", and "),
      fmt::format("have an administrator run this in the database {}{}, then try again:\n  {};",
                  catalog.value("SELECT current_database()"),
                  request.restart ? " and restart the server" : "", join(request.statements, ";\n  ")));
}

}  // namespace

SourceTable assess(const Relation& relation, const Relations& relations) {
  const auto refused = [&](std::string obstacle, std::string cure) {
    return SourceTable{relation.name, relation.oid, std::move(obstacle), std::move(cure),
                       relation.made_by_adit};
  };
  if (relation.made_by_adit) return refused("is a table that Adit made", "");
  if (relation.kind == 'v' || relation.kind == 'm')
    return refused("is a view, which has no changes of its own", "");
  if (const Relation* root = relations.find(relation.root); root != nullptr && root != &relation) {
    return refused(fmt::format("is a partition, which is captured with its table {}", root->name.text()), "");
  }
  for (const Relation& leaf : relations.leaves_of(relation.oid)) {
    const std::string subject =
        leaf.oid == relation.oid ? "" : fmt::format("has the partition {}, which ", leaf.name.text());
    if (leaf.kind == 'f')
      return refused(subject + "is a foreign table, whose changes are not in this log",
                     "capture it on its own server");
    if (leaf.persistence != 'p')
      return refused(subject + "is unlogged", fmt::format("run ALTER TABLE {} SET LOGGED", leaf.sql_name()));
    if (leaf.has_virtual_column) {
      return refused(subject +
                         "has a virtual generated column, with which the server would refuse its updates "
                         "once it is published",
                     "make that column STORED");
    }
  }
  return {relation.name, relation.oid};
}

void refuse_column_lists(Catalog& catalog, const std::vector<Relation>& leaves) {
  std::set<Oid> oids;
  for (const Relation& leaf : leaves) {
    if (!leaf.filtered) oids.insert(leaf.oid);  // A list in Adit's own publication is about to go.
  }
  for (const Row& row : catalog.query(R"(
         SELECT coalesce(t.relid::oid, r.prrelid), r.prrelid::regclass, p.pubname
         FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid LEFT JOIN LATERAL pg_partition_tree(r.prrelid) t ON true
         WHERE r.prattrs IS NOT NULL)")) {
    if (!oids.contains(static_cast<Oid>(number(row[0])))) continue;
    throw Error(Fault::UnsupportedTable,
                fmt::format("the publication {} has a column list on {}, and with the full replica identity "
                            "that Adit needs, the "
                            "application's updates of it would fail",
                            row[2], row[1]),
                "publish that table there without a column list, or leave it out here");
  }
}

void require_server(Catalog& catalog, const std::string& name) {
  Request request;
  check_server(catalog, catalog.value("SELECT quote_ident(current_user)"), name, request);
  throw_unless_empty(catalog, request);
}

void require_rights(Catalog& catalog, Publication& publication, const std::string& name, const Needs& needs) {
  const std::string role = catalog.value("SELECT quote_ident(current_user)");
  Request request;
  if (needs.slot) check_server(catalog, role, name, request);
  check_publication(catalog, publication, role, name, needs, request);
  for (const Relation& leaf : needs.reads) {
    if (leaf.readable) continue;
    std::string usage = fmt::format("GRANT USAGE ON SCHEMA {} TO {}", enquote(leaf.name.schema, '"'), role);
    if (std::ranges::count(request.statements, usage) == 0) request.statements.push_back(std::move(usage));
    request.add(fmt::format("{} may not read {}", role, leaf.name.text()),
                fmt::format("GRANT SELECT ON {} TO {}", leaf.sql_name(), role));
  }
  if (const auto hiding = std::ranges::find_if(needs.reads, &Relation::hides_rows);
      hiding != needs.reads.end()) {
    request.add(fmt::format("row security may hide rows of {} from {}", hiding->name.text(), role),
                fmt::format("ALTER ROLE {} BYPASSRLS", role));
  }
  throw_unless_empty(catalog, request);
}

}  // namespace adit::postgresql
