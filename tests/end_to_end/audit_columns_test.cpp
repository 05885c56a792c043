// The columns that say who made a change.
#include <fmt/core.h>

#include "tests/end_to_end/schema_changes.hpp"

namespace adit::test {
namespace {

std::int64_t audit_trigger_count(Pipeline& pipeline) {
  return pipeline.source().number("SELECT count(*) FROM pg_trigger WHERE tgname LIKE 'adit%'");
}

// A role that may write every table there is.
std::string create_clerk(Pipeline& pipeline) {
  std::string clerk = "clerk_of_" + pipeline.source().line("SELECT current_database()");
  pipeline.source().execute("CREATE ROLE " + clerk + "; GRANT ALL ON ALL TABLES IN SCHEMA public TO " +
                            clerk);
  return clerk;
}

TEST_CASE("the AVI.SALES script runs unchanged with every audit keyword and its default name") {
  Pipeline pipeline(each_route());
  Database& source = pipeline.source();
  const bool from_sqlite = source.engine() == Engine::sqlite;
  source.execute(from_sqlite ? "ATTACH " + quote_text(pipeline.path("avi.db")) + " AS avi"
                             : "CREATE SCHEMA avi");
  if (from_sqlite) pipeline.adit("SET MINE_DATABASE sqlite:avi.db");
  source.execute(
      "CREATE TABLE avi.sales (prod_id integer PRIMARY KEY, amount_sold numeric(10,2), note text)");

  const Outcome outcome = pipeline.try_adit(R"(
    PREPARE TABLE AVI.SALES
    CDCAUDIT TABLE AVI.SALES INSERT YES
    CDCAUDIT TABLE AVI.SALES DELETE YES
    CDCAUDIT TABLE AVI.SALES UPDATE YES
    CDCAUDIT TABLE AVI.SALES OLDCOL_PREFIX OLD_
    CDCAUDIT TABLE AVI.SALES NEWCOL_PREFIX NEW_
    CDCAUDIT TABLE AVI.SALES OPCOL OPERATION
    CDCAUDIT TABLE AVI.SALES SCN SCN
    CDCAUDIT TABLE AVI.SALES TIMESTAMP_CHANGE DATE_CHANGE
    CDCAUDIT TABLE AVI.SALES XIDCOL TRANSACTION_ID
    CDCAUDIT TABLE AVI.SALES TIMESTAMP_COMMIT DATE_COMMIT
    CDCAUDIT TABLE AVI.SALES SID SID
    CDCAUDIT TABLE AVI.SALES SERIAL SERIAL
    CDCAUDIT TABLE AVI.SALES CUSER CURRENT_USER
    CDCAUDIT TABLE AVI.SALES LUSER LOGON_USER
    CDCAUDIT TABLE AVI.SALES CLIINFO CLIENT_INFO
    CDCAUDIT TABLE AVI.SALES OSUSER OS_USER
    CDCAUDIT TABLE AVI.SALES MACHINE MACHINE
    CDCAUDIT TABLE AVI.SALES OSTERM OS_TERM
    CDCAUDIT TABLE AVI.SALES OSPROC OS_PROC_ID
    CDCAUDIT TABLE AVI.SALES OSPROG OS_PROG
    CDCAUDIT TABLE AVI.SALES XIDNAME TRANSACTION_NAME
    CDCAUDIT TABLE AVI.SALES CHANGED CHANGED_COLUMNS
    DDL CREATE PRINT AVI.SALES)");
  REQUIRE(outcome == Success{});
  CHECK(outcome.err == Containing{"\"current_user\""});
  CHECK(outcome.out == Containing{"transaction_name"});

  std::string expected = "NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL";
  if (!from_sqlite) {
    source.execute(R"(
      SET adit.client_info = 'till "7", café'; SET adit.os_user = 'ann'; SET adit.os_term = 'pts/1';
      SET adit.os_proc_id = 42; SET application_name = 'shop'; SET adit.transaction_name = 'sale')");
    expected = source.line("SELECT pg_backend_pid()") +
               "|postgres|postgres|till \"7\", café|ann|127.0.0.1|pts/1|42|shop|sale";
  }
  source.execute(
      "INSERT INTO avi.sales VALUES (1, 9.75, 'a'); UPDATE avi.sales SET amount_sold = 1, prod_id = 1, note "
      "= NULL");
  pipeline.adit("SYNC");
  const std::string stage = from_sqlite                                    ? "SALES"
                            : pipeline.target().engine() == Engine::sqlite ? "AVI_SALES"
                                                                           : "AVI.SALES";
  CHECK(pipeline.target().lines(
            "SELECT SID, \"current_user\", LOGON_USER, CLIENT_INFO, OS_USER, MACHINE, OS_TERM, "
            "OS_PROC_ID, OS_PROG, TRANSACTION_NAME, CHANGED_COLUMNS FROM " +
            stage + " ORDER BY COMMIT_SCN, CHANGE_SEQ") ==
        Lines{expected + "|NULL", expected + "|amount_sold,note"});
  CHECK(pipeline.target().number("SELECT count(*) FROM " + stage +
                                 " WHERE SERIAL < DATE_CHANGE AND DATE_CHANGE < DATE_COMMIT") ==
        (from_sqlite ? 0 : 2));
}

TEST_CASE("each row has the user, settings and time of its own statement") {
  Pipeline pipeline({Engine::postgres, Engine::postgres});
  Database& source = pipeline.source();
  source.execute(R"(
    CREATE TABLE t (n int); CREATE TABLE log (n int); CREATE TABLE heir () INHERITS (t); INSERT INTO heir VALUES (0);
    CREATE FUNCTION logged(n int) RETURNS int LANGUAGE sql SECURITY DEFINER AS 'INSERT INTO log VALUES (n) RETURNING n')");
  const std::string clerk = create_clerk(pipeline);
  pipeline.adit(
      "CDCAUDIT SCHEMA public CUSER who\nCDCAUDIT SCHEMA public XIDNAME name\nCDCAUDIT SCHEMA public SERIAL "
      "since\nPREPARE SCHEMA public");
  for (const std::string& statement :
       Lines{"BEGIN; SET LOCAL ROLE " + clerk, "INSERT INTO t VALUES (logged(1)), (logged(2))",
             "UPDATE t SET n = -1 WHERE n = 0",
             "RESET ROLE; SAVEPOINT s; SET LOCAL adit.transaction_name = 'undone'; INSERT INTO t VALUES (9)",
             "ROLLBACK TO s", "INSERT INTO t VALUES (3)",
             "SET LOCAL adit.transaction_name = 'late'; TRUNCATE ONLY t; COMMIT",
             "SET session_replication_role = replica; INSERT INTO t VALUES (4)"}) {
    source.execute(statement);
  }
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("t", "new_n, who, name") == Lines{"1|" + clerk + "|NULL", "2|" + clerk + "|NULL",
                                                              "3|postgres|NULL", "NULL|postgres|late",
                                                              "4|postgres|NULL"});
  CHECK(pipeline.csv_rows("log", {"new_n", "who"}) == Lines{"1|postgres", "2|postgres"});
  CHECK(pipeline.stage_rows("heir", "new_n, who") == Lines{"-1|" + clerk});
  CHECK(pipeline.target().line("SELECT count(DISTINCT date_change), count(DISTINCT date_commit) FROM t") ==
        "4|2");
  CHECK(pipeline.target().lines("SELECT DISTINCT extract(epoch FROM since) FROM t") ==
        source.lines(
            "SELECT extract(epoch FROM backend_start) FROM pg_stat_activity WHERE pid = pg_backend_pid()"));
}

TEST_CASE("partitions and tables that are made later get the trigger, which goes when nothing asks for it") {
  const Role role = each_role();
  Pipeline pipeline(postgres_to_sqlite);
  act_as(pipeline, role);
  Database& source = pipeline.source();
  source.execute(
      "CREATE TABLE t (n int) PARTITION BY LIST (n); CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1)");
  const Lines before = source.catalogue();
  pipeline.adit("PREPARE SCHEMA public");
  CHECK(audit_trigger_count(pipeline) == 0);
  pipeline.adit("CDCAUDIT SCHEMA public LUSER who");
  source.execute("CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2); CREATE TABLE later (n int)");
  if (role == Role::owner) pipeline.adit("SYNC");
  source.execute("INSERT INTO t VALUES (1)");
  source.execute("INSERT INTO t2 VALUES (2)");
  source.execute("INSERT INTO later VALUES (3)");
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("t", "new_n, who") == Lines{"1|postgres", "2|postgres"});
  CHECK(pipeline.stage_rows("later", "new_n, who") == Lines{"3|postgres"});

