#include "trail/block.hpp"

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/checksum.hpp"
#include "change/table_json.hpp"

namespace adit::trail {
namespace {

constexpr std::string_view magic = "ADITFCD\n";
constexpr uint32_t format_version = 1;
constexpr size_t pipeline_size = 16;
constexpr uint32_t restart_flag = 1;

// A block's header: the checksum of all that follows it, the size of the records, and flags.
constexpr size_t size_at = 8;
constexpr size_t flags_at = 12;
constexpr uint32_t settled_flag = 1;

constexpr const char* unsound_bytes = "its bytes are cut short or fail their checksum";

/// The seed ties a block to its place, so that a sound block in the wrong place is not sound.
uint64_t block_checksum(std::string_view block, Place place) {
  return checksum(block.substr(size_at), (uint64_t{place.file} << 40) ^ place.offset);
}

File open(const Path& path) {
  std::optional<File> file = File::open_if_present(path);
  if (!file) throw gap(fmt::format("the trail file {} is missing", path.string()));
  return std::move(*file);
}

}  // namespace

std::string encode_header(const FileHeader& header) {
  std::string bytes(magic);
  put(bytes, format_version);
  put(bytes, header.number);
  bytes += header.pipeline;
  put(bytes, header.previous_scn);
  put(bytes, header.previous_size);
  put(bytes, header.restart ? restart_flag : 0);
  put(bytes, checksum(bytes));
  return bytes;
}

FileHeader decode_header(std::string_view bytes, const std::string& where) {
  const std::string_view body = bytes.substr(0, file_header_size - sizeof(uint64_t));
  if (bytes.size() != file_header_size || !bytes.starts_with(magic) ||
      checksum(body) != load<uint64_t>(bytes.data() + body.size())) {
    throw malformed(unsound_bytes).within(where + " is damaged at offset 0");
  }
  Cursor cursor(body.substr(magic.size()));
  require_version(cursor.get<uint32_t>(), format_version, where);
  FileHeader header;
  header.number = cursor.get<uint32_t>();
  header.pipeline = cursor.take(pipeline_size);
  header.previous_scn = cursor.get<int64_t>();
  header.previous_size = cursor.get<uint64_t>();
  header.restart = (cursor.get<uint32_t>() & restart_flag) != 0;
  return header;
}

size_t size_of_block(std::string_view start) {
  return block_header_size + (start.size() < block_header_size ? 0 : load<uint32_t>(start.data() + size_at));
}

bool is_sound_block(std::string_view block, Place place) {
  return block.size() == size_of_block(block) && load<uint64_t>(block.data()) == block_checksum(block, place);
}

bool is_settled_block(std::string_view block) {
  return (load<uint32_t>(block.data() + flags_at) & settled_flag) != 0;
}

void seal_block(char* block, size_t size, Place place, bool settled) {
  store(block + size_at, static_cast<uint32_t>(size - block_header_size));
  store(block + flags_at, settled ? settled_flag : 0);
  store(block, block_checksum({block, size}, place));
}

BlockFile::BlockFile(const Path& path, const std::string& pipeline, uint32_t number) : file_(open(path)) {
  std::string bytes;
  file_.read_at(0, file_header_size, bytes);
  header_ = decode_header(bytes, "the trail file " + path.string());
  if (header_.pipeline != pipeline || header_.number != number) {
    throw Error(Fault::Identity,
                fmt::format("{} is file {:08x} of pipeline {}, not of this pipeline ({}) or not in its place",
                            file_.path().string(), header_.number, header_.pipeline, pipeline),
                "put the pipeline's own file back");
  }
}

bool BlockFile::read(uint64_t offset, uint64_t limit) {
  std::string header;
  file_.read_at(offset, block_header_size, header);
  if (header.size() < block_header_size) return false;
  const size_t size = size_of_block(header);
  if (offset + size > limit) return false;
  file_.read_at(offset, size, block_);
  return is_sound_block(block_, {header_.number, offset});
}

Error BlockFile::locate(const Error& error, uint64_t offset) const {
  return error.within(
      fmt::format("the trail file {} is damaged at offset {}", file_.path().string(), offset));
}

void BlockFile::throw_damaged(uint64_t offset) const {
  throw locate(malformed(unsound_bytes), offset);
}

}  // namespace adit::trail
