#include "base/mapped_file.hpp"

#include <sys/mman.h>

#include <algorithm>

namespace adit {
namespace {

constexpr size_t smallest_mapping = 4096;

File open_for_mapping(const Path& path) {
  make_folders(path.parent_path());
  return File::open_to_write(path);
}

}  // namespace

MappedFile::MappedFile(const Path& path) : file_(open_for_mapping(path)) {
  grow_to(std::max<size_t>(file_.size(), smallest_mapping));
}

MappedFile::~MappedFile() {
  if (memory_ != nullptr) ::munmap(memory_, size_);
}

void MappedFile::grow_to(size_t size) {
  if (size <= size_) return;
  size = std::max(size, 2 * size_);
  // Written out, so that a full disk is an error here rather than a signal at some later store.
  if (const size_t present = file_.size(); present < size)
    file_.write_at(present, std::string(size - present, '\0'));
  void* larger = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file_.descriptor(), 0);
  if (larger == MAP_FAILED) throw_file_error("map", file_.path());  // NOLINT(performance-no-int-to-ptr)
  if (memory_ != nullptr) ::munmap(memory_, size_);
  memory_ = larger;
  size_ = size;
}

}  // namespace adit
