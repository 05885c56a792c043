#pragma once

#include <string>

#include "trail/block.hpp"
#include "trail/record.hpp"

/// A load stream: one table's rows as of one snapshot. It is written as a hidden draft and appears whole,
/// so a reader never has to take back the rows of a load that fails.
namespace adit::trail {

enum class LoadOutcome { Absent, Running, Finished, Cancelled };

/// Where a load stream is written until it is finished or cancelled.
Path draft_of(const Path& load_file);

LoadOutcome load_outcome(const Folder& folder, uint32_t stream);

/// Whether a reader with that progress stands before a load that has not finished.
bool waits_for_load(const Folder& folder, const Progress& reader);

/// A number that no load stream has.
uint32_t free_load_stream(const Folder& folder);

class LoadWriter {
 public:
  /// Makes the stream's folder and draft. Do so before the load's record is synced.
  LoadWriter(const Folder& folder, const Load& load);

  /// Comes before the first row, and again whenever a column widens.
  void define(const Table& table) { put_definition(buffer_, table); }
  void add(std::span<const Cell> row);
  /// Durably ends the stream.
  void finish() { close(Tag::EndOfLoad); }
  uint64_t size() const { return offset_; }

  /// Durably ends a stream that was left running, without its rows.
  static void cancel(const Folder& folder, uint32_t stream);

 private:
  void write_block();
  void close(Tag last);

  Path path_;
  Load load_;
  uint64_t offset_ = file_header_size;
  std::string buffer_;
};

class LoadReader {
 public:
  /// Throws if the stream is gone, or is another load's.
  LoadReader(const Folder& folder, const Load& load);

  /// The record's body lives until the next call. Throws if the file ends before its last record.
  Record next();
  Error locate(const Error& error) const { return file_.locate(error, offset_); }

 private:
  BlockFile file_;
  uint64_t offset_ = 0;
  uint64_t next_offset_ = file_header_size;
  Cursor records_;
};

}  // namespace adit::trail
