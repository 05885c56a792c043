#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/file.hpp"

namespace adit {

/// One file for all open transactions that outgrow memory. It has no name, so a kill leaves nothing behind.
/// What it holds is encrypted under a key that is only in memory: it has whole rows, with the columns that
/// are excluded, since a filter may need those at the commit.
class SpillFile {
 public:
  struct Extent {
    uint64_t offset = 0;
    uint64_t size = 0;
    uint64_t nonce = 0;
  };

  /// The file is made when it is first needed.
  explicit SpillFile(Path folder) : folder_(std::move(folder)) {}

  /// Leaves `bytes` with any content.
  Extent write(std::string& bytes);
  /// Replaces `bytes`, and releases the extent.
  void take(const Extent& extent, std::string& bytes);
  void release(const Extent& extent);

 private:
  void encipher(std::string& bytes, uint64_t nonce) const;

  Path folder_;
  std::optional<File> file_;
  std::array<unsigned char, 32> key_{};
  uint64_t end_ = 0;
  uint64_t written_ = 0;
  uint64_t extents_ = 0;
};

/// A transaction's entries: a stack, whose top is in memory and whose bottom may be spilled.
class EntryStack {
 public:
  bool empty() const { return top_.empty() && spilled_.empty(); }
  size_t memory() const { return top_.capacity(); }

  void push(std::string_view entry, SpillFile& file);
  /// The last entry, until the stack changes. There is one.
  const char* last(SpillFile& file);
  void pop(SpillFile& file) { top_.resize(last(file) - top_.data()); }
  /// Frees its memory.
  void spill(SpillFile& file);

  /// Replaces `entries` with the oldest that are left; false if there are none. Only `clear` may follow.
  bool take_oldest(std::string& entries, SpillFile& file);
  void clear(SpillFile& file);

 private:
  std::string top_;
  /// How much of the top has come back from the file, so that rollbacks near its end cause no seesaw.
  size_t recalled_ = 0;
  std::vector<SpillFile::Extent> spilled_;
  size_t taken_ = 0;
};

}  // namespace adit
