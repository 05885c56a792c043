#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "change/change.hpp"

namespace adit {

/// The folder below CSV_DIR for a table: `schema.table`, with %XX for what a file name cannot hold.
std::string csv_folder_name(const TableName& table);

/// Makes numbered files appear in CSV_DIR whole and exactly once, through any crash.
///
/// Rows go to hidden drafts. `publish` syncs them, then saves a checkpoint that lists them with the SCN
/// they reach, then renames them. A restart finishes the renames that the checkpoint lists and deletes
/// every other draft. It never depends on a published file, so users may move or delete those.
class CsvFolder {
 public:
  CsvFolder(Path folder, Path checkpoint, std::string pipeline);

  /// Every commit up to this one is in published files.
  Scn published_scn() const { return scn_; }

  /// Appends to the table's draft. A header that differs from the draft's begins another file.
  void append(const std::string& table, const std::string& header, std::string_view rows);
  uint64_t draft_size() const { return draft_size_; }

  /// The drafts hold exactly the commits up to `scn`.
  void publish(Scn scn);

 private:
  struct Draft {
    std::string table;
    uint32_t number = 0;
    std::string header;
    uint64_t size = 0;
  };

  void load_checkpoint();
  void save_checkpoint() const;
  void rename_drafts();
  Draft& start_draft(const std::string& table, const std::string& header);
  Path path_of(const Draft& draft) const;

  Path folder_;
  Path checkpoint_;
  std::string pipeline_;
  Scn scn_ = 0;
  std::map<std::string, uint32_t> last_numbers_;
  /// Tables whose folder this run has made and looked through.
  std::set<std::string> visited_;
  std::vector<Draft> drafts_;
  /// Each table's latest draft.
  std::map<std::string, size_t> open_;
  uint64_t draft_size_ = 0;
};

}  // namespace adit
