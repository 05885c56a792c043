#pragma once

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <array>
#include <deque>

#include "tests/support/files.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/outcome_checks.hpp"
#include "tests/support/postgres_server.hpp"
#include "tests/support/wait.hpp"

namespace adit::test {

// One of four servers, each started when it is first needed.
inline PostgresServer& mesh_server(size_t number) {
  static std::array<std::optional<PostgresServer>, 4> servers;
  if (!servers.at(number)) servers.at(number).emplace();
  return *servers.at(number);
}

// A database, and a folder for the pipeline that mines it.
struct MeshNode {
  MeshNode(char letter, PostgresServer& its_server)
      : name(1, letter),
        server(its_server),
        database(its_server.create_database()),
        session(database->connect()) {}
  MeshNode(const MeshNode&) = delete;
  MeshNode& operator=(const MeshNode&) = delete;
  ~MeshNode() {
    try {
      try_adit("SHUTDOWN ALL");
    } catch (const std::exception& error) {
      FAIL_CHECK(error.what());
    }
  }

  Command command(const std::vector<std::string>& arguments, const std::string& script = "") const {
    Command made{.words = {adit_program()}, .input = script + "\n", .folder = folder.path()};
    made.words.insert(made.words.end(), arguments.begin(), arguments.end());
    return made;
  }
  // A START in the script goes into the background.
  std::string adit(const std::string& script) const { return run_or_throw(command({"--daemon"}, script)); }
  Outcome try_adit(const std::string& script) const { return run(command({"--daemon"}, script)); }

  // The line that gives it an apply to `peer`, named APPLY_A, APPLY_B and so on.
  static std::string link_to(const MeshNode& peer) {
    return fmt::format("SET APPLY_{}.APPLY_DATABASE {}\n", peer.name, peer.database->url());
  }

  void sql(const std::string& statements) const { session->execute(statements); }
  Lines rows(const std::string& table) const {
    return session->lines(fmt::format("SELECT * FROM {0} ORDER BY {0}", table));
  }
  void await_rows(const std::string& table, const Lines& expected) const {
    [[maybe_unused]] const bool arrived = eventually([&] { return rows(table) == expected; });
    REQUIRE(rows(table) == expected);
  }

  std::string name;
  PostgresServer& server;
  std::unique_ptr<Database> database;
  // Made anew after a crash of the server.
  std::unique_ptr<Database> session;
  TempFolder folder;
};

// The nodes a, b and so on, each on a server of its own, with the same tables. Their DDC files have the
// `rules`, and no setting that says that they are a mesh. Every node is prepared, and none is started.
struct Mesh {
  Mesh(size_t count, const std::string& tables, const std::string& rules) {
    for (size_t number = 0; number < count; ++number)
      nodes.emplace_back('a' + number, mesh_server(number)).sql(tables);
    for (const MeshNode& node : nodes) set_up(node, rules);
  }
  Mesh(const Mesh&) = delete;
  Mesh& operator=(const Mesh&) = delete;
  // No database can be dropped while another node's apply comes back to it.
  ~Mesh() {
    try {
      for (const MeshNode& node : nodes) node.try_adit("SHUTDOWN ALL");
    } catch (const std::exception& error) {
      FAIL_CHECK(error.what());
    }
  }

  void set_up(const MeshNode& node, const std::string& rules) const {
    std::string text =
        fmt::format("SET MESH_NODE {}\nSET MINE_DATABASE {}\n", node.name, node.database->url());
    for (const MeshNode& peer : nodes) text += &peer == &node ? "" : MeshNode::link_to(peer);
    write_file(node.folder.path() / "adit.ddc", text);
    node.adit(rules);
  }

  void on_each(const std::string& script) const {
    for (const MeshNode& node : nodes) node.adit(script);
  }
  void expect_everywhere(const std::string& table, const Lines& expected) const {
    for (const MeshNode& node : nodes) {
      CAPTURE(node.name);
      CHECK(node.rows(table) == expected);
    }
  }
  std::int64_t conflicts(const std::string& condition = "true") const {
    std::int64_t count = 0;
    for (const MeshNode& node : nodes)
      count += node.session->number("SELECT count(*) FROM adit_conflicts WHERE " + condition);
    return count;
  }

  std::deque<MeshNode> nodes;
};

}  // namespace adit::test
