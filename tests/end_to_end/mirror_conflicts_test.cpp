// Mirrors that somebody else has written to.

#include <fmt/core.h>

#include "tests/end_to_end/mirrors.hpp"
#include "tests/support/files.hpp"
#include "tests/support/wait.hpp"

namespace adit::test {
namespace {

void mirror_stock(Pipeline& pipeline) {
  pipeline.source().execute(R"(
    CREATE TABLE stock (id integer PRIMARY KEY, amount integer, version integer);
    INSERT INTO stock VALUES (1, 10, 1), (2, 20, 1), (3, 30, 1), (4, 40, 1), (5, 50, 1))");
  pipeline.adit("SET CSV_DIR ''\nPREPARE TABLE stock LOAD AS MIRROR\nSYNC");
}

Lines mirrored_stock(Pipeline& pipeline) {
  return mirror_rows(pipeline, "SELECT id, amount FROM $tstock ORDER BY id");
}

TEST_CASE("a conflict stops apply before its commit, with both rows on record, until it is resolved") {
  Pipeline pipeline(each_target());
  mirror_stock(pipeline);
  change_mirrors(pipeline,
                 "UPDATE stock SET amount = 21 WHERE id = 2; DELETE FROM stock WHERE id > 2; INSERT INTO "
                 "stock VALUES (6, 0, 0)");
  for (const char* sql :
       {"UPDATE stock SET amount = 11 WHERE id = 1", "UPDATE stock SET amount = amount + 2 WHERE id <= 2",
        "INSERT INTO stock VALUES (6, 60, 1)", "DELETE FROM stock WHERE id IN (3, 4, 5)"}) {
    pipeline.source().execute(sql);
    pipeline.adit("SYNC MINE");
  }
  CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"conflict 1", "differs in amount"}});
  CHECK(mirrored_stock(pipeline) == Lines{"1|11", "2|21", "6|0"});
  const std::string shown = pipeline.adit("LIST CONFLICT CURRENT");
  CHECK(shown == Containing{R"(old row:    {"amount":"20","id":"2","version":"1"})"});
  CHECK(shown == Containing{R"(new row:    {"amount":"22","id":"2","version":"1"})"});
  CHECK(shown == Containing{R"(target row: {"amount":"21","id":"2","version":"1"})"});

  CHECK(pipeline.try_adit("RESOLVE CONFLICT 1 AS OVERWRITE\nSYNC") ==
        Refusal{1, {"conflict 2", "already has"}});
  CHECK(pipeline.try_adit("RESOLVE CONFLICT 2 AS IGNORE\nSYNC") == Refusal{1, {"conflict 3", "no row"}});
  CHECK(pipeline.adit("RESOLVE CONFLICT 3 AS IGNOREALL\nSYNC\nLIST PROGRESS") == Containing{"Conflicts:5/"});
  CHECK(mirrored_stock(pipeline) == Lines{"1|13", "2|22", "6|0"});
  CHECK(conflict_outcomes(pipeline) == Lines{"UPDATE|CHANGED|OVERWRITE", "INSERT|DUPLICATE|DISCARD",
                                             "DELETE|MISSING|IGNOREALL", "DELETE|MISSING|DISCARD",
                                             "DELETE|MISSING|DISCARD"});

  pipeline.source().execute("UPDATE stock SET amount = 61 WHERE id = 6");
  CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"conflict 6"}});
  pipeline.adit("RELOAD TABLE stock");
  check_mirrors_equal(pipeline);
  CHECK(pipeline.adit("LIST CONFLICT LAST") == Containing{"6 RELOAD"});
}

