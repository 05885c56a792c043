#pragma once

#include "base/database_url.hpp"
#include "base/error.hpp"
#include "ddlgen/dialect.hpp"

namespace adit {

/// Throws for an `odbc:` target whose dialect is not set.
inline const Dialect& dialect_of(const DatabaseUrl& target) {
  if (target.engine != "odbc") return Dialect::named(target.engine);
  if (!target.dialect.empty()) return Dialect::named(target.dialect, target.long_names);
  throw Error(
      Fault::BadSetting, "APPLY_DIALECT is not set for " + target.shown,
      "say which database it leads to, as in SET APPLY_DIALECT SQLSERVER, or APPLY2.APPLY_DIALECT for a "
      "second apply");
}

}  // namespace adit
