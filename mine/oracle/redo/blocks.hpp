#pragma once

#include <optional>

#include "mine/oracle/redo/record.hpp"

/// A log is two blocks of header, then write groups: the blocks that Oracle wrote at one time.
namespace adit::oracle {

struct LogHeader {
  static constexpr uint32_t first_block = 2;
  /// How much of a file holds its header, whatever its block size.
  static constexpr size_t most_bytes = size_t{first_block} * 4096;

  Format format;
  uint32_t block_size = 0;
  uint32_t database = 0;
  std::string database_name;
  /// The resetlogs id.
  uint32_t incarnation = 0;
  uint32_t activation = 0;
  uint16_t thread = 0;
  uint32_t sequence = 0;
  int64_t first_scn = 0;
  /// The next log's first; 0 for an online log that Oracle is still writing.
  int64_t next_scn = 0;
  /// With those of the header; meaningless while `is_current`.
  uint32_t blocks = 0;

  bool is_current() const { return next_scn == 0; }

  /// Whether a file that starts so is a redo log.
  static bool is_log(std::string_view start);
  /// Of such a file; nothing if its header has not been written yet. Throws if that is damaged, or if the
  /// release is too old.
  static std::optional<LogHeader> parse(std::string_view start);
};

enum class BlockState {
  Sound,
  /// All zeros.
  Blank,
  BadChecksum,
  /// It is sound, but of another log or another place.
  Foreign,
};

/// `block` has the log's block size.
BlockState state_of_block(std::string_view block, const LogHeader& log, uint32_t number);

/// Gathers the blocks of one write group, and gives its records in the order in which they happened.
class Group {
 public:
  /// A group is held in memory. It cannot be larger than the server's log buffer.
  static constexpr size_t most_bytes = size_t{512} << 20;

  void begin(const LogHeader& log, uint32_t first_block);
  /// Takes the next block, which is sound. True once the group is whole.
  bool add(std::string_view block);

  /// Those that hold changes. They last until `begin`.
  std::span<const Record> records() const { return records_; }
  const Format& format() const { return format_; }
  /// Of all its records, also those without changes.
  int64_t highest_scn() const { return highest_scn_; }

 private:
  void open_part(std::string_view payload);
  void find_records(size_t begin, size_t end);

  Format format_;
  uint32_t sequence_ = 0;
  uint32_t first_block_ = 0;
  size_t payload_size_ = 0;

  /// The blocks without their headers, so that every record is in one piece.
  std::string payload_;
  /// Where each part ends in that.
  std::vector<size_t> part_ends_;
  size_t part_count_ = 0;
  std::vector<Record> records_;
  int64_t highest_scn_ = 0;
};

}  // namespace adit::oracle
