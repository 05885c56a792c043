#pragma once

#include <cstddef>
#include <span>

#include "base/file.hpp"

namespace adit {

/// A file as memory. What is stored there outlives a killed process without a system call, and is never
/// synced.
class MappedFile {
 public:
  /// Makes the file and its folder if need be.
  explicit MappedFile(const Path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  /// Appends zeros until it has at least that size, which ends the life of earlier views.
  void grow_to(size_t size);

  template <typename Entry>
  std::span<Entry> entries() const {
    return {static_cast<Entry*>(memory_), size_ / sizeof(Entry)};
  }

 private:
  File file_;
  void* memory_ = nullptr;
  size_t size_ = 0;
};

}  // namespace adit
