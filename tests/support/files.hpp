#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace adit::test {

// The file's bytes. Throws if it cannot be read.
std::string read_file(const std::filesystem::path& path);

// Creates or replaces the file, and creates its folder.
void write_file(const std::filesystem::path& path, std::string_view bytes);

// The folder's entries with that extension (all, if it is empty), sorted; none if there is no such folder.
std::vector<std::filesystem::path> list_folder(const std::filesystem::path& folder,
                                               std::string_view extension = {});

// Makes `to` an exact copy of the file or folder `from`, less sockets, whatever it was before.
void replace_with_copy(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace adit::test
