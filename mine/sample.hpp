#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "trail/load.hpp"

namespace adit {

/// A copy of source tables as of one commit of the trail, which COMPARE asks mine for. Only mine can tell
/// which commit a snapshot of the source stands at.
///
/// It lies in `DATA_DIR/compare`, for as long as the console that asked holds the lock there. The rows are in
/// load streams, numbered as the tables are. Nothing in it outlives a command, so it is never migrated.
class Sample {
 public:
  /// What mine has to say.
  struct Answer {
    /// The tables are as they were after this commit.
    std::optional<Scn> scn;
    /// No table that is not finished is going to be.
    std::optional<Error> failure;
    bool finished = false;
  };

  static Path lock_file(const Path& data_dir) { return data_dir / "compare.lock"; }
  /// For the console, which holds the lock. It replaces any earlier one.
  static Sample ask(const Path& data_dir, const std::string& pipeline, std::vector<TableId> tables);
  /// For mine: the one that a console is waiting for, if any.
  static std::optional<Sample> asked(const Path& data_dir, const std::string& pipeline);
  static void remove(const Path& data_dir);

  const std::vector<TableId>& tables() const { return tables_; }
  bool is_wanted() const;
  Answer answer() const;
  void answer(const Answer& answer) const;

  const trail::Folder& folder() const { return folder_; }
  static trail::Load load_of(TableId table, Scn scn) { return {{scn}, table, static_cast<uint32_t>(table)}; }
  /// For the console's own temporary files.
  Path scratch() const { return root_ / "scratch"; }

 private:
  Sample(const Path& data_dir, const std::string& id, const std::string& pipeline,
         std::vector<TableId> tables);

  Path lock_;
  Path root_;
  trail::Folder folder_;
  std::vector<TableId> tables_;
};

}  // namespace adit
