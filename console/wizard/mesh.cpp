#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "console/source_view.hpp"
#include "console/wizard/steps.hpp"

namespace adit::wizard {
namespace {

constexpr size_t most_nodes = 4;
/// It becomes part of an apply's name.
constexpr size_t longest_node_name = 26;

class MeshStep {
 public:
  MeshStep(Interview& interview, const Path& path) : interview_(interview), urls_{path} {}

  std::vector<MeshFile> run() {
    interview_.say(
        "\nA mesh is 2 to 4 PostgreSQL databases that all take writes. Each gets a DDC file, which sends "
        "its\n"
        "changes to all the others. The tables must exist on every node, with the same columns and rows.");
    while (nodes_.size() < most_nodes && ask_node()) {
    }
    ask_choice();
    ask_handlers();
    std::vector<MeshFile> files;
    files.reserve(nodes_.size());
    for (const Node& node : nodes_) files.push_back({node.name, text_for(node, false), text_for(node, true)});
    return files;
  }

 private:
  /// Each table's columns by name, with their type and whether they are in the key.
  using Shapes = std::map<TableName, std::map<std::string, std::pair<Type, bool>>>;

  struct Node {
    std::string name;
    std::string url;
    std::unique_ptr<SourceView> view;
  };

  /// False if there is no further one.
  bool ask_node() {
    const size_t number = nodes_.size() + 1;
    const std::string key = fmt::format("APPLY{}.APPLY_DATABASE", number);
    Node node;
    interview_.ask(fmt::format("Database of node {}", number), number > 2 ? "none" : "",
                   [&](const std::string& answer) {
                     if (is_none(answer) && number > 2) return;
                     take_url(interview_, urls_, key, answer, [&](const DatabaseUrl& url) { try_node(url); });
                     node.url = urls_.settings.at(key);
                   });
    if (node.url.empty()) return false;
    Config config(urls_.path);
    config.settings.set("MINE_DATABASE", node.url);
    node.view = std::make_unique<SourceView>(config);
    interview_.ask("Its name", fmt::format("node{}", number), [&](const std::string& answer) {
      node.name = lower(answer);
      if (node.name.size() > longest_node_name ||
          node.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos)
        throw refusal("that cannot be a node's name", "use up to 26 letters, digits and underscores");
      if (std::ranges::count(nodes_, node.name, &Node::name) > 0)
        throw refusal("another node has that name", "choose another");
    });
    nodes_.push_back(std::move(node));
    return true;
  }

  void try_node(const DatabaseUrl& url) const {
    if (url.engine != "postgresql")
      throw refusal("a node of a mesh is PostgreSQL", "give a postgresql:// URL");
    open_source(url);
    for (const Node& other : nodes_) {
      if (other.view->source->is_same_database(url))
        throw refusal("that is the database of " + other.name, "give each node a database of its own");
    }
  }

  void ask_choice() {
    const SourceView& first = *nodes_.front().view;
    interview_.ask("Tables and schemas to share", "public", [&](const std::string& answer) {
      chosen_.clear();
      for (const std::string& word : split_names(answer)) {
        const Subject subject = Words(word).table();
        const std::optional<TableName> schema =
            subject.schema.empty() ? first.names.find({subject.table, {}}) : std::nullopt;
        chosen_.insert(schema ? *schema : first.names.require(subject, "on " + nodes_.front().name));
      }
      tables_ = shapes_on(nodes_.front());
      if (tables_.empty()) throw refusal("there is no table there", "create the tables on every node first");
      for (size_t index = 1; index < nodes_.size(); ++index) require_alike(nodes_[index]);
    });
  }

  Shapes shapes_on(const Node& node) const {
    Shapes shapes;
    for (const SourceTable& table : node.view->listing.tables) {
      if (chosen_.contains(table.name) && !table.obstacle.empty()) throw refusal_of(table);
      if (!table.obstacle.empty() ||
          !(chosen_.contains(table.name) || chosen_.contains({table.name.schema, ""})))
        continue;
      auto& columns = shapes[table.name];
      for (const Column& column : node.view->source->describe(table, false).columns)
        columns[column.name] = {column.type, column.key};
    }
    return shapes;
  }

