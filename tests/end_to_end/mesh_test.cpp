#include "tests/end_to_end/mesh.hpp"

#include <atomic>
#include <cstdlib>
#include <functional>
#include <random>
#include <thread>

#include "tests/support/browser.hpp"
#include "tests/support/ports.hpp"
#include "tests/support/sqlite_client.hpp"

namespace adit::test {
namespace {

constexpr const char* create_note = "CREATE TABLE note (id integer PRIMARY KEY, body text);";
constexpr const char* mirror_all = "PREPARE SCHEMA public AS MIRROR\n";
constexpr const char* newer_account =
    "SET_CONFLICT_HANDLERS FOR TABLE account FOR UPDATE ON CHANGED TO NEWER stamp\n"
    "SET_CONFLICT_HANDLERS FOR TABLE account FOR INSERT ON DUPLICATE TO NEWER stamp\n";

unsigned mesh_setting(const char* variable, unsigned fallback) {
  const char* text = std::getenv(variable);
  return text != nullptr ? static_cast<unsigned>(std::stoul(text)) : fallback;
}

void await_status(const MeshNode& node, const std::string& part) {
  std::string status;
  [[maybe_unused]] const bool shown =
      eventually([&] { return (status = node.adit("LIST STATUS")) == Containing{part}; });
  REQUIRE(status == Containing{part});
}

TEST_CASE("nothing loops between two nodes of one cluster, and a stage table sees both") {
  MeshNode a('a', mesh_server(0));
  MeshNode b('b', mesh_server(0));
  for (const MeshNode* node : {&a, &b}) node->sql(create_note);
  for (const auto& [node, peer] : {std::pair{&a, &b}, {&b, &a}}) {
    node->adit(fmt::format("SET MINE_DATABASE {}\n{}PREPARE SCHEMA public AS MIRROR ON APPLY_{}",
                           node->database->url(), MeshNode::link_to(*peer), peer->name));
    // The first is at work before its target is mined.
    node->adit("START ALL");
  }
  a.adit(
      "SET APPLY_DATABASE sqlite:stage.db\nCDCAUDIT TABLE note ORIGIN origin\nSET APPLY_B.APPLY_HISTORY 1d");
  a.sql("INSERT INTO note VALUES (1, 'from a')");
  a.adit("WAIT");
  b.sql("UPDATE note SET body = 'from b'; INSERT INTO note VALUES (2, 'too')");
  b.adit("WAIT\nEXECUTE LOCAL INSERT INTO note VALUES (3, 'only b')\nWAIT");
  a.adit("WAIT");
  CHECK(a.rows("note") == Lines{"1|from b", "2|too"});
  CHECK(b.rows("note") == Lines{"1|from b", "2|too", "3|only b"});
  const std::string origin = a.session->line("SELECT origin FROM adit_links");
  CHECK(
      open_sqlite(a.folder.path() / "stage.db")
          ->lines(
              "SELECT operation, coalesce(origin, 'own') FROM public_note ORDER BY commit_scn, change_seq") ==
      Lines{"I|own", "U|" + origin, "I|" + origin});
  CHECK(b.session->lines("SELECT row_count FROM adit_history") == Lines{"1"});
  CHECK(b.adit("LIST PREPARE") == Containing{"1 table prepared"});
  CHECK(b.try_adit("COMPARE ALL").status == 3);
  a.adit("SHUTDOWN ALL");
  b.adit("SHUTDOWN ALL");

  // The link from a moves to another machine.
  a.sql("INSERT INTO note VALUES (4, 'far')");
  b.sql("DELETE FROM note WHERE id = 2");
  b.adit("SYNC");
  a.adit("SYNC MINE");
  run_or_throw(a.command({"--ddcfile", "far.ddc"},
                         "SET APPLY_FROM adit.adit/trail\n" + MeshNode::link_to(b) + "SYNC"));
  CHECK(b.rows("note") == Lines{"1|from b", "3|only b", "4|far"});
  CHECK(b.session->number("SELECT count(*) FROM adit_conflicts") == 0);
}

TEST_CASE("a chain of mirrors needs no origin, and a mesh says what it needs") {
  std::deque<MeshNode> chain;
  for (const char name : {'a', 'b', 'c'}) chain.emplace_back(name, mesh_server(0)).sql(create_note);
  chain[0].sql(
      "CREATE ROLE plain LOGIN PASSWORD 'word'; GRANT SET ON PARAMETER session_replication_role TO plain");
  const auto plain_link = [](const MeshNode& to) {
    to.sql("GRANT ALL ON SCHEMA public TO plain; GRANT ALL ON note TO plain");
    return replace_all(MeshNode::link_to(to), "postgres@", "plain:word@");
  };
  for (const size_t step : {0, 1}) {
    chain[step].adit(fmt::format("SET MINE_DATABASE {}\n{}{}", chain[step].database->url(),
                                 plain_link(chain[step + 1]), mirror_all));
  }
  chain[0].sql("INSERT INTO note VALUES (1, 'far')");
  for (const size_t step : {0, 1}) chain[step].adit("SYNC");
  CHECK(chain[2].rows("note") == Lines{"1|far"});

  CHECK(chain[1].try_adit(plain_link(chain[0]) + "SYNC") ==
        Refusal{1, {"GRANT EXECUTE ON FUNCTION pg_replication_origin_create", "TO plain"}});
  chain[1].adit("SET APPLY_A.APPLY_DATABASE ''");
  chain[1].sql(
      "UPDATE adit_links SET in_mesh = false; GRANT EXECUTE ON FUNCTION pg_replication_origin_create(text), "
      "pg_replication_origin_session_setup(text), pg_replication_origin_xact_setup(pg_lsn, timestamptz) TO "
      "plain");
  // With the right, the first step is marked, and the second passes it on all the same.
  chain[0].sql("DELETE FROM adit_links; UPDATE note SET body = 'marked'");
  for (const size_t step : {0, 1}) chain[step].adit("SYNC");
  CHECK(chain[1].session->line("SELECT origin FROM adit_links") == Containing{"adit_"});
  CHECK(chain[2].rows("note") == Lines{"1|marked"});
}

TEST_CASE("a change waits for the one that it follows, also where it would fit without") {
  const Mesh mesh(3,
                  std::string(create_note) +
                      "CREATE TABLE person (id integer PRIMARY KEY, mail text UNIQUE);"
                      "CREATE TABLE pet (id integer PRIMARY KEY, owner bigint REFERENCES person);"
                      "INSERT INTO note VALUES (1, 'same')",
                  mirror_all);
  const MeshNode& a = mesh.nodes[0];
  const MeshNode& b = mesh.nodes[1];
  const MeshNode& c = mesh.nodes[2];
  mesh.on_each("START ALL");
  int marks = 100;
  const auto overtake = [&](const std::string& first, const std::string& second,
                            const std::function<void()>& meanwhile) {
    CAPTURE(second);
    a.adit("DISABLE APPLY_C");
    a.sql(first);
    a.adit("WAIT");
    // What bears on nothing of a's gets through.
    b.sql(fmt::format("INSERT INTO note VALUES ({}, 'free')", ++marks));
    b.adit("WAIT 60\nSHUTDOWN APPLY_C");
    const std::string all =
        "(SELECT (SELECT string_agg(note::text, '' ORDER BY id) FROM note), (SELECT count(*) FROM "
        "person), (SELECT count(*) FROM pet)) AS t";
    const Lines before = c.session->lines("SELECT * FROM " + all);
    b.sql(second);
    b.adit("START APPLY_C\nSYNC MINE");
    meanwhile();
    CHECK(c.session->lines("SELECT * FROM " + all) == before);
    a.adit("ENABLE APPLY_C\nWAIT");
    b.adit("WAIT");
    CHECK(c.session->lines("SELECT * FROM " + all) == b.session->lines("SELECT * FROM " + all));
  };
  const auto gives_up = [&] { CHECK(b.try_adit("WAIT 1") == Refusal{3, {"APPLY_C has not caught up"}}); };

  overtake("UPDATE note SET body = 'other' WHERE id = 1; UPDATE note SET body = 'same' WHERE id = 1",
           "UPDATE note SET body = 'last' WHERE id = 1", [&] {
             await_status(b, "It keeps trying: waiting for the link from a to");
             const std::string links = a.adit("LIST STATUS");
             CHECK(links == Containing{"LINK a -> c (APPLY_C) IS disabled."});
             CHECK(links == Containing{"LINK b -> c IS waiting."});
             CHECK(links == Containing{"LINK c -> b IS running."});
             c.sql("BEGIN; LOCK note, adit_position NOWAIT; COMMIT");
           });
  overtake("INSERT INTO person VALUES (1, 'x'); DELETE FROM person", "INSERT INTO person VALUES (2, 'x')",
           gives_up);
  overtake("INSERT INTO person VALUES (3, 'y')",
           "INSERT INTO note SELECT n, repeat('long', 100) FROM generate_series(1000, 3000) n; INSERT INTO "
           "pet VALUES (1, 3)",
           gives_up);
  CHECK(mesh.conflicts() == 0);

  // The node a is lost, with a change that only b has.
  a.adit("DISABLE APPLY_C");
  a.sql("UPDATE note SET body = 'lost' WHERE id = 1");
  a.adit("WAIT");
  CHECK(b.try_adit("FORGET NODE a") == Refusal{1, {"still connected"}});
  a.adit("SHUTDOWN ALL");
  b.sql("TRUNCATE note");
  b.adit("DISABLE APPLY_A\nFORGET NODE a\nWAIT 60");
  CHECK(c.rows("note").empty());
}

TEST_CASE("under NEWER three nodes converge, in any order of arrival, with ties and NULLs") {
  const Mesh mesh(3,
                  "CREATE TABLE account (id integer PRIMARY KEY, stamp integer, body text);"
                  "INSERT INTO account SELECT n, NULL, 'm' FROM generate_series(1, 300) n",
                  std::string(mirror_all) + newer_account +
                      "SET_CONFLICT_HANDLERS FOR DEFAULT FOR UPDATE ON MISSING TO DISCARD\n"
                      "SET_CONFLICT_HANDLERS FOR DEFAULT FOR DELETE ON MISSING TO DISCARD\n"
                      "SET_CONFLICT_HANDLERS FOR DEFAULT FOR DELETE ON CHANGED TO OVERWRITE");
  mesh.on_each("START ALL");
  mesh.on_each("PAUSE APPLY");
  const unsigned seed = mesh_setting("ADIT_TEST_SEED", 1);
  CAPTURE(seed);
  std::mt19937 random(seed);
  const auto one_of = [&](std::initializer_list<const char*> choices) {
    return choices.begin()[random() % choices.size()];
  };
  for (const MeshNode& node : mesh.nodes) {
    std::string sql;
    for (int id = 1; id <= 400; ++id) {
      const char* stamp = one_of({"NULL", "1", "2"});
      const char* body = one_of({"NULL", "''", "'a'", "'m'", "'z'"});
      if (random() % 4 == 0) continue;
      sql += id > 300
                 ? fmt::format("INSERT INTO account VALUES ({}, {}, {});", id, stamp, body)
                 : fmt::format("UPDATE account SET stamp = {1}, body = {2} WHERE id = {0};", id, stamp, body);
      // Any further change raises the column, or ends the row.
      if (id % 3 == 0 && random() % 2 == 0)
        sql += fmt::format("UPDATE account SET stamp = coalesce(stamp, 0) + 1 WHERE id = {};", id);
      if (id <= 300 && random() % 20 == 0) sql += fmt::format("DELETE FROM account WHERE id = {};", id);
    }
    node.sql(sql);
  }
  // Each node hears the two others in another order.
  for (const auto& [from, to] : {std::pair{0, 'B'}, {1, 'C'}, {2, 'A'}}) {
    const MeshNode& node = mesh.nodes[from];
    node.adit(fmt::format("RESUME APPLY_{}", to));
    const MeshNode& target = mesh.nodes[to - 'A'];
    wait_until("a link has applied",
               [&] { return target.session->number("SELECT count(*) FROM adit_conflicts") > 0; });
  }
  mesh.on_each("RESUME APPLY\nWAIT 60");
  mesh.expect_everywhere("account", mesh.nodes[0].rows("account"));
  CHECK(mesh.conflicts("resolution IS NULL") == 0);
}

TEST_CASE("a table is changed on every node, and a node is added") {
  Mesh mesh(2, std::string(create_note) + "INSERT INTO note VALUES (1, 'old')", mirror_all);
  const MeshNode& a = mesh.nodes[0];
  const MeshNode& b = mesh.nodes[1];
  mesh.on_each("START ALL");
  a.sql("ALTER TABLE note ADD size integer DEFAULT 7");
  b.sql("INSERT INTO note VALUES (2, 'narrow')");
  b.adit("WAIT 60");
  a.sql("UPDATE note SET size = 8 WHERE id = 1");
  await_status(a, "size");
  CHECK(b.session->column_names("note") == "id|body");
  b.sql("ALTER TABLE note ADD size integer DEFAULT 7");
  mesh.on_each("WAIT 60");
  mesh.expect_everywhere("note", {"1|old|8", "2|narrow|7"});

  for (const MeshNode& node : mesh.nodes)
    node.sql("ALTER TABLE note RENAME body TO words; ALTER TABLE note DROP size");
  b.sql("UPDATE note SET words = 'new' WHERE id = 2");

  const MeshNode& c = mesh.nodes.emplace_back('c', mesh_server(2));
  c.sql("CREATE TABLE note (id integer PRIMARY KEY, words text)");
  mesh.set_up(c, std::string(mirror_all) + "START ALL");
  for (const MeshNode* node : {&b, &a}) {
    const std::string said = node->adit("WAIT 60");
    const long long scn = std::stoll(said.substr(said.find("SCN ") + 4));
    node->adit(fmt::format("SET APPLY_C.APPLY_START_SCN {}\n{}", scn, MeshNode::link_to(c)));
  }
  b.adit("EXECUTE LOCAL UPDATE note SET words = 'kept' WHERE id = 1");
  a.adit("RELOAD TABLE note\nWAIT 60");
  CHECK(b.rows("note") == Lines{"1|kept", "2|new"});
  b.adit("EXECUTE LOCAL UPDATE note SET words = 'old' WHERE id = 1");
  c.sql("UPDATE note SET words = 'newest' WHERE id = 2");
  b.sql("INSERT INTO note VALUES (3, 'all')");
  mesh.on_each("WAIT 60");
  mesh.expect_everywhere("note", {"1|old", "2|newest", "3|all"});
  CHECK(mesh.conflicts() == 0);
}

TEST_CASE("neither a load, nor a table that is rewritten or made again, costs a node its own changes") {
  const Mesh mesh(2, std::string(create_note) + "INSERT INTO note VALUES (1, 'old'), (2, 'old')",
                  std::string("SET MESH YES\n") + mirror_all);
  const MeshNode& a = mesh.nodes[0];
  const MeshNode& b = mesh.nodes[1];
  mesh.on_each("SYNC");
  for (const MeshNode& node : mesh.nodes) {
    node.sql("ALTER TABLE note ALTER body TYPE text USING upper(body)");
    node.sql(fmt::format("UPDATE note SET body = '{}' WHERE id = 1", node.name));
  }
  a.sql("INSERT INTO note VALUES (3, 'later'); DELETE FROM note WHERE id = 2");
  CHECK(b.try_adit("SYNC") == Refusal{1, {"conflict 1", "differs in body"}});
  CHECK(a.try_adit("RELOAD TABLE note\nSYNC") == Refusal{1, {"conflict 1", "differs in body"}});
  CHECK(b.rows("note") == Lines{"1|b", "2|OLD"});

  // The way to replace a node's table.
  b.adit("RESOLVE CONFLICT 1 AS DISCARD\nSYNC\nEXECUTE LOCAL TRUNCATE note");
  a.adit("SYNC");
  mesh.expect_everywhere("note", {"1|a", "3|later"});
  CHECK(b.session->lines("SELECT resolution FROM adit_conflicts") == Lines{"RELOAD"});

  for (const MeshNode& node : mesh.nodes) {
    node.sql(std::string("DROP TABLE note;") + create_note);
    node.sql(fmt::format("INSERT INTO note VALUES (ascii('{0}'), '{0}')", node.name));
  }
  mesh.on_each("SYNC");
  mesh.expect_everywhere("note", {"97|a", "98|b"});
  a.sql("TRUNCATE note");
  a.adit("SYNC");
  CHECK(b.rows("note").empty());
}

TEST_CASE("COMPARE sees tables and columns that a node has never written, and each node sees a conflict") {
  const Mesh mesh(2, std::string(create_note) + "INSERT INTO note VALUES (1, 'old')",
                  std::string("SET MESH YES\n") + mirror_all);
  const MeshNode& a = mesh.nodes[0];
  const MeshNode& b = mesh.nodes[1];
  for (const MeshNode& node : mesh.nodes) node.sql(fmt::format("UPDATE note SET body = '{}'", node.name));
  mesh.on_each("START ALL");
  await_status(b, "It is at conflict 1 in public.note, which LIST CONFLICT shows on a.");
  await_status(a, "LINK b -> a IS waiting.");
  a.adit("RESOLVE CONFLICT 1 AS OVERWRITE");
  b.adit("RESOLVE CONFLICT 1 AS DISCARD");
  mesh.on_each("WAIT 60");
  mesh.expect_everywhere("note", {"1|a"});

  for (const MeshNode& node : mesh.nodes)
    node.sql(fmt::format("ALTER TABLE note ADD home text DEFAULT '{}'; CREATE TABLE quiet (id integer)",
                         node.name));
  const Outcome compared = a.try_adit("WAIT 60\nCOMPARE ALL");
  CHECK(compared.out == Containing{"public.note DIFFERS"});
  CHECK(compared.out == Containing{"public.quiet is equal"});
}

TEST_CASE("a link says which column its target lacks, and goes on once that is there") {
  const Mesh mesh(2, std::string(create_note) + "INSERT INTO note VALUES (1, 'a')", mirror_all);
  mesh.on_each("START ALL");
  mesh.nodes[0].sql("ALTER TABLE note ADD stars integer; UPDATE note SET stars = 5");
  wait_until("the link names the column and the cure", [&] {
    return mesh.nodes[0].adit("LIST LINKS") ==
           Containing{"has no column stars, which public.note has; add it with the type 'integer'"};
  });
  mesh.nodes[1].sql("ALTER TABLE note ADD stars integer");
  mesh.nodes[1].await_rows("note", {"1|a|5"});
}

TEST_CASE("a link gives way in a deadlock with a local writer") {
  const Mesh mesh(2, std::string(create_note) + "INSERT INTO note VALUES (1, ''), (2, '')", mirror_all);
  const MeshNode& b = mesh.nodes[1];
  mesh.on_each("START ALL");
  const std::unique_ptr<Database> writer = b.database->connect();
  writer->execute("BEGIN; SELECT FROM note WHERE id = 2 FOR UPDATE");
  mesh.nodes[0].sql("UPDATE note SET body = 'a' WHERE id = 1; UPDATE note SET body = 'a' WHERE id = 2");
  wait_until("the link waits",
             [&] { return b.session->number("SELECT count(*) FROM pg_locks WHERE NOT granted") > 0; });
  writer->execute("SELECT FROM note WHERE id = 1 FOR UPDATE; COMMIT");
  b.await_rows("note", {"1|a", "2|a"});
  CHECK(mesh.conflicts() == 0);
}

TEST_CASE("the wizard writes and starts a mesh, and the page shows its links") {
  Mesh mesh(0, "", "");
  for (const char name : {'a', 'b', 'c'})
    mesh.nodes.emplace_back(name, mesh_server(name - 'a'))
        .sql("CREATE TABLE account (id integer PRIMARY KEY, stamp integer)");
  const MeshNode& a = mesh.nodes[0];
  mesh.nodes[2].sql(create_note);
  const Outcome outcome = run(a.command(
      {"SETUP", "WIZARD"},
      fmt::format(
          "\nMesh\n{0}\nRome\n{0}\n{1}\nrome\noslo\n{2}\n\n\npublic\naccount\nnothing\nSTAMP\nyes\n\n",
          a.database->url(), mesh.nodes[1].database->url(), mesh.nodes[2].database->url())));
  const auto on = [&](const std::string& node, const std::string& script) {
    return run(a.command({"--ddcfile", "adit-" + node + ".ddc"}, script));
  };
  const std::shared_ptr<void> stopping(nullptr, [&](void*) {
    for (const char* node : {"rome", "oslo", "node3"}) on(node, "SHUTDOWN ALL");
  });
  REQUIRE(outcome == Success{});
  for (const char* refusal : {"another node has that name", "public.note is not the same on rome and node3",
                              "none of the tables has that column"})
    CHECK(outcome.err == Containing{refusal});
  CHECK(read_file(a.folder.path() / "adit-oslo.ddc") == Containing{"FOR UPDATE ON CHANGED TO NEWER STAMP"});
  mesh.nodes[1].sql("INSERT INTO account VALUES (1, 1)");
  for (const MeshNode& node : mesh.nodes) node.await_rows("account", {"1|1"});

  const Outcome served = on(
      "rome", fmt::format("PAUSE APPLY_OSLO\nSET MINE_LISTEN_INTERFACE 127.0.0.1:{}\nWEB LINK", free_port()));
  REQUIRE(served == Success{});
  Browser browser;
  browser.open(split_lines(served.out.substr(served.out.find("http://"))).at(0));
  browser.await_text("#mesh-count", "5 of 6 links running");
  CHECK(browser.text("#mesh tr:last-child :is(th, .state)") == "From rome|Running|Paused|");
  CHECK(browser.errors() == Lines{});
}

// Writes to one node until it is destroyed, whatever happens to that node meanwhile.
class MeshWriter {
 public:
  MeshWriter(const MeshNode& node, size_t nodes, unsigned seed)
      : node_(node),
        nodes_(nodes),
        random_(seed),
        thread_([this](const std::stop_token& stop) { write(stop); }) {}