  pipeline.adit("CDCAUDIT TABLE t LUSER -");
  CHECK(audit_trigger_count(pipeline) == 1);
  pipeline.adit("UNPREPARE TABLE later\nCDCAUDIT TABLE t LUSER who");
  CHECK(audit_trigger_count(pipeline) == 3);
  pipeline.adit("UNPREPARE ALL");
  source.execute("DROP TABLE t2, later");
  CHECK(source.catalogue() == before);
  CHECK(source.lines("SELECT nspname FROM pg_namespace WHERE nspname LIKE 'adit%'") == Lines{});
}

TEST_CASE("the trigger never fails a statement, and no message stops mine") {
  Pipeline pipeline(postgres_to_sqlite);
  Database& source = pipeline.source();
  source.execute("CREATE TABLE t (n int)");
  const std::string clerk = create_clerk(pipeline);
  pipeline.adit(
      "PREPARE TABLE t\nCDCAUDIT TABLE t CUSER who\nCDCAUDIT TABLE t SERIAL since\nCDCAUDIT TABLE t SID sid");
  const std::string name = source.line("SELECT tgname FROM pg_trigger WHERE tgname LIKE 'adit%'");
  const std::string oid = source.line("SELECT 't'::regclass::oid");
  for (const std::string& content :
       Lines{"''", "'\\xff00'::bytea", "repeat('[', 60000)", "repeat('x', 100000)", "'{}'",
             "'[" + oid + ",9e99,\"x\",-1,\"\\u0000\",[],{},1,2,3,4,5,6]'"}) {
    source.execute(fmt::format(
        "INSERT INTO t SELECT 1 WHERE pg_logical_emit_message(true, '{}', {}) IS NOT NULL", name, content));
  }
  source.execute("REVOKE ALL ON SCHEMA " + name + " FROM PUBLIC; SET ROLE " + clerk +
                 "; RESET adit.backend_start; INSERT INTO t VALUES (2); RESET ROLE");
  source.execute("REVOKE ALL ON FUNCTION pg_logical_emit_message(boolean, text, bytea" +
                 std::string(std::stoi(source.line("SHOW server_version_num")) >= 170000 ? ", boolean" : "") +
                 ") FROM PUBLIC; SET ROLE " + clerk + "; INSERT INTO t VALUES (3); RESET ROLE");
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_count("t") == 8);
  CHECK(pipeline.target().lines("SELECT DISTINCT who, since, sid FROM public_t") == Lines{"NULL|NULL|NULL"});
}

TEST_CASE("a role that does not own the table gets the SQL for an administrator, which is enough") {
  Pipeline pipeline(postgres_to_sqlite);
  act_as(pipeline, Role::owner);
  Database& source = pipeline.source();
  source.execute("CREATE TABLE t (n int)");
  pipeline.adit("PREPARE TABLE t");
  source.execute("RESET ROLE; ALTER TABLE t OWNER TO postgres");
  const Outcome refused = pipeline.try_adit("CDCAUDIT TABLE t LUSER who");
  REQUIRE(refused == Refusal{1, {"does not own"}});
  source.execute(refused.err.substr(refused.err.find("SET lock_timeout")));
  pipeline.adit("CDCAUDIT TABLE t LUSER who");
  source.execute("INSERT INTO t VALUES (1)");
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("t", "who") == Lines{"postgres"});
  CHECK(pipeline.try_adit("UNPREPARE ALL").err == Containing{"DROP SCHEMA"});
}

}  // namespace
}  // namespace adit::test
