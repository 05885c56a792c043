#pragma once

#include <doctest/doctest.h>

#include "tests/support/pipeline.hpp"

namespace adit::test {

// The replay check on stage tables and CSV files for a source whose rows have all to arrive through loads.
// Make it while the default schema's tables are still absent or empty.
class ReplayFromEmpty {
 public:
  explicit ReplayFromEmpty(Pipeline& pipeline)
      : pipeline_(pipeline), check_(pipeline.source(), pipeline.schema()) {}

  Lines faults() const {
    Lines faults = check_.check_stage_tables(pipeline_.target());
    for (auto& fault : check_.check_csv_files(pipeline_.csv_dir())) faults.push_back(std::move(fault));
    return faults;
  }

 private:
  Pipeline& pipeline_;
  ReplayCheck check_;
};

// The table's operations in order, with each run of one letter written once and `c` for I, U and D: a load,
// changes and a reload give "LcTL".
inline std::string phases_of(Pipeline& pipeline, const std::string& table) {
  std::string phases;
  for (const auto& operation : pipeline.stage_rows(table, "operation")) {
    const char phase = operation == "L" || operation == "T" ? operation.front() : 'c';
    if (phases.empty() || phases.back() != phase) phases += phase;
  }
  return phases;
}

// The line of LIST PREPARE for a table of the pipeline's schema.
inline std::string prepare_line(Pipeline& pipeline, const std::string& table) {
  for (const auto& line : split_lines(pipeline.adit("LIST PREPARE"))) {
    if (line.starts_with(pipeline.schema() + "." + table + " ")) return line;
  }
  throw std::runtime_error("LIST PREPARE does not show " + table);
}

}  // namespace adit::test
