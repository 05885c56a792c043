#pragma once

#include <algorithm>

#include "tests/end_to_end/items.hpp"
#include "tests/support/csv.hpp"

namespace adit::test {

// The records of `ETL verb RUN …`, without the header.
inline Lines etl_rows(Pipeline& pipeline, const std::string& verb, const std::string& arguments) {
  Lines lines;
  const std::string out = pipeline.adit("ETL " + verb + " RUN " + arguments);
  for (const Row& row : parse_csv(out)) lines.push_back(spell_row(row));
  lines.erase(lines.begin());
  return lines;
}

inline std::string etl_sql(Pipeline& pipeline, const std::string& verb, const std::string& arguments) {
  return pipeline.adit("ETL " + verb + " PRINT " + arguments);
}

// The error with which the target refuses the SQL; empty if it runs.
inline std::string failure_of(Database& target, const std::string& sql) {
  try {
    target.connect()->execute(sql);
    return "";
  } catch (const std::exception& error) {
    return replace_all(error.what(), sql, "");
  }
}

inline Lines in_order(Lines lines) {
  std::sort(lines.begin(), lines.end());
  return lines;
}

// A table beside a stage table, as it is written in SQL.
inline std::string kept_table(Pipeline& pipeline, const std::string& table, const std::string& suffix) {
  std::string name = pipeline.stage_table(table);
  return name.insert(name.size() - 1, suffix);
}

inline std::string applied_scn(Pipeline& pipeline) {
  return pipeline.target().line("SELECT applied_scn FROM adit_position");
}

}  // namespace adit::test
