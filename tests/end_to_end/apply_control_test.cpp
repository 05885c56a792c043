#include "tests/end_to_end/items.hpp"
#include "tests/support/sqlite_client.hpp"
#include "tests/support/wait.hpp"

namespace adit::test {
namespace {

// The id that LIST TRANSACTIONS gives first.
std::string first_waiting(const Pipeline& pipeline) {
  const std::string listed = pipeline.adit("LIST TRANSACTIONS");
  return listed.substr(0, listed.find(' '));
}

TEST_CASE("EXECUTE LOCAL changes the source unseen, as a whole or not at all") {
  Pipeline pipeline(each_source());
  pipeline.source().execute(create_item);
  pipeline.adit("PREPARE TABLE item");
  insert_item(pipeline, 1);
  CHECK(pipeline.adit(
            "execute local INSERT INTO item VALUES (2, 'it''s  # two', 0); UPDATE item SET id = id + 10;") ==
        Containing{"last statement: 2"});
  for (const char* sql : {"DELETE FROM item; COMMIT; DELETE FROM item", "DELETE FROM item; SELECT nothing"})
    CHECK(pipeline.try_adit(std::string("EXECUTE LOCAL ") + sql) == Refusal{1, {"one transaction"}});
  CHECK(pipeline.try_adit("EXECUTE LOCAL") == Refusal{2, {"the SQL is missing"}});
  pipeline.adit("EXECUTE LOCAL 'ALTER TABLE item ADD size integer' # quoted\nSYNC");
  pipeline.source().execute("UPDATE item SET size = 3 WHERE id = 12");
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("item", "operation, new_id, coalesce(old_name, ''), coalesce(new_size, 0)") ==
        Lines{"I|1||0", "U|12|it's  # two|3"});
}

TEST_CASE("on MariaDB and MySQL, EXECUTE LOCAL keeps one statement out of the binary log") {
  Pipeline pipeline({Engine::mysql, Engine::sqlite});
  pipeline.source().execute("CREATE TABLE t (id integer PRIMARY KEY)");
  pipeline.adit("PREPARE TABLE $schema.t\nEXECUTE LOCAL /* unseen */ insert INTO t VALUES (1), (2);");
  CHECK(pipeline.try_adit("EXECUTE LOCAL ALTER TABLE t ADD more integer") ==
        Refusal{1, {"takes one INSERT"}});
  CHECK(pipeline.try_adit("EXECUTE LOCAL DELETE FROM t; DROP TABLE t").status == 1);
  pipeline.source().execute("DELETE FROM t WHERE id = 2");
  pipeline.adit("SYNC");
  CHECK(pipeline.target().lines("SELECT operation, old_id FROM " + pipeline.schema() + "_t") == Lines{"D|2"});
}

TEST_CASE("a disabled apply stays out until it is enabled, while the others run") {
  Pipeline pipeline(sqlite_to_sqlite);
  pipeline.source().execute(create_item);
  const auto in_background = [&](const std::string& script) {
    Command command = pipeline.command({"--daemon"});
    command.input = script + "\n";
    return run_or_throw(command);
  };
  in_background("SET APPLY2.APPLY_DATABASE sqlite:second.db\nPREPARE TABLE item\nSTART ALL\nDISABLE APPLY1");
  insert_item(pipeline, 1);
  const std::string status = in_background("SHUTDOWN ALL\nSTART ALL\nWAIT 60\nLIST STATUS\nHEALTHCHECK");
  CHECK(status == Containing{"APPLY IS disabled"});
  CHECK(status == Containing{"run ENABLE APPLY"});
  CHECK(pipeline.stage_count("item") == 0);
  CHECK(open_sqlite(pipeline.path("second.db"))->number("SELECT count(*) FROM item") == 1);
  CHECK(pipeline.try_adit("START APPLY1") == Refusal{1, {"APPLY is disabled"}});
  CHECK(pipeline.try_adit("DISABLE MINE") == Refusal{2, {"only an apply"}});
  pipeline.adit("ENABLE APPLY1\nWAIT 60");
  CHECK(pipeline.stage_count("item") == 1);
}

TEST_CASE("a skipped transaction is kept, and the history lists the others until they are old") {
  Pipeline pipeline(each_target(Engine::postgres));
  pipeline.source().execute(create_item);
  pipeline.adit("SET APPLY_HISTORY 1h\nSET MESH_NODE shop\nPREPARE TABLE item");
  pipeline.source().execute("INSERT INTO item VALUES (1, 'lämp', 5); UPDATE item SET name = NULL");
  pipeline.source().execute("INSERT INTO item VALUES (2, 'a', 1), (3, 'b', 1)");
  pipeline.adit("SYNC MINE");
  const std::string id = first_waiting(pipeline);
  CHECK(pipeline.adit("SKIP TRANSACTION " + id + "\nLIST SKIPPED") == Containing{"not reached yet"});
  const std::string kept = pipeline.adit("SYNC\nLIST SKIPPED " + id);
  CHECK(kept == Containing{"2 kept\n  1 I public.item new {"});
  CHECK(kept == Containing{R"("name":"l\u00e4mp")"});
  CHECK(run_or_throw(pipeline.command({"--json", "LIST", "SKIPPED", id})) == Containing{R"("name":null)"});
  CHECK(pipeline.stage_rows("item", "new_id") == Lines{"2", "3"});
  CHECK(pipeline.target().lines("SELECT kind FROM adit_flaws") == Lines{"unseen"});
  CHECK(pipeline.try_adit("SKIP TRANSACTION " + id) == Refusal{1, {"no transaction", "LIST TRANSACTIONS"}});

  CHECK(pipeline.target().lines("SELECT origin, row_count FROM adit_history h JOIN " +
                                pipeline.stage_table("item") +
                                " s USING (commit_scn, transaction_id) WHERE committed_at = date_commit AND "
                                "applied_at >= committed_at AND change_seq = 1") == Lines{"shop|2"});
  pipeline.target().execute("UPDATE adit_history SET applied_at = '2020-01-01 00:00:00+00'");
  insert_item(pipeline, 4);
  pipeline.adit("SYNC\nSYNC");
  CHECK(pipeline.target().lines("SELECT row_count FROM adit_history") == Lines{"1"});
}

TEST_CASE("SKIP TRANSACTION frees a running mirror from its conflict") {
  Pipeline pipeline(each_target(Engine::postgres));
  pipeline.source().execute(create_item);
  insert_item(pipeline, 1);  // The mirror never gets it.
  pipeline.adit("PREPARE TABLE item AS MIRROR");
  run_or_throw(pipeline.command({"--daemon", "START", "ALL"}));
  pipeline.source().execute("INSERT INTO item VALUES (2, 'with it', 1); DELETE FROM item WHERE id = 1");
  insert_item(pipeline, 3);
  wait_until("there is a conflict",
             [&] { return pipeline.adit("LIST CONFLICT") == Containing{"1 waiting"}; });
  const std::string scn = pipeline.target().line("SELECT commit_scn FROM adit_conflicts");
  const std::string after =
      pipeline.adit("SKIP TRANSACTION SCN " + scn + "\nWAIT 60\nLIST CONFLICT\nLIST SKIPPED");
  CHECK(after == Containing{"0 waiting"});
  CHECK(after == Containing{"2 kept"});
  CHECK(pipeline.target().lines(pipeline.target().engine() == Engine::sqlite
                                    ? "SELECT id FROM public_item"
                                    : "SELECT id FROM item") == Lines{"3"});
}

}  // namespace
}  // namespace adit::test
