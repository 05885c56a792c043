// UNPREPARE delivers all that was committed before it, or says what it does not.
#include <doctest/doctest.h>

#include "tests/support/outcome_checks.hpp"
#include "tests/support/pipeline.hpp"

namespace adit::test {
namespace {

TEST_CASE("a new table that mine has not met yet is delivered up to its UNPREPARE") {
  Pipeline pipeline({Engine::postgres, Engine::sqlite});
  pipeline.adit("PREPARE SCHEMA public");
  pipeline.source().execute("CREATE TABLE fresh (n int)");
  pipeline.source().execute("INSERT INTO fresh VALUES (1)");
  pipeline.adit("UNPREPARE TABLE fresh");
  pipeline.source().execute("INSERT INTO fresh VALUES (2)");
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("fresh", "new_n") == Lines{"1"});
  CHECK(pipeline.source().line("SELECT relreplident FROM pg_class WHERE relname = 'fresh'") == "d");
}

TEST_CASE("a renamed table of a prepared schema stays unprepared under its new name") {
  Pipeline pipeline(each_source());
  pipeline.source().execute("CREATE TABLE t (n int)");
  pipeline.adit("PREPARE SCHEMA $schema");
  pipeline.source().execute("ALTER TABLE t RENAME TO u");
  pipeline.adit("SYNC\nUNPREPARE TABLE u");
  pipeline.source().execute("INSERT INTO u VALUES (1)");
  pipeline.adit("SYNC\nSYNC");
  CHECK(pipeline.adit("LIST PREPARE") == "0 tables prepared.\n");
}

TEST_CASE("one table's gap does not make UNPREPARE ALL give up another's changes") {
  Pipeline pipeline({Engine::sqlite, Engine::sqlite});
  pipeline.source().execute("CREATE TABLE rebuilt (n int); CREATE TABLE sound (n int)");
  pipeline.adit("PREPARE SCHEMA main");
  pipeline.source().execute("INSERT INTO sound VALUES (1); DROP TABLE rebuilt; CREATE TABLE rebuilt (n int)");
  pipeline.adit("UNPREPARE ALL\nSYNC");
  CHECK(pipeline.stage_rows("sound", "new_n") == Lines{"1"});
}

TEST_CASE("unpreparing a table before its load is a warning") {
  Pipeline pipeline(each_source());
  pipeline.source().execute("CREATE TABLE t (n int)");
  pipeline.adit("PREPARE TABLE t LOAD");
  const Outcome outcome = pipeline.try_adit("UNPREPARE ALL");
  CHECK(outcome == Success{});
  CHECK(outcome.err.find("was not loaded yet") != std::string::npos);
}

TEST_CASE("RENAME TO never silently gets another name than it asks for") {
  Pipeline pipeline({Engine::sqlite, Engine::sqlite});
  pipeline.source().execute("CREATE TABLE t (n int); CREATE TABLE u (n int)");
  pipeline.adit("PREPARE TABLE t RENAME TO st.x\nSYNC\nUNPREPARE TABLE t\nPREPARE TABLE u RENAME TO st.x");
  pipeline.source().execute("INSERT INTO u VALUES (1)");
  CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"DDL DROP RUN"}});
  pipeline.adit("DDL DROP RUN t\nSYNC");
  CHECK(pipeline.target().lines("SELECT new_n FROM st_x") == Lines{"1"});
}

}  // namespace
}  // namespace adit::test