  std::atomic<int> commits = 0;
  // It rests there, so that a slow machine does not get more to do.
  std::atomic<int> goal = 0;

 private:
  // A baton is changed only by the node that holds it, so that any conflict there is an overtaking.
  std::string next_transaction() {
    const int me = node_.name[0] - 'a';
    const std::string held = fmt::format("id = (SELECT min(id) FROM baton WHERE holder = {})", me);
    const std::string event = fmt::format("INSERT INTO event VALUES ({}, nextval('serial'));", me);
    const size_t next = random_() % nodes_;
    switch (random_() % 3) {
      case 0: return event + fmt::format("UPDATE baton SET holder = {} WHERE {}", next, held);
      case 1:
        return event +
               fmt::format(
                   "CREATE TEMP TABLE IF NOT EXISTS hand (id integer) ON COMMIT DELETE ROWS;"
                   "WITH gone AS (DELETE FROM baton WHERE {} RETURNING id) INSERT INTO hand TABLE gone;"
                   "INSERT INTO baton SELECT id, {} FROM hand",
                   held, next);
      default:
        return event + fmt::format("UPDATE account SET stamp = stamp + 1, body = '{}' WHERE id = {}",
                                   random_(), random_() % 10);
    }
  }

  void write(const std::stop_token& stop) {
    std::unique_ptr<Database> session;
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
      if (commits >= goal) continue;
      try {
        if (!session) session = node_.database->connect();
        session->execute(next_transaction());
        ++commits;
      } catch (const std::exception&) {
        session.reset();  // Its server is away.
      }
    }
  }

