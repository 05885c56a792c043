#pragma once

#include "apply/odbc/connection.hpp"
#include "apply/target.hpp"

namespace adit::odbc {

/// `Target::run`. A statement is taken for a query if `reading` asks for names or rows.
int64_t run_reading(const Connection& connection, const std::string& sql, const Target::Reading& reading);

}  // namespace adit::odbc
