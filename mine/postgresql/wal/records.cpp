#include "mine/postgresql/wal/records.hpp"

#include <fmt/core.h>
#include <isa-l/crc.h>

#include <algorithm>

namespace adit::wal {
namespace {

constexpr size_t record_header_size = 24;
constexpr size_t checksum_offset = 20;
/// The server's own limit.
constexpr uint32_t most_record_bytes = uint32_t{1} << 30;
constexpr size_t kept_record_memory = size_t{4} << 20;
constexpr uint8_t segment_switch = 0x40;

uint32_t crc32c(std::string_view bytes, uint32_t seed) {
  return crc32_iscsi(reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data())),
                     static_cast<int>(bytes.size()), seed);
}

uint32_t record_size(std::string_view bytes) {
  const auto size = native_at<uint32_t>(bytes, 0);
  if (size < record_header_size || size > most_record_bytes)
    throw_malformed("a record has an impossible size");
  return size;
}

/// The headers of a record's parts come first, and then the parts in the same order.
void read_parts(Cursor cursor, Record& record) {
  enum : uint8_t { LastBlock = 32, TopXid = 252, Origin = 253, LongMain = 254, ShortMain = 255 };
  enum : uint8_t { HasImage = 0x10, SameFile = 0x80 };
  enum : uint8_t { HasHole = 0x01, Compressed = 0x1c };
  size_t parts = 0;
  size_t main_size = 0;
  size_t block_offset = 0;
  size_t block_size = 0;
  while (cursor.rest().size() > parts) {
    const auto id = native<uint8_t>(cursor);
    if (id >= LongMain) {
      main_size = id == ShortMain ? native<uint8_t>(cursor) : native<uint32_t>(cursor);
      parts += main_size;
      break;
    }
    if (id == Origin) {
      record.origin = native<uint16_t>(cursor);
    } else if (id == TopXid) {
      record.top_xid = native<Xid>(cursor);
    } else if (id <= LastBlock) {
      const auto flags = native<uint8_t>(cursor);
      const auto data_size = native<uint16_t>(cursor);
      if ((flags & HasImage) != 0) {
        parts += native_at<uint16_t>(cursor.take(4), 0);
        const auto image = native<uint8_t>(cursor);
        if ((image & HasHole) != 0 && (image & Compressed) != 0) cursor.take(2);
      }
      const std::string_view place = cursor.take((flags & SameFile) != 0 ? 4 : 16);
      if (id == 0) {
        record.file = file_id(native_at<Oid>(place, 0), native_at<Oid>(place, 8));
        record.database = native_at<Oid>(place, 4);
        block_offset = parts;
        block_size = data_size;
      }
      parts += data_size;
    } else {
      throw_malformed("a record has a part that Adit does not know");
    }
  }
  if (cursor.rest().size() != parts) throw_malformed("a record's parts do not add up to its size");
  record.block_data = {cursor.rest().data() + block_offset, block_size};
  record.main_data = {cursor.rest().data() + parts - main_size, main_size};
}

}  // namespace

std::string_view Framer::take(size_t most) {
  const std::string_view taken(rest_.data(), std::min(most, rest_.size()));
  rest_.remove_prefix(taken.size());
  at_ += std::ssize(taken);
  return taken;
}

const Record* Framer::next() {
  if (std::exchange(pieces_used_, false)) {
    pieces_.clear();
    if (pieces_.capacity() > kept_record_memory) pieces_.shrink_to_fit();
  }
  if (at_ < passed_) take(passed_ - at_);
  while (!rest_.empty()) {
    const int64_t within_page = at_ & (format_.page_size - 1);
    if (within_page == 0 || !page_header_.empty()) {
      if (!pass_page_header()) break;
      continue;
    }
    const size_t at_hand = std::min<size_t>(rest_.size(), format_.page_size - within_page);
    if (pieces_.empty()) {
      begin_ = at_;
      if (at_hand >= record_header_size && record_size(rest_) <= at_hand)
        return finish(take(record_size(rest_)));
    }
    const size_t size = pieces_.size() < sizeof(uint32_t) ? sizeof(uint32_t) : record_size(pieces_);
    pieces_ += take(std::min(at_hand, size - pieces_.size()));
    pieces_used_ = pieces_.size() == size && size >= record_header_size;
    if (pieces_used_) return finish(pieces_);
  }
  return nullptr;
}

bool Framer::pass_page_header() {
  enum : uint16_t { Continues = 1, OverwritesRecord = 8 };
  const int64_t page = at_ - std::ssize(page_header_);
  const size_t size = page % format_.segment_size == 0 ? 40 : 24;
  page_header_ += take(size - page_header_.size());
  if (page_header_.size() < size) return false;
  if (native_at<uint16_t>(page_header_, 0) != format_.page_magic ||
      native_at<int64_t>(page_header_, 8) != page)
    throw_malformed("a page has a wrong header");
  const auto flags = native_at<uint16_t>(page_header_, 2);
  // A crash cut that record short, and the server went on from this page.
  if ((flags & OverwritesRecord) != 0) pieces_.clear();
  if (((flags & Continues) != 0) == pieces_.empty())
    throw_malformed("a page does not continue the one before");
  page_header_.clear();
  return true;
}

const Record* Framer::finish(std::string_view bytes) {
  Cursor body(bytes);
  body.take(record_header_size);
  const uint32_t checksum = ~crc32c({bytes.data(), checksum_offset}, crc32c(body.rest(), ~0U));
  if (checksum != native_at<uint32_t>(bytes, checksum_offset)) throw_malformed("a record fails its checksum");
  if (previous_ != 0 && native_at<int64_t>(bytes, 8) != previous_)
    throw_malformed("a record does not follow the one before");
  previous_ = begin_;
  record_ = {.lsn = begin_,
             .xid = native_at<Xid>(bytes, 4),
             .manager = static_cast<Manager>(bytes[17]),
             .info = static_cast<uint8_t>(bytes[16] & 0xf0)};
  if (record_.manager > Manager::Message) {
    throw Obstacle(fmt::format("the log has a record of resource manager {}, which Adit does not know",
                               static_cast<int>(record_.manager)));
  }
  read_parts(body, record_);
  const bool ends_segment = record_.manager == Manager::Log && record_.info == segment_switch;
  passed_ = record_.end = static_cast<int64_t>(aligned(at_, ends_segment ? format_.segment_size : 8));
  return &record_;
}

}  // namespace adit::wal
