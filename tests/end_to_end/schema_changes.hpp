#pragma once

#include <doctest/doctest.h>

#include "tests/end_to_end/items.hpp"

namespace adit::test {

// A superuser's PREPARE installs event triggers. An owner's cannot, so mine polls.
enum class Role { superuser, owner };

// Whether mine reads each step before the next is taken, or all of them at the end.
enum class Pace { running, lagging };

// Runs the calling test case once for each role.
inline Role each_role() {
  Role role = Role::superuser;
  SUBCASE("as a superuser") {}
  SUBCASE("as an owner") {
    role = Role::owner;
  }
  return role;
}

// Makes Adit connect to the PostgreSQL source as an ordinary role with REPLICATION, and that role the owner
// of whatever the test creates there.
inline void act_as(Pipeline& pipeline, Role role) {
  if (role == Role::superuser) return;
  Database& source = pipeline.source();
  const std::string database = source.line("SELECT current_database()");
  const std::string name = "owner_of_" + database;
  source.execute("CREATE ROLE " + name + " LOGIN REPLICATION PASSWORD 'secret'; ALTER DATABASE " + database +
                 " OWNER TO " + name + "; SET ROLE " + name);
  pipeline.adit("SET MINE_DATABASE " +
                quote_text(replace_all(source.url(), "//postgres@", "//" + name + ":secret@")));
}

// Runs each step on the source, and returns once all have been delivered.
inline void take_steps(Pipeline& pipeline, Pace pace, const Lines& steps) {
  pipeline.adit("SET CSV_FILE_AGE 10ms");
  if (pace == Pace::running) run_or_throw(pipeline.command({"--daemon", "START", "ALL"}));
  for (const auto& step : steps) {
    pipeline.source().execute(step);
    if (pace == Pace::running) pipeline.adit("SYNC");
  }
  pipeline.adit("SYNC\nSHUTDOWN ALL");
}

// The descriptions in adit_ddl that meet the condition, one a line.
inline std::string recorded_ddl(Pipeline& pipeline, const std::string& condition = "1 = 1") {
  std::string all;
  for (const auto& line : pipeline.target().lines("SELECT description FROM adit_ddl WHERE " + condition +
                                                  " ORDER BY commit_scn, event_seq")) {
    all += line + "\n";
  }
  return all;
}

}  // namespace adit::test
