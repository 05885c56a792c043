#include "tests/end_to_end/far_side.hpp"
#include "tests/support/sqlite_client.hpp"

namespace adit::test {
namespace {

TEST_CASE("a mounted trail serves two applies, and is kept for them until they are forgotten") {
  SplitPipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  pipeline.adit("SET TRAIL_FILE_SIZE 1KB");
  pipeline.far("SET APPLY_FROM ../adit.adit\nSET APPLY2.APPLY_DATABASE sqlite:second.db\nSTART APPLY");
  wait_until("mine's side hears of it", [&] { return pipeline.is_running("APPLY@warehouse"); });
  pipeline.start_mine();
  const auto second = open_sqlite(pipeline.path("far/second.db"));
  // Whichever of them was receiving for both, the other takes over.
  int count = 0;
  for (const char* gone : {"APPLY", "APPLY2"}) {
    pipeline.insert_noise(++count, 1, 2000);
    pipeline.adit("WAIT 60");
    CHECK(second->number("SELECT count(*) FROM item") == count);
    const std::string status = run_or_throw(pipeline.far_command({"--json", "LIST", "STATUS"}));
    const size_t name = status.find(fmt::format(R"("name":"{}","pid":)", gone));
    ::kill(std::stoi(status.substr(status.find("pid", name) + 5)), SIGKILL);
    pipeline.insert_noise(++count, 1, 2000);
    CHECK(eventually([&] {
      return pipeline.stage_count("item") == count || second->number("SELECT count(*) FROM item") == count;
    }));
    pipeline.far("START APPLY");
  }
  pipeline.far("WAIT\nSHUTDOWN ALL");
  pipeline.adit("SYNC\nSHUTDOWN MINE");
  CHECK(pipeline.replay() == no_faults);

  for (int round = 0; round < 3; ++round) {
    pipeline.insert_noise(++count, 1, 2000);
    CHECK(pipeline.adit("SYNC") == Containing{"SYNC does not wait for it"});
  }
  CHECK(pipeline.trail_files().size() >= 4);
  CHECK(pipeline.adit("LIST TRAIL") == Containing{"APPLY@warehouse is in file"});
  CHECK(pipeline.try_adit("FORGET READER CSV") == Refusal{1, {"still in the DDC file"}});
  CHECK(pipeline.try_adit("FORGET READER ../streams") == Refusal{1, {"no reader"}});
  pipeline.adit("forget reader WAREHOUSE\nSYNC");
  CHECK(pipeline.trail_files().size() <= 2);
  CHECK(pipeline.try_far("SYNC") == Refusal{1, {"gap", "no longer has"}});
}

TEST_CASE("a copy whose status comes before its data, and whose load comes last, is waited for") {
  SplitPipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  pipeline.adit("SET CSV_DIR ''");
  pipeline.far("SET APPLY_FROM inbox\nSET NETWORK_TIMEOUT 1s\nSTART APPLY");
  CHECK(pipeline.far("LIST STATUS") == Containing{"waiting for"});
  deliver_item(pipeline, 1);
  deliver_item(pipeline, 2);
  pipeline.adit("RELOAD TABLE item\nSYNC");
  deliver_item(pipeline, 3);
  const auto copy = [&](const std::filesystem::path& name, size_t missing = 0) {
    const std::string bytes = read_file(pipeline.data_dir() / "trail" / name);
    write_file(pipeline.path("far/inbox") / name, bytes.substr(0, bytes.size() - missing));
  };
  const auto awaits = [&](const std::string& name) {
    return eventually([&] { return pipeline.far("LIST STATUS") == Containing{name + "."}; });
  };
  copy("s_status/cdc.fcs");
  copy("s_msgs/pipeline.fcm");
  for (const auto& file : pipeline.trail_files()) {
    if (file.stem() != "00000001") copy("streams/cdc" / file.filename());
  }
  CHECK(awaits("00000001.fcd"));
  CHECK(pipeline.stage_count("item") == 0);
  copy("streams/cdc/00000001.fcd");
  copy("streams/load00000001/00000001.fcd", 1);
  pipeline.wait_for_stage_rows("item", 2);
  CHECK(pipeline.try_far("SYNC") == Refusal{3, {"load00000001", "incomplete"}});
  CHECK(pipeline.stage_count("item") == 2);
  copy("streams/load00000001/00000001.fcd");
  pipeline.far("SYNC\nSHUTDOWN ALL");
  CHECK(pipeline.stage_rows("item", "operation, new_id") ==
        Lines{"I|1", "I|2", "T|NULL", "L|1", "L|2", "I|3"});

  replace_with_copy(pipeline.path("far/inbox/t_status"), pipeline.data_dir() / "trail/t_status");
  pipeline.adit("SYNC");
  CHECK(pipeline.trail_files().size() <= 2);

  Pipeline other(sqlite_to_sqlite);
  capture_item(other);
  CHECK(pipeline.try_far("SET APPLY_FROM " + quote_text(other.data_dir()) + "\nSYNC") ==
        Refusal{1, {"pipeline"}});
  CHECK(pipeline.try_far("SET APPLY_FROM adit.adit/trail") == Refusal{1, {"own DATA_DIR"}});
}

TEST_CASE("the manual's two rsync commands carry every change and receipt, also several in one second") {
  SplitPipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  pipeline.far("SET APPLY_FROM inbox");
  const auto rsync = [&](const std::string& arguments) {
    run_or_throw({.words = {"/bin/sh", "-c", "rsync " + arguments}, .folder = pipeline.path(".")});
  };
  for (int id = 1; id <= 5; ++id) {
    pipeline.adit(fmt::format("CDCAUDIT TABLE item OPCOL op{}", id));
    deliver_item(pipeline, id);
    rsync("-a --delete --exclude=/t_status --exclude='.*' adit.adit/trail/ far/inbox/");
    pipeline.far("SYNC");
    CHECK(pipeline.stage_rows("item", fmt::format("op{}, new_id", id)).back() == fmt::format("I|{}", id));
    rsync("-a far/inbox/t_status/ adit.adit/trail/t_status/");
    CHECK(pipeline.adit("SYNC") != Containing{"does not wait"});
  }
  CHECK(pipeline.trail_files().size() <= 2);
  pipeline.adit("RELOAD ALL\nSYNC");
  rsync("-a --delete --exclude=/t_status --exclude='.*' adit.adit/trail/ far/inbox/");
  pipeline.far("SYNC");
  CHECK(pipeline.stage_rows("item", "op5").back() == "L");
}

TEST_CASE("DUMP TRAIL prints each record on a line, and stops at damage") {
  Pipeline pipeline(sqlite_to_sqlite);
  CHECK(pipeline.try_adit("DUMP TRAIL") == Refusal{1, {"empty"}});
  capture_item(pipeline);
  pipeline.source().execute(std::string(insert_update_delete) +
                            "; INSERT INTO item VALUES (2, 'it''s' || char(10, 27, 155), NULL)");
  pipeline.adit("SET TRAIL_KEEP 1h\nSYNC\nRELOAD TABLE item\nSYNC");
  const std::string text = pipeline.adit("DUMP TRAIL 1");
  for (const char* line :
       {"TABLE      main.item (id KEY, name, stock)\n", "INSERT     main.item id=1 name='lamp' stock=5\n",
        "UPDATE     main.item id=1 name='lamp' stock=5->4\n",
        "INSERT     main.item id=2 name='it''s\\u000a\\u001b\\u009b' stock=NULL\n", "\nCOMMIT "})
    CHECK(text == Containing{line});
  CHECK(pipeline.adit("DUMP TRAIL load00000001") == Containing{"ROW        main.item id=2"});
  CHECK(split_lines(pipeline.adit("dump trail 00000001.fcd limit 2")).size() == 3);
  CHECK(split_lines(pipeline.adit("DUMP TRAIL 1 FROM 999999")).size() == 1);
  CHECK(run_or_throw(pipeline.command({"--json", "DUMP", "TRAIL", "1"})) ==
        Containing{R"("old":{"id":"1","name":"lamp","stock":"4"},"record":"delete")"});

  const std::string bytes = read_file(pipeline.trail_files().front());
  write_file(pipeline.path("cut.fcd"), bytes.substr(0, bytes.size() - 1));
  CHECK(pipeline.try_adit("DUMP TRAIL cut.fcd") == Refusal{1, {"offset"}});
  CHECK(pipeline.try_adit("DUMP TRAIL adit.ddc") == Refusal{1, {"no trail file"}});
}

}  // namespace
}  // namespace adit::test
