#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "tests/support/change_table.hpp"
#include "tests/support/database.hpp"

namespace adit::test {

// What a replay finds when all is well.
inline const Lines no_faults;

// The replay check: the changes that Adit delivered, played in order onto the tables as they were, must give
// exactly the tables as they are.
//
// Each table is a multiset of rows, so keys play no part. I and L add the NEW image. D removes the OLD image,
// which must be there, whole, at that moment. U does both, and T clears the table. An image that an operation
// lacks must be all NULL, and (commit_scn, change_seq) must rise and be unique across tables. Every column
// is compared, except a generated one that Adit left out.
//
// It needs every operation, both images and the default names of the metadata columns, and tables whose
// columns stay the same. It cannot see the loss of changes that cancel out, so count the changes as well.
class ReplayCheck {
 public:
  // Takes the snapshot of every table in the schema, except Adit's own. `source` must outlive this object.
  ReplayCheck(Database& source, std::string schema);

  // Each returns the first fault of every table that has one. A table made since the snapshot began empty.
  Lines check_stage_tables(Database& target) const;
  Lines check_csv_files(const std::filesystem::path& csv_dir) const;

 private:
  using Snapshot = std::map<TableName, Result>;
  using Reader = std::function<ChangeTable(const TableName&, const std::vector<Column>&, const Lines&)>;

  Snapshot take_snapshot() const;
  Lines check(const std::string& store_name, const Reader& read) const;

  Database& source_;
  std::string schema_;
  Snapshot before_;
};

}  // namespace adit::test
