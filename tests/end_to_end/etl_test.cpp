#include "tests/end_to_end/etl.hpp"

#include <fmt/core.h>

#include "tests/end_to_end/results.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/wait.hpp"

namespace adit::test {
namespace {

void commit_and_sync(Pipeline& pipeline, const std::string& sql) {
  pipeline.source().execute(sql);
  pipeline.adit("SYNC");
}

Lines kept_rows(Pipeline& pipeline, const std::string& table, const std::string& suffix,
                const std::string& columns = "*") {
  return in_order(
      pipeline.target().lines("SELECT " + columns + " FROM " + kept_table(pipeline, table, suffix)));
}

// An audit's lines from the operation on, without position, transaction and times.
Lines audit_lines(Pipeline& pipeline, const std::string& arguments) {
  Lines lines;
  const nlohmann::json result = result_of(pipeline, "ETL AUDIT RUN " + arguments);
  for (const auto& row : result.at("rows")) {
    std::string& line = lines.emplace_back();
    for (const char* name : {"operation", "column_name", "old_value", "new_value"}) {
      const auto& value = row.at("values").at(name);
      line.append(line.empty() ? "" : "|").append(value.is_null() ? "NULL" : value.get<std::string>());
    }
  }
  return lines;
}

TEST_CASE("a window gives the same rows until it is moved, by command or in a job's own SQL") {
  Pipeline pipeline(each_target());
  Database& target = pipeline.target();
  capture_item(pipeline);
  pipeline.adit("CREATE CONSUMER Job\nCREATE CONSUMER job\nCREATE CONSUMER 'it''s; {odd}'");
  CHECK(target.lines("SELECT name FROM adit_consumers ORDER BY lower(name)") == Lines{"it's; {odd}", "Job"});
  deliver_item(pipeline, 1);
  CHECK(etl_rows(pipeline, "CHANGES", "item job").empty());

  pipeline.adit("EXTEND WINDOW job\nEXTEND WINDOW 'it''s; {odd}'");
  commit_and_sync(pipeline, "UPDATE item SET name = ''; INSERT INTO item VALUES (2, NULL, 0)");
  const std::string changes = etl_sql(pipeline, "CHANGES", "item job");
  CHECK(etl_rows(pipeline, "CHANGES", "item job") == Lines{pipeline.stage_rows("item", "*").at(0)});
  CHECK(target.lines(changes) == etl_rows(pipeline, "CHANGES", "item 'it''s; {odd}'"));
  CHECK(etl_rows(pipeline, "NET", "item job") == Lines{"I|NULL|1|NULL|lamp|NULL|5"});

  target.execute("UPDATE adit_consumers SET low_scn = high_scn, high_scn = " + applied_scn(pipeline) +
                 " WHERE name = 'Job'");
  CHECK(target.lines(changes).size() == 2);
  CHECK(pipeline.adit("ETL NET RUN ALL job") ==
        "# "
        "main.item\noperation,old_id,new_id,old_name,new_name,old_stock,new_stock\nU,1,1,lamp,\"\",5,5\nI,,2,"
        ",,,0\n");
  pipeline.adit("PURGE WINDOW job");
  CHECK(target.lines(changes).empty());
  CHECK(result_of(pipeline, "LIST CONSUMERS").at("consumers").at(1).at("low_scn").dump() ==
        applied_scn(pipeline));

  pipeline.adit("DROP CONSUMER JOB\nDROP CONSUMER job");
  CHECK(failure_of(target, changes) == Containing{"there is no consumer Job"});
  CHECK(pipeline.try_adit("EXTEND WINDOW job") == Refusal{1, {"no consumer job", "CREATE CONSUMER"}});
  CHECK(pipeline.try_adit("ETL NET RUN itme job") == Refusal{1, {"itme", "item"}});
  CHECK(pipeline.try_adit("ETL NET RUN item") == Refusal{2, {"consumer"}});
  CHECK(pipeline.try_adit("CREATE CONSUMER late AFTER 99999999") == Refusal{1, {"the last applied"}});
}

TEST_CASE("a history has one version for each commit that changed a row") {
  Pipeline pipeline(each_target(Engine::postgres));
  capture_item(pipeline);
  for (const char* sql :
       {"INSERT INTO item VALUES (1, 'lamp', 5); UPDATE item SET stock = 6", "UPDATE item SET stock = 6",
        "UPDATE item SET stock = 7; UPDATE item SET stock = 6", "UPDATE item SET stock = 8"}) {
    pipeline.source().execute(sql);
  }
  pipeline.adit("SYNC\nETL HISTORY RUN item");
  const Lines scns = pipeline.stage_rows("item", "commit_scn");
  CHECK(kept_rows(pipeline, "item", "_history") ==
        Lines{fmt::format("1|lamp|6|{}|{}", scns.front(), scns.back()),
              fmt::format("1|lamp|8|{}|NULL", scns.back())});
}

TEST_CASE("values that compare as equal but are not the same count as a change") {
  Pipeline pipeline(each_target(Engine::postgres));
  pipeline.source().execute(
      "CREATE TABLE t (n numeric, f float8, p point, x xml, s text); INSERT INTO t SELECT 1.0, 0, '(1,2)', "
      "'<a/>', NULL "
      "FROM generate_series(1, 4)");
  pipeline.adit("PREPARE TABLE t LOAD\nSYNC\nETL CURRENT RUN t");
  for (const char* change : {"n = 1.00", "f = '-0'", "s = ''"})
    pipeline.source().execute(fmt::format("UPDATE t SET {} WHERE ctid = (SELECT min(ctid) FROM t)", change));
  pipeline.adit("SYNC\nETL CURRENT RUN t");
  CHECK(kept_rows(pipeline, "t", "_current") == in_order(pipeline.source().lines("SELECT * FROM t")));
}

TEST_CASE("an added column is back-filled exactly, whatever its type and the session's formats") {
  const Route route = each_route();
  Pipeline pipeline(route);
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  pipeline.adit("ETL CURRENT RUN item");
  const std::string stale = etl_sql(pipeline, "CURRENT", "item");
  const std::string as_of = etl_sql(pipeline, "ASOF", "item " + applied_scn(pipeline));
  commit_and_sync(pipeline, route.source.engine == Engine::postgres ? R"(
      SET datestyle = 'SQL, DMY'; SET timezone = 'Asia/Kolkata'; SET bytea_output = 'escape'; SET extra_float_digits = -3;
      SET intervalstyle = 'sql_standard';
      ALTER TABLE item ADD a boolean DEFAULT true, ADD b timestamptz DEFAULT '2024-02-03 04:05:06+00',
        ADD c bytea DEFAULT '\x00ff', ADD d float8 DEFAULT 0.1234567890123456, ADD e real DEFAULT 'NaN',
        ADD f text[] DEFAULT '{a,"b c"}', ADD g numeric(6, 2) DEFAULT 1.5, ADD h char(3) DEFAULT 'x',
        ADD i interval DEFAULT '-1 day 2 hours', ADD j jsonb DEFAULT '{"k": [1]}', ADD k date DEFAULT '2024-02-03',
        ADD l text DEFAULT '')"
                                                                    : R"(
      ALTER TABLE item ADD a DEFAULT 5; ALTER TABLE item ADD b DEFAULT '5'; ALTER TABLE item ADD c BLOB DEFAULT x'00ff';
      ALTER TABLE item ADD d REAL DEFAULT 2; ALTER TABLE item ADD e INTEGER DEFAULT 'many';
      ALTER TABLE item ADD f NUMERIC DEFAULT '1.50'; ALTER TABLE item ADD g TEXT DEFAULT word;
      ALTER TABLE item ADD h BOOLEAN DEFAULT TRUE; ALTER TABLE item ADD i DEFAULT (-1.0))");
  CHECK(failure_of(pipeline.target(), stale) == Containing{"print or run it again"});
  CHECK(pipeline.target().lines(as_of) == Lines{"1|lamp|5"});
  CHECK(pipeline.try_adit("COMPARE TABLE item") == Success{});
  pipeline.target().execute("DROP TABLE " + kept_table(pipeline, "item", "_current"));
  CHECK(pipeline.try_adit("COMPARE TABLE item") == Success{});
}

TEST_CASE("kept tables follow swapped names, widened types and a changed key") {
  Pipeline pipeline(each_target(Engine::postgres));
  capture_item(pipeline);
  commit_and_sync(pipeline, "INSERT INTO item VALUES (1, 'lamp', 5), (2, 'lamp', 6)");
  pipeline.adit("ETL CURRENT RUN item\nETL HISTORY RUN item");
  commit_and_sync(pipeline, R"(DELETE FROM item WHERE id = 1;
      ALTER TABLE item DROP CONSTRAINT item_pkey, ADD PRIMARY KEY (name), ALTER stock TYPE bigint;
      ALTER TABLE item RENAME id TO was; ALTER TABLE item RENAME stock TO id; ALTER TABLE item RENAME was TO stock;
      INSERT INTO item VALUES (2, 'rope', 5000000000))");
  pipeline.adit("ETL CURRENT RUN item\nETL HISTORY RUN item");
  CHECK(kept_rows(pipeline, "item", "_current", "stock, name, id") == Lines{"2|lamp|6", "2|rope|5000000000"});

  commit_and_sync(pipeline,
                  "ALTER TABLE item DROP id; ALTER TABLE item ADD id text DEFAULT 'new'; DELETE FROM item "
                  "WHERE name = 'rope'");
  pipeline.adit("ETL CURRENT RUN item\nETL HISTORY RUN item");
  CHECK(kept_rows(pipeline, "item", "_current") == Lines{"2|lamp|new"});
  CHECK(
      kept_rows(pipeline, "item", "_history", "stock, name, id, CASE WHEN to_scn IS NULL THEN 'open' END") ==
      Lines{"1|lamp|new|NULL", "2|lamp|new|open", "2|rope|new|NULL"});
  CHECK(kept_rows(pipeline, "item", "_history").at(2) == Containing{"|5000000000|"});
}

TEST_CASE("kept tables follow a renamed stage table, and keep their names from newer source tables") {
  Pipeline pipeline(each_target());
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  pipeline.adit("ETL HISTORY RUN item\nPURGE STAGE\nPREPARE TABLE item RENAME TO depot.goods");
  commit_and_sync(pipeline, "UPDATE item SET stock = 6");
  pipeline.adit("ETL HISTORY RUN item");
  CHECK(kept_rows(pipeline, "item", "_history", "stock") == Lines{"5", "6"});
  CHECK(pipeline.target().line("SELECT name FROM adit_consumers") == Containing{"goods_history"});

  commit_and_sync(pipeline, "CREATE TABLE x (id integer); INSERT INTO x VALUES (1)");
  pipeline.adit("ETL CURRENT RUN x");
  commit_and_sync(pipeline, "CREATE TABLE x_current (id integer); INSERT INTO x_current VALUES (2)");
  CHECK(pipeline.stage_rows("x_current", "new_id") == Lines{"2"});
  CHECK(pipeline.try_adit("COMPARE TABLE x\nCOMPARE TABLE x_current") == Success{});

  pipeline.adit("UNPREPARE TABLE x");
  CHECK(pipeline.try_adit("ETL CURRENT RUN x").err == Containing{"no longer captured"});
}

TEST_CASE("a job that has waited for another does not move a kept table back") {
  Pipeline pipeline({Engine::sqlite, Engine::postgres});
  pipeline.source().execute("CREATE TABLE heap (n integer)");
  pipeline.capture();
  pipeline.adit("SYNC\nETL CURRENT RUN heap");
  const std::string script = etl_sql(pipeline, "CURRENT", "heap");
  const auto other = pipeline.target().connect();
  other->execute("BEGIN; UPDATE adit_consumers SET name = name");
  Process waiting(pipeline.command({"ETL CURRENT RUN heap"}));
  wait_until("the job waits",
             [&] { return pipeline.target().number("SELECT count(*) FROM pg_locks WHERE NOT granted") > 0; });
  commit_and_sync(pipeline, "INSERT INTO heap VALUES (1)");
  other->execute(script);
  CHECK(waiting.wait() == Success{});
  pipeline.adit("ETL CURRENT RUN heap");
  CHECK(kept_rows(pipeline, "heap", "_current") == Lines{"1"});
}

TEST_CASE("rows with NULL in an SQLite key stay apart") {
  Pipeline pipeline(each_target());
  pipeline.source().execute("CREATE TABLE t (k text PRIMARY KEY, v integer); INSERT INTO t VALUES ('a', 0)");
  pipeline.adit("PREPARE TABLE t LOAD\nSYNC\nETL CURRENT RUN t");
  commit_and_sync(pipeline, "INSERT INTO t VALUES (NULL, 1), (NULL, 2)");
  pipeline.adit("ETL CURRENT RUN t");
  commit_and_sync(pipeline, "DELETE FROM t WHERE v = 1");
  pipeline.adit("ETL CURRENT RUN t");
  CHECK(kept_rows(pipeline, "t", "_current") == Lines{"NULL|2", "a|0"});
}

TEST_CASE("ASOF cuts the log at the first later commit of any table, though times step backwards") {
  Pipeline pipeline(each_target());
  pipeline.source().execute("CREATE TABLE other (id integer)");
  capture_item(pipeline);
  pipeline.adit("SYNC");
  deliver_item(pipeline, 1);
  commit_and_sync(pipeline, "INSERT INTO other VALUES (1)");
  deliver_item(pipeline, 2);
  pipeline.target().execute(
      "UPDATE item SET date_commit = '2024-01-01 10:00:00+00'; UPDATE other SET date_commit = '2024-01-01 "
      "10:00:05.5+00'");
  CHECK(etl_rows(pipeline, "ASOF", "item '2024-01-01 10:00:05'") == Lines{"1|lamp|5"});
  CHECK(etl_rows(pipeline, "ASOF", "item '2024-01-01T11:00:05.5+01:00'").size() == 2);
  CHECK(etl_rows(pipeline, "ASOF", "item 2024-01-01 09:59").empty());
  CHECK(pipeline.try_adit("ETL ASOF RUN item 'noon'") == Refusal{2, {"noon", "2024-12-31"}});
  CHECK(pipeline.try_adit("ETL ASOF RUN item 99999999") == Refusal{1, {"not been applied"}});
}

TEST_CASE("AUDIT gives each column's changes, with who made them") {
  Pipeline pipeline(each_target(Engine::postgres));
  pipeline.source().execute(
      "CREATE TABLE t (region text, id integer, \"Note\" json, PRIMARY KEY (region, id)); CREATE TABLE heap "
      "(a integer, b json)");
  pipeline.adit("CDCAUDIT TABLE t CUSER who\nPREPARE SCHEMA public");
  commit_and_sync(pipeline, R"(INSERT INTO t VALUES ('o''n, e', 1, NULL), ('o''n, e', 5, '1');
      UPDATE t SET "Note" = '[]'; UPDATE t SET id = id; UPDATE t SET id = id + 1; TRUNCATE t; TRUNCATE t;
      INSERT INTO heap VALUES (1, '[]'), (2, NULL); DELETE FROM heap)");
  CHECK(audit_lines(pipeline, "t 'o''n, e', 2") == Lines{"U|id|1|2", "T|NULL|NULL|NULL"});
  CHECK(audit_lines(pipeline, "t ID=1") ==
        Lines{"I|region|NULL|o'n, e", "I|id|NULL|1", "U|Note|NULL|[]", "U|id|1|2", "T|NULL|NULL|NULL"});
  CHECK(audit_lines(pipeline, "heap 2,null") == Lines{"I|a|NULL|2", "D|a|2|NULL"});
  CHECK(audit_lines(pipeline, "heap b='[]'").size() == 4);
  CHECK(result_of(pipeline, "ETL AUDIT RUN t id=5").at("rows").at(0).at("values").at("who") == "postgres");
  commit_and_sync(pipeline,
                  "CREATE TABLE padded (n numeric(6, 2), c char(4), PRIMARY KEY (n, c)); INSERT INTO padded "
                  "VALUES (5, 'ab')");
  CHECK(audit_lines(pipeline, "padded 5 ab") == Lines{"I|n|NULL|5.00", "I|c|NULL|ab  "});
  CHECK(pipeline.try_adit("ETL AUDIT RUN t id=99").err == Containing{"no change of such a row"});
  CHECK(pipeline.try_adit("ETL AUDIT RUN t 1") == Refusal{1, {"(region, id)"}});
  CHECK(pipeline.try_adit("ETL AUDIT RUN t id='1 OR true'") == Refusal{1, {"id", "number"}});
}

void check_all_refuse(Pipeline& pipeline, const Refusal& refusal) {
  for (const std::string& command : Lines{"NET RUN item job", "CURRENT RUN item", "HISTORY RUN item",
                                          "AUDIT RUN item 1", "ASOF RUN item " + applied_scn(pipeline)}) {
    CAPTURE(command);
    CHECK(pipeline.try_adit("EXTEND WINDOW job\nETL " + command) == refusal);
  }
}

TEST_CASE("a table that needs a reload is refused, also by SQL printed earlier, until it has had one") {
  Pipeline pipeline(each_target(Engine::postgres));
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  pipeline.adit("CREATE CONSUMER job");
  const std::string sound = applied_scn(pipeline);
  const std::string current = etl_sql(pipeline, "CURRENT", "item");
  commit_and_sync(pipeline, "ALTER TABLE item ALTER stock TYPE integer USING stock + 1");
  const std::string flawed = applied_scn(pipeline);
  check_all_refuse(pipeline, {1, {"needs a reload", "RELOAD TABLE public.item"}});
  CHECK(pipeline.try_adit("ETL CHANGES RUN item job") == Refusal{1, {"needs a reload"}});
  CHECK(pipeline.try_adit("COMPARE ALL") == Refusal{1, {"needs a reload"}});
  CHECK(failure_of(pipeline.target(), current) == Containing{"needs a reload"});

  pipeline.adit("RELOAD TABLE item\nSYNC\nEXTEND WINDOW job");
  pipeline.target().execute(current);
  CHECK(kept_rows(pipeline, "item", "_current") == Lines{"1|lamp|6"});
  CHECK(etl_rows(pipeline, "NET", "item job") ==
        Lines{"T|NULL|NULL|NULL|NULL|NULL|NULL", "I|NULL|1|NULL|lamp|NULL|6"});
  CHECK(etl_rows(pipeline, "ASOF", "item " + sound) == Lines{"1|lamp|5"});
  CHECK(pipeline.try_adit("ETL ASOF RUN item " + flawed) == Refusal{1, {"needs a reload"}});
}

TEST_CASE("rules that drop what the kit needs are refused, now and for the rows that they have shaped") {
  Pipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  pipeline.adit("CREATE CONSUMER job");
  const std::vector<std::array<std::string, 3>> rules = {
      {"CDCAUDIT TABLE item UPDATE NEW", "CDCAUDIT TABLE item UPDATE YES", "UPDATE NEW"},
      {"CDCAUDIT TABLE item DELETE NO", "CDCAUDIT TABLE item DELETE YES", "DELETE NO"},
      {"CDCAUDIT TABLE item OPCOL -", "CDCAUDIT TABLE item OPCOL operation", "OPCOL"},
      {"FILTER TABLE item UPDATE stock > 0\nRELOAD TABLE item", "FILTER TABLE item UPDATE -",
       "FILTER UPDATE"}};
  for (const auto& entry : rules) {
    const auto& [rule, undo, word] = entry;
    CAPTURE(entry[0]);
    pipeline.adit(rule);
    commit_and_sync(pipeline, "UPDATE item SET stock = stock + 1");
    check_all_refuse(pipeline, {1, {word}});
    CHECK(!etl_rows(pipeline, "CHANGES", "item job").empty());
    pipeline.adit(undo + "\nSYNC");
    CHECK(pipeline.try_adit("ETL CURRENT RUN item") == Refusal{1, {"needs a reload"}});
    CHECK(pipeline.try_adit("RELOAD TABLE item\nCOMPARE TABLE item") == Success{});
  }
}

TEST_CASE("every other way for stage rows to go missing asks for a reload") {
  Pipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  SUBCASE("a value that the log lacked") {
    commit_and_sync(pipeline, "ALTER TABLE item ADD extra DEFAULT 1; UPDATE item SET extra = 2");
  }
  SUBCASE("a time without capture") {
    pipeline.source().execute("CREATE TABLE other (id integer)");
    pipeline.adit("SYNC\nUNPREPARE TABLE item");
    insert_item(pipeline, 2);
    pipeline.adit("PREPARE TABLE item");
    deliver_item(pipeline, 3);
  }
  SUBCASE("a stage table that was dropped") {
    pipeline.adit("DDL DROP RUN item");
    deliver_item(pipeline, 2);
  }
  SUBCASE("a change that was discarded") {
    pipeline.target().execute("CREATE UNIQUE INDEX one_name ON item (new_name)");
    insert_item(pipeline, 2);
    CHECK(pipeline.try_adit("SYNC").status == 1);
    pipeline.adit("RESOLVE CONFLICT 1 AS DISCARD\nSYNC");
    pipeline.target().execute("DROP INDEX one_name");
  }
  CHECK(pipeline.try_adit("ETL CURRENT RUN item") == Refusal{1, {"needs a reload"}});
  CHECK(pipeline.try_adit("RELOAD TABLE item\nCOMPARE TABLE item") == Success{});
}

TEST_CASE("a table that Adit does not keep is never written, and a kept table's window is its own") {
  Pipeline pipeline(each_target());
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  const std::string printed = etl_sql(pipeline, "CURRENT", "item");
  pipeline.target().execute("CREATE TABLE item_current (id integer, name text, stock integer)");
  CHECK(pipeline.try_adit("ETL CURRENT RUN item") == Refusal{1, {"item_current", "rename or drop"}});
  CHECK(failure_of(pipeline.target(), printed) == Containing{"is not as it was"});
  CHECK(kept_rows(pipeline, "item", "_current").empty());
  for (int round = 0; round < 2; ++round) {
    pipeline.target().execute(fmt::format("DROP TABLE item_current;{0}{0}", printed));
    CHECK(kept_rows(pipeline, "item", "_current") == Lines{"1|lamp|5"});
  }
  CHECK(pipeline.try_adit("EXTEND WINDOW item_current") == Refusal{1, {"ETL CURRENT RUN"}});
}

TEST_CASE("in the source's own database, a prepared schema takes in no table of the kit's") {
  Pipeline pipeline(each_source());
  capture_item(pipeline);
  pipeline.adit(
      "PREPARE TABLE item RENAME TO $schema.staged\nCDCAUDIT TABLE item PARTITION 1GB\nSET APPLY_DATABASE " +
      quote_text(pipeline.source().url()));
  deliver_item(pipeline, 1);
  pipeline.adit("ETL HISTORY RUN item\nCOMPARE ALL\nSYNC");
  CHECK(pipeline.source().lines("SELECT stage_table FROM adit_tables") == Lines{"staged"});
  CHECK(pipeline.source().lines("SELECT * FROM staged_current") == Lines{"1|lamp|5"});
}

TEST_CASE("a target from before the kit gets its records at the next SYNC") {
  Pipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  pipeline.target().execute(
      "DROP TABLE adit_revisions; DROP TABLE adit_flaws; DROP TABLE adit_consumers;"
      "UPDATE adit_tables SET layout = json_remove(replace(layout, '\"key\":true,', ''), '$.lossy_rule',"
      "'$.key_is_excluded', '$.key_had_null', '$.partition_span')");
  CHECK(pipeline.try_adit("ETL CURRENT RUN item") == Refusal{1, {"SYNC"}});
  commit_and_sync(pipeline, "UPDATE item SET stock = 9");
  pipeline.adit("ETL CURRENT RUN item");
  CHECK(kept_rows(pipeline, "item", "_current") == Lines{"1|lamp|9"});
  CHECK(audit_lines(pipeline, "item 1").size() == 4);
}

// The guide's blocks are run in order: `sh` ones by the console, `sql` ones in the target.
TEST_CASE("the star schema of the guide stays equal to Pagila") {
  const auto data = sample_data_folder();
  if (!data) return;
  Pipeline pipeline({Engine::postgres, Engine::postgres});
  pipeline.source().run_file(*data / "pagila/pagila-schema.sql");
  pipeline.source().run_file(*data / "pagila/pagila-data.sql");
  pipeline.source().execute("RESET ALL");
  std::string fence;
  std::string block;
  int reports = 0;
  for (const std::string& line : split_lines(read_file(source_folder() / "docs/star-schema.md"))) {
    if (!line.starts_with("```")) {
      block += line + "\n";
      continue;
    }
    if (fence == "```sh" && block != Containing{"_DATABASE"}) {
      const std::string script =
          replace_all(replace_all(block, "adit ", ""), "psql -v ON_ERROR_STOP=1 -f", "#");
      for (const std::string& command : split_lines(script)) {
        if (command.starts_with("# load.sql")) {
          run_or_throw({.words = {postgres_program("psql"), "--no-psqlrc", "-v", "ON_ERROR_STOP=1", "-f",
                                  "load.sql", pipeline.target().url()},
                        .folder = pipeline.path("")});
        }
        const size_t redirection = command.find(" > ");
        const std::string out = pipeline.adit(command.substr(0, redirection));
        if (redirection != std::string::npos) write_file(pipeline.path(command.substr(redirection + 3)), out);
      }
    } else if (block.starts_with("-- load.sql")) {
      write_file(pipeline.path("load.sql"), block);
    } else if (block.starts_with("-- In Pagila")) {
      pipeline.source().execute(block);
    } else if (block.starts_with("-- Revenue")) {
      ++reports;
      CHECK(pipeline.target().lines(block) ==
            pipeline.source().lines(
                "SELECT title, sum(amount) FROM payment JOIN rental USING (rental_id) JOIN inventory "
                "USING (inventory_id) JOIN film USING (film_id) GROUP BY 1 ORDER BY 2 DESC, 1"));
    } else if (fence == "```sql") {
      pipeline.target().execute(block);
    }
    fence = fence.empty() ? line : "";
    block.clear();
  }
  CHECK(reports == 1);
}

}  // namespace
}  // namespace adit::test
