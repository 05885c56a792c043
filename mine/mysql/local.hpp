#pragma once

#include "base/database_url.hpp"

namespace adit::mysql {

/// EXECUTE LOCAL: one statement that changes rows, in a session that the binary log leaves out.
int64_t execute_local(const DatabaseUrl& url, const std::string& sql);

}  // namespace adit::mysql
