#pragma once

#include "apply/odbc/connection.hpp"

namespace adit::odbc {

/// Sends awkward text and bytes through the driver, and has the engine compare them with the same values
/// spelled in ASCII. Leaves the connection with the width of characters that passes; throws if neither does.
///
/// A driver cannot be asked instead: what it and the driver manager do to text depends on their builds, their
/// settings and the locale.
void try_driver(Connection& connection);

}  // namespace adit::odbc
