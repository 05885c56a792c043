// What PREPARE and UNPREPARE may and may not do to a PostgreSQL source.
#include "tests/end_to_end/items.hpp"
#include "tests/support/postgres_server.hpp"
#include "tests/support/wait.hpp"

namespace adit::test {
namespace {

Lines identities(Database& source) {
  return source.lines(
      "SELECT relname, relreplident FROM pg_class "
      "WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace ORDER BY 1");
}

// The lines of a message that are SQL statements.
Lines statements_in(const std::string& message) {
  Lines statements;
  for (const auto& line : split_lines(message)) {
    const std::string text = line.substr(std::min(line.find_first_not_of(' '), line.size()));
    for (const char* verb : {"ALTER ", "CREATE ", "GRANT ", "SELECT "}) {
      if (text.starts_with(verb) && text.ends_with(';')) statements.push_back(text);
    }
  }
  return statements;
}

TEST_CASE("PREPARE gives every partition a full identity, and says so") {
  Pipeline pipeline(postgres_to_sqlite);
  pipeline.source().execute(R"(
    CREATE TABLE sale (id int, zone int) PARTITION BY LIST (zone);
    CREATE TABLE sale_1 PARTITION OF sale FOR VALUES IN (1);
    CREATE TABLE sale_2 PARTITION OF sale FOR VALUES IN (2) PARTITION BY RANGE (id);
    CREATE TABLE sale_2_all PARTITION OF sale_2 DEFAULT;
    CREATE TABLE untouched (id int))");
  const std::string said = lower_case(pipeline.adit("PREPARE TABLE public.sale"));
  CHECK(identities(pipeline.source()) == Lines{"sale_1|f", "sale_2_all|f", "untouched|d"});
  for (const char* word : {"replica identity", "sale_2_all", "publication", "slot"})
    CHECK(said == Containing{word});
}

TEST_CASE("tables without a usable key still take updates and deletes, prepared and unprepared") {
  Pipeline pipeline(postgres_to_sqlite);
  pipeline.source().execute(R"(
    CREATE TABLE keyless (n int);
    CREATE TABLE deferred (n int PRIMARY KEY DEFERRABLE))");
  const auto write_to = [&](const std::string& table) {
    pipeline.source().execute(
        replace_all("INSERT INTO ~ VALUES (1); UPDATE ~ SET n = 2; DELETE FROM ~", "~", table));
  };
  pipeline.capture();
  pipeline.source().execute("CREATE TABLE made_later (n int)");
  for (const char* table : {"keyless", "deferred", "made_later"}) CHECK_NOTHROW(write_to(table));
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("keyless", "old_n, new_n") == Lines{"NULL|1", "1|2", "2|NULL"});
  CHECK(pipeline.stage_rows("deferred", "old_n, new_n") == Lines{"NULL|1", "1|2", "2|NULL"});
  pipeline.adit("UNPREPARE ALL");
  for (const char* table : {"keyless", "deferred", "made_later"}) CHECK_NOTHROW(write_to(table));
}

TEST_CASE("a PREPARE that waits for a lock lets readers and writers pass, and finishes when it can") {
  Pipeline pipeline(postgres_to_sqlite);
  Database& source = pipeline.source();
  source.execute(create_item);
  pipeline.adit("SET LOCK_WAIT 300s");
  const auto holder = source.connect();
  holder->execute("BEGIN; SELECT * FROM item");
  Process prepare(pipeline.command({"PREPARE", "TABLE", "public.item"}));

  // The holder stays until these have all ended, so one that queued behind PREPARE would time out.
  source.execute("SET lock_timeout = '20s'");
  for (int id = 1; id <= 3; ++id) {
    wait_until("PREPARE asks for its lock", [&] {
      return source.number(
                 "SELECT count(*) FROM pg_locks WHERE relation = 'item'::regclass AND NOT granted") > 0;
    });
    CHECK_NOTHROW(source.execute("SELECT * FROM item"));
    CHECK_NOTHROW(insert_item(pipeline, id));
  }
  CHECK(prepare.running());
  holder->execute("COMMIT");
  CHECK(prepare.wait() == Success{});
  source.execute("DELETE FROM item WHERE id = 1");
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("item", "operation, old_name") == Lines{"D|lamp"});
}

TEST_CASE("a PREPARE that never gets one of its locks gives up after LOCK_WAIT, and changes nothing") {
  Pipeline pipeline(postgres_to_sqlite);
  pipeline.source().execute("CREATE TABLE a (n int); CREATE TABLE held (n int); CREATE TABLE z (n int)");
  pipeline.adit("SET LOCK_WAIT 1s");
  const auto holder = pipeline.source().connect();
  holder->execute("BEGIN; SELECT * FROM held");
  check_refused(pipeline, "PREPARE SCHEMA public", {1, {"lock", "held"}});
}

