#pragma once

#include <doctest/doctest.h>

#include "tests/support/files.hpp"
#include "tests/support/outcome_checks.hpp"
#include "tests/support/pipeline.hpp"

// The table `item`, for cases to which the table itself is of no interest. Its SQL suits every engine.
namespace adit::test {

inline constexpr const char* create_item =
    "CREATE TABLE item (id integer PRIMARY KEY, name text, stock integer)";

// One change of each kind, which leave the table as it was.
inline constexpr const char* insert_update_delete = R"(
  INSERT INTO item VALUES (1, 'lamp', 5);
  UPDATE item SET stock = 4 WHERE id = 1;
  DELETE FROM item WHERE id = 1)";

inline void insert_item(Pipeline& pipeline, int id) {
  pipeline.source().execute("INSERT INTO item VALUES (" + std::to_string(id) + ", 'lamp', 5)");
}

inline void deliver_item(Pipeline& pipeline, int id) {
  insert_item(pipeline, id);
  pipeline.adit("SYNC");
}

// Creates `item`, and captures its schema.
inline void capture_item(Pipeline& pipeline) {
  pipeline.source().execute(create_item);
  pipeline.capture();
}

// All that a command which "changes nothing" must leave alone: the DDC file and both catalogues.
inline Lines state_of(Pipeline& pipeline) {
  Lines state = split_lines(read_file(pipeline.ddc_file()));
  for (const auto& line : pipeline.source().catalogue()) state.push_back("source: " + line);
  for (const auto& line : pipeline.target().catalogue()) state.push_back("target: " + line);
  return state;
}

// Checks that the command is refused in that way, and changes nothing.
inline void check_refused(Pipeline& pipeline, const std::string& command, const Refusal& refusal) {
  CAPTURE(command);
  const Lines before = state_of(pipeline);
  CHECK(pipeline.try_adit(command) == refusal);
  CHECK(state_of(pipeline) == before);
}

}  // namespace adit::test
