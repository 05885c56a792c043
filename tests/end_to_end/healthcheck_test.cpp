#include <array>
#include <csignal>

#include "tests/end_to_end/items.hpp"
#include "tests/support/postgres_server.hpp"
#include "tests/support/wait.hpp"

namespace adit::test {
namespace {

Outcome healthcheck(const Pipeline& pipeline) {
  return run(pipeline.command({"HEALTHCHECK"}));
}

// Whether the report has a line of that level and check, with `words` in it or in its cure.
bool has_finding(const Outcome& outcome, const std::string& level, const std::string& check,
                 const std::string& words) {
  bool within = false;
  for (const std::string& line : split_lines(outcome.out)) {
    if (!line.starts_with(' ')) within = line.starts_with(level) && line.substr(8).starts_with(check + ":");
    if (within && line == Containing{words}) return true;
  }
  return false;
}

Outcome check_fault(const Pipeline& pipeline, const std::string& check, const std::string& words) {
  Outcome outcome = healthcheck(pipeline);
  INFO(outcome, "\nwanted: ", words);
  CHECK(outcome == Refusal{3, {"ERR-5001", check}});
  CHECK(has_finding(outcome, "FAULT", check, words));
  return outcome;
}

// Runs, one by one, the statements in the cures of the checks whose name begins with `side`.
void run_cures(const Outcome& outcome, const std::string& side, Database& database) {
  bool within = false;
  for (const std::string& line : split_lines(outcome.out)) {
    if (!line.starts_with(' ')) within = line.size() > 8 && line.substr(8).starts_with(side);
    if (within && line.starts_with("          ")) database.execute(line);
  }
}

TEST_CASE("HEALTHCHECK passes before set-up without changing anything, after SYNC, and while running") {
  Pipeline pipeline(each_route());
  pipeline.source().execute(create_item);
  pipeline.adit("SET CSV_FILE_AGE 10ms\nPREPARE OFFLINE TABLE item LOAD");
  const Lines before = state_of(pipeline);
  CHECK(pipeline.adit("HEALTHCHECK") == Containing{"prepares 1 table"});
  CHECK(state_of(pipeline) == before);
  CHECK(!std::filesystem::exists(pipeline.data_dir()));

  deliver_item(pipeline, 1);
  CHECK(pipeline.adit("HEALTHCHECK") == Containing{"1 table is captured"});
  run_or_throw(pipeline.command({"--daemon", "START", "ALL"}));
  deliver_item(pipeline, 2);
  const Outcome running = healthcheck(pipeline);
  CHECK(running == Success{});
  CHECK(has_finding(running, "OK", "mine", "heartbeat"));
  CHECK(has_finding(running, "OK", "source log", "keeps"));
  CHECK(run_or_throw(pipeline.command({"--json", "HEALTHCHECK"})) == Containing{R"("healthy":true)"});

  pipeline.adit("SHUTDOWN APPLY");
  check_fault(pipeline, "apply", "START APPLY");
  CHECK(run(pipeline.command({"--json", "HEALTHCHECK"})).out == Containing{R"("healthy":false)"});
}

TEST_CASE("HEALTHCHECK's SQL is all that a server and a role without rights need") {
  PostgresServer server({"wal_level=replica"});
  Pipeline pipeline({server, server});
  pipeline.source().execute(create_item);
  pipeline.source().execute(
      "INSERT INTO item VALUES (1, 'lamp', 5); CREATE ROLE \"New one\" LOGIN PASSWORD 'hush'");
  const auto as_newcomer = [](Database& database) {
    return replace_all(database.url(), "//postgres@", "//New%20one:hush@");
  };
  pipeline.adit("SET MINE_DATABASE " + as_newcomer(pipeline.source()) + "\nSET APPLY_DATABASE " +
                as_newcomer(pipeline.target()) + "\nPREPARE OFFLINE TABLE item RENAME TO stage LOAD");

  const Outcome outcome = check_fault(pipeline, "source settings", "ALTER SYSTEM SET wal_level = logical;");
  CHECK(has_finding(outcome, "FAULT", "source rights", "GRANT SELECT"));
  CHECK(has_finding(outcome, "FAULT", "target rights", "CREATE SCHEMA"));
  CHECK(has_finding(outcome, "WARNING", "source DDL", "poll"));
  CHECK(outcome.out + outcome.err != Containing{"hush"});
  run_cures(outcome, "source", pipeline.source());
  run_cures(outcome, "target", pipeline.target());
  server.stop();
  check_fault(pipeline, "source", "cannot connect");
  check_fault(pipeline, "target", "cannot connect");
  server.start();

  CHECK(healthcheck(pipeline) == Success{});
  pipeline.adit("SYNC");
  CHECK(healthcheck(pipeline) == Success{});
  CHECK(pipeline.target().connect()->lines("SELECT operation, new_id FROM stage.item") == Lines{"L|1"});
}

TEST_CASE("HEALTHCHECK finds what is wrong with the configuration, the files and the disk") {
  Pipeline pipeline(sqlite_to_sqlite);
  pipeline.source().execute(create_item);
  const std::string sound = read_file(pipeline.ddc_file());
  for (const auto& [lines, check, words] : std::vector<std::array<std::string, 3>>{
           {"PREPAIR TABLE item", "configuration", "line 4"},
           {"PREPARE TABLE itme", "tables", "item"},
           {"SET MINE_DATABASE sqlite:absent.db", "source", "absent.db"},
           {"SET APPLY2.APPLY_DATABASE sqlite:no/folder.db", "target2", "folder.db"},
           {"SET APPLY_DATABASE sqlite:adit.ddc", "target", "not a database"},
           {"SET APPLY_DATABASE sqlite:${ADIT_UNSET}", "target", "ADIT_UNSET"},
           {"SET CSV_DIR source.db", "disk", "CSV_DIR"},
           {"SET HEALTH_MIN_FREE 1000000GB", "disk", "free"}}) {
    write_file(pipeline.ddc_file(), sound + lines + "\n");
    check_fault(pipeline, check, words);
  }
  write_file(pipeline.ddc_file(), sound + "SET APPLY_DATABASE sqlite:later.db\n");
  CHECK(healthcheck(pipeline) == Success{});
  CHECK(!std::filesystem::exists(pipeline.path("later.db")));
  std::filesystem::remove(pipeline.ddc_file());
  check_fault(pipeline, "configuration", "SETUP WIZARD");
}

TEST_CASE("HEALTHCHECK finds retained log, lag, a stopped table and lost capture") {
  Pipeline pipeline(each_source());
  const bool from_postgres = pipeline.source().engine() == Engine::postgres;
  pipeline.source().execute(create_item);
  pipeline.adit("PREPARE TABLE item NODDL");
  CHECK(has_finding(healthcheck(pipeline), "WARNING", "mine", "not read the source yet"));

  pipeline.source().execute("INSERT INTO item VALUES (1, '" + std::string(2000, 'x') + "', 0)");
  pipeline.adit("SET HEALTH_MAX_RETAINED 0KB");
  check_fault(pipeline, "source log", "HEALTH_MAX_RETAINED");
  pipeline.adit("SET HEALTH_MAX_RETAINED ''\nSYNC MINE\nSET HEALTH_MAX_LAG 0s");
  check_fault(pipeline, "apply", "oldest commit");
  check_fault(pipeline, "mine", "run SYNC");
  pipeline.adit("SET HEALTH_MAX_LAG ''");

  pipeline.source().execute("ALTER TABLE item ADD COLUMN note text");
  pipeline.source().execute("INSERT INTO item (id) VALUES (2)");
  pipeline.adit("SYNC");
  check_fault(pipeline, "tables", "RELOAD TABLE");
  pipeline.adit("RELOAD TABLE item\nSYNC");
  CHECK(healthcheck(pipeline) == Success{});

  pipeline.source().execute(from_postgres ? "ALTER PUBLICATION " +
                                                pipeline.source().line("SELECT pubname FROM pg_publication") +
                                                " DROP TABLE item"
                                          : std::string("DROP TABLE item; ") + create_item);
  check_fault(pipeline, "source capture", "RELOAD TABLE");
  if (!from_postgres) return;
  pipeline.source().execute(R"(
    SELECT pg_terminate_backend(active_pid, 60000) FROM pg_replication_slots WHERE database = current_database();
    SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database = current_database())");
  check_fault(pipeline, "source log", "RELOAD ALL");
}

TEST_CASE("HEALTHCHECK finds a conflict, a killed process, a target set back and a damaged trail") {
  Pipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  pipeline.target().execute(
      "CREATE TRIGGER picky BEFORE INSERT ON item BEGIN SELECT RAISE(ABORT, 'no more'); END");
  insert_item(pipeline, 2);
  CHECK(pipeline.try_adit("SYNC").status == 1);
  check_fault(pipeline, "target conflicts", "RESOLVE CONFLICT 1");
  pipeline.target().execute("DROP TRIGGER picky");
  pipeline.adit("SYNC");
  CHECK(healthcheck(pipeline) == Success{});

  pipeline.start("MINE")->stop(SIGKILL);
  check_fault(pipeline, "mine", "START MINE");
  pipeline.adit("SYNC");
  pipeline.target().execute("UPDATE adit_position SET applied_scn = 0");
  CHECK(healthcheck(pipeline).out == Containing{"restored from a backup"});
  write_file(pipeline.trail_files().back(), "rubbish");
  check_fault(pipeline, "trail", "RELOAD ALL");
}

// Holds a process still for as long as it lives.
struct Frozen {
  explicit Frozen(int64_t process) : id(static_cast<pid_t>(process)) {
    REQUIRE(id > 1);
    ::kill(id, SIGSTOP);
  }
  Frozen(const Frozen&) = delete;
  Frozen& operator=(const Frozen&) = delete;
  ~Frozen() { ::kill(id, SIGCONT); }

  pid_t id;
};

TEST_CASE("the heartbeat tells an idle source from one that no longer answers mine") {
  Pipeline pipeline({Engine::postgres, Engine::sqlite});
  capture_item(pipeline);
  pipeline.adit("SET CSV_FILE_AGE 10ms\nSET HEALTH_MAX_LAG 1s");
  const auto mine = pipeline.start("MINE");
  deliver_item(pipeline, 1);
  const auto is_idle_and_well = [&] {
    const Outcome outcome = healthcheck(pipeline);
    return outcome.status == 0 && has_finding(outcome, "OK", "mine", "last change was") &&
           outcome.out != Containing{"was 0s"} && outcome.out != Containing{"was 1s"};
  };
  CHECK(eventually(is_idle_and_well));
  {
    const Frozen sender(pipeline.source().number(
        "SELECT active_pid FROM pg_replication_slots WHERE database = current_database()"));
    CHECK(eventually([&] { return has_finding(healthcheck(pipeline), "FAULT", "mine", "no heartbeat"); }));
  }
  CHECK(eventually(is_idle_and_well));
}

}  // namespace
}  // namespace adit::test
