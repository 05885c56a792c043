#pragma once

#include "apply/mesh/links.hpp"
#include "config/settings.hpp"

/// How an apply finds out whether it is a link of a mesh. A mesh needs no setting: it is pipelines that
/// mirror into each other's sources.
namespace adit::mesh {

/// MESH_NODE, or else where the source is.
std::string node_name(const Settings& settings);
/// A database's host, port and name.
std::string place_of(const DatabaseUrl& url);

/// The applies that may be links: those to PostgreSQL without `MESH NO`.
std::vector<std::string> possible_links(const Settings& settings);
/// Whether the apply is said to be one, or has found its target mined. It touches no database.
bool is_known_link(const Settings& settings, const std::string& apply);
bool is_declared_link(const Settings& settings, const std::string& apply);
/// The name of the node that it leads to, as far as that is known without a database.
std::string known_peer_name(const Settings& settings, const std::string& apply);
void remember_link(const Settings& settings, const std::string& apply, bool is_link);
void remember_peer_name(const Settings& settings, const std::string& apply, const std::string& name);

/// For an apply whose target is mined, or that has `MESH YES`: takes an origin, puts the link on record, and
/// returns it. A step in a chain of mirrors goes without an origin if it has to; a link of a mesh throws.
Inbound join_up(Target& target, const Settings& settings, const std::string& apply,
                const std::string& pipeline);

/// Whether another apply of this DDC file leads to the source of that pipeline. Throws if that cannot be
/// told, since a target is out of reach.
bool has_link_to(const Settings& settings, const std::string& apply, const std::string& pipeline);

}  // namespace adit::mesh
