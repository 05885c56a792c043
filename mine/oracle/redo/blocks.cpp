#include "mine/oracle/redo/blocks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace adit::oracle {
namespace {

constexpr size_t block_header_size = 16;
constexpr uint32_t oldest_compatibility = 0x0b200000;

bool is_big_endian_log(std::string_view start) {
  return start.substr(28, 4) == "\x7a\x7b\x7c\x7d";
}

bool is_redo_block_type(char type) {
  return type == '\x22' || type == '\x82';
}

/// The 16-bit words of a sound block cancel out.
bool checksum_holds(std::string_view block) {
  uint64_t sums[4] = {};
  for (size_t at = 0; at < block.size(); at += sizeof sums) {
    uint64_t words[4];
    std::memcpy(words, block.data() + at, sizeof words);
    for (size_t index = 0; index < 4; ++index) sums[index] ^= words[index];
  }
  uint64_t sum = sums[0] ^ sums[1] ^ sums[2] ^ sums[3];
  sum ^= sum >> 32;
  return ((sum ^ sum >> 16) & 0xffff) == 0;
}

}  // namespace

bool LogHeader::is_log(std::string_view start) {
  if (start.size() < 32 || start[0] != 0 || !is_redo_block_type(start[1])) return false;
  if (!is_big_endian_log(start) && start.substr(28, 4) != "\x7d\x7c\x7b\x7a") return false;
  const uint32_t size = Field{start, is_big_endian_log(start)}.u32(20);
  return size == 512 || size == 1024 || size == 4096;
}

std::optional<LogHeader> LogHeader::parse(std::string_view start) {
  LogHeader log;
  log.format.big_endian = is_big_endian_log(start);
  log.block_size = Field{start, log.format.big_endian}.u32(20);
  if (start.size() < size_t{first_block} * log.block_size) return std::nullopt;
  const Field block{start.substr(log.block_size, log.block_size), log.format.big_endian};
  log.sequence = block.u32(8);
  const BlockState state = state_of_block(block.bytes, log, 1);
  if (state == BlockState::Blank || (state == BlockState::Sound && log.sequence == 0)) return std::nullopt;
  if (state != BlockState::Sound || !checksum_holds(start.substr(0, log.block_size)))
    throw_malformed("its header fails its checksum");

  log.format.compatibility = block.u32(20);
  if (log.format.compatibility < oldest_compatibility) throw_malformed("it is of a release before 11.2");
  log.database = block.u32(24);
  const std::string_view name = block.bytes.substr(28, 8);
  log.database_name = name.substr(0, name.find('\0'));
  if (!is_clean_text(log.database_name)) log.database_name = "?";
  log.activation = block.u32(52);
  log.blocks = block.u32(156);
  log.incarnation = block.u32(160);
  log.thread = block.u16(176);
  log.first_scn = block.scn(180);
  log.next_scn = log.blocks == 0xffffffff ? 0 : block.scn(192);
  if (!log.is_current() && (log.blocks < first_block || log.next_scn < log.first_scn))
    throw_malformed("its header contradicts itself");
  return log;
}

BlockState state_of_block(std::string_view block, const LogHeader& log, uint32_t number) {
  if (!checksum_holds(block)) return BlockState::BadChecksum;
  const Field header{block, log.format.big_endian};
  if (block[0] == 1 && is_redo_block_type(block[1]) && header.u32(4) == number &&
      header.u32(8) == log.sequence) {
    return BlockState::Sound;
  }
  return block.find_first_not_of('\0') == std::string_view::npos ? BlockState::Blank : BlockState::Foreign;
}

void Group::begin(const LogHeader& log, uint32_t first_block) {
  format_ = log.format;
  sequence_ = log.sequence;
  first_block_ = first_block;
  payload_size_ = log.block_size - block_header_size;
  payload_.clear();
  part_ends_.clear();
  records_.clear();
  highest_scn_ = 0;
}

bool Group::add(std::string_view block) {
  block.remove_prefix(block_header_size);
  if (part_ends_.empty() || payload_.size() == part_ends_.back()) open_part(block);
  payload_.append(block);
  if (payload_.size() < part_ends_.back() || part_ends_.size() < part_count_) return false;

  size_t begin = 0;
  for (const size_t end : part_ends_) find_records(std::exchange(begin, end), end);
  const auto earlier = [](const Record& a, const Record& b) {
    return a.scn != b.scn ? a.scn < b.scn : a.sub_scn < b.sub_scn;
  };
  if (!std::is_sorted(records_.begin(), records_.end(), earlier))
    std::stable_sort(records_.begin(), records_.end(), earlier);
  return true;
}

void Group::open_part(std::string_view payload) {
  const Field header{payload, format_.big_endian};
  if (part_ends_.empty()) part_count_ = header.u16(26);
  if (header.u32(0) < Record::group_header_size || (header.u8(4) & Record::opens_group) == 0 ||
      header.u16(24) != part_ends_.size() || header.u16(26) != part_count_ || part_count_ == 0 ||
      header.u32(28) == 0) {
    throw_malformed("no write group starts where one should");
  }
  const size_t end = payload_.size() + header.u32(28) * payload_size_;
  if (end > most_bytes)
    throw_malformed(fmt::format("a write group is larger than the limit of {} MB", most_bytes >> 20));
  part_ends_.push_back(end);
  payload_.reserve(end);
}

void Group::find_records(size_t begin, size_t end) {
  const Field all{payload_, format_.big_endian};
  const uint32_t time = all.u32(begin + 64);
  for (size_t at = begin; at < end;) {
    const size_t block = at / payload_size_;
    const size_t offset = at - block * payload_size_;
    const size_t size = payload_size_ - offset < Record::header_size ? 0 : all.u32(at);
    if (size == 0) {
      at += payload_size_ - offset;
      continue;
    }
    if (size < Record::header_size || size % 4 != 0 || size > end - at)
      throw_malformed("a record has an impossible length");
    const Field bytes{all.bytes.substr(at, size), format_.big_endian};
    const Address address{sequence_, static_cast<uint32_t>(first_block_ + block),
                          static_cast<uint32_t>(block_header_size + offset)};
    const Record record = Record::of(bytes, address, time);
    highest_scn_ = std::max(highest_scn_, record.scn);
    if ((bytes.u8(4) & Record::has_changes) != 0) records_.push_back(record);
    at += size;
  }
}

}  // namespace adit::oracle
