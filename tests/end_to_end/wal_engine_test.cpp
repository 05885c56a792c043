// The WAL engine against the logical one, on the same changes of the same server.
#include "tests/end_to_end/engines.hpp"
#include "tests/end_to_end/items.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/postgres_server.hpp"
#include "tests/support/wait.hpp"
#include "tests/support/workload.hpp"

namespace adit::test {
namespace {

void play_scenario(BothEngines& both, const std::string& scenario) {
  const auto folder = source_folder() / "tests/scenarios" / scenario;
  both.source().run_file(folder / "setup.sql");
  both.capture("app");
  both.source().run_file(folder / "changes.sql");
}

void capture_item(BothEngines& both) {
  both.source().execute(create_item);
  both.capture();
}

TEST_CASE("the WAL engine decodes each scenario by itself, to the rows of the logical engine") {
  for (const std::string scenario :
       {"awkward_identifiers", "awkward_text", "binary_types", "copy_shared_lsn", "generated_columns",
        "keyless_duplicates", "numeric_extremes", "partition_moves", "savepoints_and_prepared",
        "stored_forms", "toast_unchanged", "wide_table"}) {
    CAPTURE(scenario);
    BothEngines both;
    play_scenario(both, scenario);
    both.check_direct();
  }
}

TEST_CASE("with schema changes in the backlog, the WAL engine takes over after the last") {
  BothEngines both;
  play_scenario(both, "ddl_mid_stream");
  CHECK(both.check_any() > 0);
  both.source().execute(
      "CREATE TABLE app.late (id integer, note text); INSERT INTO app.late VALUES (1, 'logical')");
  both.source().execute("ALTER TABLE app.late DROP note, ADD size integer DEFAULT 3");
  both.source().execute("UPDATE app.late SET id = 2; INSERT INTO app.late VALUES (3, 4)");
  CHECK(both.check_any() == 3);
  CHECK(EngineStatus(both.pipeline).decoded == 2);
}

TEST_CASE("a type that only the server decodes leaves the log to the logical engine, unless it is excluded") {
  BothEngines all;
  play_scenario(all, "every_type");
  CHECK(all.check_any() > 0);
  CHECK(EngineStatus(all.pipeline).text == Containing{"Engine LOGICAL, since app.sample."});

  Pipeline pipeline(postgres_to_sqlite);
  pipeline.source().execute("CREATE TABLE pin (id integer, place box, name text)");
  pipeline.adit("SET MINE_ENGINE WAL\nEXCLUDE COLUMN public.pin.place\nPREPARE TABLE public.pin");
  pipeline.source().execute("INSERT INTO pin VALUES (1, '(1,2),(3,4)', 'home')");
  pipeline.adit("SYNC");
  CHECK(EngineStatus(pipeline).decoded == 1);
  pipeline.source().execute(
      "ALTER TABLE pin ADD host inet; INSERT INTO pin VALUES (2, NULL, 'work', '192.0.2.1')");
  pipeline.adit("SYNC");
  CHECK(EngineStatus(pipeline).text == Containing{"Engine LOGICAL, since public.pin.host has the type inet"});
  CHECK(pipeline.stage_rows("pin", "new_name, new_host") == Lines{"home|NULL", "work|192.0.2.1"});
}

TEST_CASE("the WAL engine follows origins, messages, audit columns and a switch of segments") {
  BothEngines both;
  Database& source = both.source();
  const std::string origin = source.line("SELECT quote_literal(current_database())");
  source.execute(std::string(create_item) + "; SELECT pg_replication_origin_create(" + origin + ")");
  const std::string audit =
      "CDCAUDIT SCHEMA public LUSER who\nCDCAUDIT SCHEMA public TIMESTAMP_COMMIT committed";
  both.twin(audit);
  both.pipeline.adit(audit);
  both.capture();
  const auto replica = source.connect();
  replica->execute("SELECT pg_replication_origin_session_setup(" + origin + ")");
  replica->execute(
      "SELECT pg_replication_origin_xact_setup('1/2', '2001-02-03 04:05:06+00'); INSERT INTO item VALUES (1, "
      "'far', 1)");
  source.execute(
      "SELECT pg_logical_emit_message(false, 'other', 'a'), pg_logical_emit_message(true, 'other', 'b')");
  source.execute("INSERT INTO item VALUES (2, 'near', 1); SELECT pg_switch_wal(); DELETE FROM item");
  both.check_direct();
  CHECK(both.pipeline.stage_rows("item", "committed").front() == Containing{"2001-02-03 04:05:06"});
  CHECK(both.pipeline.stage_rows("item", "who") == Lines{"postgres", "postgres", "postgres", "postgres"});
}

TEST_CASE("a running WAL engine changes over for a rewrite, but not for VACUUM, ANALYZE or other tables") {
  BothEngines both;
  Database& source = both.source();
  source.execute("CREATE SCHEMA other");
  capture_item(both);
  const auto mine = both.pipeline.start("MINE");
  int id = 0;
  const auto deliver_after = [&](const std::vector<std::string>& statements) {
    for (const std::string& statement : statements) source.execute(statement);
    deliver_item(both.pipeline, ++id);
  };
  deliver_after({});
  deliver_after(
      {"VACUUM item", "ANALYZE item", "CREATE TABLE other.t (a text)", "TRUNCATE other.t", "CHECKPOINT"});
  deliver_after({"BEGIN; ALTER TABLE item ADD gone integer; ROLLBACK", "VACUUM FREEZE item"});
  wait_until("the status counts them", [&] { return EngineStatus(both.pipeline).decoded == 3; });
  CHECK(EngineStatus(both.pipeline).stretches == 0);

  // Whether the row right after a change lies in its stretch is up to the scheduler.
  for (const char* change :
       {"VACUUM FULL item", "ALTER TABLE item ALTER stock TYPE bigint", "TRUNCATE item"}) {
    deliver_after({change});
    deliver_after({});
  }
  CHECK(mine->stop() == Success{});
  const EngineStatus status(both.pipeline);
  CHECK(status.stretches >= 3);
  CHECK(status.decoded >= 6);
  CHECK(both.check_any() == id + 1);
}

TEST_CASE("a transaction that is open across a change of an enum is left to the logical engine") {
  BothEngines both;
  Database& source = both.source();
  source.execute("CREATE TYPE mood AS ENUM ('calm'); CREATE TABLE day (id integer, mood mood)");
  both.capture();
  const auto early = source.connect();
  early->execute("BEGIN; INSERT INTO day VALUES (1, 'calm')");
  source.execute("ALTER TYPE mood RENAME VALUE 'calm' TO 'still'");
  source.execute("INSERT INTO day VALUES (2, 'still')");
  early->execute("COMMIT");
  source.execute("INSERT INTO day VALUES (3, 'still')");
  CHECK(both.check_any() == 3);
  CHECK(EngineStatus(both.pipeline).decoded == 1);
}

TEST_CASE("the WAL engine misses no row of a partition that is gone by the time that it reads") {
  BothEngines both;
  Database& source = both.source();
  source.execute(R"(
    CREATE TABLE t (id integer) PARTITION BY LIST (id); CREATE TABLE rest PARTITION OF t DEFAULT;
    CREATE TABLE one PARTITION OF t FOR VALUES IN (1); CREATE TABLE two PARTITION OF t FOR VALUES IN (2))");
  const std::string prepare = "PREPARE TABLE public.t";
  both.twin(prepare);
  both.pipeline.adit(prepare);
  source.execute("ALTER TABLE t DETACH PARTITION one; ALTER TABLE t DETACH PARTITION two");
  both.check_any();
  both.check_any();
  for (const char* statement : {"ALTER TABLE t ATTACH PARTITION one FOR VALUES IN (1)",
                                "INSERT INTO t VALUES (1)", "DROP TABLE one", "INSERT INTO t VALUES (3)"})
    source.execute(statement);
  CHECK(both.check_any() == 2);

  // The server sends this row and the WAL engine cannot see it, which is no sign of another history.
  for (const char* statement : {"INSERT INTO two VALUES (2)", "DROP TABLE two", "INSERT INTO t VALUES (4)"})
    source.execute(statement);
  CHECK(both.check_any() == 1);
  source.execute("INSERT INTO t VALUES (5)");
  both.check_direct();
}

TEST_CASE("the WAL engine spills a large transaction, and drops what its savepoints took back") {
  BothEngines both;
  capture_item(both);
  const auto open = both.source().connect();
  open->execute(R"(
    BEGIN;
    INSERT INTO item SELECT n, repeat(md5(n::text), 50), 1 FROM generate_series(1, 1500) n;
    SAVEPOINT a; UPDATE item SET stock = 2; ROLLBACK TO a;
    DO $$ BEGIN FOR n IN 1..100 LOOP
      BEGIN UPDATE item SET stock = 6 / (n % 3) WHERE id = n; DELETE FROM item WHERE id = n + 200 AND 1 / (n % 2) = 1;
      EXCEPTION WHEN division_by_zero THEN END;
    END LOOP; END $$)");
  insert_item(both.pipeline, 0);
  both.check_direct();
  open->execute("COMMIT");
  both.check_direct();
  CHECK(both.pipeline.replay() == no_faults);
}

TEST_CASE(
    "both engines agree on seeded workloads of concurrent writers, with DDL, rewrites and checkpoints") {
  const std::vector<std::string> changes = {
      "ALTER TABLE t ADD c$n integer DEFAULT $n",
      "ALTER TABLE t ADD d$n text",
      "VACUUM FULL t",
      "VACUUM (ANALYZE) t",
      "CHECKPOINT",
      "ALTER TABLE t ADD e$n date DEFAULT '2001-02-03'; ALTER TABLE t DROP e$n",
      "TRUNCATE u",
      "ALTER TYPE mood ADD VALUE 'm$n'",
      "CREATE TABLE n$n AS SELECT 1 AS id WHERE false; INSERT INTO n$n VALUES (2)",
      "ALTER TABLE u ALTER amount TYPE numeric(1$n, 0)",
      "CREATE INDEX ON t (id)"};
  const char* asked = std::getenv("ADIT_TEST_SEED");
  const unsigned seed = asked != nullptr ? static_cast<unsigned>(std::stoul(asked)) : 1;
  CAPTURE(seed);
  std::mt19937 random(seed);
  BothEngines both;
  Database& source = both.source();
  source.execute(R"(
    CREATE TYPE mood AS ENUM ('calm');
    CREATE TABLE t (id bigint PRIMARY KEY, owner integer, body text, mood mood DEFAULT 'calm', tree jsonb);
    CREATE TABLE u (amount numeric(8, 0), span interval))");
  both.capture();
  // Each writer has rows of its own, and takes its locks in one order.
  const auto workload = [&](int owner) {
    std::vector<std::string> statements = {
        "INSERT INTO t (id, owner, tree) VALUES ($serial, $owner, jsonb_build_array($pick))",
        R"(INSERT INTO t (id, owner, body) VALUES ($owner, $owner, repeat(md5('$pick'), $pick % 999))
           ON CONFLICT (id) DO UPDATE SET body = excluded.body)",
        R"(UPDATE t SET body = (SELECT string_agg(md5(n::text), '') FROM generate_series(1, $pick % 150) n)
           WHERE owner = $owner AND id % 50 = $pick % 50)",
        "DELETE FROM t WHERE owner = $owner AND id % 9 = $pick % 9",
        "INSERT INTO u VALUES ($pick, interval '$pick seconds')"};
    for (std::string& statement : statements)
      statement = replace_all(statement, "$owner", std::to_string(owner));
    return Workload(statements, seed + owner, std::int64_t{owner} * 1'000'000);
  };
  std::int64_t decoded = 0;
  int number = 10;
  for (const bool live : {false, true}) {
    const auto mine = live ? both.pipeline.start("MINE") : nullptr;
    Writer first(source, workload(live ? 1 : 2));
    Writer second(source, workload(live ? 3 : 4));
    for (int step = 0; step < 6; ++step) {
      source.execute(replace_all(changes[random() % changes.size()], "$n", std::to_string(++number)));
      first.let_run(8);
      if (step % 3 != 2) continue;
      both.pipeline.adit("SYNC MINE");
      if (!live) decoded += EngineStatus(both.pipeline).decoded;
    }
    first.stop();
    second.stop();
    if (live) CHECK(mine->stop() == Success{});
  }
  CHECK(decoded > 0);
  CHECK(EngineStatus(both.pipeline).decoded > 0);
  both.check_any();
}

