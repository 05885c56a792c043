#pragma once

#include "change/table.hpp"

namespace adit {

/// Appends SQL that gives exactly that value in a MariaDB or MySQL column of that type, whatever the session
/// takes a backslash for. The session must be in utf8mb4 and UTC.
void append_mysql_literal(std::string& out, Cell cell, const Type& type);

/// Appends a condition that holds only where the column, a name in SQL, has exactly that value.
void append_mysql_match(std::string& out, const std::string& column, Cell cell, const Type& type);

}  // namespace adit
