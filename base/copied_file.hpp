#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdint>
#include <string_view>

#include "base/file.hpp"

/// Small files that tools copy to another machine. rsync takes a file for unchanged if it has the same size,
/// and was written in the same second.
namespace adit {

/// When it was last written, in whole seconds; 0 if there is no such file.
inline int64_t written_second(const Path& path) {
  struct stat facts {};
  return ::stat(path.c_str(), &facts) == 0 ? facts.st_mtim.tv_sec : 0;
}

/// Makes it seem to have been written later than in that second.
inline void date_after(const Path& path, int64_t second) {
  const timespec times[] = {{0, UTIME_OMIT}, {second + 1, 0}};
  // Only the owner may, and another user's file is as good without it.
  if (written_second(path) <= second) ::utimensat(AT_FDCWD, path.c_str(), times, 0);
}

/// Replaces or creates a file as a whole, without syncing it.
inline void swap_file(const Path& path, std::string_view content) {
  const Path draft = path.parent_path() / ("." + path.filename().string() + ".new");
  File file = File::open_to_write(draft);
  file.write_at(0, content);
  file.truncate(content.size());
  rename_file(draft, path);
}

}  // namespace adit