  void require_alike(const Node& node) const {
    const Shapes others = shapes_on(node);
    const auto [mine, its] = std::ranges::mismatch(tables_, others);
    if (mine == tables_.end() && its == others.end()) return;
    const bool mine_first = its == others.end() || (mine != tables_.end() && mine->first < its->first);
    throw refusal(fmt::format("{} is not the same on {} and {}", (mine_first ? mine : its)->first.text(),
                              nodes_.front().name, node.name),
                  "give it the same columns and key on every node, or leave it out");
  }

  void ask_handlers() {
    interview_.say(
        "When two nodes change one row at once, the link waits for a person, unless a column that every "
        "update\n"
        "raises, such as the time of the last change, says which row is newer.");
    interview_.ask("That column", "none", [&](const std::string& answer) {
      handlers_.clear();
      if (is_none(answer)) return;
      const Name name = Words(answer).names(wanted::column, 1).front();
      for (const auto& [table, columns] : tables_) {
        if (std::ranges::none_of(columns, [&](const auto& column) { return name.matches(column.first); }))
          continue;
        for (const char* conflict : {"UPDATE ON CHANGED", "INSERT ON DUPLICATE"}) {
          handlers_.push_back(fmt::format("SET_CONFLICT_HANDLERS FOR TABLE {} FOR {} TO NEWER {}",
                                          typed(table), conflict, spelled(name)));
        }
      }
      if (handlers_.empty()) throw refusal("none of the tables has that column", "name another, or none");
      interview_.say(fmt::format("{} of the {} tables have it.", handlers_.size() / 2, tables_.size()));
    });
    if (!interview_.confirm(
            "Should a delete win over an update on another node? That needs keys that are never reused",
            false))
      return;
    for (const char* rule :
         {"UPDATE ON MISSING TO DISCARD", "DELETE ON MISSING TO DISCARD", "DELETE ON CHANGED TO OVERWRITE"})
      handlers_.push_back(fmt::format("SET_CONFLICT_HANDLERS FOR DEFAULT FOR {}", rule));
  }

  std::string text_for(const Node& node, bool masked) const {
    const auto database = [&](const std::string& key, const std::string& url) {
      return text_of(Assignment{key, masked ? masked_value(key, url) : url});
    };
    std::vector<std::string> lines = {"# One node of an Adit mesh, written by SETUP WIZARD.",
                                      "# Keep the tables and handlers alike in all its files.",
                                      "",
                                      text_of(Assignment{"MESH_NODE", node.name}),
                                      database("MINE_DATABASE", node.url),
                                      "",
                                      "# An apply for each other node."};
    for (const Node& peer : nodes_) {
      if (&peer == &node) continue;
      const std::string apply = "APPLY_" + upper(peer.name);
      lines.push_back(database(apply + ".APPLY_DATABASE", peer.url));
      lines.push_back(text_of(Assignment{apply + ".MESH", "YES"}));
    }
    lines.insert(lines.end(),
                 {"", "# What is shared. A mesh does not follow schema changes: make them on every node."});
    for (const TableName& name : chosen_)
      lines.push_back(fmt::format("PREPARE {} AS MIRROR", subject_words(name)));
    if (!handlers_.empty()) lines.insert(lines.end(), {"", "# Any other conflict waits for a person."});
    lines.insert(lines.end(), handlers_.begin(), handlers_.end());
    return join(lines, "\n") + "\n";
  }

  Interview& interview_;
  /// Has each node's URL as if it were a target's.
  Draft urls_;
  std::vector<Node> nodes_;
  std::set<TableName> chosen_;
  Shapes tables_;
  std::vector<std::string> handlers_;
};

}  // namespace

std::vector<MeshFile> ask_mesh(Interview& interview, const Path& path) {
  return MeshStep(interview, path).run();
}

}  // namespace adit::wizard
