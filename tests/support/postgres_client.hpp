#pragma once

#include <memory>
#include <string>

#include "tests/support/database.hpp"

namespace adit::test {

enum class AtTheEnd { keep_database, drop_database };

// Connects to the database at `url`, with every setting that shapes a value's text pinned. If the server was
// restarted since the last statement, the next one connects again.
std::unique_ptr<Database> open_postgres(const std::string& url,
                                        AtTheEnd at_the_end = AtTheEnd::keep_database);

}  // namespace adit::test
