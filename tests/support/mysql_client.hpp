#pragma once

#include <memory>
#include <string>

#include "tests/support/database.hpp"

namespace adit::test {

// Connects as root to a database of the MariaDB or MySQL on that loopback port. The session is strict, in UTC
// and utf8mb4, and quotes as the standard does: "name", 'a \ is itself', ||. If the server was restarted
// since the last statement, the next one connects again.
//
// Values are spelled as PostgreSQL spells the like: a time has no zeros at the end of its fraction, and a
// TIMESTAMP ends in +00. Binary strings, BIT and geometry are blobs. Only `read_table` gives every digit of a
// FLOAT; the server prints six.
//
// With `spared`, the end of this connection drops its database, and every other whose name does not begin
// with that text.
std::unique_ptr<Database> open_mysql(int port, const std::string& database, const std::string& spared = "");

}  // namespace adit::test
