#pragma once

#include "apply/target.hpp"

namespace adit::sqlite {

/// `database` is an `sqlite3*`, which SOCI declares in a namespace of its own.
std::unique_ptr<Inserter> make_inserter(void* database, const Layout& layout, const Dialect& dialect);

}  // namespace adit::sqlite
