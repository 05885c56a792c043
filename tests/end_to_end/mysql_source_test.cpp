// MariaDB, or with ADIT_TEST_MYSQL_BIN MySQL, as a source.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>

#include "tests/end_to_end/messages.hpp"
#include "tests/support/files.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/mysql_server.hpp"
#include "tests/support/outcome_checks.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/wait.hpp"
#include "tests/support/workload.hpp"

namespace adit::test {
namespace {

const Route binlog_to_sqlite{Engine::mysql, Engine::sqlite};

/// What adit_ddl says of a table, in order.
Lines binlog_events(Pipeline& pipeline, const std::string& table) {
  return pipeline.target().lines("SELECT description FROM adit_ddl WHERE source_table = " +
                                 quote_text(table) + " ORDER BY commit_scn, rowid");
}

bool data_dir_holds(const Pipeline& pipeline, const std::string& text) {
  for (const auto& entry : std::filesystem::recursive_directory_iterator(pipeline.data_dir())) {
    if (entry.is_regular_file() && read_file(entry.path()).find(text) != std::string::npos) return true;
  }
  return false;
}

/// Gives a global setting of the shared server a value for as long as it lives.
class GlobalSetting {
 public:
  GlobalSetting(Database& database, const std::string& name, const std::string& value)
      : database_(database), name_(name) {
    database.execute(fmt::format("SET @before_{0} = @@global.{0}; SET GLOBAL {0} = {1}", name, value));
  }
  GlobalSetting(const GlobalSetting&) = delete;
  GlobalSetting& operator=(const GlobalSetting&) = delete;
  ~GlobalSetting() { CHECK_NOTHROW(database_.execute(fmt::format("SET GLOBAL {0} = @before_{0}", name_))); }