  const MeshNode& node_;
  size_t nodes_;
  std::mt19937 random_;
  std::jthread thread_;
};

void storm(size_t count) {
  Mesh mesh(count,
            fmt::format("CREATE SEQUENCE serial; CREATE TABLE event (node integer, serial bigint);"
                        "CREATE TABLE baton (id integer PRIMARY KEY, holder integer);"
                        "CREATE TABLE account (id integer PRIMARY KEY, stamp integer, body text);"
                        "INSERT INTO baton SELECT n, n % {} FROM generate_series(1, 12) n;"
                        "INSERT INTO account SELECT n, 0, '' FROM generate_series(0, 9) n",
                        count),
            std::string(mirror_all) + newer_account);
  const unsigned seed = mesh_setting("ADIT_TEST_SEED", 1);
  CAPTURE(seed);
  std::mt19937 random(seed);
  std::vector<std::optional<Process>> pipelines(count);
  const auto start = [&](size_t number) {
    const MeshNode& node = mesh.nodes[number];
    node.adit("SHUTDOWN ALL");  // Returns once the killed ones are gone.
    pipelines[number].emplace(node.command({"START", "ALL"}));
  };
  const auto await_links = [&] {
    wait_until("every link is up", [&] {
      const std::string links = mesh.nodes[0].adit("LIST LINKS");
      return split_lines(links).size() == count * (count - 1) && links != Containing{"IS missing"} &&
             links != Containing{"IS disconnected"} && links != Containing{"IS stopped"};
    });
  };
  {
    std::deque<MeshWriter> writers;
    for (size_t number = 0; number < count; ++number)
      writers.emplace_back(mesh.nodes[number], count, random());
    const auto let_write = [&](size_t number) {
      for (MeshWriter& writer : writers) writer.goal = writer.commits + 60;
      const int goal = writers[number].goal - 30;
      wait_until("a node takes writes", [&] { return writers[number].commits >= goal; });
    };
    for (size_t number = 0; number < count; ++number) start(number);
    for (unsigned fault = 0; fault < mesh_setting("ADIT_TEST_FAULTS", 3); ++fault) {
      await_links();
      const size_t number = random() % count;
      MeshNode& node = mesh.nodes[number];
      let_write(number);
      pipelines[number]->stop(SIGKILL);
      if (fault % 3 == 1) node.server.crash();
      let_write((number + 1) % count);
      if (fault % 3 == 1) node.server.start();
      node.session = node.database->connect();
      start(number);
    }
    await_links();
  }
  mesh.on_each("WAIT 60");
  mesh.nodes[0].adit("COMPARE ALL");
  for (const char* table : {"event", "baton", "account"})
    mesh.expect_everywhere(table, mesh.nodes[0].rows(table));
  Database& first = *mesh.nodes[0].session;
  CHECK(first.line("SELECT count(*) - count(DISTINCT event), count(DISTINCT node) FROM event") ==
        fmt::format("0|{}", count));
  CHECK(first.number("SELECT count(*) FROM baton") == 12);
  CHECK(mesh.conflicts("source_table <> 'account'") == 0);
  CHECK(mesh.conflicts("source_table = 'account'") > 0);
  MESSAGE(count, " nodes: ", first.number("SELECT count(*) FROM event"), " transactions, ", mesh.conflicts(),
          " conflicts");
}

TEST_CASE("three nodes end equal after kills and a crash under writers") {
  storm(3);
}

TEST_CASE("four nodes end equal after kills and a crash under writers") {
  storm(4);
}

}  // namespace
}  // namespace adit::test
