#include "mine/postgresql/publication.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "mine/postgresql/brief_lock.hpp"

namespace adit::postgresql {
namespace {

constexpr const char* comment_start = "Made by Adit; UNPREPARE ALL removes it. Earlier replica identities:";

constexpr const char* other_publications = R"(
  SELECT string_agg(DISTINCT p.pubname::text, ', ') FROM pg_publication p
  WHERE p.pubname <> $2 AND (p.pubupdate OR p.pubdelete) AND (p.puballtables OR EXISTS (
    SELECT FROM pg_class c
    WHERE (c.oid = $1::oid OR c.oid IN (SELECT pg_partition_ancestors($1::oid)))
      AND (c.oid IN (SELECT prrelid FROM pg_publication_rel WHERE prpubid = p.oid)
           OR c.relnamespace IN (SELECT pnnspid FROM pg_publication_namespace WHERE pnpubid = p.oid)))))";

template <typename Predicate>
std::vector<Relation> those(std::vector<Relation> leaves, Predicate wanted) {
  std::erase_if(leaves, [&](const Relation& leaf) { return !wanted(leaf); });
  return leaves;
}

}  // namespace

bool Publication::exists() {
  return catalog_.holds("SELECT true FROM pg_publication WHERE pubname = $1", {name_});
}

bool Publication::is_whole() {
  return catalog_.holds(
      "SELECT pubinsert AND pubupdate AND pubdelete AND pubtruncate FROM pg_publication WHERE pubname = $1",
      {name_});
}

std::string Publication::create_statement() {
  // From version 18, updates fail on a table with a full identity unless its generated columns are published.
  return fmt::format("{} (publish = 'insert, update, delete, truncate'{})",
                     exists() ? fmt::format("ALTER PUBLICATION {} SET", name_)
                              : fmt::format("CREATE PUBLICATION {} WITH", name_),
                     catalog_.version() >= 180000 ? ", publish_generated_columns = stored" : "");
}

std::map<Oid, Publication::Identity> Publication::remembered(const std::string& pattern) {
  std::map<Oid, Identity> identities;
  for (const Row& row : catalog_.query(
           "SELECT obj_description(oid, 'pg_publication') FROM pg_publication WHERE pubname LIKE $1",
           {pattern})) {
    std::istringstream words(row[0]);
    for (std::string word; words >> word;) {
      std::istringstream fields(word);
      Oid oid = 0;
      Identity identity;
      char colon = 0;
      if (fields >> oid >> colon >> identity.kind >> colon >> identity.index) identities[oid] = identity;
    }
  }
  return identities;
}

std::string Publication::remember_statement(const std::vector<Relation>& leaves) {
  std::map<Oid, Identity> identities = remembered(name_);
  // Where another pipeline has made an identity full, whichever leaves last restores it.
  const std::map<Oid, Identity> by_others = remembered("adit\\_%");
  std::set<Oid> published_by_adit;
  for (const Row& row :
       catalog_.query("SELECT prrelid FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid "
                      "WHERE p.pubname LIKE 'adit\\_%'")) {
    published_by_adit.insert(static_cast<Oid>(number(row[0])));
  }
  const std::vector<Relation> unpublished =
      those(leaves, [](const Relation& leaf) { return !leaf.published; });
  if (unpublished.empty()) return "";
  for (const Relation& leaf : unpublished) {
    identities[leaf.oid] = {leaf.identity, leaf.identity_index};
    if (leaf.identity != 'f' || !published_by_adit.contains(leaf.oid)) continue;
    identities[leaf.oid] = by_others.contains(leaf.oid) ? by_others.at(leaf.oid) : Identity{};
  }
  std::string comment = comment_start;
  for (const auto& [oid, identity] : identities) {
    if (identity.kind != 'd') comment += fmt::format(" {}:{}:{}", oid, identity.kind, identity.index);
  }
  return fmt::format("COMMENT ON PUBLICATION {} IS {}", name_, enquote(comment, '\''));
}

std::vector<std::string> Publication::publish_statements(const std::vector<Relation>& leaves) const {
  std::vector<std::string> statements;
  for (const Relation& leaf : leaves) {
    if (leaf.identity != 'f')
      statements.push_back(fmt::format("ALTER TABLE ONLY {} REPLICA IDENTITY FULL", leaf.sql_name()));
    if (leaf.filtered)
      statements.push_back(fmt::format("ALTER PUBLICATION {} DROP TABLE ONLY {}", name_, leaf.sql_name()));
  }
  const std::string unpublished =
      name_list(those(leaves, [](const Relation& leaf) { return !leaf.published || leaf.filtered; }));
  if (!unpublished.empty())
    statements.push_back(fmt::format("ALTER PUBLICATION {} ADD TABLE {}", name_, unpublished));
  return statements;
}

void Publication::publish(const std::vector<Relation>& leaves, Milliseconds lock_wait,
                          const std::string& and_then) {
  const std::vector<Relation> unready = those(leaves, [](const Relation& leaf) { return !leaf.ready(); });
  const bool changes_identity =
      std::ranges::any_of(unready, [](const Relation& leaf) { return leaf.identity != 'f'; });
  // Even where the identity is right, a transaction that is writing now would be captured in part.
  run_locked(catalog_, unready, changes_identity ? "ACCESS EXCLUSIVE" : "SHARE",
             join(publish_statements(unready), "; ") + "; " + and_then, lock_wait);
}

void Publication::withdraw(const std::vector<Relation>& leaves, Milliseconds lock_wait) {
  const std::vector<Relation> published = those(leaves, [](const Relation& leaf) { return leaf.published; });
  if (published.empty()) return;
  const std::map<Oid, Identity> identities = remembered(name_);
  catalog_.query(fmt::format("SET LOCAL lock_timeout = {}; ALTER PUBLICATION {} DROP TABLE {}",
                             std::max<int64_t>(lock_wait.count(), 1), name_, name_list(published)));
  for (const Relation& leaf : published) {
    const Identity identity = identities.contains(leaf.oid) ? identities.at(leaf.oid) : Identity{};
    if (leaf.identity == 'f' && identity.kind != 'f') restore(leaf, identity, lock_wait);
  }
}

void Publication::restore(const Relation& leaf, Identity identity, Milliseconds lock_wait) {
  const std::string index = catalog_.value("SELECT quote_ident(relname) FROM pg_class WHERE oid = $1",
                                           {std::to_string(identity.index)});
  const std::string clause = identity.kind == 'n' ? "NOTHING"
                             : index.empty()      ? "DEFAULT"
                                                  : "USING INDEX " + index;
  const std::string statement =
      fmt::format("ALTER TABLE ONLY {} REPLICA IDENTITY {}", leaf.sql_name(), clause);
  const std::string others = catalog_.value(other_publications, {std::to_string(leaf.oid), name_});
  if (!others.empty()) {
    return log::info(fmt::format("{}: replica identity left FULL, since it is also in the publication {}",
                                 leaf.name.text(), others));
  }
  try {
    run_locked(catalog_, {leaf}, "ACCESS EXCLUSIVE", statement, lock_wait);
    log::info(fmt::format("{}: replica identity restored to {}", leaf.name.text(), clause));
  } catch (const Error& error) {
    if (error.fault() == Fault::Unreachable) throw;
    log::warn(fmt::format("{}: replica identity left FULL ({}); its owner can restore it with: {};",
                          leaf.name.text(), error.cause(), statement));
  }
}

}  // namespace adit::postgresql