 private:
  Database& database_;
  std::string name_;
};

TEST_CASE("every type of MariaDB and MySQL arrives exactly, from the log and from a load") {
  Pipeline pipeline(each_target(Engine::mysql));
  const auto scenario = source_folder() / "tests/scenarios/mysql_values";
  pipeline.source().connect()->run_file(scenario / "setup.sql");
  pipeline.capture();
  pipeline.source().connect()->run_file(scenario / "changes.sql");
  pipeline.adit("SYNC");
  CHECK(pipeline.replay() == no_faults);
  CHECK(pipeline.target().lines("SELECT DISTINCT source_table FROM adit_ddl ORDER BY 1") ==
        Lines{"keyless", "odd_times", "old_times"});
  CHECK(pipeline.stage_rows("odd_times", "new_d, new_t3, new_ts0").at(2) ==
        "0000-00-00|-01:02:03.5|0000-00-00 00:00:00");

  CHECK(pipeline.try_adit("COMPARE ALL") == Success{});
  pipeline.adit(
      "RELOAD TABLE $schema.numbers\nRELOAD TABLE $schema.odd_times\nRELOAD TABLE $schema.strings\nSYNC");
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE("SQL messages from the binlog source keep a copy equal, by key or by every value") {
  Pipeline pipeline(binlog_to_sqlite);
  const auto source = pipeline.source().connect();
  const auto scenario = source_folder() / "tests/scenarios/mysql_values";
  const std::string setup = replace_all(read_file(scenario / "setup.sql"), " PRIMARY KEY", "");
  source->execute(replace_all(replace_all(setup, " AS (id * 2) VIRTUAL", ""), " AS (id + 1) STORED", ""));
  source->execute("ALTER TABLE plain ADD PRIMARY KEY (id)");
  const NatsServer nats;
  std::string ddc =
      fmt::format("SET MINE_DATABASE {}\nPREPARE SCHEMA {}\n", source->url(), pipeline.schema());
  const std::vector<TableName> tables = source->tables(pipeline.schema());
  for (const TableName& table : tables)
    ddc += fmt::format("PUBLISH TABLE {} TO {}/sql FORMAT SQL\n", table.quoted(), nats.url());
  write_file(pipeline.ddc_file(), ddc);
  pipeline.adit("SYNC");
  source->run_file(scenario / "changes.sql");
  source->execute(
      "ALTER TABLE plain ADD b blob DEFAULT NULL, ADD n bit(2) DEFAULT 2, CHANGE v w text; UPDATE plain SET "
      "b = 'x'");
  pipeline.adit("SYNC");

  const auto contents = [&] {
    Lines rows;
    for (const TableName& table : tables) {
      for (const Row& row : pipeline.source().read_table(table).rows)
        rows.push_back(spell_row(row).substr(0, 2000));
    }
    std::ranges::sort(rows);
    return rows;
  };
  const Lines expected = contents();
  for (const TableName& table : tables) source->execute("TRUNCATE " + table.name);
  source->execute("ALTER TABLE plain DROP b, DROP n, CHANGE w v varchar(9)");
  for (const std::string& statement : bodies_of(NatsClient(nats.url()).messages("sql")))
    source->execute(statement + "\nDO 1");
  CHECK(contents() == expected);
}

TEST_CASE("a load of the binlog source fits the changes around it, and widens a column for good") {
  Pipeline pipeline({Engine::mysql, Engine::postgres});
  Database& source = pipeline.source();
  source.execute(
      "CREATE TABLE t (id bigint PRIMARY KEY, n int, d date); CREATE TABLE u (id bigint PRIMARY KEY, n int)");
  pipeline.capture();
  source.execute("INSERT INTO t VALUES (1, 1, '2020-01-02'), (2, 2, '0000-00-00')");
  Writer writer(source, Workload({"INSERT INTO t VALUES ($serial, $pick, '2021-03-04')",
                                  "INSERT INTO u VALUES ($serial, 0)", "UPDATE t SET n = n + 1 WHERE id = 1",
                                  "UPDATE u SET n = $pick ORDER BY id DESC LIMIT 2"},
                                 1));
  writer.let_run(20);
  pipeline.adit("UNPREPARE ALL\nPREPARE SCHEMA $schema LOAD\nSYNC");
  writer.let_run(20);
  writer.stop();
  CHECK(pipeline.try_adit("SYNC\nCOMPARE ALL") == Success{});
  CHECK(pipeline.replay() == no_faults);
  CHECK(pipeline.target().column_names(pipeline.stage_table("t")).ends_with("|old_n|new_n|old_d|new_d"));
}

TEST_CASE("columns keep their identity through statements that mine reads long after") {
  Pipeline pipeline(binlog_to_sqlite);
  Database& source = pipeline.source();
  source.execute("CREATE TABLE t (id int PRIMARY KEY, a varchar(20), secret varchar(20), b int)");
  pipeline.adit("EXCLUDE COLUMN $schema.t.secret\nPREPARE SCHEMA $schema");
  source.execute(R"sql(
    INSERT INTO t VALUES (1, 'a1', 'hush-1', 1);
    ALTER TABLE t CHANGE a secret2 varchar(20), CHANGE COLUMN `secret` a varchar(30) FIRST;
    INSERT INTO t (id, secret2, a) VALUES (2, 'a2', 'hush-2');
    /* why */ alter table "t" rename column secret2 to kept, drop b, add index (kept),
      add b decimal(5,2) not null default 1.5 after id, add (c char(3) default 'x,y', e enum('p', 'q') not null);
    UPDATE t SET a = 'hush-3' WHERE id = 1;
    RENAME TABLE t TO renamed;
    ALTER TABLE renamed ADD later varchar(20), MODIFY id bigint;
    INSERT INTO renamed (id, kept, later) VALUES (3, 'a3', 'hush-4'), (4, 'out', NULL);
    ALTER TABLE renamed RENAME TO t)sql");
  pipeline.adit("EXCLUDE COLUMN $schema.t.later\nSYNC");
  CHECK(pipeline.stage_rows("t", "operation, new_id, new_kept") ==
        Lines{"I|1|a1", "I|2|a2", "U|1|a1", "I|3|a3", "I|4|out"});
  CHECK(!data_dir_holds(pipeline, "hush-"));
  const Lines events = binlog_events(pipeline, "t");
  for (const char* event :
       {"column a renamed to secret2", "column b dropped",
        "column b added, of type decimal(5,2), default '1.50'",
        "column e added, of type enum('p','q'), default 'p'", "column secret2 renamed to kept"})
    CHECK(std::ranges::count(events, event) == 1);
  CHECK(pipeline.try_adit("COMPARE ALL") == Success{});

  source.execute("ALTER TABLE t ADD f int; ALTER TABLE t MODIFY b decimal(5,1)");
  CHECK(pipeline.try_adit("FILTER TABLE $schema.t INSERT f > 5\nSYNC").err ==
        Containing{"values of column b converted"});
  source.execute("INSERT INTO t (id, f) VALUES (5, 5), (6, 6)");
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("t", "new_id").back() == "6");
  CHECK(pipeline.stage_count("t") == 6);
}

TEST_CASE("tables that are made, emptied, swapped and dropped in the binlog are followed") {
  Pipeline pipeline(binlog_to_sqlite);
  Database& source = pipeline.source();
  source.execute("CREATE TABLE t (id int PRIMARY KEY, v text); CREATE TABLE again (id int)");
  pipeline.capture();
  source.execute(R"sql(
    INSERT INTO t VALUES (1, 'a'); TRUNCATE t; INSERT INTO t VALUES (2, 'b');
    CREATE TABLE made (id integer unsigned, "key" bool DEFAULT TRUE, n numeric, CONSTRAINT k PRIMARY KEY (id), KEY (n)) CHARSET latin1;
    INSERT INTO made (id) VALUES (1);
    CREATE TABLE copied AS SELECT * FROM t;
    CREATE TABLE brief (id int); INSERT INTO brief VALUES (7); DROP TABLE brief;
    INSERT INTO again VALUES (1); DROP TABLE again; CREATE TABLE again (id int); INSERT INTO again VALUES (2);
    CREATE TABLE _t_new LIKE t; INSERT INTO _t_new SELECT id, 'new' FROM t;
    RENAME TABLE t TO _t_old, _t_new TO t; DROP TABLE _t_old; INSERT INTO t VALUES (3, 'c');
    CREATE TABLE parts (id int) PARTITION BY RANGE (id) (PARTITION a VALUES LESS THAN (5), PARTITION b VALUES LESS THAN (9));
    INSERT INTO parts VALUES (1), (6); ALTER TABLE parts TRUNCATE PARTITION ALL; INSERT INTO parts VALUES (2);
    CREATE TABLE lost (id int) ENGINE = MEMORY; DROP TABLE lost)sql");
  CHECK(pipeline.try_adit("SYNC").err == Containing{"lost is not captured: it has the engine memory"});
  CHECK(pipeline.replay() == no_faults);
  CHECK(pipeline.stage_rows("t", "operation, new_v") ==
        Lines{"I|a", "T|NULL", "I|b", "T|NULL", "L|new", "L|c"});
  CHECK(pipeline.stage_rows("brief", "operation, new_id") == Lines{"I|7"});
  CHECK(binlog_events(pipeline, "made") == Lines{"table created"});
  source.execute("ALTER TABLE parts DROP PARTITION a");
  CHECK(pipeline.try_adit("SYNC").err == Containing{"partition dropped; its stage rows no longer add up"});
  if (!MysqlServer::is_mariadb()) return;
  // The old table is gone, though the statement fails.
  CHECK_THROWS(
      source.execute("CREATE OR REPLACE TABLE again (id int KEY) SELECT 1 AS id UNION ALL SELECT 1"));
  pipeline.adit("SYNC");
  CHECK(binlog_events(pipeline, "again").back() == "table dropped");
}

TEST_CASE("a table needs a reload if AUTO_INCREMENT may have numbered its rows, and only then") {
  Pipeline pipeline(binlog_to_sqlite);
  Database& source = pipeline.source();
  source.execute(R"sql(
    CREATE TABLE had (id int AUTO_INCREMENT KEY); CREATE TABLE zero (id int KEY); CREATE TABLE kept (id int KEY);
    CREATE TABLE empty_key (id int UNIQUE))sql");
  pipeline.capture();
  source.connect()->execute(R"sql(
    CREATE TABLE made (id serial); INSERT INTO made VALUES (NULL); INSERT INTO had VALUES (NULL);
    INSERT INTO zero VALUES (0); INSERT INTO kept VALUES (0); INSERT INTO empty_key VALUES (NULL);
    ALTER TABLE had MODIFY id bigint AUTO_INCREMENT; ALTER TABLE made MODIFY id bigint unsigned AUTO_INCREMENT;
    ALTER TABLE zero MODIFY id int AUTO_INCREMENT;
    SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO';
    ALTER TABLE kept MODIFY id int AUTO_INCREMENT; ALTER TABLE empty_key MODIFY id int AUTO_INCREMENT)sql");
  pipeline.adit("SYNC");
  CHECK(pipeline.target().lines(
            "SELECT source_table FROM adit_ddl WHERE description LIKE '%converted%' ORDER BY 1") ==
        Lines{"empty_key", "zero"});
  CHECK(pipeline.try_adit("RELOAD TABLE $schema.zero\nRELOAD TABLE $schema.empty_key\nCOMPARE ALL") ==
        Success{});
}

TEST_CASE("XA, savepoints, compression and rotation give each change once, at its commit") {
  Pipeline pipeline(binlog_to_sqlite);
  Database& source = pipeline.source();
  source.execute("CREATE TABLE t (id int PRIMARY KEY, v text); CREATE TABLE notes (id int) ENGINE = MyISAM");
  const auto early = source.connect();
  early->execute("XA START 'early'; INSERT INTO t VALUES (1, 'x'); XA END 'early'; XA PREPARE 'early'");
  source.execute("FLUSH BINARY LOGS");
  pipeline.capture();
  const auto late = source.connect();
  late->execute(
      "XA START 'late', 'b', 7; INSERT INTO t VALUES (2, 'x'); XA END 'late', 'b', 7; XA PREPARE 'late', "
      "'b', 7");
  source.execute(R"sql(
    XA START 'no'; INSERT INTO t VALUES (90, 'x'); XA END 'no'; XA PREPARE 'no'; XA ROLLBACK 'no';
    XA START 'one'; INSERT INTO t VALUES (3, 'x'); XA END 'one'; XA COMMIT 'one' ONE PHASE;
    XA START 'two'; INSERT INTO t VALUES (4, 'x'); XA END 'two'; XA PREPARE 'two'; XA COMMIT 'two';
    BEGIN; INSERT INTO notes VALUES (1); INSERT INTO t VALUES (5, 'x'); SAVEPOINT "a b"; INSERT INTO t VALUES (91, 'x'); SAVEPOINT b;
    INSERT INTO t VALUES (92, 'x'); ROLLBACK TO b; ROLLBACK TO "A B";
    INSERT INTO t VALUES (6, 'x'); COMMIT;
    BEGIN; INSERT INTO notes VALUES (2); INSERT INTO t VALUES (93, 'x'); ROLLBACK;
    FLUSH BINARY LOGS)sql");
  CHECK(pipeline.adit("SYNC\nLIST TRANSACTIONS") == Containing{"is open on the source"});
  late->execute("XA COMMIT 'late', 'b', 7");
  early->execute("XA COMMIT 'early'");
  {
    const GlobalSetting compression(
        source, MysqlServer::is_mariadb() ? "log_bin_compress" : "binlog_transaction_compression", "ON");
    const GlobalSetting checksum(source, "binlog_checksum", "NONE");
    source.connect()->execute(
        "BEGIN; INSERT INTO t VALUES (7, REPEAT('z', 5000)); UPDATE t SET id = 8 WHERE id = 7; COMMIT; "
        "CREATE TABLE c (id int) COMMENT '" +
        std::string(300, 'c') + "'; INSERT INTO c VALUES (1)");
  }
  source.execute("DELETE FROM t WHERE id = 8");
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("t", "new_id") == Lines{"3", "4", "5", "6", "2", "1", "7", "8", "NULL"});
  CHECK(pipeline.replay() == no_faults);
}

TEST_CASE(
    "a row beyond a packet, in a transaction too large to hold, is read again without what was undone") {
  Pipeline pipeline(binlog_to_sqlite);
  Database& source = pipeline.source();
  source.execute(
      "CREATE TABLE t (id int PRIMARY KEY, v longblob); CREATE TABLE notes (id int) ENGINE = MyISAM");
  pipeline.adit("SET CSV_DIR ''\nPREPARE TABLE $schema.t");
  const GlobalSetting packet(source, "max_allowed_packet", "67108864");
  source.connect()->execute(
      "BEGIN; INSERT INTO notes VALUES (1); INSERT INTO t VALUES (1, REPEAT('ab', 8500000) || 'end'); "
      "SAVEPOINT s; INSERT INTO t VALUES (2, ''); ROLLBACK TO s; INSERT INTO t VALUES (3, 'c'); COMMIT");
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("t", "new_id, length(new_v), CAST(substr(new_v, -4) AS text)") ==
        Lines{"1|17000003|bend", "3|1|c"});
}