TEST_CASE("handlers settle conflicts, and a changed default reaches a table that is prepared already") {
  Pipeline pipeline(each_target(Engine::postgres));
  mirror_stock(pipeline);
  const std::string shown = pipeline.adit(R"(
    SET_CONFLICT_HANDLERS FOR TABLE stock FOR UPDATE on CHANGED TO NEWER Version
    SET_CONFLICT_HANDLERS FOR DEFAULT FOR UPDATE ON DATA TO OVERWRITE
    SET_CONFLICT_HANDLERS FOR DEFAULT FOR DELETE ON NO_DATA TO DISCARD
    SET_CONFLICT_HANDLERS FOR DEFAULT FOR INSERT ON DUPLICATE TO OLDER version
    SET_CONFLICT_HANDLERS FOR DEFAULT FOR INSERT ON ERROR TO DISCARD
    SHOW_CONFLICT_HANDLERS FOR TABLE stock)");
  CHECK(shown ==
        Containing{
            "UPDATE (changed): handler: NEWER Version logging: LOG\nUPDATE (too_many): handler: OVERWRITE"});
  CHECK(pipeline.try_adit("SET_CONFLICT_HANDLERS FOR TABLE stock FOR UPDATE ON DATA TO NEWER age") ==
        Refusal{1, {"age"}});
  CHECK(pipeline.try_adit("SET_CONFLICT_HANDLERS FOR DEFAULT FOR INSERT ON NO_DATA TO DISCARD") ==
        Refusal{2, {"NO_DATA"}});
  change_mirrors(pipeline, R"(
    UPDATE $tstock SET amount = -1, version = 9 WHERE id = 1; UPDATE $tstock SET amount = -2, version = NULL WHERE id = 2;
    DELETE FROM $tstock WHERE id = 3; UPDATE $tstock SET amount = -4 WHERE id = 4;
    INSERT INTO $tstock VALUES (6, -6, 0), (7, -7, 2); CREATE UNIQUE INDEX one_amount ON $tstock (amount))");
  pipeline.source().execute(R"(
    UPDATE stock SET amount = amount + 1, version = 2 WHERE id <= 3; DELETE FROM stock WHERE id = 4;
    INSERT INTO stock VALUES (6, 60, 1), (7, 70, 1), (8, 50, 1);
    INSERT INTO stock SELECT id, id, 1 FROM generate_series(100, 999) id)");
  pipeline.adit("SYNC");
  CHECK(mirror_rows(pipeline, "SELECT id, amount FROM $tstock WHERE id <= 100 ORDER BY id") ==
        Lines{"1|-1", "2|21", "3|31", "4|-4", "5|50", "6|-6", "7|70", "100|100"});
  CHECK(mirror_rows(pipeline, "SELECT count(*) FROM $tstock") == Lines{"907"});
  CHECK(conflict_outcomes(pipeline) == Lines{"UPDATE|CHANGED|DISCARD", "UPDATE|CHANGED|OVERWRITE",
                                             "UPDATE|MISSING|OVERWRITE", "DELETE|CHANGED|DISCARD",
                                             "INSERT|DUPLICATE|DISCARD", "INSERT|DUPLICATE|OVERWRITE",
                                             "INSERT|ERROR|DISCARD"});
}

TEST_CASE("an old row differs by a sign, a digit, a space or a letter's case") {
  Pipeline pipeline(each_target(Engine::postgres));
  pipeline.source().execute(R"(
    CREATE TABLE v (id integer PRIMARY KEY, f float8, n numeric, j json, t text);
    INSERT INTO v SELECT id, 0, 1.50, '{"a": 1}', CASE WHEN id < 5 THEN 'a' END FROM generate_series(1, 6) id)");
  pipeline.adit(
      "PREPARE TABLE v LOAD AS MIRROR\nSET_CONFLICT_HANDLERS FOR DEFAULT FOR DELETE ON DATA TO "
      "DISCARD\nSYNC");
  change_mirrors(pipeline, R"(
    UPDATE $tv SET f = f * -1 WHERE id = 1; UPDATE $tv SET n = '1.5' WHERE id = 2; UPDATE $tv SET j = '{"a":1}' WHERE id = 3;
    UPDATE $tv SET t = 'A' WHERE id = 4; UPDATE $tv SET t = '' WHERE id = 5)");
  pipeline.source().execute("DELETE FROM v");
  pipeline.adit("SYNC");
  CHECK(mirror_rows(pipeline, "SELECT id FROM $tv ORDER BY id") == Lines{"1", "2", "3", "4", "5"});
}

