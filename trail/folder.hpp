#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "base/file.hpp"

/// The trail: committed transactions in commit order, in files. docs/trail.md specifies the bytes.
namespace adit::trail {

/// How long files stay that every reader has passed.
struct Keeping {
  /// Since a file was last written.
  std::chrono::milliseconds age{0};
  /// They go sooner while the transactions or the loads take more than half of this.
  uint64_t room = 0;
};

/// Where the parts of one pipeline's trail lie.
class Folder {
 public:
  Folder(const Path& data_dir, std::string pipeline)
      : root_(data_dir / "trail"), pipeline_(std::move(pipeline)) {}
  /// For a copy of a trail, whose folder may have any name.
  static Folder at(Path root, std::string pipeline);

  const std::string& pipeline() const { return pipeline_; }

  Path stream() const { return root_ / "streams" / "cdc"; }
  Path file(uint32_t number) const;
  /// The numbers of the files that exist, rising.
  std::vector<uint32_t> files() const;

  /// That of the oldest file that has not been deleted. In a copy, the files themselves cannot tell.
  uint32_t first_file() const;
  void mark_first(uint32_t number) const;

  /// A load stream's one file. It appears when the load has finished or been cancelled.
  Path load_file(uint32_t stream) const;
  /// The numbers of the load streams that have a folder, rising.
  std::vector<uint32_t> load_streams() const;

  /// The size of all files but the newest, which is what readers can free.
  uint64_t backlog_size() const;
  /// That of the load streams that have ended.
  uint64_t loads_size() const;

  const Path& root() const { return root_; }
  Path mine_status() const { return root_ / "s_status" / "cdc.fcs"; }
  Path reader_status(const std::string& reader) const { return root_ / "t_status" / reader / "cdc.fcs"; }

  std::vector<std::string> known_readers() const { return list_folder(root_ / "t_status"); }
  /// While the trail is whole, records that these readers are owed all of it. A reader that is not on
  /// record is new, and may start with the oldest file that is left.
  void expect(const std::vector<std::string>& readers) const;

  /// Deletes the files that every reader has passed: those named, and any that has ever acknowledged.
  /// With no reader at all it deletes nothing. One process at a time may call it.
  void purge(std::vector<std::string> readers, Keeping keeping = {}) const;

 private:
  Path root_;
  std::string pipeline_;
};

}  // namespace adit::trail
