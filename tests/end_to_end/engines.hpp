#pragma once

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tests/support/files.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/sqlite_client.hpp"

namespace adit::test {

// What LIST STATUS says of mine's present or last run.
struct EngineStatus {
  explicit EngineStatus(const Pipeline& pipeline) : text(pipeline.adit("LIST STATUS")) {
    const auto number_after = [&](const std::string& label) {
      const size_t at = text.find(label);
      return at == std::string::npos ? -1 : std::stoll(text.substr(at + label.size()));
    };
    decoded = number_after("Rows decoded from WAL: ");
    stretches = number_after("stretches read logically: ");
  }

  std::string text;
  std::int64_t decoded = 0;
  std::int64_t stretches = 0;
};

// A pipeline with the WAL engine, and as its oracle a second one on the same source with the logical engine.
// Both have SQLite targets.
class BothEngines {
 public:
  explicit BothEngines(const Endpoint& source = Engine::postgres) : pipeline({source, Engine::sqlite}) {
    pipeline.adit("SET MINE_ENGINE WAL\nSET CSV_FILE_AGE 50ms");
    write_file(pipeline.path("twin.ddc"),
               fmt::format("SET MINE_DATABASE {}\nSET APPLY_DATABASE sqlite:twin.db\n",
                           quote_text(this->source().url())));
  }

  Database& source() { return pipeline.source(); }

  void twin(const std::string& script) const {
    Command command = pipeline.command({"--ddcfile", "twin.ddc"});
    command.input = script + "\n";
    run_or_throw(command);
  }

  // Prepares the schema in both, and mines past that.
  void capture(const std::string& schema = "public") {
    twin("PREPARE SCHEMA " + schema);
    pipeline.capture(schema);
    pipeline.adit("SYNC");
  }

  // Runs SYNC in both, and checks that each stage table is the same in every column. Returns how many rows
  // they have.
  std::int64_t sync_and_compare() {
    pipeline.adit("SYNC");
    twin("SYNC");
    const auto oracle = open_sqlite(pipeline.path("twin.db"));
    const std::string listing = "SELECT stage_table FROM adit_tables ORDER BY 1";
    const Lines tables = oracle->lines(listing);
    CHECK(pipeline.target().lines(listing) == tables);
    std::int64_t rows = 0;
    for (const std::string& table : tables) {
      const std::string query =
          fmt::format("SELECT * FROM {} ORDER BY commit_scn, change_seq", quote_name(table));
      const Lines expected = oracle->lines(query);
      const Lines found = pipeline.target().lines(query);
      CAPTURE(table);
      const auto [mine, theirs] = std::mismatch(found.begin(), found.end(), expected.begin(), expected.end());
      CHECK((mine == found.end() ? "" : *mine) == (theirs == expected.end() ? "" : *theirs));
      rows += std::ssize(expected);
    }
    return rows;
  }

  // Likewise, and checks that the WAL engine has decoded every row that is new, by itself.
  void check_direct() {
    const std::int64_t added = check_any();
    const EngineStatus status(pipeline);
    CHECK(added > 0);
    CHECK(status.text == Containing{"Engine WAL."});
    CHECK(status.stretches == 0);
    CHECK(status.decoded == added);
  }

  // Returns how many rows are new.
  std::int64_t check_any() {
    const std::int64_t rows = sync_and_compare();
    return rows - std::exchange(rows_, rows);
  }

  Pipeline pipeline;

 private:
  std::int64_t rows_ = 0;
};

}  // namespace adit::test
