#pragma once

#include "apply/target.hpp"
#include "base/mysql.hpp"

namespace adit::mysql {

/// `Target::run`.
int64_t run_reading(Connection& connection, const std::string& sql, const Target::Reading& reading);

}  // namespace adit::mysql
