#include "tests/end_to_end/messages.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/wait.hpp"

namespace adit::test {
namespace {

struct SubscribedPipeline {
  SubscribedPipeline() { capture_item_for_messages(pipeline); }

  Lines ids(const std::string& arguments) const {
    return members_of(split_lines(pipeline.adit("SUBSCRIBE " + arguments + " ONCE")), {"/new/id"});
  }

  Pipeline pipeline{sqlite_to_sqlite};
};

TEST_CASE_FIXTURE(SubscribedPipeline, "each name resumes where it left off, and the trail is kept for it") {
  pipeline.source().execute("CREATE TABLE other (id integer PRIMARY KEY)");
  insert_item(pipeline, 1);
  pipeline.adit("PREPARE TABLE other\nSYNC");
  CHECK(ids("billing") == Lines{"1"});
  CHECK(ids("late FROM NOW") == Lines{});
  CHECK(ids("narrow TABLE OTHER") == Lines{});
  for (const int id : {2, 3}) {
    insert_item(pipeline, id);
    pipeline.adit("SYNC");
  }
  pipeline.source().execute("INSERT INTO other VALUES (4)");
  pipeline.adit("SYNC");
  CHECK(ids("BILLING") == Lines{"2", "3", "4"});
  CHECK(ids("billing") == Lines{});
  CHECK(ids("narrow TABLE other") == Lines{"4"});
  CHECK(pipeline.adit("LIST STATUS") == Containing{"SUBSCRIBER.late IS stopped"});
  CHECK(pipeline.try_adit("MEMORY_SET HEALTH_MAX_LAG 0ms\nHEALTHCHECK").out ==
        Containing{"UNSUBSCRIBE late"});
  CHECK(pipeline.trail_files().size() > 2);
  CHECK(pipeline.try_adit("MEMORY_SET TRAIL_MAX_SIZE 0KB\nSYNC") ==
        Refusal{1, {"TRAIL_MAX_SIZE", "UNSUBSCRIBE"}});

  pipeline.adit("UNSUBSCRIBE late\nSYNC");
  CHECK(pipeline.trail_files().size() <= 3);
  check_refused(pipeline, "UNSUBSCRIBE biling", {1, {"did you mean billing"}});
  check_refused(pipeline, "SUBSCRIBE ../x", {2, {"letters"}});
  check_refused(pipeline, "SUBSCRIBE x TABLE nope", {1, {"nope"}});
}

TEST_CASE_FIXTURE(SubscribedPipeline,
                  "SUBSCRIBE follows a running mine, one reader to a name, and a stop repeats nothing") {
  const auto mine = pipeline.start("MINE");
  Process first(pipeline.command({"SUBSCRIBE", "app"}));
  insert_item(pipeline, 1);
  wait_until("the first change is printed", [&] { return !first.output().empty(); });
  CHECK(pipeline.try_adit("SUBSCRIBE app ONCE") == Refusal{1, {"being read already"}});
  CHECK(pipeline.try_adit("UNSUBSCRIBE app") == Refusal{1, {"being read already"}});
  insert_item_range(pipeline, 2, 10000);
  wait_until("the transaction has begun", [&] { return first.output().size() > 1000; });
  const Outcome stopped = first.stop();
  CHECK(stopped.status == 0);
  pipeline.adit("WAIT");
  Lines all;
  for (const std::string& line : split_lines(stopped.out + pipeline.adit("SUBSCRIBE app ONCE"))) {
    const size_t start = line.find("\"id\":") + 5;
    all.push_back(line.substr(start, line.find(',', start) - start));
  }
  CHECK(break_in_count(all, 10000) == "");
}

TEST_CASE_FIXTURE(SubscribedPipeline, "a change that could not be handed over comes again") {
  insert_item(pipeline, 1);
  pipeline.adit("SYNC");
  const auto to_full_disk = [&](const std::string& command, const std::string& program) {
    return run({.words = {"/bin/sh", "-c", "\"$0\" " + command + " >/dev/full", program},
                .folder = pipeline.path("")});
  };
  CHECK(to_full_disk("SUBSCRIBE app ONCE", adit_program()) == Refusal{1, {"standard output"}});
  CHECK(to_full_disk("adit.adit app --once", built_program("adit_example_subscriber")).err ==
        "cannot write\n");
  CHECK(ids("app") == Lines{"1"});
}

TEST_CASE_FIXTURE(SubscribedPipeline,
                  "the library calls back with each change, and shares its names with SUBSCRIBE") {
  const std::string example = built_program("adit_example_subscriber");
  const auto mine = pipeline.start("MINE");
  Process following({.words = {example, pipeline.data_dir(), "app"}});
  pipeline.source().execute("INSERT INTO item VALUES (1, 'a', NULL); UPDATE item SET stock = 2");
  wait_until("both are printed", [&] { return following.output() == Containing{"stock=2\n"}; });
  const Outcome stopped = following.stop();
  CHECK(stopped == Success{});
  CHECK(stopped.out ==
        "I main.item new: id=1 name=a stock=NULL\n"
        "U main.item old: id=1 name=a stock=NULL new: id=1 name=a stock=2\n");
  insert_item(pipeline, 2);
  pipeline.adit("WAIT");
  CHECK(ids("app") == Lines{"2"});
  CHECK(run({.words = {example, pipeline.path("nowhere"), "app"}}) == Refusal{1, {"holds no pipeline"}});
}

}  // namespace
}  // namespace adit::test
