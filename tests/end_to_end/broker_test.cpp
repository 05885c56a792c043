#include <fmt/core.h>

#include <utility>

#include "tests/end_to_end/items.hpp"
#include "tests/support/nats_client.hpp"
#include "tests/support/nats_server.hpp"
#include "tests/support/wait.hpp"
#include "tests/support/workload.hpp"

namespace adit::test {
namespace {

// Messages so small that a row may need several.
constexpr const char* small_messages = "max_payload: 16384";

// A mine that feeds a broker, and machines that apply from there: each a folder with a DDC file of its own.
class BrokeredPipeline : public Pipeline {
 public:
  BrokeredPipeline(const Route& route, std::string url) : Pipeline(route), url_(std::move(url)) {
    adit("SET APPLY_DATABASE ''\nSET CSV_FILE_AGE 20ms\nSET TRAIL_FILE_SIZE 64KB\nSET TRAIL_BROKER " + url_);
  }

  void add_machine(const std::string& name, const std::string& share = "") {
    const bool is_file = target().engine() == Engine::sqlite;
    write_file(path(name + "/adit.ddc"),
               fmt::format("SET APPLY_FROM {}\nSET APPLY_DATABASE {}\nSET APPLY_SHARE '{}'\n", url_,
                           quote_text(is_file ? "sqlite:../target.db" : target().url()), share));
  }

  Command command_on(const std::string& machine, const std::vector<std::string>& arguments) const {
    Command there = command(arguments);
    there.folder = path(machine);
    return there;
  }
  Outcome try_on(const std::string& machine, const std::string& line) const {
    return run(command_on(machine, {line}));
  }
  std::string on(const std::string& machine, const std::string& line) const {
    return run_or_throw(command_on(machine, {line}));
  }

  // Returns once its log says that.
  std::unique_ptr<Process> start_on(const std::string& machine,
                                    const std::string& sign = "applying to") const {
    auto apply = std::make_unique<Process>(command_on(machine, {"START", "APPLY"}));
    await_output(*apply, sign);
    return apply;
  }

  static void await_output(Process& process, const std::string& sign) {
    const bool seen = eventually([&] { return !process.running() || process.output() == Containing{sign}; });
    if (!seen || !process.running()) throw std::runtime_error("no '" + sign + "' in:\n" + process.output());
  }

  std::int64_t position() { return target().number("SELECT applied_scn FROM adit_position"); }