TEST_CASE("a change that the binlog does not show whole stops capture until its table is reloaded") {
  Pipeline pipeline(binlog_to_sqlite);
  Database& source = pipeline.source();
  source.execute(
      "CREATE TABLE t (id int PRIMARY KEY, v text); CREATE TABLE other (id int); CREATE VIEW through AS "
      "SELECT * FROM t");
  pipeline.adit("PREPARE TABLE $schema.t");
  source.execute("INSERT INTO t VALUES (1, 'a')");
  source.connect()->execute("SET binlog_format = STATEMENT; INSERT INTO other SELECT id FROM t");
  pipeline.adit("SYNC");
  for (const auto& [sql, cause] :
       {std::pair("SET binlog_format = STATEMENT; UPDATE t SET v = 'hush-1'", "in place of the rows"),
        std::pair("SET binlog_format = STATEMENT; UPDATE through SET v = 'hush-2'", "trigger, view"),
        std::pair("SET binlog_row_image = MINIMAL; UPDATE t SET v = 'b'", "lack values")}) {
    source.connect()->execute(sql);
    source.execute("UPDATE t SET v = 'after'");
    const Outcome stopped = pipeline.try_adit("SYNC");
    CHECK(stopped == Refusal{1, {"ERR-3001", cause, "RELOAD TABLE"}});
    CHECK(stopped.err != Containing{"hush-"});
    pipeline.adit("RELOAD TABLE $schema.t\nSYNC");
    CHECK(pipeline.stage_rows("t", "operation, new_v").back() == "L|after");
  }
  CHECK(!data_dir_holds(pipeline, "hush-"));
}

