#include "console/mesh_status.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <nlohmann/json.hpp>

#include "apply/conflicts.hpp"
#include "apply/mesh/membership.hpp"
#include "base/text.hpp"
#include "console/commands.hpp"
#include "console/process.hpp"
#include "console/session.hpp"
#include "console/status.hpp"

namespace adit {
namespace {

/// What one node's database says.
struct MeshNode {
  DatabaseUrl url;
  /// The apply that leads there; empty for this pipeline's source.
  std::string apply;
  std::string name;
  std::set<std::string> pipelines;
  std::map<std::string, mesh::Inbound> links;
  /// Why it could not be asked; empty if it could.
  std::string silence;
};

void ask_node(MeshNode& node) {
  // A machine that is away must not hold up the status of the others for long.
  DatabaseUrl hasty = node.url;
  hasty.address += hasty.address.find('?') == std::string::npos ? "?connect_timeout=2" : "&connect_timeout=2";
  try {
    const std::unique_ptr<Target> database = open_target(hasty);
    node.pipelines = mesh::pipelines_mining(*database);
    if (mesh::has_links(*database)) node.links = mesh::links_into(*database, true);
    std::erase_if(node.links, [](const auto& link) { return !link.second.in_mesh; });
    for (auto& [pipeline, link] : node.links) {
      for (const Conflict& conflict : Conflicts(*database, pipeline).all(link.applied_scn)) {
        if (conflict.resolution.empty())
          link.waits_for = fmt::format("at conflict {} in {}, which LIST CONFLICT shows on {}", conflict.id,
                                       conflict.table.text(), link.node);
      }
    }
  } catch (const Error& error) {
    node.silence = error.cause();
  }
}

/// This node first, unless mine runs elsewhere. None outside a mesh.
std::vector<MeshNode> ask_nodes(const Settings& settings) {
  std::vector<MeshNode> nodes;
  for (const std::string& apply : settings.applies()) {
    if (!mesh::is_known_link(settings, apply)) continue;
    try {
      nodes.push_back({settings.target(apply), apply});
    } catch (const Error& error) {
      log::warn(error.cause());  // Its URL may need an environment that only that apply has.
    }
  }
  if (!nodes.empty() && !settings.is_far()) nodes.insert(nodes.begin(), {settings.source()});
  std::vector<std::future<void>> asking;
  asking.reserve(nodes.size());
  for (MeshNode& node : nodes) asking.push_back(std::async(std::launch::async, ask_node, std::ref(node)));
  for (std::future<void>& asked : asking) asked.get();
  // A step in a chain of mirrors is no link.
  const bool has_peers = std::ranges::any_of(nodes, [](const MeshNode& node) { return !node.links.empty(); });
  std::erase_if(nodes, [&](const MeshNode& node) {
    return !node.apply.empty() && !mesh::is_declared_link(settings, node.apply) && node.links.empty() &&
           (node.silence.empty() || !has_peers);
  });
  if (nodes.size() == 1 && nodes.front().apply.empty()) nodes.clear();
  for (MeshNode& node : nodes) {
    node.name = node.apply.empty() ? mesh::node_name(settings) : mesh::known_peer_name(settings, node.apply);
    for (const MeshNode& other : nodes) {
      for (const auto& [pipeline, link] : other.links) {
        if (node.pipelines.contains(pipeline)) node.name = link.node;
      }
    }
    if (!node.apply.empty()) mesh::remember_peer_name(settings, node.apply, node.name);
  }
  return nodes;
}

struct LinkLine {
  std::string from;
  std::string to;
  /// This pipeline's, if the link is one of its own.
  std::string apply;
  std::string state;
  std::optional<Scn> scn;
  std::string detail;
};

/// Only its own machine knows why a link is not connected.
void explain_own(const Settings& settings, LinkLine& line) {
  if (!running_process(settings, line.apply)) {
    line.state = settings.is_disabled(line.apply) ? "disabled" : "stopped";
    return;
  }
  const ProcessState state = ask_process(settings, line.apply).value_or(ProcessState{});
  if (state.phase == ProcessState::Phase::Paused) line.state = "paused";
  if (state.trouble) line.detail = state.trouble->what();
}

void add_links_into(const MeshNode& to, const std::vector<MeshNode>& nodes, const std::string& pipeline,
                    const Settings& settings, std::vector<LinkLine>& lines) {
  std::set<std::string> seen;
  for (const auto& [from, link] : to.links) {
    LinkLine line{link.node, to.name, from == pipeline ? to.apply : "", "running", link.applied_scn};
    if (link.forgotten) {
      line.state = "forgotten";
    } else if (!link.connected) {
      line.state = "disconnected";
      if (!line.apply.empty()) explain_own(settings, line);
    } else if (!link.waits_for.empty()) {
      line.state = "waiting";
      line.detail = "It is " + link.waits_for;
    }
    seen.insert(link.node);
    lines.push_back(std::move(line));
  }
  for (const MeshNode& from : nodes) {
    if (&from == &to || seen.contains(from.name)) continue;
    lines.push_back({from.name, to.name, from.apply.empty() ? to.apply : "",
                     to.silence.empty() ? "missing" : "unknown", std::nullopt,
                     to.silence.empty() ? "It has never connected" : to.silence});
  }
}

void list_links(Session& session) {
  const Settings settings = session.config().settings;
  session.report().put("links", Json::array());
  if (!report_links(session.report(), settings, RegistryFile(settings).load().pipeline))
    session.report().print("No apply of this pipeline has been found to be a link of a mesh.\n");
}

void forget_node(Session& session, const std::string& name) {
  const Settings settings = session.config().settings;
  const std::vector<MeshNode> nodes = ask_nodes(settings);
  std::map<std::string, mesh::Inbound> meant;
  for (const MeshNode& node : nodes) {
    for (const auto& [pipeline, link] : node.links) {
      if (pipeline != lower(name) && !same_ignoring_case(link.node, name)) continue;
      if (link.connected || pipeline == RegistryFile(settings).load().pipeline)
        throw Error(Fault::Process, name + " is this node, or is still connected", "stop its applies first");
      meant[pipeline] = link;
    }
  }
  if (meant.empty())
    throw Error(Fault::NotConfigured, "the mesh has no node " + name, "LIST LINKS shows the nodes");
  for (const MeshNode& node : nodes) {
    if (!node.silence.empty()) {
      log::warn(fmt::format("{} has not been told: {}", node.name, node.silence));
      continue;
    }
    for (const auto& [pipeline, link] : meant) {
      if (!node.pipelines.contains(pipeline)) mesh::forget_link(*open_target(node.url), link);
    }
  }
  log::info(fmt::format(
      "No link waits for {} any more. Its last changes may have reached only some nodes; COMPARE tells.",
      name));
}

}  // namespace

bool report_links(Report& report, const Settings& settings, const std::string& pipeline) {
  const std::vector<MeshNode> nodes = ask_nodes(settings);
  std::vector<LinkLine> lines;
  for (const MeshNode& node : nodes) add_links_into(node, nodes, pipeline, settings, lines);
  std::ranges::sort(lines, {}, [](const LinkLine& line) { return std::tie(line.from, line.to); });
  for (const LinkLine& line : lines) {
    report.row("links",
               {{"from", line.from},
                {"to", line.to},
                {"process", line.apply.empty() ? Json() : Json(line.apply)},
                {"state", line.state},
                {"commit_scn", line.scn ? Json(*line.scn) : Json()},
                {"detail", line.detail}},
               fmt::format("LINK {} -> {}{} IS {}.{}{}", line.from, line.to,
                           line.apply.empty() ? "" : " (" + line.apply + ")", line.state,
                           line.scn ? fmt::format(" Currently at SCN {}.", *line.scn) : "",
                           line.detail.empty() ? "" : " " + line.detail + "."));
  }
  return !nodes.empty();
}

std::vector<Command> mesh_commands() {
  return {
      {"LIST LINKS", "",
       "Prints every link of the mesh that this pipeline is a node of. It asks each node about the links "
       "that "
       "lead into it. LIST STATUS ends with the same lines.",
       [](Words&) -> Action { return {list_links}; }},
      {"FORGET NODE", "name",
       "Tells every node of a mesh that this one is gone for good, so that no link waits for its changes. "
       "The name is as in LIST LINKS, or is its pipeline's identity.",
       [](Words& words) -> Action {
         return {[name = words.value("the node's name")](Session& session) { forget_node(session, name); }};
       }}};
}

}  // namespace adit
