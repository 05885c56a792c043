#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

/// Every durable file operation of Adit goes through here. Nothing is durable before a `sync`, and a
/// new name is not before its folder's. Failures throw an Error that names the path.
namespace adit {

using Path = std::filesystem::path;

/// Throws for `errno`, as "cannot <action> <path>".
[[noreturn]] void throw_file_error(std::string_view action, const Path& path);

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int number() const { return number_; }

 private:
  int number_ = -1;
};

class File {
 public:
  /// Opens for reading; nothing if there is no such file.
  static std::optional<File> open_if_present(const Path& path);
  /// Opens for reading and writing, creating the file if need be and keeping what it holds.
  static File open_to_write(const Path& path, unsigned permissions = 0666);

  /// Replaces `out` with up to `count` bytes; fewer only at the end of the file.
  void read_at(uint64_t offset, size_t count, std::string& out) const;
  void write_at(uint64_t offset, std::string_view bytes);
  void truncate(uint64_t size);
  void sync();
  uint64_t size() const;

  const Path& path() const { return path_; }
  int descriptor() const { return descriptor_.number(); }

 private:
  File(Descriptor descriptor, Path path) : descriptor_(std::move(descriptor)), path_(std::move(path)) {}

  Descriptor descriptor_;
  Path path_;
};

/// An exclusive lock between processes, released when it is destroyed or its process dies.
class FileLock {
 public:
  static FileLock wait_for(const Path& path);
  static std::optional<FileLock> try_for(const Path& path);
  /// The id of another process that holds it (0 if that process is not visible from here). A holder
  /// must not ask: closing any descriptor of the file releases a POSIX lock.
  static std::optional<int> holder(const Path& path);

 private:
  explicit FileLock(File file) : file_(std::move(file)) {}

  File file_;
};

/// The whole file; nothing if there is no such file.
std::optional<std::string> read_file(const Path& path);

/// Durably replaces or creates a file: a crash leaves the old content or the new. An existing file
/// keeps its permissions, less those of group and others if `secret`.
void replace_file(const Path& path, std::string_view content, bool secret = false);

/// Renames within one folder, which the caller syncs.
void rename_file(const Path& from, const Path& to);

/// Durably makes a folder and its missing parents.
void make_folders(const Path& folder);
void sync_folder(const Path& folder);

/// The names in a folder, sorted; none if there is no such folder.
std::vector<std::string> list_folder(const Path& folder);

/// Differs after the file is written, replaced, created or removed.
std::string file_stamp(const Path& path);

}  // namespace adit
