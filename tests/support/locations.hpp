#pragma once

#include <filesystem>
#include <optional>

namespace adit::test {

// The program under test.
std::filesystem::path adit_program();

// One of the examples, which are built beside the library.
std::filesystem::path built_program(const char* name);

// The top of the source tree.
std::filesystem::path source_folder();

// The folder that ADIT_TEST_DATA names. If it is unset, this prints a notice that makes CTest report the
// whole test file as skipped, and returns nothing; under CI=true it throws instead.
std::optional<std::filesystem::path> sample_data_folder();

// The DuckDB program that ADIT_TEST_DUCKDB names; unset, as for the sample data.
std::optional<std::filesystem::path> duckdb_program();

// A PostgreSQL program from the folder in ADIT_TEST_PG_BIN, or else from the newest server installed in
// Debian's place. Throws if there is none.
std::filesystem::path postgres_program(const char* name);

}  // namespace adit::test