TEST_CASE(
    "a statement stops capture even if it is rolled back, or writes by a way that is not in plain sight") {
  Pipeline pipeline(binlog_to_sqlite);
  Database& source = pipeline.source();
  const auto run_statements = [&](const std::string& sql) {
    source.connect()->execute("SET binlog_format = STATEMENT; " +
                              replace_all(sql, "$schema", pipeline.schema()));
  };
  run_statements(R"sql(
    CREATE TABLE t (id int) ENGINE = MyISAM; CREATE TABLE other (id int);
    CREATE TABLE feeder (id int) ENGINE = MyISAM;
    CREATE TRIGGER feeds AFTER INSERT ON feeder FOR EACH ROW INSERT INTO t VALUES (NEW.id);
    CREATE FUNCTION f() RETURNS int DETERMINISTIC BEGIN INSERT INTO t VALUES (0); RETURN 1; END;
    CREATE DATABASE $schema_far; CREATE TABLE $schema_far.alone (id int);
    CREATE VIEW $schema_far.v AS SELECT * FROM t;
    CREATE USER blind; GRANT SELECT, PROCESS, RELOAD, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO blind)sql");
  pipeline.adit("PREPARE TABLE $schema.t");
  const auto check_stop = [&](const std::string& sql, const char* cause) {
    INFO(sql);
    run_statements(sql);
    CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"ERR-3001", cause}});
    CHECK(pipeline.try_adit("RELOAD TABLE $schema.t\nCOMPARE ALL") == Success{});
  };
  check_stop("INSERT INTO $schema_far.v VALUES (1)", "trigger, view");
  // With GTIDs, MySQL refuses such a mixture of engines.
  if (MysqlServer::is_mariadb()) {
    check_stop("BEGIN; INSERT INTO other VALUES (1); INSERT INTO t VALUES (2); ROLLBACK", "changes it");
    check_stop(
        "BEGIN; INSERT INTO other VALUES (1); SAVEPOINT s; INSERT INTO t VALUES (3); ROLLBACK TO s; COMMIT",
        "changes it");
    check_stop(
        "XA START 'r'; INSERT INTO other VALUES (1); INSERT INTO t VALUES (4); XA END 'r'; XA PREPARE 'r'; "
        "XA ROLLBACK 'r'",
        "changes it");
  }
  pipeline.adit("SET MINE_DATABASE " + MysqlServer::shared().url(pipeline.schema(), "blind"));
  check_stop("INSERT INTO feeder VALUES (4)", "TRIGGER right");
  check_stop("DO f()", "function");
  run_statements("INSERT INTO $schema_far.alone VALUES (1)");
  CHECK(pipeline.try_adit("SYNC").err == Containing{"sees no way from there"});
  run_statements("INSERT INTO other VALUES (1); GRANT TRIGGER ON $schema.* TO blind");
  CHECK(pipeline.try_adit("COMPARE ALL") == Success{});
  run_statements("DROP USER blind; DROP DATABASE $schema_far");
}

