#pragma once

#include <doctest/doctest.h>

#include "tests/support/outcome_checks.hpp"
#include "tests/support/pipeline.hpp"

namespace adit::test {

// `$t` in `sql` stands for what the target puts before the name of a table of the source's default schema.
inline std::string on_mirrors(Pipeline& pipeline, const std::string& sql) {
  const bool prefixed =
      pipeline.target().engine() == Engine::sqlite && pipeline.source().engine() == Engine::postgres;
  return replace_all(sql, "$t", prefixed ? "public_" : "");
}

inline void change_mirrors(Pipeline& pipeline, const std::string& sql) {
  pipeline.target().execute(on_mirrors(pipeline, sql));
}

inline Lines mirror_rows(Pipeline& pipeline, const std::string& sql) {
  return pipeline.target().lines(on_mirrors(pipeline, sql));
}

// Each conflict's operation, kind and resolution.
inline Lines conflict_outcomes(Pipeline& pipeline) {
  return pipeline.target().lines(
      "SELECT operation, kind, resolution FROM adit_conflicts ORDER BY commit_scn, change_seq");
}

// COMPARE syncs first.
inline void check_mirrors_equal(Pipeline& pipeline) {
  CHECK(pipeline.try_adit("COMPARE ALL") == Success{});
}

}  // namespace adit::test
