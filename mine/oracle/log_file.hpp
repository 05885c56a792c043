#pragma once

#include "base/file.hpp"
#include "mine/oracle/position.hpp"
#include "mine/oracle/redo/blocks.hpp"

namespace adit::oracle {

/// A file that has been found to be a redo log.
struct LogFile {
  Path path;
  /// Oracle may still write it, and will use it again for a later sequence.
  bool online = false;
  std::string stamp;
  uint64_t size = 0;
  /// Nothing if that has not been copied yet, or is damaged.
  std::optional<LogHeader> header;
  /// All its blocks seem to be there; of a current log, all so far.
  bool whole = false;
  std::optional<Error> damage;

  /// Looks at its first and last blocks. Nothing if it is no redo log, or is gone.
  static std::optional<LogFile> examine(const Path& path, bool online);

  bool is_readable() const { return whole && !damage; }
};

/// A log's bytes break their format.
Error redo_damage(const Path& path, const std::string& cause);

/// Reads one log's write groups, and checks each block.
class GroupReader {
 public:
  enum class Step {
    Group,
    End,
    /// The next group has not been written or copied yet, or the file has given way to another.
    Missing,
  };

  /// The file has a header. Reading begins at that block.
  GroupReader(LogFile log, uint32_t block);

  const LogFile& log() const { return log_; }
  /// Of the next group.
  Place place() const { return {log_.header->sequence, block_}; }

  /// Throws at damage.
  Step next(Group& group);

 private:
  /// Empty if the file ends before it.
  std::string_view block_at(uint32_t number);

  LogFile log_;
  std::optional<File> file_;
  uint32_t block_;
  std::string window_;
  uint32_t window_start_ = 0;
};

}  // namespace adit::oracle
