#include <thread>

#include "tests/end_to_end/messages.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/wait.hpp"

namespace adit::test {
namespace {

struct NatsPipeline {
  explicit NatsPipeline(const std::string& settings = "") : server(settings) {
    capture_item_for_messages(pipeline);
  }

  void publish(const std::string& subject, const std::string& options = only_ids) const {
    pipeline.adit(fmt::format("PUBLISH TABLE item TO {}/{}{}", server.url(), subject, options));
  }
  NatsClient client() const { return NatsClient(server.url()); }
  Lines bodies(const std::string& subject) const { return bodies_of(client().messages(subject)); }

  NatsServer server;
  Pipeline pipeline{sqlite_to_sqlite};
};

constexpr const char* brief_duplicate_window = R"(,"duplicate_window":100000000)";

void outlast_duplicate_window() {
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
}

TEST_CASE(
    "each mapping of a table gets its loads, changes, schema changes and truncations, in its own format") {
  const NatsServer server;
  Pipeline pipeline(postgres_to_sqlite);
  pipeline.source().execute(
      "CREATE TABLE sale (id int PRIMARY KEY, amount numeric(6,2), note text, pin text);"
      "INSERT INTO sale VALUES (1, 1.5, 'a|b', 'secret')");
  pipeline.adit(fmt::format(R"(PREPARE TABLE sale LOAD
    EXCLUDE COLUMN sale.pin
    PUBLISH TABLE sale TO {0}/json
    PUBLISH TABLE sale TO {0}/debezium FORMAT DEBEZIUM
    PUBLISH TABLE sale TO {0}/delimited COLUMNS (NOTE, id) FORMAT DELIMITED '|'
    SYNC)",
                            server.url()));
  pipeline.source().execute(
      "UPDATE sale SET amount = 2, note = NULL; ALTER TABLE sale RENAME note TO remark");
  pipeline.adit("SYNC");
  pipeline.source().execute(
      "INSERT INTO sale VALUES (2, 3, 'x', 'secret'); DELETE FROM sale WHERE id = 1; TRUNCATE sale");
  pipeline.adit("SYNC\nSYNC");

