#include "tests/support/files.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace adit::test {

namespace fs = std::filesystem;

std::string read_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

void write_file(const fs::path& path, std::string_view bytes) {
  fs::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  if (!(file << bytes << std::flush)) throw std::runtime_error("cannot write " + path.string());
}

std::vector<fs::path> list_folder(const fs::path& folder, std::string_view extension) {
  std::vector<fs::path> paths;
  if (!fs::exists(folder)) return paths;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (extension.empty() || entry.path().extension() == extension) paths.push_back(entry.path());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

void replace_with_copy(const fs::path& from, const fs::path& to) {
  fs::remove_all(to);
  if (fs::is_socket(from)) return;
  if (!fs::is_directory(from)) return fs::copy(from, to);
  fs::create_directory(to, from);
  for (const fs::path& entry : list_folder(from)) replace_with_copy(entry, to / entry.filename());
}

}  // namespace adit::test
