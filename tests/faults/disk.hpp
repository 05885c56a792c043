#pragma once

#include <sys/stat.h>

#include <cstdlib>
#include <map>
#include <random>
#include <utility>

#include "tests/support/files.hpp"
#include "tests/support/temp_folder.hpp"

namespace adit::test {

// The disk as processes see it that run with `environment()`. preload/faulty_disk.cpp is the other half.
class Disk {
 public:
  using Path = std::filesystem::path;

  explicit Disk(unsigned seed) : random_(seed) {}

  std::vector<std::string> environment() const {
    const char* options = std::getenv("ASAN_OPTIONS");
    return {"LD_PRELOAD=" ADIT_FAULTY_DISK, "ADIT_TEST_DISK_MARKS=" + marks_.path().string(),
            "ASAN_OPTIONS=" + std::string(options != nullptr ? options : "") + ":verify_asan_link_order=0"};
  }

  // Takes back, at random, writes and renames in these folders that were never synced. No process may be
  // using them. Returns how many files were at risk.
  int cut_power(const std::vector<Path>& folders) {
    std::vector<Path> files;
    for (const Path& folder : folders) {
      if (!exists(folder)) continue;
      for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
        if (entry.is_regular_file()) files.push_back(entry.path());
      }
    }
    int at_risk = 0;
    for (const Path& file : files) at_risk += lose_writes(file) ? 1 : 0;
    for (const Path& file : files) at_risk += lose_rename(file) ? 1 : 0;
    for (const Path& mark : list_folder(marks_.path())) remove_all(mark);
    return at_risk;
  }

 private:
  static std::string inode_of(const Path& path) {
    struct stat facts {};
    return stat(path.c_str(), &facts) == 0 ? std::to_string(facts.st_ino) : "none";
  }

  bool lose_writes(const Path& file) {
    const Path mark = marks_.path() / inode_of(file);
    if (!is_symlink(mark)) return false;
    std::string bytes = read_file(file);
    const size_t durable = std::min<size_t>(std::stoull(read_symlink(mark)), bytes.size());
    const size_t first = durable + random_() % (bytes.size() - durable + 1);
    const size_t count = random_() % (bytes.size() - first + 1);
    // A status file is rewritten in place, so it may also come back as it was at any earlier time.
    const std::string earlier =
        file.extension() == ".fcs" ? std::exchange(earlier_[file], bytes) : bytes.substr(0, durable);
    switch (random_() % 4) {
      case 0: bytes = earlier; break;
      case 1: bytes.resize(first); break;
      case 2: bytes.replace(first, count, count, '\0'); break;
      default:
        for (size_t at = first; at < first + count; ++at) bytes[at] = static_cast<char>(random_());
    }
    write_file(file, bytes);
    return true;
  }

  bool lose_rename(const Path& file) {
    const Path mark = marks_.path() / (inode_of(file.parent_path()) + ".names") / inode_of(file);
    if (!is_symlink(mark)) return false;
    const Path before = file.parent_path() / read_symlink(mark);
    if (exists(before) || random_() % 4 == 0) return true;
    std::filesystem::rename(file, before);
    const Path replaced = mark.string() + ".replaced";
    if (exists(replaced)) std::filesystem::rename(replaced, file);
    return true;
  }

  TempFolder marks_;
  std::mt19937 random_;
  std::map<Path, std::string> earlier_;
};

}  // namespace adit::test
