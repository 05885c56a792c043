#pragma once

#include "apply/target.hpp"

namespace adit::sqlite {

/// `Target::run`. `handle` is an `sqlite3`, which SOCI declares in a namespace of its own.
int64_t run_reading(void* handle, const std::string& sql, const Target::Reading& reading);

}  // namespace adit::sqlite
