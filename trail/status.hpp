#pragma once

#include <compare>
#include <optional>

#include "base/file.hpp"
#include "change/change.hpp"

namespace adit::trail {

/// A point between two blocks of the trail.
struct Place {
  uint32_t file = 0;
  uint64_t offset = 0;

  bool operator==(const Place&) const = default;
  bool reaches(const Place& goal) const {
    return file != goal.file ? file > goal.file : offset >= goal.offset;
  }
};

/// How far mine, or a reader, has durably got. It is always between transactions.
struct Progress {
  Place place;
  /// Of the last commit before the place; 0 if there has been none.
  Scn commit_scn = 0;
  /// Without its detail.
  SourcePosition source;
  /// The load stream that a reader has had to stop before; 0 if none.
  uint32_t awaited_load = 0;
  /// Mine's only: the revision of the registry that goes with the trail up to here; 0 if it is not known.
  uint64_t revision = 0;

  bool operator==(const Progress&) const = default;
};

/// Nothing if the file is absent, or was torn by a power cut.
std::optional<Progress> read_progress(const Path& path);

/// The same, with no progress at all where it is unknown: that is never ahead of the truth.
inline Progress known_progress(const Path& path) {
  return read_progress(path).value_or(Progress{});
}

/// Publishes progress. It is never synced: the file may fall behind the truth, but is never ahead of it.
class ProgressFile {
 public:
  explicit ProgressFile(const Path& path);

  void write(const Progress& progress);
  /// Makes a tool that goes by size and second see that the file has changed since this was last called.
  void date_anew();

 private:
  int64_t dated_second_;
  bool dated_ = true;
  File file_;
  std::optional<Progress> written_;
};

}  // namespace adit::trail
