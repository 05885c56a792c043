#include "apply/mesh/membership.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "apply/share.hpp"
#include "base/log.hpp"

namespace adit::mesh {
namespace {

std::string mesh_setting(const Settings& settings, const std::string& apply) {
  return settings.word(setting_key(apply, "MESH"));
}

Path link_marker(const Settings& settings, const std::string& apply) {
  return settings.data_dir() / "run" / (apply + ".link");
}

/// The link from the target back into this pipeline's source, if there is one. Each of the two is on record
/// before it looks for the other, so the later finds the earlier, and tells it.
std::optional<Inbound> find_link_back(Target& target, const Settings& settings) {
  if (settings.is_far()) return std::nullopt;
  const std::set<std::string> pipelines = pipelines_mining(target);
  try {
    const std::unique_ptr<Target> source = open_target(settings.source());
    if (!has_links(*source)) return std::nullopt;
    for (const auto& [pipeline, link] : links_into(*source)) {
      if (!pipelines.contains(pipeline) || link.forgotten) continue;
      note_in_mesh(*source, pipeline);
      return link;
    }
  } catch (const Error& error) {
    if (error.fault() == Fault::Interrupted) throw;
    log::info("the source does not tell whether the target mirrors back: " + error.cause());
  }
  return std::nullopt;
}

}  // namespace

std::string place_of(const DatabaseUrl& url) {
  const std::string place = url.shown.substr(0, url.shown.find('?'));
  const size_t login = place.rfind('@');
  return place.substr(login != std::string::npos ? login + 1 : place.find("//") + 2);
}

std::string node_name(const Settings& settings) {
  if (settings.has("MESH_NODE")) return settings.text("MESH_NODE");
  if (settings.is_far()) return settings.ddc_file().stem();
  const DatabaseUrl source = settings.source();
  return source.engine == "postgresql" ? place_of(source) : source.shown;
}

std::vector<std::string> possible_links(const Settings& settings) {
  std::vector<std::string> applies = settings.applies();
  std::erase_if(applies, [&](const std::string& apply) {
    return mesh_setting(settings, apply) == "NO" || settings.target(apply).engine != "postgresql";
  });
  return applies;
}

bool is_declared_link(const Settings& settings, const std::string& apply) {
  return mesh_setting(settings, apply) == "YES";
}

bool is_known_link(const Settings& settings, const std::string& apply) {
  const std::string setting = mesh_setting(settings, apply);
  return setting == "YES" || (setting == "AUTO" && std::filesystem::exists(link_marker(settings, apply)));
}

void remember_link(const Settings& settings, const std::string& apply, bool is_link) {
  std::error_code absent;
  if (is_link) std::ofstream(link_marker(settings, apply), std::ios::app).close();
  if (!is_link) std::filesystem::remove(link_marker(settings, apply), absent);
}

void remember_peer_name(const Settings& settings, const std::string& apply, const std::string& name) {
  const std::string text = place_of(settings.target(apply)) + "\n" + name;
  if (read_file(link_marker(settings, apply)) != text) std::ofstream(link_marker(settings, apply)) << text;
}

std::string known_peer_name(const Settings& settings, const std::string& apply) {
  std::string place = place_of(settings.target(apply));
  const std::string text = read_file(link_marker(settings, apply)).value_or("");
  return text.starts_with(place + "\n") ? text.substr(place.size() + 1) : place;
}

Inbound join_up(Target& target, const Settings& settings, const std::string& apply,
                const std::string& pipeline) {
  Inbound link{
      .pipeline = pipeline, .node = node_name(settings), .in_mesh = is_declared_link(settings, apply)};
  std::optional<Error> unmarked;
  try {
    if (!Share::of(settings, apply).is_all()) {
      throw Error(Fault::NeedsAdministrator,
                  "a link of a mesh takes all tables, so that it keeps their order",
                  "unset " + setting_key(apply, "APPLY_SHARE"));
    }
    link.origin = take_origin(target, pipeline);
  } catch (const Error& error) {
    if (error.fault() != Fault::NeedsAdministrator || link.in_mesh) throw;
    unmarked = error;
  }
  enter_link(target, link);
  link.in_mesh = links_into(target).at(pipeline).in_mesh;
  if (const std::optional<Inbound> back = link.in_mesh ? std::nullopt : find_link_back(target, settings)) {
    if (back->origin.empty() && !unmarked) {
      throw Error(
          Fault::NeedsAdministrator,
          fmt::format("{} mirrors into this source without a replication origin, so its changes would go "
                      "back to it",
                      back->node),
          "start its apply again, which says what it lacks; or, if the two mirror different tables, SET "
          "MESH NO for both");
    }
    note_in_mesh(target, pipeline);
    link.in_mesh = true;
  }
  if (unmarked && link.in_mesh) throw Error(*unmarked);
  remember_link(settings, apply, true);
  return link;
}

bool has_link_to(const Settings& settings, const std::string& apply, const std::string& pipeline) {
  std::optional<Error> unknown;
  for (const std::string& other : possible_links(settings)) {
    try {
      if (other != apply && pipelines_mining(*open_target(settings.target(other))).contains(pipeline))
        return true;
    } catch (const Error& error) {
      unknown = Error(Fault::Busy, error.cause(), error.cure());
    }
  }
  if (unknown) throw unknown->within("it is not known whether a change came from a node of a mesh");
  return false;
}

}  // namespace adit::mesh
