#pragma once

#include <string>

#include "change/value.hpp"

namespace adit {

/// Appends SQL that gives exactly that value when it is stored in, or compared with, a column of the source's
/// type. PostgreSQL must have `standard_conforming_strings` on, as it has by default.
void append_postgresql_literal(std::string& out, Cell cell);
void append_sqlite_literal(std::string& out, Cell cell);

}  // namespace adit
