#include "mine/oracle/log_file.hpp"

#include <fmt/core.h>

namespace adit::oracle {
namespace {

/// Small enough to stay in the processor's cache between the read and the checksum.
constexpr size_t log_window_size = size_t{256} << 10;

}  // namespace

Error redo_damage(const Path& path, const std::string& cause) {
  return {Fault::Damaged, fmt::format("the log {} cannot be read: {}", path.string(), cause),
          "copy it again, from another archive destination or a backup; DUMP REDO shows what is sound"};
}

std::optional<LogFile> LogFile::examine(const Path& path, bool online) {
  LogFile log{path, online, file_stamp(path)};
  const std::optional<File> file = File::open_if_present(path);
  if (!file) return std::nullopt;
  std::string bytes;
  file->read_at(0, LogHeader::most_bytes, bytes);
  if (!LogHeader::is_log(bytes)) return std::nullopt;
  log.size = file->size();
  try {
    log.header = LogHeader::parse(bytes);
  } catch (const Error& error) {
    // An online log's header may be read while it is being written.
    if (!online) log.damage = redo_damage(path, error.cause());
  }
  if (!log.header) return log;
  const LogHeader& header = *log.header;
  if (header.is_current()) {
    log.whole = online;
    return log;
  }
  // A copy may have its full size from the start.
  file->read_at(uint64_t{header.blocks - 1} * header.block_size, header.block_size, bytes);
  log.whole = bytes.size() == header.block_size &&
              state_of_block(bytes, header, header.blocks - 1) != BlockState::Blank;
  return log;
}

GroupReader::GroupReader(LogFile log, uint32_t block)
    : log_(std::move(log)), file_(File::open_if_present(log_.path)), block_(block) {}

GroupReader::Step GroupReader::next(Group& group) {
  const LogHeader& header = *log_.header;
  if (!header.is_current() && block_ == header.blocks) return Step::End;
  group.begin(header, block_);
  uint32_t number = block_;
  try {
    for (bool whole = false; !whole; ++number) {
      if (!header.is_current() && number >= header.blocks)
        throw_malformed("the log ends within a write group");
      const std::string_view block = block_at(number);
      const BlockState state = block.empty() ? BlockState::Blank : state_of_block(block, header, number);
      if (state != BlockState::Sound) {
        window_.clear();
        // An online log holds what an earlier or later use left, and its archived copy will tell damage.
        if (log_.online || state == BlockState::Blank) return Step::Missing;
        throw_malformed(state == BlockState::BadChecksum ? "it fails its checksum"
                                                         : "it belongs to another log or place");
      }
      whole = group.add(block);
    }
  } catch (const Error& error) {
    if (error.fault() != Fault::Damaged) throw;
    throw redo_damage(log_.path, fmt::format("block {}: {}", number, error.cause()));
  }
  block_ = number;
  return Step::Group;
}

std::string_view GroupReader::block_at(uint32_t number) {
  const size_t size = log_.header->block_size;
  if (number < window_start_ || (size_t{number - window_start_} + 1) * size > window_.size()) {
    if (!file_) return {};
    file_->read_at(number * size, log_window_size, window_);
    window_start_ = number;
    if (window_.size() < size) return {};
  }
  return {window_.data() + (number - window_start_) * size, size};
}

}  // namespace adit::oracle
