// SQLite resolves a conflict by deleting, skipping or updating rows, mostly without firing the trigger that
// one would expect.
#include "tests/end_to_end/items.hpp"
#include "tests/support/workload.hpp"

namespace adit::test {
namespace {

// Runs the calling test case with recursive triggers off and on. REPLACE fires delete triggers only when on.
struct SqlitePipeline : Pipeline {
  explicit SqlitePipeline(const std::string& setup) : Pipeline({Engine::sqlite, Engine::sqlite}) {
    SUBCASE("recursive_triggers off") {}
    SUBCASE("recursive_triggers on") {
      source().execute("PRAGMA recursive_triggers = ON");
    }
    source().execute(setup);
    capture();
  }

  // Makes the changes, checks the replay, and returns what the table `t` went through. Rows that one
  // statement displaces come in no promised order.
  Lines changes_by(const std::string& sql) {
    source().execute(sql);
    adit("SYNC");
    CHECK(replay() == no_faults);
    return stage_rows("t", "operation, old_v, new_v");
  }
};

TEST_CASE("REPLACE on the rowid gives the displaced row") {
  SqlitePipeline pipeline("CREATE TABLE t (id INTEGER PRIMARY KEY, v); INSERT INTO t VALUES (1, 'a')");
  CHECK(pipeline.changes_by("REPLACE INTO t VALUES (1, 'b'); REPLACE INTO t VALUES (1, 'b'), (2, 'c')") ==
        Lines{"D|a|NULL", "I|NULL|b", "D|b|NULL", "I|NULL|b", "I|NULL|c"});
}

TEST_CASE("an insert that leaves the rowid to SQLite does not displace the row numbered -1") {
  SqlitePipeline pipeline("CREATE TABLE t (id INTEGER PRIMARY KEY, v); INSERT INTO t VALUES (-1, 'a')");
  CHECK(pipeline.changes_by("REPLACE INTO t (v) VALUES ('b'); REPLACE INTO t VALUES (-1, 'c')") ==
        Lines{"I|NULL|b", "D|a|NULL", "I|NULL|c"});
}

TEST_CASE("REPLACE on a hidden rowid gives the displaced row") {
  SqlitePipeline pipeline("CREATE TABLE t (v); INSERT INTO t VALUES ('a'), ('a')");
  CHECK(pipeline.changes_by("REPLACE INTO t (rowid, v) VALUES (2, 'b')") == Lines{"D|a|NULL", "I|NULL|b"});
}

TEST_CASE("one REPLACE gives each row that it displaces, once, whichever indexes it conflicts on") {
  SqlitePipeline pipeline(R"(
    CREATE TABLE t (id INTEGER PRIMARY KEY, a UNIQUE, b, c, v, UNIQUE (b, c));
    INSERT INTO t VALUES (1, 1, 1, 1, 'x'), (2, 2, 2, 2, 'x'), (3, 3, 3, 3, 'x'), (4, NULL, 3, NULL, 'stays'))");
  CHECK(pipeline.changes_by(R"(
    REPLACE INTO t VALUES (1, 2, 3, 3, 'y');
    REPLACE INTO t VALUES (1, 2, 3, 3, 'z');
    REPLACE INTO t VALUES (5, NULL, 3, NULL, 'nulls differ'))") ==
        Lines{"D|x|NULL", "D|x|NULL", "D|x|NULL", "I|NULL|y", "D|y|NULL", "I|NULL|z", "I|NULL|nulls differ"});
}

TEST_CASE("REPLACE follows an index's collation, expression and condition") {
  SqlitePipeline pipeline(R"sql(
    CREATE TABLE t (name, code, slot, live, v);
    CREATE UNIQUE INDEX by_name ON t (name COLLATE NOCASE DESC);
    CREATE UNIQUE INDEX "by (code)" ON t (substr(trim(code, ' ,)'), 1, 2) /* a ) comment */, length("code") > 0);
    CREATE UNIQUE INDEX by_slot ON t (slot) WHERE t.live = 1;
    INSERT INTO t VALUES ('Ann', NULL, NULL, 0, 'name'), (NULL, 'AB1', NULL, 0, 'code'),
                         (NULL, NULL, 7, 1, 'live'), (NULL, NULL, 7, 0, 'dead'))sql");
  CHECK(pipeline.changes_by(R"(
    REPLACE INTO t (name, v) VALUES ('ANN', 1);
    REPLACE INTO t (code, v) VALUES (' AB2', 2);
    REPLACE INTO t (slot, live, v) VALUES (7, 0, 3);
    REPLACE INTO t (slot, live, v) VALUES (7, 1, 4))") ==
        Lines{"D|name|NULL", "I|NULL|1", "D|code|NULL", "I|NULL|2", "I|NULL|3", "D|live|NULL", "I|NULL|4"});
}

TEST_CASE("a constraint that replaces by itself gives the displaced row") {
  SqlitePipeline pipeline(R"(
    CREATE TABLE t (k INTEGER UNIQUE ON CONFLICT REPLACE, v);
    INSERT INTO t VALUES (1, 'a'))");
  CHECK(pipeline.changes_by("INSERT INTO t VALUES ('1', 'b')") == Lines{"D|a|NULL", "I|NULL|b"});
}

TEST_CASE("REPLACE gives the row displaced by a default that stands in for NULL") {
  SqlitePipeline pipeline("CREATE TABLE t (k NOT NULL DEFAULT 1 UNIQUE, v); INSERT INTO t VALUES (1, 'a')");
  CHECK(pipeline.changes_by("REPLACE INTO t VALUES (NULL, 'b')") == Lines{"D|a|NULL", "I|NULL|b"});
}

TEST_CASE("REPLACE on a generated column gives the displaced row") {
  SqlitePipeline pipeline(
      "CREATE TABLE t (v, folded AS (lower(v)) UNIQUE); INSERT INTO t VALUES ('a'), ('b')");
  CHECK(pipeline.changes_by("REPLACE INTO t VALUES ('A'); UPDATE OR REPLACE t SET v = 'B' WHERE v = 'A'") ==
        Lines{"D|a|NULL", "I|NULL|A", "D|b|NULL", "U|A|B"});
}

TEST_CASE("UPDATE OR REPLACE gives the displaced row, and not the updated one") {
  SqlitePipeline pipeline(R"(
    CREATE TABLE t (id INTEGER PRIMARY KEY, k UNIQUE, v);
    INSERT INTO t VALUES (1, 1, 'a'), (2, 2, 'b'), (3, 3, 'c'))");
  CHECK(pipeline.changes_by(R"(
    UPDATE OR REPLACE t SET k = 1 WHERE id = 1;
    UPDATE OR REPLACE t SET k = 2 WHERE id = 1;
    UPDATE OR REPLACE t SET id = 3 WHERE id = 1)") ==
        Lines{"U|a|a", "D|b|NULL", "U|a|a", "D|c|NULL", "U|a|a"});
}

TEST_CASE("a change that is ignored or fails leaves no row, then or later") {
  SqlitePipeline pipeline(R"(
    CREATE TABLE t (id INTEGER PRIMARY KEY, k UNIQUE, v);
    INSERT INTO t VALUES (1, 1, 'a'), (2, 2, 'b'))");
  CHECK_THROWS(pipeline.source().execute("INSERT OR FAIL INTO t VALUES (3, 3, 'c'), (1, 9, 'failed')"));
  CHECK_THROWS(pipeline.source().execute("INSERT INTO t VALUES (4, 4, 'aborted'), (1, 9, 'aborted')"));
  CHECK(pipeline.changes_by(R"(
    INSERT OR IGNORE INTO t VALUES (1, 2, 'ignored');
    INSERT INTO t VALUES (5, 5, 'd');
    UPDATE OR IGNORE t SET k = 2 WHERE id = 1;
    UPDATE t SET v = 'e' WHERE id = 1;
    INSERT OR IGNORE INTO t VALUES (2, 8, 'ignored');
    DELETE FROM t WHERE id = 2;
    INSERT INTO t VALUES (2, 8, 'f'))") == Lines{"I|NULL|c", "I|NULL|d", "U|a|e", "D|b|NULL", "I|NULL|f"});
}

TEST_CASE("an upsert is an insert, an update or nothing") {
  SqlitePipeline pipeline("CREATE TABLE t (k PRIMARY KEY, v); INSERT INTO t VALUES (1, 'a')");
  CHECK(pipeline.changes_by(R"(
    INSERT INTO t VALUES (1, 'b'), (2, 'c') ON CONFLICT DO UPDATE SET v = v || excluded.v;
    INSERT INTO t VALUES (1, 'nothing'), (3, 'd') ON CONFLICT DO NOTHING;
    INSERT INTO t VALUES (1, 'e') ON CONFLICT DO UPDATE SET k = 4)") ==
        Lines{"U|a|ab", "I|NULL|c", "I|NULL|d", "U|ab|ab"});
}

TEST_CASE("conflicts in a WITHOUT ROWID table give the displaced rows") {
  SqlitePipeline pipeline(R"(
    CREATE TABLE t (a TEXT COLLATE NOCASE, b, k UNIQUE, v, PRIMARY KEY (b, a)) WITHOUT ROWID;
    INSERT INTO t VALUES ('x', 1, 1, 'a'), ('x', 2, 2, 'b'), ('x', 3, 3, 'c'))");
  CHECK(pipeline.changes_by(R"(
    REPLACE INTO t VALUES ('X', 1, 9, 'd');
    REPLACE INTO t VALUES ('y', 1, 2, 'e');
    UPDATE OR REPLACE t SET b = 3 WHERE v = 'd')") ==
        Lines{"D|a|NULL", "I|NULL|d", "D|b|NULL", "I|NULL|e", "D|c|NULL", "U|d|d"});
}

TEST_CASE("cascades give their rows, also when REPLACE sets them off") {
  SqlitePipeline pipeline(R"(
    CREATE TABLE parent (id INTEGER PRIMARY KEY);
    CREATE TABLE t (parent REFERENCES parent ON DELETE CASCADE ON UPDATE CASCADE, v);
    CREATE TABLE orphan (parent REFERENCES parent ON DELETE SET NULL);
    INSERT INTO parent VALUES (1), (2), (3);
    INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c');
    INSERT INTO orphan VALUES (1), (2))");
  CHECK(pipeline.changes_by(R"(
    DELETE FROM parent WHERE id = 1;
    REPLACE INTO parent VALUES (2);
    UPDATE parent SET id = 4 WHERE id = 3)") == Lines{"D|a|NULL", "D|b|NULL", "U|c|c"});
}

TEST_CASE("a REPLACE that cascades within its own table gives every row") {
  SqlitePipeline pipeline(R"(
    CREATE TABLE t (id INTEGER PRIMARY KEY, boss REFERENCES t ON DELETE SET NULL, v);
    INSERT INTO t VALUES (1, NULL, 'a'), (2, 1, 'b'))");
  CHECK(pipeline.changes_by("REPLACE INTO t VALUES (1, NULL, 'c')").size() == 3);
}

TEST_CASE("changes made by the application's own triggers come after the change that fired them") {
  SqlitePipeline pipeline(R"(
    CREATE TABLE t (id INTEGER PRIMARY KEY, v);
    CREATE TRIGGER stamp AFTER INSERT ON t BEGIN UPDATE t SET v = v || '!' WHERE id = new.id; END)");
  CHECK(pipeline.changes_by("INSERT INTO t VALUES (1, 'a'); REPLACE INTO t VALUES (1, 'b')") ==
        Lines{"I|NULL|a", "U|a|a!", "D|a!|NULL", "I|NULL|b", "U|b|b!"});
}

TEST_CASE("DELETE without WHERE gives every row") {
  SqlitePipeline pipeline("CREATE TABLE t (v); INSERT INTO t VALUES ('a'), ('a')");
  CHECK(pipeline.changes_by("DELETE FROM t") == Lines{"D|a|NULL", "D|a|NULL"});
}

// Each UPDATE OR REPLACE sets one column. With recursive triggers on and any delete trigger, SQLite 3.40 can
// fail one that displaces a row through one unique index and sets the key of another to the value it has.
TEST_CASE("a seeded storm of conflicts replays exactly") {
  SqlitePipeline pipeline(R"(
    CREATE TABLE t (id INTEGER PRIMARY KEY, a UNIQUE, b, v);
    CREATE UNIQUE INDEX odd ON t (b % 7) WHERE b % 2;
    CREATE TABLE w (id, a UNIQUE, b, v, PRIMARY KEY (id, b)) WITHOUT ROWID)");
  std::vector<std::string> statements;
  const std::string row = "($pick % 11, $pick % 13, $pick % 17, $serial)";
  const std::string rows = row + ", " + replace_all(row, "$pick", "$pick / 100");
  for (const std::string& statement :
       Lines{"REPLACE INTO ~ VALUES " + rows, "INSERT OR IGNORE INTO ~ VALUES " + rows,
             "INSERT INTO ~ VALUES " + rows + " ON CONFLICT DO UPDATE SET v = excluded.v",
             "UPDATE OR REPLACE ~ SET a = (a + $pick) % 13 WHERE id % 3 = $pick % 3",
             "UPDATE OR REPLACE ~ SET b = $pick % 17 WHERE id % 3 = $pick % 3",
             "UPDATE OR REPLACE ~ SET id = $pick % 11 WHERE a = $pick % 13",
             "UPDATE OR IGNORE ~ SET a = a + 1", "DELETE FROM ~ WHERE a = $pick % 13"}) {
    for (const char* table : {"t", "w"}) statements.push_back(replace_all(statement, "~", table));
  }
  Workload(statements, 4).run(pipeline.source(), 500);
  CHECK(pipeline.changes_by("DELETE FROM t").size() > 200);
}

}  // namespace
}  // namespace adit::test