TEST_CASE("PREPARE AS OF begins at a past position of the binlog") {
  Pipeline pipeline(binlog_to_sqlite);
  Database& source = pipeline.source();
  source.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
  const Row status = source.query("SHOW BINARY LOGS").rows.back();
  const auto scn = std::stoll(status[0].text.substr(status[0].text.find('.') + 1)) * 100'000'000'000 +
                   std::stoll(status[1].text);
  source.execute(
      "INSERT INTO t VALUES (2); FLUSH BINARY LOGS; ALTER TABLE t ADD v int; INSERT INTO t VALUES (3, 4)");
  CHECK(pipeline.try_adit("PREPARE AS OF 1 TABLE $schema.t") == Refusal{1, {"reaches from SCN"}});
  pipeline.adit(fmt::format("PREPARE AS OF {} TABLE $schema.t\nSYNC", scn));
  CHECK(pipeline.stage_rows("t", "new_id, new_v") == Lines{"2|NULL", "3|4"});
}

TEST_CASE("PREPARE and HEALTHCHECK say what the binlog source lacks") {
  Pipeline pipeline(binlog_to_sqlite);
  Database& source = pipeline.source();
  source.execute(
      "CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE c (p int, FOREIGN KEY (p) REFERENCES p (id) ON "
      "DELETE CASCADE);"
      "INSERT INTO p VALUES (1); INSERT INTO c VALUES (1); CREATE USER reader IDENTIFIED BY 'pw'; GRANT "
      "SELECT ON " +
      quote_name(pipeline.schema()) + ".* TO reader");
  pipeline.adit("SET MINE_DATABASE " + MysqlServer::shared().url(pipeline.schema(), "reader:pw"));
  {
    const GlobalSetting metadata(source, "binlog_row_metadata", "MINIMAL");
    CHECK(pipeline.try_adit("PREPARE SCHEMA $schema") ==
          Refusal{1, {"SET GLOBAL binlog_row_metadata = 'FULL';", "GRANT REPLICATION SLAVE"}});
    CHECK(pipeline.try_adit("HEALTHCHECK").status == 3);
  }
  source.execute("GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO reader");
  CHECK(pipeline.try_adit("PREPARE SCHEMA $schema LOAD") == Refusal{1, {"GRANT PROCESS ON *.*"}});
  source.execute("GRANT PROCESS, RELOAD ON *.* TO reader");
  const Outcome prepared =
      pipeline.try_adit("PREPARE SCHEMA $schema LOAD\nCDCAUDIT SCHEMA $schema SID sid\nSYNC\nHEALTHCHECK");
  CHECK(prepared == Success{});
  source.execute("DELETE FROM p");
  pipeline.adit("SYNC");
  // Either the cascade is in the log, or PREPARE has said that it is not.
  CHECK((pipeline.stage_count("c") == 2) != (prepared.err == Containing{".c has a foreign key"}));
  CHECK(pipeline.stage_rows("p", "sid").back() ==
        (MysqlServer::is_mariadb() ? "NULL" : source.line("SELECT CONNECTION_ID()")));
  source.execute("DROP USER reader");
}

