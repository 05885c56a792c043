#include "base/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/error.hpp"

namespace adit {
namespace {

Path folder_of(const Path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

struct flock whole_file() {
  struct flock lock {};
  lock.l_type = F_WRLCK;
  lock.l_whence = SEEK_SET;
  return lock;
}

}  // namespace

void throw_file_error(std::string_view action, const Path& path) {
  const int number = errno;
  const bool full = number == ENOSPC || number == EDQUOT || number == EFBIG;
  throw Error(
      Fault::File, fmt::format("cannot {} {}: {}", action, path.string(), std::strerror(number)),
      full ? "free some space there and start again; nothing is lost" : "check the path and its permissions");
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

std::optional<File> File::open_if_present(const Path& path) {
  const int number = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (number >= 0) return File(Descriptor(number), path);
  if (errno == ENOENT) return std::nullopt;
  throw_file_error("open", path);
}

File File::open_to_write(const Path& path, unsigned permissions) {
  const int number = ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, permissions);
  if (number < 0) throw_file_error("write", path);
  return {Descriptor(number), path};
}

void File::read_at(uint64_t offset, size_t count, std::string& out) const {
  out.resize(count);
  size_t done = 0;
  while (done < count) {
    const ssize_t got =
        ::pread(descriptor(), out.data() + done, count - done, static_cast<off_t>(offset + done));
    if (got < 0 && errno != EINTR) throw_file_error("read", path_);
    if (got == 0) break;
    if (got > 0) done += got;
  }
  out.resize(done);
}

void File::write_at(uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t put = ::pwrite(descriptor(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (put < 0 && errno != EINTR) throw_file_error("write", path_);
    if (put < 0) continue;
    bytes.remove_prefix(put);
    offset += put;
  }
}

void File::truncate(uint64_t size) {
  if (::ftruncate(descriptor(), static_cast<off_t>(size)) != 0) throw_file_error("truncate", path_);
}

void File::sync() {
  if (::fdatasync(descriptor()) != 0) throw_file_error("sync", path_);
}

uint64_t File::size() const {
  struct stat facts {};
  if (::fstat(descriptor(), &facts) != 0) throw_file_error("examine", path_);
  return facts.st_size;
}

FileLock FileLock::wait_for(const Path& path) {
  File file = File::open_to_write(path);
  struct flock lock = whole_file();
  while (::fcntl(file.descriptor(), F_SETLKW, &lock) != 0) {
    if (errno != EINTR) throw_file_error("lock", path);
  }
  return FileLock(std::move(file));
}

std::optional<FileLock> FileLock::try_for(const Path& path) {
  File file = File::open_to_write(path);
  struct flock lock = whole_file();
  if (::fcntl(file.descriptor(), F_SETLK, &lock) == 0) return FileLock(std::move(file));
  if (errno == EAGAIN || errno == EACCES) return std::nullopt;
  throw_file_error("lock", path);
}

std::optional<int> FileLock::holder(const Path& path) {
  const std::optional<File> file = File::open_if_present(path);
  if (!file) return std::nullopt;
  struct flock lock = whole_file();
  if (::fcntl(file->descriptor(), F_GETLK, &lock) != 0) throw_file_error("examine the lock", path);
  if (lock.l_type == F_UNLCK) return std::nullopt;
  return std::max(lock.l_pid, 0);
}

std::optional<std::string> read_file(const Path& path) {
  const std::optional<File> file = File::open_if_present(path);
  if (!file) return std::nullopt;
  std::string content;
  file->read_at(0, file->size(), content);
  return content;
}

void replace_file(const Path& path, std::string_view content, bool secret) {
  const Path real = std::filesystem::weakly_canonical(path);  // A symbolic link stays one.
  const Path draft = folder_of(real) / ("." + real.filename().string() + ".new");
  struct stat old {};
  const bool existed = ::stat(real.c_str(), &old) == 0;
  const unsigned permissions = (existed ? old.st_mode : 0666) & (secret ? 0700 : 0777);
  ::unlink(draft.c_str());
  File file = File::open_to_write(draft, permissions);
  if (existed && ::fchmod(file.descriptor(), permissions) != 0) throw_file_error("protect", draft);
  file.write_at(0, content);
  file.sync();
  rename_file(draft, real);
  sync_folder(folder_of(real));
}

void rename_file(const Path& from, const Path& to) {
  if (::rename(from.c_str(), to.c_str()) != 0) throw_file_error("write", to);
}

void make_folders(const Path& folder) {
  if (std::filesystem::is_directory(folder)) return;
  make_folders(folder_of(folder));
  if (::mkdir(folder.c_str(), 0777) != 0 && (errno != EEXIST || !std::filesystem::is_directory(folder))) {
    throw_file_error("make the folder", folder);
  }
  sync_folder(folder_of(folder));
}

void sync_folder(const Path& folder) {
  const Descriptor descriptor(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (descriptor.number() < 0 || ::fsync(descriptor.number()) != 0) throw_file_error("sync", folder);
}

std::vector<std::string> list_folder(const Path& folder) {
  std::vector<std::string> names;
  if (!std::filesystem::exists(folder)) return names;
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

std::string file_stamp(const Path& path) {
  struct stat facts {};
  if (::stat(path.c_str(), &facts) != 0) return "";
  return fmt::format("{} {} {}.{}", facts.st_ino, facts.st_size, facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec);
}

}  // namespace adit
