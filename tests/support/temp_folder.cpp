#include "tests/support/temp_folder.hpp"

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

namespace adit::test {

TempFolder::TempFolder() {
  std::string name = std::filesystem::absolute(std::filesystem::temp_directory_path() / "adit-test-XXXXXX");
  if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category(), name);
  path_ = name;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace adit::test
