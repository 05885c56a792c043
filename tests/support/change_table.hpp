#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "tests/support/database.hpp"
#include "tests/support/stored_form.hpp"

namespace adit::test {

// One source table's changes as a stage table or CSV folder holds them.
struct ChangeTable {
  // Where in `changes` the two images of a source column are.
  struct Pair {
    size_t old_index;
    size_t new_index;
  };

  Store store;
  Result changes;                     // in the order in which they are to be played; no columns if none exist
  std::map<std::string, Pair> pairs;  // by the source column's name
};

// The stage table that adit_columns lists for the source table, as it would be written in SQL; empty if it
// lists none.
std::string find_stage_table(Database& target, const TableName& source_table);

// Reads that stage table in the order of (commit_scn, change_seq).
ChangeTable read_stage_table(Database& target, const TableName& source_table);

// Reads a source table's CSV files in the order in which they were written. A header has no map to the
// source's names, so its pairs are taken for `columns` in order, without the `generated` ones if it is too
// short to hold them.
ChangeTable read_csv_table(const std::filesystem::path& csv_dir, const TableName& source_table,
                           const std::vector<Column>& columns, const Lines& generated);

}  // namespace adit::test