// MySQL tells its replicas apart by their UUIDs.
TEST_CASE("reading the binlog does not cut off a replica whose server id is 1" *
          doctest::skip(!MysqlServer::is_mariadb())) {
  MysqlServer server({"server-id=2"});
  MysqlServer replica({"server-id=1"});
  Pipeline pipeline({server, Engine::sqlite});
  Database& source = pipeline.source();
  source.execute("CREATE TABLE t (id int)");
  const auto follower = replica.create_database();
  follower->execute(
      fmt::format("CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = {}, MASTER_USER = 'root'; START "
                  "SLAVE IO_THREAD",
                  server.port()));
  const std::string dumps = "SELECT id FROM information_schema.processlist WHERE command = 'Binlog Dump'";
  wait_until("the replica has connected", [&] { return !source.lines(dumps).empty(); });
  const std::string connection = source.line(dumps);
  pipeline.adit("PREPARE TABLE $schema.t LOAD\nSYNC");
  CHECK(source.lines(dumps + " AND id = " + connection) == Lines{connection});
}

TEST_CASE("a running mine outlives the server's restart, and a purged or reset binlog is a gap") {
  MysqlServer& server = MysqlServer::shared();
  Pipeline pipeline(binlog_to_sqlite);
  Database& source = pipeline.source();
  source.execute("CREATE TABLE t (id int PRIMARY KEY)");
  pipeline.adit("SET CSV_FILE_AGE 50ms");
  pipeline.capture();
  const auto mine = pipeline.start("MINE");
  const auto apply = pipeline.start("APPLY");
  source.execute(
      "INSERT INTO t VALUES (1); XA START 'x'; INSERT INTO t VALUES (3); XA END 'x'; XA PREPARE 'x'");
  pipeline.adit("WAIT 60");
  server.stop();
  server.start();
  source.execute("INSERT INTO t VALUES (2); XA COMMIT 'x'");
  pipeline.adit("WAIT 60\nSHUTDOWN ALL");
  CHECK(pipeline.stage_rows("t", "new_id") == Lines{"1", "2", "3"});

  source.execute("INSERT INTO t VALUES (4); FLUSH BINARY LOGS");
  // MariaDB keeps a file until its commits are on disk.
  wait_until("the file is purged", [&] {
    source.execute("PURGE BINARY LOGS TO " +
                   quote_text(source.query("SHOW BINARY LOGS").rows.back()[0].text));
    return source.lines("SHOW BINARY LOGS").size() == 1;
  });
  CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"ERR-3001", "purged"}});
  pipeline.adit("RELOAD ALL\nSYNC");
  source.execute(MysqlServer::is_mariadb() ? "RESET MASTER" : "RESET BINARY LOGS AND GTIDS");
  source.execute("INSERT INTO t VALUES (5)");
  CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"ERR-3001", "reset"}});
  pipeline.adit("RELOAD ALL\nSYNC");
  source.execute("INSERT INTO t VALUES (6)");
  pipeline.adit("SYNC");
  CHECK(pipeline.replay() == no_faults);
}

}  // namespace
}  // namespace adit::test