  const NatsClient client(server.url());
  const Lines json = bodies_of(client.messages("json"));
  CHECK(members_of(json, {"/operation", "/old/amount", "/new/amount", "/new/pin", "/description"}) ==
        Lines{"L|-|1.50|-|-", "U|1.50|2.00|-|-", "S|-|-|-|column note renamed to remark", "I|-|3.00|-|-",
              "D|2.00|-|-|-", "T|-|-|-|-"});
  const std::vector<StoredMessage> debezium = client.messages("debezium");
  CHECK(members_of(bodies_of(debezium),
                   {"/op", "/before/id", "/after/amount", "/source/table", "/source/snapshot"}) ==
        Lines{"r|-|1.50|sale|true", "u|1|2.00|sale|false", "m|-|-|sale|false", "c|-|3.00|sale|false",
              "d|1|-|sale|false", "t|-|-|sale|false"});
  CHECK(debezium.at(3).headers.at("Adit-Key") == R"({"id":2})");
  Lines delimited;
  Lines positions;
  for (const StoredMessage& message : client.messages("delimited")) {
    delimited.push_back(message.headers.at("Adit-Operation") + " " + message.body);
    positions.push_back(message.headers.at("Adit-Position"));
  }
  CHECK(delimited ==
        Lines{"L a\\|b|1", "U \\N|1", "S column note renamed to remark", "I x|2", "D \\N|1", "T "});
  CHECK(positions == members_of(json, {"/position"}));
}

TEST_CASE_FIXTURE(NatsPipeline, "mappings are saved, listed, replaced and removed, also while mine runs") {
  publish("first");
  const std::string saved = read_file(pipeline.ddc_file());
  publish("first");
  CHECK(read_file(pipeline.ddc_file()) == saved);
  pipeline.source().execute("CREATE TABLE other (id integer PRIMARY KEY)");
  const auto mine = pipeline.start("MINE");
  insert_item(pipeline, 1);
  pipeline.adit("WAIT");

  publish("second");
  publish("first", " COLUMNS (id) FORMAT SQL");
  pipeline.adit("PREPARE TABLE other\nPUBLISH TABLE other TO " + server.url() + "/second" + only_ids);
  pipeline.source().execute("INSERT INTO other VALUES (2)");
  insert_item(pipeline, 3);
  pipeline.adit("WAIT");
  CHECK(bodies("first") == Lines{"1", R"(INSERT INTO "item" ("id") VALUES (3);)"});
  CHECK(bodies("second") == Lines{"1", "2", "3"});
  CHECK(pipeline.adit("LIST PUBLISH") == Containing{"/first COLUMNS (id) FORMAT SQL\n"});
  check_refused(pipeline, "PUBLISH TABLE other TO " + server.url() + "/second?replicas=1", {1, {"one URL"}});
  CHECK(pipeline.adit("LIST STATUS") == Containing{"NATS." + server.address() + " IS running"});

  pipeline.adit("UNPUBLISH TABLE item FROM " + server.url() + "/first");
  CHECK(pipeline.adit("LIST PUBLISH") == Containing{"2 mappings."});
  insert_item(pipeline, 4);
  pipeline.adit("WAIT\nUNPUBLISH ALL");
  CHECK(client().count("first") == 2);
  CHECK(client().count("second") == 4);
  CHECK(pipeline.adit("LIST STATUS") != Containing{"NATS."});
  CHECK(read_file(pipeline.ddc_file()) != Containing{"PUBLISH"});
  CHECK(mine->stop() == Success{});

  const std::string start = "PUBLISH TABLE item TO " + server.url();
  check_refused(pipeline, "PUBLISH TABLE iten TO " + server.url() + "/q", {1, {"did you mean"}});
  check_refused(pipeline, start + "/q COLUMNS (id, nope)", {1, {"nope"}});
  check_refused(pipeline, start, {1, {"subject"}});
  check_refused(pipeline, start + "/q FORMAT DELIMITED 'N'", {2, {"delimiter"}});
}

TEST_CASE_FIXTURE(NatsPipeline,
                  "kills beyond the duplicate window repeat and reorder nothing in a shared stream") {
  client().add_stream("SHOP", "shop.>", brief_duplicate_window);
  publish("shop.a");
  publish("shop.b");
  insert_item_range(pipeline, 1, 5000);
  for (const char* failpoint : {"messages_stored", "messages_stored", "messages_bookmarked"}) {
    Command sync = pipeline.command({"SYNC"});
    sync.environment.push_back(std::string("ADIT_FAILPOINT=") + failpoint);
    run(sync);
    client().request("shop.a", "a stranger's");
    outlast_duplicate_window();
  }
  insert_item_range(pipeline, 5001, 8000);
  std::jthread stranger([&](const std::stop_token& stop) {
    for (const NatsClient own = client(); !stop.stop_requested();
         std::this_thread::sleep_for(std::chrono::milliseconds(2)))
      own.try_request("shop.other", "x");
  });
  pipeline.adit("SYNC");
  stranger = {};

  Lines first = bodies("shop.a");
  CHECK(std::erase(first, "a stranger's") == 3);
  CHECK(break_in_count(first, 8000) == "");
  CHECK(break_in_count(bodies("shop.b"), 8000) == "");
}

TEST_CASE_FIXTURE(NatsPipeline,
                  "a broker that is down holds up nothing else, keeps its trail, and catches up") {
  const NatsServer other;
  client().add_stream("ITEMS", "items", brief_duplicate_window);
  publish("items");
  pipeline.adit("SET TRAIL_FILE_SIZE 1KB\nPUBLISH TABLE item TO " + other.url() + "/items" + only_ids);
  const auto mine = pipeline.start("MINE");
  insert_item_range(pipeline, 1, 6000);
  wait_until("publishing has begun", [&] { return client().count("items") > 0; });
  server.kill();
  for (int id = 6001; id <= 6003; ++id) {
    insert_item_range(pipeline, id, id);
    wait_until("the other broker has it", [&] { return NatsClient(other.url()).count("items") == id; });
  }
  wait_until("the outage shows",
             [&] { return pipeline.adit("LIST STATUS") == Containing{"It keeps trying"}; });
  CHECK(pipeline.try_adit("WAIT 1") == Refusal{3, {"NATS." + server.address()}});
  CHECK(pipeline.try_adit("HEALTHCHECK") == Refusal{3, {"broker"}});

  server.start();
  pipeline.adit("WAIT\nHEALTHCHECK");
  CHECK(break_in_count(bodies("items"), 6003) == "");
  CHECK(eventually([&] { return pipeline.trail_files().size() == 1; }));
  CHECK(mine->stop() == Success{});

  server.stop();
  pipeline.adit("SET APPLY_DATABASE sqlite:target.db");
  insert_item(pipeline, 6004);
  CHECK(pipeline.try_adit("SYNC") == Refusal{1, {server.address(), "cannot connect"}});
  CHECK(pipeline.stage_rows("item", "new_id").back() == "6004");
  CHECK(NatsClient(other.url()).count("items") == 6004);
}

TEST_CASE_FIXTURE(NatsPipeline,
                  "a message that the broker will not take is an error, and follows in order once mended") {
  Refusal refusal{1, {"main.item", "COLUMNS"}};
  std::function<void()> mend;
  SUBCASE("max_payload") {
    server.stop();
    server.start("max_payload: 2048");
    refusal.words.emplace_back("max_payload");
    mend = [&] {
      server.stop();
      server.start("");
    };
  }
  SUBCASE("max_msg_size") {
    client().add_stream("ITEMS", "items", R"(,"max_msg_size":2048)");
    refusal.words.emplace_back("max_msg_size");
    mend = [&] { publish("items", " COLUMNS (id)"); };
  }
  SUBCASE("a full stream") {
    client().add_stream("ITEMS", "items", R"(,"max_bytes":2048,"discard":"new")");
    refusal.words = {"ITEMS", "raise its limits"};
    mend = [&] {
      client().request("$JS.API.STREAM.UPDATE.ITEMS", R"({"name":"ITEMS","subjects":["items"]})");
    };
  }
  publish("items", "");
  pipeline.source().execute("INSERT INTO item VALUES (1, '', 0), (2, hex(zeroblob(950)), 0), (3, '', 0)");
  CHECK(pipeline.try_adit("SYNC") == refusal);
  CHECK(pipeline.try_adit("HEALTHCHECK") == Refusal{3, {"publish"}});
  CHECK(client().count("items") == 1);
  mend();
  pipeline.adit("SYNC\nHEALTHCHECK");
  CHECK(members_of(bodies("items"), {"/new/id"}) == Lines{"1", "2", "3"});
}

TEST_CASE_FIXTURE(NatsPipeline,
                  "a stream that has lost its end gets it again, and one that was purged does not") {
  publish("items");
  const auto mine = pipeline.start("MINE");
  insert_item(pipeline, 1);
  pipeline.adit("WAIT");
  server.stop();
  replace_with_copy(server.store(), pipeline.path("backup"));
  server.start();
  insert_item(pipeline, 2);
  pipeline.adit("WAIT");
  server.stop();
  replace_with_copy(pipeline.path("backup"), server.store());
  server.start();
  insert_item(pipeline, 3);
  pipeline.adit("WAIT");
  CHECK(bodies("items") == Lines{"1", "2", "3"});

  CHECK(mine->stop() == Success{});
  client().request("$JS.API.STREAM.PURGE.ADIT_items");
  insert_item(pipeline, 4);
  pipeline.adit("SYNC\nRELOAD ALL\nSYNC");
  CHECK(bodies("items") == Lines{"4", "", "1", "2", "3", "4"});
}

TEST_CASE_FIXTURE(NatsPipeline,
                  "COLUMNS follows a rename until the name is used again, and shows no other default") {
  publish("items", " COLUMNS (name)");
  for (const char* sql : {"ALTER TABLE item RENAME name TO former; ALTER TABLE item ADD pin DEFAULT 'xyzzy'",
                          "INSERT INTO item (former) VALUES ('a')",
                          "ALTER TABLE item ADD name; ALTER TABLE item RENAME TO article",
                          "INSERT INTO article (former, name) VALUES ('b', 'c')"}) {
    pipeline.source().execute(sql);
    pipeline.adit("SYNC");
  }
  for (const std::string& body : bodies("items")) CHECK(body != Containing{"xyzzy"});
  Lines rows = members_of(bodies("items"), {"/new"});
  std::erase(rows, "null");
  CHECK(rows == Lines{R"({"former":"a"})", R"({"name":"c"})"});
  pipeline.adit("SUBSCRIBE app TABLE article ONCE");
  CHECK(pipeline.adit("UNPUBLISH TABLE article") == Containing{"1 mapping removed"});
}

TEST_CASE_FIXTURE(NatsPipeline, "a key that looks like one of the server's headers stays text") {
  pipeline.source().execute("CREATE TABLE word (id text PRIMARY KEY)");
  pipeline.adit("PREPARE TABLE word\nPUBLISH TABLE word TO " + server.url() + "/words FORMAT DEBEZIUM");
  pipeline.source().execute("INSERT INTO word VALUES ('Nats-Expected-Stream: none'), ('Nats-Rollup: all')");
  pipeline.adit("SYNC");
  Lines keys;
  for (const StoredMessage& message : client().messages("words"))
    keys.push_back(message.headers.at("Adit-Key"));
  CHECK(members_of(keys, {"/id"}) == Lines{"Nats-Expected-Stream: none", "Nats-Rollup: all"});
}

TEST_CASE_FIXTURE(NatsPipeline, "the example's push and pull consumers each catch up after being offline") {
  publish("items");
  const auto consume = [&](const std::string& mode, int count) {
    const Lines lines =
        split_lines(run_or_throw({.words = {built_program("adit_example_consumer"), mode, server.url(),
                                            "items", mode, std::to_string(count)}}));
    std::string ids;
    for (const std::string& line : lines) ids += line.substr(line.find(' '));
    return ids;
  };
  insert_item_range(pipeline, 1, 2);
  pipeline.adit("SYNC");
  for (const char* mode : {"push", "pull"}) CHECK(consume(mode, 2) == " 1 2");
  insert_item_range(pipeline, 3, 5);
  pipeline.adit("SYNC");
  for (const char* mode : {"push", "pull"}) CHECK(consume(mode, 3) == " 3 4 5");
}

TEST_CASE("credentials and TLS reach the broker, and no secret reaches a log or any output") {
  const TempFolder folder;
  const std::string certificate = folder.path() / "cert.pem";
  const std::string key = folder.path() / "key.pem";
  run_or_throw({.words = {"/usr/bin/openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                          "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=127.0.0.1", "-addext",
                          "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key}});
  NatsPipeline secured(fmt::format(R"(authorization {{ user: me, password: "xyzzy@1" }}
                                      tls {{ cert_file: "{}", key_file: "{}" }})",
                                   certificate, key));
  Pipeline& pipeline = secured.pipeline;
  const auto publish = [&](const std::string& password, const std::string& options) {
    return pipeline.try_adit(fmt::format("PUBLISH TABLE item TO nats://me:{}@{}/items{}{}", password,
                                         secured.server.address(), options, only_ids));
  };
  const Outcome wrong = publish("xyzzy2", "?ca=" + certificate);
  CHECK(wrong == Refusal{1, {"authorization"}});
  CHECK(publish("xyzzy%401", "?tls=true") == Refusal{1, {"certificate"}});
  const Outcome right = publish("xyzzy%401", "?ca=" + certificate);
  insert_item(pipeline, 1);
  const Outcome used = pipeline.try_adit("SYNC\nLIST PUBLISH\nLIST STATUS\nHEALTHCHECK");
  CHECK(used == Success{});
  secured.server.stop();
  const Outcome down = pipeline.try_adit("SYNC");
  std::string shown = wrong.describe() + right.describe() + used.describe() + down.describe();
  for (const char* kept : {"log", "messages"}) {
    for (const auto& file : list_folder(pipeline.data_dir() / kept)) shown += read_file(file);
  }
  CHECK(shown != Containing{"xyzzy"});
  CHECK((status(pipeline.ddc_file()).permissions() & std::filesystem::perms::others_read) ==
        std::filesystem::perms::none);
  secured.server.start("");
  CHECK(secured.bodies("items") == Lines{"1"});
}

TEST_CASE("a replicated stream has each message once and in order after its leader is killed") {
  NatsCluster cluster;
  Pipeline pipeline(sqlite_to_sqlite);
  capture_item_for_messages(pipeline);
  pipeline.adit("PUBLISH TABLE item TO " + cluster.url() + "/items?replicas=3" + only_ids);
  const auto mine = pipeline.start("MINE");
  pipeline.adit("WAIT");
  NatsServer& leader = cluster.leader_of("ADIT_items");
  insert_item_range(pipeline, 1, 20000);
  wait_until("publishing has begun", [&] { return NatsClient(leader.url()).count("items") > 1; });
  leader.kill();
  pipeline.adit("WAIT");
  const NatsClient client(cluster.leader_of("ADIT_items").url());
  CHECK(client.request("$JS.API.STREAM.INFO.ADIT_items") == Containing{R"("messages":20000,)"});
  leader.start();
  // A consumer may be placed on the server that has come back, before that has caught up.
  wait_until("every replica is current", [&] {
    const std::string info = client.try_request("$JS.API.STREAM.INFO.ADIT_items");
    return info == Containing{"replicas\":["} && info != Containing{R"("current":false)"};
  });
  Lines stored;
  CHECK(eventually([&] { return (stored = bodies_of(client.messages("items"))).size() >= 20000; }));
  CHECK(break_in_count(stored, 20000) == "");
}

}  // namespace
}  // namespace adit::test
