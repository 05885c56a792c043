#include "trail/folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "trail/block.hpp"
#include "trail/status.hpp"

namespace adit::trail {
namespace {

/// The numbers in those names of a folder that are `prefix`, 8 hexadecimal digits and `suffix`.
std::vector<uint32_t> numbers_in(const Path& folder, std::string_view prefix, std::string_view suffix) {
  std::vector<uint32_t> numbers;
  for (const std::string& name : list_folder(folder)) {
    uint32_t number = 0;
    if (name.starts_with(prefix))
      std::from_chars(name.data() + prefix.size(), name.data() + name.size(), number, 16);
    if (name == fmt::format("{}{:08x}{}", prefix, number, suffix)) numbers.push_back(number);
  }
  return numbers;
}

}  // namespace

Path Folder::file(uint32_t number) const {
  return stream() / fmt::format("{:08x}.fcd", number);
}

std::vector<uint32_t> Folder::files() const {
  return numbers_in(stream(), "", ".fcd");
}

Path Folder::load_file(uint32_t stream) const {
  return root_ / "streams" / fmt::format("load{:08x}", stream) / "00000001.fcd";
}

std::vector<uint32_t> Folder::load_streams() const {
  return numbers_in(root_ / "streams", "load", "");
}

uint64_t Folder::backlog_size() const {
  const std::vector<uint32_t> numbers = files();
  uint64_t total = 0;
  for (size_t index = 0; index + 1 < numbers.size(); ++index) {
    if (const std::optional<File> full = File::open_if_present(file(numbers[index]))) total += full->size();
  }
  return total;
}

void Folder::expect(const std::vector<std::string>& readers) const {
  const std::vector<uint32_t> numbers = files();
  if (!numbers.empty() && numbers.front() != 1) return;
  for (const std::string& reader : readers) make_folders(reader_status(reader).parent_path());
}

void Folder::purge(std::vector<std::string> readers) const {
  for (std::string& name : known_readers()) readers.push_back(std::move(name));
  if (readers.empty()) return;
  uint32_t needed = known_progress(mine_status()).place.file;
  for (const std::string& reader : readers) {
    needed = std::min(needed, known_progress(reader_status(reader)).place.file);
  }
  for (const uint32_t number : files()) {
    if (number < needed) std::filesystem::remove(file(number));
  }
  // A load stream goes with the file that has its record, so that what is left can be read from its start.
  const std::vector<uint32_t> streams = load_streams();
  if (streams.empty() || !std::filesystem::exists(file(needed))) return;
  const Scn passed = BlockFile(*this, needed).header().previous_scn;
  for (const uint32_t stream : streams) {
    const Path path = load_file(stream);
    if (std::filesystem::exists(path) && BlockFile(path, pipeline_, 1).header().previous_scn <= passed) {
      std::filesystem::remove_all(path.parent_path());
    }
  }
}

}  // namespace adit::trail