TEST_CASE("a running mine does not take a command that is half done for a gap") {
  Pipeline pipeline(postgres_to_sqlite);
  pipeline.source().execute("CREATE TABLE part (id integer)");
  capture_item(pipeline);
  const auto mine = pipeline.start("MINE");
  const auto reader = pipeline.source().connect();
  reader->execute("BEGIN; TABLE part");
  // It takes the table out of the publication, and then waits to restore its identity.
  Process unprepare(pipeline.command({"UNPREPARE", "TABLE", "part"}));
  pipeline.source().execute("SELECT pg_sleep(11)");  // Mine polls every ten seconds.
  reader->execute("COMMIT");
  CHECK(unprepare.wait() == Success{});
  deliver_item(pipeline, 1);
  CHECK(mine->stop() == Success{});
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"1"});
}

TEST_CASE("PREPARE refuses a table on which another publication has a column list") {
  Pipeline pipeline(postgres_to_sqlite);
  pipeline.source().execute(create_item);
  pipeline.source().execute("CREATE PUBLICATION narrow FOR TABLE item (id, name)");
  check_refused(pipeline, "PREPARE TABLE public.item", {1, {"narrow", "column list"}});
  check_refused(pipeline, "PREPARE SCHEMA public", {1, {"narrow", "column list"}});
  CHECK_NOTHROW(pipeline.source().execute(insert_update_delete));
}

TEST_CASE("UNPREPARE ALL restores each kind of identity") {
  Pipeline pipeline(postgres_to_sqlite);
  pipeline.source().execute(R"(
    CREATE TABLE by_key (n int PRIMARY KEY);
    CREATE TABLE by_index (n int NOT NULL);
    CREATE UNIQUE INDEX "Its Index" ON by_index (n);
    ALTER TABLE by_index REPLICA IDENTITY USING INDEX "Its Index";
    CREATE TABLE by_nothing (n int);
    ALTER TABLE by_nothing REPLICA IDENTITY NOTHING;
    CREATE TABLE by_all (n int);
    ALTER TABLE by_all REPLICA IDENTITY FULL;
    CREATE TABLE parted (n int) PARTITION BY LIST (n);
    CREATE TABLE part PARTITION OF parted DEFAULT)");
  const Lines before = pipeline.source().catalogue();
  pipeline.adit("PREPARE SCHEMA public\nPREPARE SCHEMA public\nSYNC");
  CHECK(identities(pipeline.source()) ==
        Lines{"by_all|f", "by_index|f", "by_key|f", "by_nothing|f", "part|f"});
  pipeline.adit("UNPREPARE ALL");
  CHECK(pipeline.source().catalogue() == before);
}

TEST_CASE("UNPREPARE ALL keeps an identity that another publication has come to need") {
  Pipeline pipeline(postgres_to_sqlite);
  pipeline.source().execute("CREATE TABLE keyless (n int)");
  pipeline.capture();
  pipeline.source().execute("CREATE PUBLICATION theirs FOR TABLE keyless");
  pipeline.adit("UNPREPARE ALL");
  CHECK_NOTHROW(pipeline.source().execute("UPDATE keyless SET n = 1"));
  CHECK(pipeline.source().lines("SELECT pubname FROM pg_publication") == Lines{"theirs"});
}

TEST_CASE("without the rights, PREPARE prints SQL with which an administrator makes it work") {
  Pipeline pipeline(postgres_to_sqlite);
  Database& administrator = pipeline.source();
  administrator.execute(create_item);
  administrator.execute("CREATE ROLE humble LOGIN PASSWORD 'open-sesame'");
  const std::string database = administrator.line("SELECT current_database()");
  pipeline.adit("SET MINE_DATABASE " + PostgresServer::shared().url(database, "humble:open-sesame"));

  const Lines before = state_of(pipeline);
  const Outcome refused = pipeline.try_adit("PREPARE TABLE public.item");
  REQUIRE(refused == Refusal{1, {"humble"}});
  CHECK(refused.describe() != Containing{"open-sesame"});
  CHECK(state_of(pipeline) == before);

  INFO(refused);
  for (const auto& statement : statements_in(refused.out + refused.err)) administrator.execute(statement);
  CHECK(administrator.line("SELECT rolsuper FROM pg_roles WHERE rolname = 'humble'") == "f");
  pipeline.adit("PREPARE TABLE public.item");
  administrator.execute(insert_update_delete);
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("item", "old_stock, new_stock") == Lines{"NULL|5", "5|4", "4|NULL"});
}

TEST_CASE("when wal_level is too low, PREPARE prints the SQL that cures it") {
  PostgresServer server({"wal_level=replica"});
  Pipeline pipeline({server, Engine::sqlite});
  pipeline.source().execute(create_item);
  check_refused(pipeline, "PREPARE TABLE public.item", {1, {"wal_level", "restart"}});

  const Outcome refused = pipeline.try_adit("PREPARE TABLE public.item");
  INFO(refused);
  for (const auto& statement : statements_in(refused.out + refused.err)) pipeline.source().execute(statement);
  server.stop();
  server.start();
  CHECK(pipeline.try_adit("PREPARE TABLE public.item") == Success{});
}

}  // namespace
}  // namespace adit::test
