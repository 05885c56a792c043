#include "mine/spill.hpp"

#include <fcntl.h>
#include <sodium.h>

#include <cstring>

#include "base/error.hpp"

namespace adit {
namespace {

constexpr size_t spill_step = size_t{1} << 20;
/// A stack that is used again keeps this much memory.
constexpr size_t kept_stack_memory = size_t{16} << 10;

}  // namespace

SpillFile::Extent SpillFile::write(std::string& bytes) {
  if (!file_) {
    if (sodium_init() < 0) throw Error(Fault::Internal, "libsodium cannot start", "check the installation");
    crypto_stream_chacha20_keygen(key_.data());
    file_ = File::open_to_write(folder_ / "mine.spill", 0600);
    std::filesystem::remove(file_->path());
  }
  const Extent extent{end_, bytes.size(), ++written_};
  encipher(bytes, extent.nonce);
  file_->write_at(extent.offset, bytes);
  end_ += extent.size;
  ++extents_;
  return extent;
}

void SpillFile::take(const Extent& extent, std::string& bytes) {
  file_->read_at(extent.offset, extent.size, bytes);
  if (bytes.size() != extent.size) throw Error(Fault::File, "the spill file has shrunk", "start mine again");
  encipher(bytes, extent.nonce);
  release(extent);
}

void SpillFile::release(const Extent& extent) {
  if (--extents_ == 0) return file_->truncate(end_ = 0);
  // Where a file system cannot do this, the room comes back once no transaction is spilled.
  ::fallocate(file_->descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
              static_cast<off_t>(extent.offset), static_cast<off_t>(extent.size));
}

void SpillFile::encipher(std::string& bytes, uint64_t nonce) const {
  static_assert(sizeof nonce == crypto_stream_chacha20_NONCEBYTES);
  auto* data = reinterpret_cast<unsigned char*>(bytes.data());
  crypto_stream_chacha20_xor(data, data, bytes.size(), reinterpret_cast<const unsigned char*>(&nonce),
                             key_.data());
}

void EntryStack::push(std::string_view entry, SpillFile& file) {
  if (top_.size() + entry.size() > recalled_ + spill_step && !top_.empty()) {
    spilled_.push_back(file.write(top_));
    top_.clear();
    recalled_ = 0;
  }
  top_ += entry;
}

const char* EntryStack::last(SpillFile& file) {
  if (top_.empty()) {
    file.take(spilled_.back(), top_);
    spilled_.pop_back();
    recalled_ = std::min(top_.size(), 4 * spill_step);
  }
  uint32_t size = 0;
  std::memcpy(&size, top_.data() + top_.size() - sizeof size, sizeof size);
  return top_.data() + top_.size() - size;
}

void EntryStack::spill(SpillFile& file) {
  if (!top_.empty()) spilled_.push_back(file.write(top_));
  std::string().swap(top_);
  recalled_ = 0;
}

bool EntryStack::take_oldest(std::string& entries, SpillFile& file) {
  if (taken_ < spilled_.size()) {
    file.take(spilled_[taken_++], entries);
    return true;
  }
  entries = top_;
  top_.clear();
  return !entries.empty();
}

void EntryStack::clear(SpillFile& file) {
  while (taken_ < spilled_.size()) file.release(spilled_[taken_++]);
  spilled_.clear();
  top_.clear();
  if (top_.capacity() > kept_stack_memory) std::string().swap(top_);
  taken_ = recalled_ = 0;
}

}  // namespace adit
