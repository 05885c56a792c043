#include "tests/support/locations.hpp"

#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include "tests/support/files.hpp"

namespace adit::test {

namespace fs = std::filesystem;

namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

fs::path newest_debian_server() {
  fs::path newest;
  long newest_version = 0;
  for (const auto& folder : list_folder("/usr/lib/postgresql")) {
    const long version = std::strtol(folder.filename().c_str(), nullptr, 10);
    if (version > newest_version && fs::exists(folder / "bin/initdb")) {
      newest = folder / "bin";
      newest_version = version;
    }
  }
  if (newest.empty()) {
    throw std::runtime_error("no PostgreSQL server found; install postgresql-15 or set ADIT_TEST_PG_BIN");
  }
  return newest;
}

}  // namespace

fs::path adit_program() {
  return ADIT_PROGRAM;
}

fs::path built_program(const char* name) {
  return adit_program().parent_path() / "subscriber" / name;
}

fs::path source_folder() {
  return ADIT_SOURCE_FOLDER;
}

std::optional<fs::path> sample_data_folder() {
  if (const auto folder = variable("ADIT_TEST_DATA"); !folder.empty()) return fs::absolute(folder);
  if (variable("CI") == "true") throw std::runtime_error("ADIT_TEST_DATA must be set when CI=true");
  std::puts("SKIPPED: this test needs the sample databases; docs/testing.md says how to set ADIT_TEST_DATA");
  return std::nullopt;
}

std::optional<fs::path> duckdb_program() {
  if (const auto program = variable("ADIT_TEST_DUCKDB"); !program.empty()) return fs::absolute(program);
  if (variable("CI") == "true") throw std::runtime_error("ADIT_TEST_DUCKDB must be set when CI=true");
  std::puts("SKIPPED: this test needs DuckDB; docs/testing.md says how to set ADIT_TEST_DUCKDB");
  return std::nullopt;
}

fs::path postgres_program(const char* name) {
  const auto chosen = variable("ADIT_TEST_PG_BIN");
  return (chosen.empty() ? newest_debian_server() : fs::absolute(chosen)) / name;
}

}  // namespace adit::test