 private:
  std::string url_;
};

// One transaction of so many rows, with text that does not compress.
void insert_incompressible(Database& source, const std::string& table, int first, int count, int kilobytes) {
  const std::string noise =
      source.engine() == Engine::sqlite
          ? fmt::format("hex(randomblob({}))", 512 * kilobytes)
          : fmt::format("(SELECT string_agg(md5(i || '-' || j), '') FROM generate_series(1, {}) j)",
                        32 * kilobytes);
  source.execute(
      fmt::format("WITH RECURSIVE n (i) AS (SELECT {} UNION ALL SELECT i + 1 FROM n WHERE i < {}) "
                  "INSERT INTO {} SELECT i, {}, 0 FROM n",
                  first, first + count - 1, table, noise));
}

void create_three_tables(Pipeline& pipeline) {
  for (const char* table : {"a", "b", "c"})
    pipeline.source().execute(replace_all(create_item, "item", table));
}

TEST_CASE("the trail goes through a broker with its loads, also while mine is down, and is then deleted") {
  NatsServer server(small_messages);
  BrokeredPipeline pipeline(sqlite_to_sqlite, server.url());
  pipeline.source().execute(create_item);
  insert_incompressible(pipeline.source(), "item", 1, 50, 4);
  pipeline.adit("PREPARE TABLE item LOAD\nSYNC");
  insert_incompressible(pipeline.source(), "item", 100, 2, 700);
  pipeline.source().execute("ALTER TABLE item ADD colour text");
  pipeline.adit("SYNC");
  const auto messages = [&] { return NatsClient(server.url()).count("adit.trail.batches"); };
  CHECK(messages() > 100);

  pipeline.add_machine("far");
  pipeline.on("far", "SYNC");
  CHECK(pipeline.stage_rows("item", "new_id, new_name") ==
        pipeline.source().lines("SELECT id, name FROM item"));
  CHECK(pipeline.target().column_names("item") == Containing{"new_colour"});

  const auto mine = pipeline.start("MINE");
  wait_until("mine has reached the broker",
             [&] { return mine->output() == Containing{"storing the trail"}; });
  pipeline.source().execute("DELETE FROM item WHERE id = 1");
  pipeline.on("far", "SYNC");
  CHECK(pipeline.stage_count("item") == 53);
  CHECK(eventually([&] { return messages() < 20 && pipeline.trail_files().size() == 1; }));
  CHECK(pipeline.adit("LIST STATUS") == Containing{"APPLY@target-"});
  CHECK(mine->stop() == Success{});
}

TEST_CASE("mine goes on in the broker after a kill in mid-batch, and fills a stream that was lost") {
  NatsServer server(small_messages);
  BrokeredPipeline pipeline(sqlite_to_sqlite, server.url());
  capture_item(pipeline);
  pipeline.add_machine("far");
  pipeline.adit("SYNC");
  const auto apply = pipeline.start_on("far");
  insert_incompressible(pipeline.source(), "item", 1, 3, 1100);
  for (const int messages : {5, 150}) {
    const auto dying = pipeline.start("MINE", {fmt::format("ADIT_FAILPOINT=broker_stored:{}", messages)});
    CHECK(dying->wait().status == 128 + SIGKILL);
  }
  const auto mine = pipeline.start("MINE");
  pipeline.wait_for_stage_rows("item", 3);

  NatsClient(server.url()).request("adit.trail.batches", "a stranger's message");
  insert_item(pipeline, 4);
  pipeline.wait_for_stage_rows("item", 4);
  NatsClient(server.url()).request("$JS.API.STREAM.DELETE.ADIT_TRAIL");
  insert_item(pipeline, 5);
  pipeline.adit("WAIT 60");
  CHECK(pipeline.stage_count("item") == 5);
  CHECK(pipeline.replay() == no_faults);
  CHECK(apply->stop() == Success{});
  CHECK(mine->stop() == Success{});

  insert_item(pipeline, 6);
  pipeline.adit("RELOAD ALL\nSYNC");
  pipeline.on("far", "SYNC");
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("a broker that is wrong, or is another pipeline's, is refused without showing its password") {
  NatsServer server("authorization { user: u, password: hunter2 }");
  const std::string url = "nats://u:hunter2@" + server.address();
  BrokeredPipeline first(sqlite_to_sqlite, url);
  BrokeredPipeline second(sqlite_to_sqlite, url);
  capture_item(first);
  capture_item(second);
  first.adit("SYNC");
  CHECK(second.try_adit("SYNC") == Refusal{1, {"another pipeline", "subject of its own"}});
  second.adit("SET TRAIL_BROKER " + url + "/adit.other\nSYNC");
  CHECK(second.try_adit("SET TRAIL_BROKER kafka://127.0.0.1") == Refusal{1, {"nats://"}});
  CHECK(second.try_adit("SET APPLY_SHARE 3/2") == Refusal{1, {"2/3"}});

  const Outcome denied = second.try_adit("SET TRAIL_BROKER nats://u:hunter2x@" + server.address() + "\nSYNC");
  CHECK(denied == Refusal{1, {"authorization"}});
  server.stop();
  const Outcome down = first.try_adit("SHOW ALL\nSYNC");
  CHECK(down == Refusal{1, {"cannot connect"}});
  CHECK(denied.describe() + down.describe() + read_file(first.data_dir() / "log/mine.log") !=
        Containing{"hunter2"});
}

TEST_CASE("shares divide the tables, and the target's position follows the slowest") {
  NatsServer server;
  BrokeredPipeline pipeline(each_target(), server.url());
  create_three_tables(pipeline);
  pipeline.capture();
  pipeline.add_machine("one", "1/2");
  pipeline.add_machine("two", "2 of 2");
  const auto write = [&](const char* table, int id) {
    insert_incompressible(pipeline.source(), table, id, 1, 70);
    pipeline.adit("SYNC");
  };
  write("a", 1);
  write("b", 1);
  pipeline.on("one", "SYNC");
  CHECK(pipeline.stage_count("a") == 1);
  CHECK(pipeline.stage_count("b") == 0);
  CHECK(pipeline.position() == 0);

  // The trail is kept for a share that has never run.
  write("c", 1);
  pipeline.on("one", "SYNC");
  pipeline.add_machine("all");
  CHECK(pipeline.try_on("all", "SYNC") == Refusal{1, {"2 shares", "different commits"}});
  pipeline.source().execute("ALTER TABLE a ADD n integer; ALTER TABLE b ADD n integer");
  pipeline.adit("SYNC");
  pipeline.on("two", "SYNC");
  pipeline.on("one", "SYNC");
  CHECK(pipeline.stage_count("b") == 1);
  CHECK(pipeline.target().lines("SELECT source_table FROM adit_ddl ORDER BY 1") == Lines{"a", "b"});

  // A share moves on though none of its tables has changed.
  write("c", 2);
  pipeline.on("two", "SYNC");
  pipeline.on("one", "SYNC");
  CHECK(pipeline.position() == pipeline.target().number("SELECT max(commit_scn) FROM c"));
  write("c", 3);
  pipeline.on("all", "SYNC");
  CHECK(pipeline.stage_rows("c", "new_id") == Lines{"1", "2", "3"});
  CHECK(pipeline.target().number("SELECT count(*) FROM adit_shares") == 0);
}

TEST_CASE("shares work side by side in one DDC file, also where stage names collide") {
  Pipeline pipeline(postgres_to_sqlite);
  pipeline.source().execute(
      "CREATE SCHEMA a; CREATE SCHEMA a_b; CREATE TABLE a.b_c (n int); CREATE TABLE a_b.c (n int)");
  pipeline.adit("SET APPLY2.APPLY_DATABASE " + pipeline.target().url() +
                "\nSET APPLY_SHARE 1/2\nSET APPLY2.APPLY_SHARE 2/2\nPREPARE SCHEMA a\nPREPARE SCHEMA a_b");
  pipeline.source().execute("INSERT INTO a.b_c VALUES (1); INSERT INTO a_b.c VALUES (2)");
  pipeline.adit("SYNC\nRELOAD ALL\nSYNC\nDDL CREATE RUN ALL\nHEALTHCHECK");
  const auto rows_of = [&](const std::string& table) {
    const std::string stage = pipeline.target().line(
        "SELECT stage_table FROM adit_columns WHERE source_table = " + quote_text(table));
    return pipeline.target().lines("SELECT operation, new_n FROM " + stage +
                                   " ORDER BY commit_scn, change_seq");
  };
  CHECK(rows_of("b_c") == Lines{"I|1", "T|NULL", "L|1"});
  CHECK(rows_of("c") == Lines{"I|2", "T|NULL", "L|2"});
}

TEST_CASE("shares that join late begin at one commit, and one whose changes are gone meets a gap") {
  Pipeline pipeline(sqlite_to_sqlite);
  create_three_tables(pipeline);
  pipeline.adit("SET APPLY_DATABASE ''\nSET TRAIL_FILE_SIZE 1KB");
  pipeline.capture();
  const auto write = [&](int id) {
    insert_incompressible(pipeline.source(), "b", id, 1, 2);
    pipeline.adit("SYNC");
  };
  for (const int id : {1, 2}) write(id);
  pipeline.adit("SET APPLY_DATABASE sqlite:target.db\nSET APPLY_SHARE 1/2\nSYNC");
  CHECK(pipeline.target().number("SELECT applied_scn FROM adit_position") > 0);
  for (const int id : {3, 4}) write(id);
  CHECK(pipeline.try_adit("SET APPLY2.APPLY_DATABASE sqlite:target.db\nSET APPLY2.APPLY_SHARE 2/2\nSYNC") ==
        Refusal{1, {"APPLY2 needs the changes after", "RELOAD ALL"}});
}

TEST_CASE("a standby takes over when the active apply dies, and the former one stands by in turn") {
  NatsServer server;
  BrokeredPipeline pipeline(each_target(), server.url());
  capture_item(pipeline);
  const auto mine = pipeline.start("MINE");
  const std::vector<std::string> machines = {"one", "two"};
  for (const std::string& machine : machines) pipeline.add_machine(machine);
  std::unique_ptr<Process> active = pipeline.start_on("one");
  for (int round = 1; round <= 2; ++round) {
    const std::string& waiting = machines[round % 2];
    std::unique_ptr<Process> standby = pipeline.start_on(waiting, "standing by");
    CHECK(pipeline.try_on(waiting, "WAIT") == Refusal{1, {"standing by"}});
    for (int row = 1; row <= 2; ++row) {
      insert_incompressible(pipeline.source(), "item", 10 * round + row, 1, 70);
      pipeline.adit("WAIT 60");
    }
    // What the standby had when it last worked is now too old to go on from.
    CHECK(eventually([&] { return pipeline.trail_files().size() == 1; }));
    active->stop(SIGKILL);
    insert_item(pipeline, round);
    active = std::move(standby);
    pipeline.wait_for_stage_rows("item", std::int64_t{3} * round);
  }
  CHECK(pipeline.stage_count("item") == 6);
  CHECK(pipeline.replay() == no_faults);
  CHECK(active->stop() == Success{});
  CHECK(mine->stop() == Success{});
}

// ADIT_TEST_FAULTS is how often the leader is killed.
TEST_CASE("stage tables stay exact when a cluster's leader and a share's apply are killed under load") {
  NatsCluster cluster;
  BrokeredPipeline pipeline({Engine::postgres, Engine::postgres}, cluster.url());
  create_three_tables(pipeline);
  pipeline.capture();
  const auto mine = pipeline.start("MINE");
  pipeline.add_machine("one", "1/2");
  pipeline.add_machine("two", "2/2");
  pipeline.add_machine("spare", "2/2");
  const auto one = pipeline.start_on("one");
  std::unique_ptr<Process> two = pipeline.start_on("two");
  std::unique_ptr<Process> spare = pipeline.start_on("spare", "standing by");
  CHECK(NatsClient(cluster.url()).request("$JS.API.STREAM.INFO.ADIT_TRAIL") ==
        Containing{"\"num_replicas\":3"});

  // a and b are in different shares, and every commit gives them equally many rows.
  Writer writer(pipeline.source(),
                Workload({"WITH made AS (INSERT INTO a VALUES ($serial, 'a', $pick) RETURNING *) INSERT INTO "
                          "b SELECT made.* FROM made, pg_sleep(0.002)"},
                         1));
  const auto check_whole_up_to_position = [&] {
    CHECK(pipeline.target().number(
              "SELECT (SELECT count(*) FROM a WHERE commit_scn <= applied_scn) - "
              "(SELECT count(*) FROM b WHERE commit_scn <= applied_scn) FROM adit_position") == 0);
  };
  const char* faults = std::getenv("ADIT_TEST_FAULTS");
  const int rounds = faults != nullptr ? std::stoi(faults) : 1;
  for (int round = 0; round < rounds; ++round) {
    pipeline.wait_for_stage_rows("b", pipeline.stage_count("b") + 10);
    NatsServer& leader = cluster.leader_of("ADIT_TRAIL");
    insert_incompressible(pipeline.source(), "c", 10 * round, 2, 1500);
    leader.kill();
    two->stop(SIGKILL);
    check_whole_up_to_position();
    insert_incompressible(pipeline.source(), "c", 10 * round + 2, 1, 1500);
    pipeline.wait_for_stage_rows("c", std::int64_t{3} * (round + 1));
    check_whole_up_to_position();
    leader.start();
    BrokeredPipeline::await_output(*spare, "applying to");
    two = std::exchange(spare, pipeline.start_on(round % 2 == 0 ? "two" : "spare", "standing by"));
  }
  writer.stop();
  pipeline.adit("WAIT 60");
  CHECK(pipeline.stage_count("b") == pipeline.source().number("SELECT count(*) FROM b"));
  CHECK(pipeline.replay() == no_faults);
  for (Process* process : {spare.get(), two.get(), one.get(), mine.get()})
    CHECK(process->stop() == Success{});
}

}  // namespace
}  // namespace adit::test