TEST_CASE("a started apply keeps trying under RETRY, waits under PAUSE, and ends under ABORT") {
  Pipeline pipeline(sqlite_to_sqlite);
  mirror_stock(pipeline);
  pipeline.adit(
      "SET RETRY_TIME 50ms\nSET_CONFLICT_HANDLERS FOR DEFAULT FOR DELETE ON NO_DATA TO PAUSE\n"
      "SET_CONFLICT_HANDLERS FOR DEFAULT FOR INSERT ON ERROR TO ABORT");
  const auto mine = pipeline.start("MINE");
  const auto apply = pipeline.start("APPLY");
  const auto await_outcomes = [&](const Lines& outcomes) {
    REQUIRE(eventually([&] { return conflict_outcomes(pipeline) == outcomes; }));
  };
  change_mirrors(pipeline, "UPDATE stock SET amount = 0 WHERE id <= 2; INSERT INTO stock VALUES (6, 0, 0)");
  pipeline.source().execute("UPDATE stock SET amount = 11 WHERE id = 1");
  await_outcomes({"UPDATE|CHANGED|NULL"});
  change_mirrors(pipeline, "UPDATE stock SET amount = 10 WHERE id = 1");
  await_outcomes({"UPDATE|CHANGED|RETRY"});

  pipeline.source().execute("DELETE FROM stock WHERE id = 2");
  CHECK(pipeline.try_adit("WAIT 60") == Refusal{1, {"paused at conflict 2"}});
  change_mirrors(pipeline, "UPDATE stock SET amount = 20 WHERE id = 2");
  CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"paused at conflict 2"}});
  CHECK(pipeline.adit("LIST STATUS") == Containing{"APPLY IS paused"});
  CHECK(pipeline.try_adit("RESUME APPLY") == Refusal{1, {"RESOLVE CONFLICT 2"}});
  pipeline.adit("RESOLVE CONFLICT 2 AS RETRY\nWAIT 60");
  CHECK(mirrored_stock(pipeline) == Lines{"1|11", "3|30", "4|40", "5|50", "6|0"});

  pipeline.source().execute("INSERT INTO stock VALUES (6, 60, 1)");
  CHECK(apply->wait() == Refusal{1, {"conflict 3"}});
}

TEST_CASE("a mirror that someone has dropped is made again only for a load") {
  Pipeline pipeline(each_target(Engine::postgres));
  mirror_stock(pipeline);
  const Refusal gone{1, {"stock is gone", "RELOAD TABLE public.stock"}};
  const auto drop_and_update = [&] {
    change_mirrors(pipeline, "DROP TABLE $tstock");
    pipeline.source().execute("UPDATE stock SET amount = amount + 1");
    pipeline.adit("SYNC MINE");
  };
  const auto apply = pipeline.start("APPLY");
  pipeline.source().execute("DELETE FROM stock WHERE id = 5");
  pipeline.adit("SYNC");
  drop_and_update();
  CHECK(apply->wait() == gone);
  CHECK(pipeline.try_adit("SYNC") == gone);
  CHECK(pipeline.try_adit("HEALTHCHECK").out == Containing{"RELOAD TABLE public.stock"});
  CHECK_THROWS(mirrored_stock(pipeline));
  pipeline.adit("RELOAD TABLE stock");
  check_mirrors_equal(pipeline);

  CHECK(pipeline.try_adit("DDL DROP RUN stock\nSYNC") == Success{});
  CHECK(mirrored_stock(pipeline).empty());
  drop_and_update();
  const Outcome again = pipeline.try_adit("UNPREPARE TABLE stock\nPREPARE TABLE stock LOAD AS MIRROR\nSYNC");
  CHECK(again.out + again.err == Containing{"its last changes are passed over"});
  CHECK(mirrored_stock(pipeline) == Lines{"1|12", "2|22", "3|32", "4|42"});
  CHECK(conflict_outcomes(pipeline).empty());
}

TEST_CASE(
    "a schema change that the target refuses is a conflict, also in an earlier release's adit_conflicts") {
  Pipeline pipeline(Route{Engine::postgres, Engine::postgres});
  mirror_stock(pipeline);
  pipeline.target().execute(R"(
    ALTER TABLE adit_conflicts DROP operation, DROP old_row, DROP new_row, DROP target_row;
    CREATE VIEW versions AS SELECT version FROM stock)");
  pipeline.source().execute("DELETE FROM stock WHERE id > 1");
  pipeline.source().execute("ALTER TABLE stock DROP COLUMN version; UPDATE stock SET amount = 0");
  CHECK(pipeline.try_adit("LIST CONFLICT\nSYNC") == Refusal{1, {"conflict 1", "schema change"}});
  CHECK(mirrored_stock(pipeline) == Lines{"1|10"});
  CHECK(pipeline.try_adit("RESOLVE CONFLICT 1 AS DISCARD") == Refusal{1, {"RETRY"}});
  pipeline.target().execute("DROP VIEW versions");
  check_mirrors_equal(pipeline);
  CHECK(conflict_outcomes(pipeline) == Lines{"DDL|ERROR|RETRY"});

  pipeline.source().execute("ALTER TABLE stock DROP id; ALTER TABLE stock ADD number serial PRIMARY KEY");
  CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"conflict 2", "RELOAD TABLE"}});
  pipeline.adit("RELOAD TABLE stock");
  check_mirrors_equal(pipeline);
  pipeline.source().execute(
      "DROP TABLE stock; CREATE TABLE stock (number date); INSERT INTO stock VALUES ('2026-01-01')");
  check_mirrors_equal(pipeline);
}

}  // namespace
}  // namespace adit::test
