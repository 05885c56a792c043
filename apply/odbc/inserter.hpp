#pragma once

#include "apply/odbc/connection.hpp"
#include "apply/target.hpp"

namespace adit::odbc {

/// Sends rows as arrays of parameters. Values go as text that the engine reads itself, wherever that is
/// exact, since a driver's own conversions round fractions, shift times and know no infinities.
std::unique_ptr<Inserter> make_inserter(const Connection& connection, const Layout& layout);

}  // namespace adit::odbc
