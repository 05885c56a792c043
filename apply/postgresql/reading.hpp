#pragma once

#include "apply/target.hpp"
#include "base/postgresql.hpp"

namespace adit::postgresql {

/// `Target::run`, on a connection that is idle.
int64_t run_reading(const DatabaseUrl& url, PGconn* connection, const std::string& sql,
                    const Target::Reading& reading);

}  // namespace adit::postgresql
