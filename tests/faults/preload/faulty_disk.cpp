// An LD_PRELOAD library that lets a disk fill up, and keeps track of what a power cut could take back.
//
// ADIT_TEST_DISK_ROOM=n      Writes fail with ENOSPC once the process has written n bytes.
// ADIT_TEST_DISK_MARKS=dir   That folder has a mark for everything that is not yet durable:
//   <inode>                           the offset of the first write since the file was last synced
//   <folder's inode>.names/<inode>    the file's name before a rename, until its folder is synced
//   <folder's inode>.names/<inode>.replaced    a link to the file that the rename replaced
//
// A mark is made before its operation and removed after the sync, so the marks are right whenever the process
// is killed, and they carry over from one process to the next as the page cache does.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>

namespace {

namespace fs = std::filesystem;

template <typename Function>
Function* original(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

fs::path mark_of(ino_t inode, const char* suffix = "") {
  const char* marks = std::getenv("ADIT_TEST_DISK_MARKS");
  if (marks == nullptr) std::abort();
  return fs::path(marks) / (std::to_string(inode) + suffix);
}

// A symbolic link gets its name and its content in one step. An earlier mark stays.
void make_mark(const fs::path& mark, const std::string& content) {
  std::error_code exists;
  fs::create_symlink(content, mark, exists);
}

// How many of `count` bytes still fit.
size_t take_room(size_t count) {
  static const char* const setting = std::getenv("ADIT_TEST_DISK_ROOM");
  if (setting == nullptr) return count;
  static std::atomic<std::int64_t> room = std::strtoll(setting, nullptr, 10);
  const auto wanted = static_cast<std::int64_t>(count);
  return std::clamp<std::int64_t>(room.fetch_sub(wanted), 0, wanted);
}

ssize_t write_at(int descriptor, const void* bytes, size_t count, off64_t offset) {
  const size_t fitting = take_room(count);
  if (fitting == 0 && count > 0) {
    errno = ENOSPC;
    return -1;
  }
  struct stat file {};
  if (fstat(descriptor, &file) == 0) make_mark(mark_of(file.st_ino), std::to_string(offset));
  return original<decltype(pwrite64)>("pwrite64")(descriptor, bytes, fitting, offset);
}

int sync_with(const char* call, int descriptor) {
  if (original<int(int)>(call)(descriptor) != 0) return -1;
  struct stat file {};
  if (fstat(descriptor, &file) != 0) return -1;
  // A folder's marks go in one step, since a kill must not part a rename from the file that it replaced.
  const fs::path marks = mark_of(file.st_ino, S_ISDIR(file.st_mode) ? ".names" : "");
  const fs::path spent = mark_of(gettid(), ".spent");
  std::error_code absent;
  if (renameat(AT_FDCWD, marks.c_str(), AT_FDCWD, spent.c_str()) == 0) fs::remove_all(spent, absent);
  return 0;
}

void mark_rename(const fs::path& from, const fs::path& to) {
  struct stat file {};
  struct stat folder {};
  if (stat(from.c_str(), &file) != 0 || stat(fs::absolute(to).parent_path().c_str(), &folder) != 0) return;
  const fs::path mark = mark_of(folder.st_ino, ".names") / std::to_string(file.st_ino);
  std::error_code ignored;
  fs::create_directory(mark.parent_path(), ignored);
  fs::create_hard_link(to, mark.string() + ".replaced", ignored);
  make_mark(mark, from.filename());
}

}  // namespace

extern "C" {

ssize_t pwrite(int descriptor, const void* bytes, size_t count, off_t offset) {
  return write_at(descriptor, bytes, count, offset);
}

ssize_t pwrite64(int descriptor, const void* bytes, size_t count, off64_t offset) {
  return write_at(descriptor, bytes, count, offset);
}

int fdatasync(int descriptor) {
  return sync_with("fdatasync", descriptor);
}

int fsync(int descriptor) {
  return sync_with("fsync", descriptor);
}

int rename(const char* from, const char* to) noexcept {
  mark_rename(from, to);
  return original<int(const char*, const char*)>("rename")(from, to);
}

}  // extern "C"
