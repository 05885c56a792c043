#pragma once

#include <string>
#include <vector>

#include "base/wait.hpp"
#include "mine/postgresql/catalog.hpp"

namespace adit::postgresql {

/// For SQL: each with ONLY, and commas between them.
std::string name_list(const std::vector<Relation>& leaves);

/// Runs the statements in one transaction that has locked the relations in that mode. It never holds up the
/// application for more than a moment; it retries for `lock_wait`.
void run_locked(Catalog& catalog, const std::vector<Relation>& leaves, const char* mode,
                const std::string& statements, Milliseconds lock_wait);

}  // namespace adit::postgresql
