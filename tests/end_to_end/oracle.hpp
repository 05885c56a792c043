#pragma once

#include <fmt/core.h>

#include "tests/support/files.hpp"
#include "tests/support/outcome_checks.hpp"
#include "tests/support/pipeline.hpp"

namespace adit::test {

// A pipeline from the folder `logs`, with the dictionary `dictionary.json`, to SQLite and CSV files.
struct RedoPipeline : Pipeline {
  RedoPipeline() : Pipeline(sqlite_to_sqlite) {
    std::filesystem::create_directory(path("logs"));
    adit("SET MINE_DATABASE oracle-redo:logs\nSET MINE_DICTIONARY dictionary.json");
  }

  Lines rows(const std::string& stage_table, const std::string& columns) {
    return target().lines(
        fmt::format("SELECT {} FROM {} ORDER BY commit_scn, change_seq", columns, stage_table));
  }
};

}  // namespace adit::test
