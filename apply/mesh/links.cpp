#include "apply/mesh/links.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "change/table_json.hpp"
#include "schemas/embedded.hpp"

namespace adit::mesh {
namespace {

/// Of `adit_links` and `adit_awaited`.
constexpr int links_version = 1;
constexpr std::string_view origin_prefix = "adit_";
constexpr size_t pipeline_length = 16;
constexpr const char* origin_functions[] = {"pg_replication_origin_create(text)",
                                            "pg_replication_origin_session_setup(text)",
                                            "pg_replication_origin_xact_setup(pg_lsn, timestamptz)"};

void begin_with_link_tables(Target& node) {
  node.begin();
  node.lock_schema();
  for (const char* table : {"adit_links", "adit_awaited"}) {
    if (node.columns_of({"", table}).empty())
      node.execute(std::string(embedded_files().at(fmt::format("mesh/{}.sql", table))));
  }
}

}  // namespace

std::set<std::string> pipelines_mining(Target& node) {
  std::set<std::string> pipelines;
  for (const auto& row :
       node.query("SELECT substr(pubname, 6) FROM pg_publication WHERE pubname ~ '^adit_[0-9a-f]{16}$'", 1))
    pipelines.insert(row[0]);
  return pipelines;
}

bool has_links(Target& node) {
  return !node.columns_of({"", "adit_links"}).empty();
}

std::map<std::string, Inbound> links_into(Target& node, bool for_people) {
  // An apply holds an advisory lock for as long as it is connected.
  const char* connected =
      for_people ? "backend_pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory')" : "false";
  std::map<std::string, Inbound> links;
  for (const auto& row : node.query(
           fmt::format("SELECT pipeline, node, origin, in_mesh, forgotten, applied_scn, {}, waits_for, "
                       "adit_links.format_version FROM adit_links LEFT JOIN adit_position USING (pipeline)",
                       connected),
           9)) {
    require_version(to_integer(row[8]).value_or(0), links_version, "adit_links");
    links[row[0]] = {row[0],        row[1],        row[2],
                     row[3] == "t", row[4] == "t", to_integer(row[5]).value_or(0),
                     row[6] == "t", row[7]};
  }
  return links;
}

void enter_link(Target& node, const Inbound& link) {
  begin_with_link_tables(node);
  node.execute(
      "INSERT INTO adit_links AS old (pipeline, node, origin, in_mesh, backend_pid, format_version) "
      "VALUES (:1, :2, :3, :4, pg_backend_pid(), :5) ON CONFLICT (pipeline) DO UPDATE SET node = "
      "excluded.node, "
      "origin = excluded.origin, in_mesh = old.in_mesh OR excluded.in_mesh, forgotten = false, "
      "backend_pid = excluded.backend_pid, waits_for = ''",
      {link.pipeline, link.node, link.origin, link.in_mesh ? "t" : "f", std::to_string(links_version)});
  node.commit();
}

void note_in_mesh(Target& node, const std::string& pipeline) {
  node.execute("UPDATE adit_links SET in_mesh = true WHERE pipeline = :1 AND NOT in_mesh", {pipeline});
}

void note_waiting(Target& node, const std::string& pipeline, const std::string& waits_for) {
  node.execute("UPDATE adit_links SET waits_for = :1 WHERE pipeline = :2", {waits_for, pipeline});
}

void forget_link(Target& node, const Inbound& link) {
  begin_with_link_tables(node);
  node.execute(
      "INSERT INTO adit_links (pipeline, node, origin, in_mesh, forgotten, backend_pid, format_version) "
      "VALUES (:1, :2, '', true, true, 0, :3) ON CONFLICT (pipeline) DO UPDATE SET forgotten = true",
      {link.pipeline, link.node, std::to_string(links_version)});
  node.commit();
}

void require_origin_rights(Target& node) {
  std::vector<std::string> lacking;
  for (const char* function : origin_functions) {
    if (node.query("SELECT has_function_privilege(:1, 'EXECUTE')", 1, {function}).at(0).at(0) != "t")
      lacking.emplace_back(function);
  }
  if (lacking.empty()) return;
  const std::vector<std::string> who =
      node.query("SELECT quote_ident(current_user), current_database()", 2).at(0);
  throw Error(
      Fault::NeedsAdministrator,
      fmt::format("a link of a mesh marks what it applies with a replication origin, which {} may not use",
                  who[0]),
      fmt::format("have an administrator run, in the database {}: GRANT EXECUTE ON FUNCTION {} TO {}", who[1],
                  join(lacking, ", "), who[0]));
}

std::string take_origin(Target& node, const std::string& pipeline) {
  require_origin_rights(node);
  // Origins belong to the whole cluster, which may hold several nodes.
  std::string name = fmt::format(
      "{}{}_{}", origin_prefix, pipeline,
      node.query("SELECT oid FROM pg_database WHERE datname = current_database()", 1).at(0).at(0));
  try {
    // One transaction, so that an origin for which there is no room is not left behind.
    node.begin();
    if (node.query("SELECT 1 FROM pg_replication_origin WHERE roname = :1", 1, {name}).empty())
      node.query("SELECT pg_replication_origin_create(:1)", 1, {name});
    node.query("SELECT pg_replication_origin_session_setup(:1)", 1, {name});
    node.commit();
  } catch (const Error& error) {
    if (error.fault() != Fault::Statement) throw;
    node.roll_back();
    throw Error(
        Fault::NeedsAdministrator, "a link of a mesh needs a replication origin: " + error.cause(),
        "drop one that is no longer used with pg_replication_origin_drop, or raise max_replication_slots "
        "(from PostgreSQL 18, max_active_replication_origins) and restart that server");
  }
  return name;
}

void mark_transaction(Target& node, Scn scn) {
  // The node's log gives this time as that of the commit, and mine's lag goes by it.
  node.query(fmt::format("SELECT pg_replication_origin_xact_setup('{:X}/{:X}', clock_timestamp())", scn >> 32,
                         scn & 0xffffffff),
             1);
}

std::string pipeline_of_origin(std::string_view origin) {
  const size_t end = origin_prefix.size() + pipeline_length;
  if (!origin.starts_with(origin_prefix) || origin.size() <= end || origin[end] != '_') return "";
  return std::string(origin.substr(origin_prefix.size(), pipeline_length));
}

}  // namespace adit::mesh
