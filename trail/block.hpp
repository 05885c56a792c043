#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "base/file.hpp"
#include "change/change.hpp"
#include "trail/folder.hpp"
#include "trail/status.hpp"

/// A trail file's framing: a header, then checksummed blocks of whole records.
namespace adit::trail {

constexpr size_t file_header_size = 60;
constexpr size_t block_header_size = 16;
/// Blocks are written at this size: large enough to make system calls rare, small enough to stay in
/// the processor's cache.
constexpr size_t usual_block_size = size_t{256} << 10;
/// Bounds one change, with both its rows. No source stores a value above 1 GB.
constexpr size_t max_block_size = size_t{3} << 30;

struct FileHeader {
  std::string pipeline;
  uint32_t number = 0;
  /// Of the last commit before this file; 0 if there has been none. In a load stream, the load's own.
  Scn previous_scn = 0;
  /// Where the file before this one ends. Bytes past that were never part of the trail.
  uint64_t previous_size = 0;
  /// The trail begins again here, with every table reloaded, so a reader may join from any earlier SCN.
  bool restart = false;

  bool operator==(const FileHeader&) const = default;
};

std::string encode_header(const FileHeader& header);
/// Throws if the bytes are not a sound header. `where` names them in the error.
FileHeader decode_header(std::string_view bytes, const std::string& where);

/// Fills in the header for which `block` begins with room. A settled block ends between transactions;
/// any other lies within one transaction and holds no commit.
void seal_block(char* block, size_t size, Place place, bool settled);

/// Of the block that these bytes begin, with its header; if they are too few to tell, more than there are.
size_t size_of_block(std::string_view start);
/// Whether the bytes are one whole block, which was sealed for that place.
bool is_sound_block(std::string_view block, Place place);
bool is_settled_block(std::string_view block);

/// A trail file, open for reading.
class BlockFile {
 public:
  /// Throws if the file is missing, or its header is damaged or is not of this file and pipeline.
  BlockFile(const Path& path, const std::string& pipeline, uint32_t number);
  BlockFile(const Folder& folder, uint32_t number)
      : BlockFile(folder.file(number), folder.pipeline(), number) {}

  const FileHeader& header() const { return header_; }
  uint64_t size() const { return file_.size(); }

  /// Reads the block at `offset`. False if no whole and sound block lies between there and `limit`.
  bool read(uint64_t offset, uint64_t limit);

  /// Of the block last read. The view lives until the next read.
  std::string_view records() const { return std::string_view(block_).substr(block_header_size); }
  std::string_view block() const { return block_; }
  bool settled() const { return is_settled_block(block_); }
  size_t block_size() const { return block_.size(); }

  /// Names this file and the offset in an error about its bytes.
  Error locate(const Error& error, uint64_t offset) const;
  [[noreturn]] void throw_damaged(uint64_t offset) const;

 private:
  File file_;
  FileHeader header_;
  std::string block_;
};

}  // namespace adit::trail
