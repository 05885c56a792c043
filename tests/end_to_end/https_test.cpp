#include "tests/end_to_end/far_side.hpp"
#include "tests/support/two_machines.hpp"
#include "tests/support/workload.hpp"

namespace adit::test {
namespace {

TEST_CASE(
    "over HTTPS a far side gets the tables, their loads, changes and later rules, and both sides know") {
  SplitPipeline pipeline({Engine::postgres, Engine::postgres});
  capture_item(pipeline);
  insert_item(pipeline, 1);
  pipeline.connect_by_https();
  pipeline.start_mine();
  // Mine keeps the trail for a far side only from its first receipt on, and a load ends a file.
  pipeline.far("SYNC");
  pipeline.adit("RELOAD TABLE item\nSYNC MINE");
  insert_item(pipeline, 2);
  CHECK(pipeline.far("SYNC") == Containing{"In sync, up to commit SCN"});
  CHECK(pipeline.target().number("SELECT count(*) FROM item WHERE operation = 'L'") >= 1);
  CHECK(pipeline.adit("LIST STATUS") == Containing{"APPLY@warehouse IS stopped."});
  insert_item(pipeline, 3);
  CHECK(pipeline.try_adit("WAIT") == Refusal{1, {"APPLY@warehouse", "FORGET READER"}});

  pipeline.far("START ALL");
  wait_until("mine hears of it", [&] { return pipeline.is_running("APPLY@warehouse"); });
  pipeline.source().execute("UPDATE item SET stock = 4");
  pipeline.adit("SYNC");
  CHECK(pipeline.replay() == no_faults);
  pipeline.adit("CDCAUDIT TABLE item CHANGED what");
  pipeline.source().execute("UPDATE item SET stock = 3 WHERE id = 1");
  pipeline.far("WAIT");
  CHECK(pipeline.stage_rows("item", "what").back() == "stock");

  CHECK(pipeline.far("LIST STATUS") == Containing{"MINE IS running."});
  CHECK(pipeline.far("LIST PREPARE\nLIST PROGRESS\nLIST TRANSACTIONS") == Containing{"public.item -> "});
  CHECK(pipeline.far("DDL CREATE PRINT item") == Containing{"what"});
  CHECK(pipeline.far("HEALTHCHECK") == Containing{"reads it as APPLY@warehouse"});
  CHECK(pipeline.adit("HEALTHCHECK") == Containing{"apply@warehouse:"});
  CHECK(pipeline.try_adit("FORGET READER warehouse") == Refusal{1, {"running"}});

  pipeline.adit("PAUSE MINE");
  insert_item(pipeline, 4);
  CHECK(pipeline.try_far("SYNC") == Refusal{1, {"MINE is paused"}});
  CHECK(pipeline.try_far("SYNC APPLY") == Success{});
  for (const char* command : {"START MINE", "SYNC MINE", "PREPARE TABLE item", "RELOAD ALL", "UNPREPARE ALL"})
    CHECK(pipeline.try_far(command) == Refusal{1, {"only applies"}});
}

TEST_CASE("a far side is refused without the token or the certificate, and says which") {
  SplitPipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  const std::string url = pipeline.connect_by_https();
  CHECK(pipeline.try_far("SYNC") == Refusal{1, {"cannot reach mine", "MINE_LISTEN_INTERFACE"}});
  pipeline.start_mine();
  insert_item(pipeline, 1);
  run_or_throw(pipeline.command({"--ddcfile", "other.ddc", "CREATE", "CERTIFICATE"}));
  const std::vector<std::pair<std::string, Refusal>> cases = {
      {"NETWORK_TOKEN ''", {1, {"token is missing or wrong"}}},
      {"NETWORK_TOKEN " + pipeline.token().substr(1), {1, {"token is missing or wrong"}}},
      {"NETWORK_CERTIFICATE ''", {1, {"not trusted"}}},
      {"NETWORK_CERTIFICATE ../other.crt", {1, {"not trusted"}}},
      {"NETWORK_CERTIFICATE adit.ddc", {1, {"PEM"}}},
      {"APPLY_FROM " + replace_all(url, "https", "http"), {1, {"https://"}}},
  };
  for (const auto& one : cases) {
    const std::string& setting = one.first;
    CAPTURE(setting);
    const Outcome outcome = pipeline.try_far("MEMORY_SET " + setting + "\nSYNC");
    CHECK(outcome == one.second);
    CHECK(outcome.describe() != Containing{pipeline.token().substr(1)});
  }
  CHECK(pipeline.stage_count("item") == 0);
  CHECK(pipeline.try_far("SET APPLY_FROM ftp://mine.invalid") == Refusal{1, {"https://"}});
  CHECK(pipeline.try_far("SET APPLY_FROM http://mine.invalid:80") == Refusal{1, {"in the clear"}});
  CHECK(pipeline.try_far("SET APPLY_FROM mine.invalid:7901") == Refusal{1, {"https://"}});
  CHECK(pipeline.try_far("SET APPLY_FROM https://hush@mine.invalid").err != Containing{"hush"});
  CHECK(pipeline.try_far("SET NETWORK_TIMEOUT 0s") == Refusal{1, {"1s or more"}});
  CHECK(pipeline.try_far("SET READER_NAME a/b") == Refusal{1, {"READER_NAME"}});
  CHECK(pipeline.try_adit("SET APPLY_FROM " + url) == Refusal{1, {"DATA_DIR of a mine"}});

  // The certificate is not for this address, which is loopback too.
  const std::string elsewhere = replace_all(url, "127.0.0.1", "127.0.0.2");
  pipeline.adit("SET MINE_LISTEN_INTERFACE " + elsewhere.substr(8));
  CHECK(pipeline.try_far("SET APPLY_FROM " + elsewhere + "\nSYNC") ==
        Refusal{1, {"mismatch", "FOR 127.0.0.2"}});
  pipeline.adit("CREATE CERTIFICATE FOR 127.0.0.2 REPLACE");
  pipeline.far("SET NETWORK_TOKEN " + pipeline.token() + "\nSYNC");
  CHECK(pipeline.stage_count("item") == 1);

  const std::string shown = pipeline.adit("SHOW ALL\nCREATE CERTIFICATE\nHEALTHCHECK") +
                            pipeline.far("SHOW ALL") + read_file(pipeline.data_dir() / "log/mine.log");
  CHECK(shown != Containing{pipeline.token()});
  for (const char* name : {"adit.ddc", "adit.key", "far/adit.ddc"}) {
    using std::filesystem::perms;
    CHECK((std::filesystem::status(pipeline.path(name)).permissions() & perms::others_read) == perms::none);
  }
}

TEST_CASE("a far side follows RELOAD ALL, and fetches again what it or its target has lost") {
  SplitPipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  pipeline.connect_by_https();
  pipeline.adit("SET TRAIL_FILE_SIZE 1KB\nSET TRAIL_KEEP 1h");
  pipeline.start_mine();
  pipeline.insert_noise(1, 3, 1000);
  pipeline.far("SYNC");
  for (const int first : {4, 7}) {
    pipeline.insert_noise(first, 3, 1000);
    pipeline.far("SYNC");
  }
  std::filesystem::remove_all(pipeline.path("far/adit.adit"));
  insert_item(pipeline, 10);
  pipeline.far("SYNC");
  CHECK(pipeline.stage_count("item") == 10);
  pipeline.target().execute("DELETE FROM item; UPDATE adit_position SET applied_scn = 0");
  pipeline.far("SYNC");
  CHECK(pipeline.stage_count("item") == 10);

  pipeline.far("START APPLY");
  pipeline.adit("RELOAD ALL");
  pipeline.start_mine();
  insert_item(pipeline, 11);
  pipeline.adit("WAIT 60");
  CHECK(pipeline.target().number("SELECT count(*) FROM item WHERE operation = 'T'") == 1);
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("between two machines nothing is lost or repeated, when the link is cut and each side is killed") {
  SplitPipeline pipeline(sqlite_to_sqlite);
  const TwoMachines machines;
  capture_item(pipeline);
  const auto start_mine = [&] {
    return std::make_unique<Process>(machines.near(pipeline.command({"START", "MINE"})));
  };
  const auto start_apply = [&](std::vector<std::string> environment = {}) {
    Command command = machines.far(pipeline.far_command({"START", "APPLY"}));
    command.environment = std::move(environment);
    return std::make_unique<Process>(command);
  };
  const auto stage_grows = [&] { pipeline.wait_for_stage_rows("item", pipeline.stage_count("item") + 1); };

  for (const char* address : {"0.0.0.0:7901", "10.77.0.1:7901"}) {
    pipeline.adit(std::string("SET MINE_LISTEN_INTERFACE ") + address);
    CHECK(start_mine()->wait() == Refusal{1, {"not loopback", "CREATE CERTIFICATE"}});
  }
  pipeline.connect_by_https(TwoMachines::near_address);
  pipeline.adit("SET NETWORK_TIMEOUT 2s\nSET TRAIL_FILE_SIZE 64KB");
  pipeline.far("SET NETWORK_TIMEOUT 2s");
  auto mine = start_mine();
  wait_until("mine listens", [&] { return mine->output() == Containing{"listening at"}; });
  auto apply = start_apply();

  // One transaction of 6 MB, which packs to 3, is cut twice in its middle.
  machines.mend("16mbit");
  pipeline.insert_noise(1, 3000, 1000);
  wait_until("a part has been sent", [&] { return machines.bytes_sent() > 1'000'000; });
  machines.cut();
  wait_until("apply notices", [&] { return pipeline.far("LIST STATUS") == Containing{"keeps trying"}; });
  CHECK(pipeline.stage_count("item") == 0);
  machines.mend("16mbit");
  wait_until("more has been sent", [&] { return machines.bytes_sent() > 2'200'000; });
  apply->stop(SIGKILL);
  machines.mend();
  apply = start_apply();
  pipeline.wait_for_stage_rows("item", 3000);
  CHECK(machines.bytes_sent() < 5'000'000);

  Writer writer(pipeline.source(),
                Workload({"INSERT INTO item VALUES ($serial, hex(randomblob(300)), $pick)"}, 7));
  for (int round = 0; round < 2; ++round) {
    stage_grows();
    mine->stop(SIGKILL);
    mine = start_mine();
    writer.let_run(20);
    stage_grows();
    apply->stop(SIGKILL);
    CHECK(start_apply({fmt::format("ADIT_FAILPOINT=replica_written:{}", round + 2)})->wait().status ==
          128 + SIGKILL);
    machines.cut();
    apply = start_apply();
    mine->stop(SIGKILL);
    mine = start_mine();
    writer.let_run(20);
    machines.mend();
  }
  const std::int64_t written = writer.stop();
  pipeline.wait_for_stage_rows("item", 3000 + written);
  pipeline.adit("WAIT 60");
  CHECK(pipeline.stage_count("item") == 3000 + written);
  CHECK(pipeline.replay() == no_faults);
  CHECK(eventually([&] { return pipeline.trail_files().size() <= 2; }));
  CHECK(apply->stop() == Success{});
  CHECK(mine->stop() == Success{});
}

}  // namespace
}  // namespace adit::test
