#pragma once

#include <set>

#include "apply/target.hpp"
#include "change/change.hpp"

/// What a PostgreSQL node knows of the links that lead into it: `adit_links`, and their replication origins.
namespace adit::mesh {

struct Inbound {
  /// Of the node that it comes from.
  std::string pipeline;
  std::string node;
  /// Empty if it cannot mark what it applies.
  std::string origin;
  /// Changes go the other way too. Otherwise it is a step in a chain of mirrors.
  bool in_mesh = false;
  /// By FORGET NODE.
  bool forgotten = false;
  Scn applied_scn = 0;
  /// The rest is only read for people.
  bool connected = false;
  std::string waits_for;
};

/// The pipelines that mine the database.
std::set<std::string> pipelines_mining(Target& node);

bool has_links(Target& node);
/// By pipeline. The node must have links.
std::map<std::string, Inbound> links_into(Target& node, bool for_people = false);
/// Puts this connection's link on record, in a transaction of its own. One that was in a mesh stays so.
void enter_link(Target& node, const Inbound& link);
void note_in_mesh(Target& node, const std::string& pipeline);
void note_waiting(Target& node, const std::string& pipeline, const std::string& waits_for);
/// No link into the node waits for that pipeline's any more, until that connects again.
void forget_link(Target& node, const Inbound& link);

/// Makes the link's origin if need be, and gives it to this connection. Returns its name. Throws a passing
/// fault while another connection has it.
std::string take_origin(Target& node, const std::string& pipeline);
/// Throws as `take_origin` would for lack of a right, and changes nothing.
void require_origin_rights(Target& node);
/// Within a transaction of a connection that has an origin: it brings the link's commits up to `scn`.
void mark_transaction(Target& node, Scn scn);
/// Empty unless the origin is a link's.
std::string pipeline_of_origin(std::string_view origin);

}  // namespace adit::mesh
