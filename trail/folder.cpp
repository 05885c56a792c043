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

uint64_t size_if_present(const Path& path) {
  const std::optional<File> file = File::open_if_present(path);
  return file ? file->size() : 0;
}

/// The first of the files before `needed` that is to be kept; `needed` if none is.
uint32_t first_kept(const Folder& folder, uint32_t needed, const Keeping& keeping) {
  if (keeping.age.count() == 0 || folder.loads_size() > keeping.room / 2) return needed;
  const auto since = std::filesystem::file_time_type::clock::now() - keeping.age;
  uint64_t size = folder.backlog_size();
  for (const uint32_t number : folder.files()) {
    if (number >= needed) break;
    if (size <= keeping.room / 2 && std::filesystem::last_write_time(folder.file(number)) > since)
      return number;
    size -= std::min(size, size_if_present(folder.file(number)));
  }
  return needed;
}

}  // namespace

Folder Folder::at(Path root, std::string pipeline) {
  Folder folder("", std::move(pipeline));
  folder.root_ = std::move(root);
  return folder;
}

Path Folder::file(uint32_t number) const {
  return stream() / fmt::format("{:08x}.fcd", number);
}

std::vector<uint32_t> Folder::files() const {
  return numbers_in(stream(), "", ".fcd");
}

uint32_t Folder::first_file() const {
  return std::max(known_progress(root_ / "s_status" / "first.fcs").place.file, 1U);
}

void Folder::mark_first(uint32_t number) const {
  if (number == first_file()) return;
  ProgressFile mark(root_ / "s_status" / "first.fcs");
  mark.write({{number}});
  mark.date_anew();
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
  for (size_t index = 0; index + 1 < numbers.size(); ++index) total += size_if_present(file(numbers[index]));
  return total;
}

uint64_t Folder::loads_size() const {
  uint64_t total = 0;
  for (const uint32_t stream : load_streams()) total += size_if_present(load_file(stream));
  return total;
}

void Folder::expect(const std::vector<std::string>& readers) const {
  const std::vector<uint32_t> numbers = files();
  if (!numbers.empty() && numbers.front() != 1) return;
  for (const std::string& reader : readers) make_folders(reader_status(reader).parent_path());
}

void Folder::purge(std::vector<std::string> readers, Keeping keeping) const {
  for (std::string& name : known_readers()) readers.push_back(std::move(name));
  if (readers.empty()) return;
  uint32_t needed = known_progress(mine_status()).place.file;
  for (const std::string& reader : readers) {
    needed = std::min(needed, known_progress(reader_status(reader)).place.file);
  }
  needed = first_kept(*this, needed, keeping);
  const std::vector<uint32_t> numbers = files();
  if (!numbers.empty()) mark_first(std::max(needed, numbers.front()));
  for (const uint32_t number : numbers) {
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
