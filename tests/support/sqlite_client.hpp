#pragma once

#include <filesystem>
#include <memory>

#include "tests/support/database.hpp"

namespace adit::test {

// Opens or creates the file. The connection waits for locks, as a writer beside Adit must, and enforces
// foreign keys.
std::unique_ptr<Database> open_sqlite(const std::filesystem::path& file);

// Overwrites the database `to` with the database `from`, as the shell's `.backup` and `.restore` do.
// Connections to either may stay open.
void copy_sqlite(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace adit::test