TEST_CASE("a pipeline changes its engine at any restart, also after a kill") {
  BothEngines both;
  capture_item(both);
  Writer writer(both.source(), Workload({"INSERT INTO item VALUES ($serial, 'lamp', $pick)",
                                         "DELETE FROM item WHERE id % 7 = $pick % 7"},
                                        1));
  for (int round = 0; round < 6; ++round) {
    both.pipeline.adit(round % 2 == 0 ? "SET MINE_ENGINE WAL" : "SET MINE_ENGINE LOGICAL");
    const auto mine = both.pipeline.start("MINE");
    writer.let_run(5);
    both.pipeline.adit("SYNC MINE");
    mine->stop(round % 3 == 0 ? SIGTERM : SIGKILL);
  }
  writer.stop();
  CHECK(both.pipeline.adit("LIST STATUS") != Containing{"Engine"});
  both.pipeline.adit("SET MINE_ENGINE WAL");
  both.check_any();
  insert_item(both.pipeline, 1);
  both.check_direct();
}

TEST_CASE("the WAL engine lets the server release its log, and notices a restored server and a refusal") {
  PostgresServer server;
  Pipeline pipeline({server, Engine::sqlite});
  pipeline.adit("SET MINE_ENGINE WAL");
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  const std::string before = pipeline.source().line("SELECT pg_current_wal_lsn()");
  pipeline.source().execute("CHECKPOINT");
  deliver_item(pipeline, 2);
  CHECK(EngineStatus(pipeline).decoded == 1);
  CHECK(pipeline.source().line("SELECT (restart_lsn >= '" + before + "')::text FROM pg_replication_slots") ==
        "true");

  // A transaction that has an id but has not written holds back no log.
  const auto idle = pipeline.source().connect();
  idle->execute("BEGIN; SELECT pg_current_xact_id()");
  pipeline.source().execute("CHECKPOINT");
  pipeline.adit("SYNC");
  pipeline.source().execute("SELECT pg_logical_emit_message(false, 'other', repeat('x', 17000000))");
  const std::string later = pipeline.source().line("SELECT pg_current_wal_insert_lsn()");
  pipeline.source().execute("CHECKPOINT");
  pipeline.adit("SYNC");
  CHECK(pipeline.source().line("SELECT (restart_lsn >= '" + later + "')::text FROM pg_replication_slots") ==
        "true");
  idle->execute("COMMIT");

  // Only `postgres` may connect for physical replication.
  pipeline.source().execute("CREATE ROLE miner SUPERUSER LOGIN PASSWORD 'quiet'");
  const std::string own = replace_all(pipeline.source().url(), "postgres@", "miner:quiet@");
  pipeline.adit("SET MINE_DATABASE " + own);
  server.back_up();
  deliver_item(pipeline, 3);
  const std::string status = EngineStatus(pipeline).text;
  CHECK(status == Containing{"Engine LOGICAL, since the server refuses a physical replication connection"});
  CHECK(status == Containing{"pg_hba.conf"});
  CHECK(status != Containing{"quiet"});
  CHECK(pipeline.adit("HEALTHCHECK") == Containing{"allow miner the database `replication` in pg_hba.conf"});

  pipeline.adit("SET MINE_DATABASE " + pipeline.source().url());
  deliver_item(pipeline, 4);
  CHECK(pipeline.adit("HEALTHCHECK") == Containing{"a physical connection works"});
  server.restore();
  insert_item(pipeline, 5);
  pipeline.source().execute("CREATE TABLE ballast AS SELECT generate_series(1, 50000)");
  CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"restored"}});
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"1", "2", "3", "4"});
}

}  // namespace
}  // namespace adit::test
